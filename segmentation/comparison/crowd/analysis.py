"""The analysis of a study's crowd, after Midgley 2009."""

from collections import Counter
from collections.abc import Iterator

from segmentation.aggregators import COUNTING, DEFAULT
from segmentation.aggregators.base import counted
from segmentation.comparison import circular
from segmentation.comparison.crowd.agreement import PAIRS_A_RESPONSE, agreement
from segmentation.comparison.crowd.curve import crowd_size_curve
from segmentation.comparison.crowd.group import beside_baselines, beside_group
from segmentation.comparison.crowd.responses import stack_responses
from segmentation.comparison.crowd.volunteers import score_volunteers
from segmentation.comparison.inputs import Item, Material
from segmentation.comparison.measures import Json
from segmentation.comparison.notes import blindness_notes, crowd_notes, plural
from segmentation.records import CROWD


def analyse(material: Material) -> Json:
    reference = material.reference
    # Taking out each volunteer in turn would need a fit apiece.
    resampler = material.aggregator if material.aggregator in COUNTING else DEFAULT
    study = [(item, stack_responses(item, COUNTING[resampler])) for item in material.items]
    finished = [(item, stacks) for item, stacks in study if CROWD in item.cuts and stacks]
    obstacles = {item.dialogue.id: _obstacle(material, item) for item, _ in finished}
    scored = [(item, stacks) for item, stacks in finished if not obstacles[item.dialogue.id]]
    against = reference if scored and reference != CROWD else None

    volunteers = score_volunteers([stack for _, stacks in study for stack in stacks])
    by_volunteer = Counter(each.volunteer for item in material.items for each in counted(item.dialogue))
    done = Counter(by_volunteer.values())
    result = {
        "reference": reference,
        "aggregator": material.aggregator,
        "resampled_with": resampler,
        "responses": by_volunteer.total(),
        "crowd": material.describe_crowd(material.items),
        "agreement": agreement(study),
        "passages_done": [{"passages": key, "volunteers": done[key]} for key in sorted(done)],
        **beside_group(scored, reference),
        "baselines": beside_baselines(material, [item for item, _ in scored]),
        "curve": crowd_size_curve([item for item, _ in scored or finished], COUNTING[resampler], against),
        "volunteers": volunteers,
    }
    result["notes"] = list(_notes(result, Counter(filter(None, obstacles.values()))))
    result["notes"] += blindness_notes(material)
    return result


def _obstacle(material: Material, item: Item) -> str | None:
    if material.reference not in item.cuts:
        return f"{material.reference} has no segmentation there"
    reason = circular.between(material.corpus, item.dialogue, CROWD, material.reference)
    return reason and f"that would be circular, since {reason}"


def _notes(result: Json, obstacles: Counter[str]) -> Iterator[str]:
    yield from crowd_notes(result)
    for reason, count in obstacles.items():
        yield f"Volunteers are not scored against the reference on {plural(count, 'dialogue')}: {reason}."
    if result["reference"] == CROWD and result["dialogues"]:
        yield (
            "With the crowd as reference, each response is scored against the crowd without its author, "
            "and the group has no score of its own."
        )
    if result["resampled_with"] != result["aggregator"]:
        yield (
            f"Crowds that lack a volunteer, and the crowd-size curve, use {result['resampled_with']}: "
            f"{result['aggregator']} would need a new fit for each."
        )
    if result["agreement"]["pairs_sampled"]:
        yield f"Pairwise similarity is from a seeded sample of {PAIRS_A_RESPONSE} pairs a response."
