"""Finding circular scores, which are withheld.

If one segmentation was made from another, or by someone who had seen it, a score between the two measures
copying and not agreement.
"""

from segmentation.origins import Origin
from segmentation.records import CROWD, Corpus, Dialogue


def between(corpus: Corpus, dialogue: Dialogue, first: str, second: str) -> str | None:
    """Why two segmentations cannot be scored against each other on this dialogue, if they cannot."""
    if first == second:
        return None
    if reason := _rests_on(corpus, dialogue, first, second) or _rests_on(corpus, dialogue, second, first):
        return reason
    shared = [name for name in _lineage(dialogue, first) if name in _lineage(dialogue, second)]
    return f"{first} and {second} were both adjudicated from {shared[0]}" if shared else None


def with_crowd_labels(corpus: Corpus, dialogue: Dialogue, name: str) -> str | None:
    """Why a segmentation cannot be scored on the crowd's labels, if it cannot.

    Volunteers label the segments that they made, so the crowd's labels change at the crowd's own boundaries.
    """
    if name == CROWD:
        return "the crowd's labels were given to the crowd's own segments"
    reason = _rests_on(corpus, dialogue, name, CROWD)
    return f"{reason}, whose labels these are" if reason else None


def _rests_on(corpus: Corpus, dialogue: Dialogue, name: str, source: str) -> str | None:
    lineage = _lineage(dialogue, name)
    if source in lineage[1:]:
        return f"{name} was adjudicated from {source}"
    for each in lineage:
        if source in (corpus.segmentations.get(each, Origin()).saw or ()):
            return f"{each} was made after seeing {source}"
    return None


def _lineage(dialogue: Dialogue, name: str) -> list[str]:
    """The segmentation, the one that it was adjudicated from, and so on back, stopping at any loop."""
    names = [name]
    while (source := dialogue.derived_from.get(names[-1])) and source not in names:
        names.append(source)
    return names
