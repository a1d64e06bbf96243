"""What a reader must know to trust the numbers, in sentences that every door shows."""

from collections.abc import Iterator

from metrics.uncertainty import FEWEST_DIALOGUES
from segmentation.comparison.inputs import Material
from segmentation.comparison.labels import Reading
from segmentation.comparison.measures import GOLD_FREE, Json, named_measures

THIN_CROWD = 10


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def comparison_notes(material: Material, reading: Reading, result: Json) -> list[str]:
    notes = [*crowd_notes(result), *_label_notes(reading, result), *_circularity_notes(material, result)]
    rows, reference = result["rows"], result["reference"]
    if not rows:
        notes.append(
            "There is nothing to compare yet. Run a segmenter, import a segmentation or collect responses."
        )
    elif not any(reference in item.cuts for item in material.items):
        notes.append(f"The reference, {reference}, covers no dialogue yet, so nothing is scored against it.")
    if result["common"]:
        notes.append(
            f"Common subset: every row is scored on the same {result['dialogues']:,} of "
            f"{plural(len(material.items), 'dialogue')}, less any on which one of them lacks that score."
        )
    if outside := result["outside_common"]:
        notes.append(
            "Adjudications and trials on a few dialogues do not narrow the common subset, so these have "
            f"no scores here: {', '.join(outside)}."
        )
    if not result["same_cover"]:
        notes.append("Rows that cover different dialogues are ranked together only on the common subset.")
    if any(0 < count < FEWEST_DIALOGUES for row in rows for count in row["covered"].values()):
        notes.append(f"A figure from fewer than {FEWEST_DIALOGUES} dialogues has no interval.")
    return notes


def crowd_notes(result: Json) -> Iterator[str]:
    if not (crowd := result["crowd"]):
        return
    if fewest := crowd["fewest_viewers"]:
        caution = " With so few, one person's click can make a boundary." if fewest < THIN_CROWD else ""
        yield (
            f"The crowd ({result['aggregator']}) is scored on {plural(crowd['dialogues'], 'dialogue')}, "
            f"where every gap has at least {plural(fewest, 'viewer')}.{caution}"
        )
    if crowd["unfinished"]:
        yield f"The crowd is not scored on {plural(crowd['unfinished'], 'dialogue')} with too few viewers."
    if crowd["unseen"]:
        yield f"The crowd is not scored on {plural(crowd['unseen'], 'dialogue')} with gaps that nobody saw."
    if crowd["excluded_volunteers"]:
        yield f"The crowd is without {plural(crowd['excluded_volunteers'], 'excluded volunteer')}."
    if crowd["set_aside_responses"]:
        yield (
            f"The crowd is without {plural(crowd['set_aside_responses'], 'response')} set aside for coming "
            "faster than anyone reads. An owner can take them in on the Volunteers tab."
        )
    if crowd["simulated_responses"]:
        yield f"The crowd includes {plural(crowd['simulated_responses'], 'simulated response')}."


def blindness_notes(material: Material) -> Iterator[str]:
    origin = material.corpus.segmentations.get(material.reference)
    if origin and origin.blind is False:
        yield f"The author of {material.reference} was not kept blind: votes and models were open to them."


def _label_notes(reading: Reading, result: Json) -> Iterator[str]:
    if not reading.first:
        return
    released = result["convention"] == "released-code"
    cause = f"{'' if released else 'has no label at all or '}rates under half of the utterances"
    subjects = {"labels": "Gold-free scores leave"}
    if reading.second:
        subjects["second_labels"] = f"{named_measures(result, GOLD_FREE)['human_ai_js'].title} leaves"
    for key, scores in subjects.items():
        if count := result["left_out"][key]:
            yield f"{scores} out {plural(count, 'dialogue')} where the label set {result[key]} {cause}."
    if released:
        yield "The released script's convention counts whatever is undefined on a dialogue as 0."
    elif len(reading.first.labels) >= reading.classes:
        yield (
            f"The label set {reading.first.name} has {len(reading.first.labels)} labels and the codebook "
            f"{reading.classes - 1}. Entropy is scaled by the codebook, so it can pass 1."
        )


def _circularity_notes(material: Material, result: Json) -> Iterator[str]:
    reference = result["reference"]
    yield from blindness_notes(material)
    for row in result["rows"]:
        name = row["name"]
        for each in row["withheld"]:
            against = result[each["against"]]
            against = against if each["against"] == "reference" else f"the label set {against}"
            yield (
                f"Withheld as circular: {name} against {against} on "
                f"{plural(each['dialogues'], 'dialogue')}, since {each['reason']}."
            )
        origin = material.corpus.segmentations.get(name)
        if parameters := origin and origin.parameters:
            if parameters.get("train") == reference:
                yield f"{name} trained on {reference}; each dialogue was cut by a fold that never saw it."
            if parameters.get("like") == reference:
                yield f"{name} was given the number of boundaries that {reference} has, but not their places."
