"""The comparison of a study's segmentations."""

from metrics.uncertainty import FEWEST_DIALOGUES, RESAMPLES
from segmentation.aggregators.base import counted
from segmentation.comparison.crowd.analysis import analyse
from segmentation.comparison.inputs import Item, Material, check_name, gather, own_work
from segmentation.comparison.labels import label_names, read_labels
from segmentation.comparison.matrix import agreement_matrix
from segmentation.comparison.measures import Json
from segmentation.comparison.notes import comparison_notes
from segmentation.comparison.options import Options
from segmentation.comparison.rows import keep_common, make_row, paired_test, rank
from segmentation.comparison.scoring import Sheet, count_shuffles, score
from segmentation.errors import Refusal
from segmentation.records import CROWD, Corpus


def compare(corpus: Corpus, options: Options) -> Json:
    material = gather(corpus, options)
    reading = read_labels(material, options)
    names = _chosen(material, options)
    items, outside = _common(material, names, options) if options.common else (material.items, [])
    scored = [name for name in names if name not in outside]

    found = dict(zip(scored, score(material, reading, scored, items), strict=True))
    sheets = [found.get(name, Sheet(name)) for name in names]
    if options.common:
        keep_common(sheets)
    rows = [make_row(sheet) for sheet in sheets]
    same_cover = rank(rows, sheets, material.reference)
    crowd = material.describe_crowd(items)
    if crowd and CROWD in names:
        rows[names.index(CROWD)]["fewest_viewers"] = crowd["fewest_viewers"]

    label_sets = {"labels": reading.first, "second_labels": reading.second}
    result = {
        "reference": material.reference,
        **{key: each and each.name for key, each in label_sets.items()},
        "convention": options.convention,
        "aggregator": material.aggregator,
        "common": options.common,
        "outside_common": outside,
        "dialogues": len(items),
        "responses": sum(len(counted(item.dialogue)) for item in material.items),
        "rows": rows,
        "same_cover": same_cover,
        "crowd": crowd,
        "label_sets": label_names(corpus),
        "classes": reading.classes if reading.first else None,
        "left_out": {
            key: each and sum(item.dialogue.id not in each.usable for item in items)
            for key, each in label_sets.items()
        },
        "shuffles": count_shuffles(material.utterances),
        "resamples": RESAMPLES,
        "matrix": agreement_matrix(material, scored, items),
        "paired": options.paired and paired_test(*(sheets[names.index(name)] for name in options.paired)),
    }
    result["notes"] = comparison_notes(material, reading, result)
    if options.crowd_analysis:
        result["crowd_analysis"] = analyse(material)
    return result


def _chosen(material: Material, options: Options) -> list[str]:
    asked = [*options.only, *(options.paired or [])]
    for name in asked:
        check_name(name, material.names, "segmentation")
    if options.paired and len(set(options.paired)) == 1:
        raise Refusal("A paired test needs two different segmentations.")
    if material.reference in (options.paired or []):
        raise Refusal(
            f"{material.reference} is the reference, so it scores perfectly and cannot be one side of the "
            "paired test. Choose two other segmentations, or another reference."
        )
    return [name for name in material.names if name in asked or not options.only]


def _common(material: Material, names: list[str], options: Options) -> tuple[list[Item], list[str]]:
    """The dialogues that the segmentations share, and the side work that does not cover them all.

    A segmentation that covers nothing yet, such as a crowd that has just begun, narrows nothing.
    """
    covers = {name: sum(name in item.cuts for item in material.items) for name in names}
    started = [name for name in names if covers[name]]
    side_work = _side_work(material) - {*options.only, *(options.paired or [])}
    needed = (set(started) - side_work) or set(started)
    items = [item for item in material.items if needed <= item.cuts.keys()]
    if needed and not items:
        counts = ", ".join(f"{name} {covers[name]}" for name in names)
        raise Refusal(f"No dialogue is covered by every segmentation ({counts}). Compare fewer of them.")
    return items, [name for name in started if not all(name in item.cuts for item in items)]


def _side_work(material: Material) -> set[str]:
    """Adjudications, and experts' trials on a few dialogues. They must not shrink everybody's subset."""
    own = own_work(material.corpus)
    trials = {
        name
        for name, origin in material.corpus.segmentations.items()
        if origin.kind == "expert" and own[name] < FEWEST_DIALOGUES <= len(material.items)
    }
    adjudications = {name for name in material.names if name != CROWD and not own[name]}
    return adjudications | (trials - {material.reference})
