"""What a second copy of a dialogue adds to the first, whether that is in another file or in the study."""

from collections.abc import Collection, Mapping

from segmentation.formats.read.source import Fault
from segmentation.formats.read.values import fold, tidy
from segmentation.origins import Origin
from segmentation.records import Dialogue, Labels, Response

Merges = Mapping[str, str]
"""From the folded spelling of each label that was merged away to the label that took its place."""

TELLING_DETAILS = ("method", "parameters", "model", "seed", "saw", "blind")


def additions(
    held: Dialogue,
    new: Dialogue,
    redacted: Collection[int] = (),
    merges: Mapping[str, Merges] | None = None,
) -> Dialogue:
    """The parts of `new` that `held` lacks. Anything that would replace a part of `held` is a fault.

    The result's `speakers` and `texts` are empty lists, unless `held` has none and `new` supplies them.
    """
    if len(new) != len(held):
        raise Fault(f"dialogue {new.id!r} has {len(new)} utterances here, but {len(held)}")
    added = Dialogue(
        new.id,
        _supplied(new.id, "speaker", held.speakers, new.speakers, redacted),
        _supplied(new.id, "text", held.texts, new.texts, redacted),
        unfinished=new.unfinished,
    )
    for name, boundaries in new.segmentations.items():
        if name not in held.segmentations:
            added.segmentations[name] = boundaries
        elif boundaries.tobytes() != held.segmentations[name].tobytes():
            raise Fault(f"the segmentation {name!r} of dialogue {new.id!r} differs from the one")
    added.derived_from = {
        name: start for name, start in new.derived_from.items() if name in added.segmentations
    }

    for name, labels in new.labels.items():
        stored = held.labels.get(name)
        what = f"the {name!r} label of dialogue {new.id!r}"
        joined = _joined(what, stored or [None] * len(held), labels, (merges or {}).get(name, {}))
        if joined != stored:
            added.labels[name] = joined

    known = {(each.volunteer, each.start, each.stop): each for each in held.responses}
    for response in new.responses:
        first = known.setdefault((response.volunteer, response.start, response.stop), response)
        if first is response:
            added.responses.append(response)
        elif not _same_marks(first, response):
            raise Fault(
                f"volunteer {response.volunteer!r} has other marks on the same utterances of dialogue "
                f"{new.id!r}"
            )
    return added


def absorb(held: Dialogue, added: Dialogue) -> None:
    held.speakers = added.speakers or held.speakers
    held.texts = added.texts or held.texts
    held.segmentations |= added.segmentations
    held.derived_from |= added.derived_from
    held.labels |= added.labels
    held.responses += added.responses
    if added.responses:
        held.unfinished = added.unfinished


def same_origin(first: Origin, second: Origin) -> bool:
    """Whether two sets of one name may be joined: people's work never mixes with a model's, for one."""
    return first.kind == second.kind and all(
        first.details[key] == second.details[key]
        for key in TELLING_DETAILS
        if key in first.details and key in second.details
    )


def _supplied(
    dialogue: str, what: str, held: list[str], new: list[str], redacted: Collection[int]
) -> list[str]:
    if held == new or not any(new):
        return []
    if not any(value for index, value in enumerate(held) if index not in redacted):
        filled = [held[index] if index in redacted else value for index, value in enumerate(new)]
        return [] if filled == held else filled
    for index, (old, value) in enumerate(zip(held, new, strict=True)):
        if old != value and index not in redacted and tidy(old) != tidy(value):
            raise Fault(f"the {what} of utterance {index + 1} of dialogue {dialogue!r} differs from the one")
    return []


def _joined(what: str, held: Labels, new: Labels, merges: Merges) -> Labels:
    joined = held.copy()
    for index, (old, label) in enumerate(zip(held, new, strict=True)):
        if label is None or label == old:
            continue
        merged = merges.get(fold(label), label)
        if old is None:
            joined[index] = merged
        elif fold(old) not in (fold(label), fold(merged)):
            raise Fault(f"at utterance {index + 1}, {what} is {label or None!r}, but {old or None!r}")
    return joined


def _same_marks(held: Response, new: Response) -> bool:
    """A copy that says nothing of roles or labels, as in a segeval file, does not contradict them."""
    if held.boundaries.tobytes() != new.boundaries.tobytes():
        return False
    if new.satellites is not None and (
        held.satellites is None or held.satellites.tobytes() != new.satellites.tobytes()
    ):
        return False
    return new.labels in (None, held.labels) or _folded(new.labels) == _folded(held.labels)


def _folded(labels: Labels | None) -> Labels:
    return [label and fold(label) for label in labels or []]
