"""Scores that would measure copying rather than agreement."""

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
    """Volunteers label the segments that they cut, so their labels change at their own boundaries."""
    if name == CROWD:
        return "the crowd's labels were given to the crowd's own segments"
    reason = _rests_on(corpus, dialogue, name, CROWD)
    return reason and f"{reason}, whose labels these are"


def _rests_on(corpus: Corpus, dialogue: Dialogue, name: str, source: str) -> str | None:
    lineage = _lineage(dialogue, name)
    if source in lineage[1:]:
        return f"{name} was adjudicated from {source}"
    for each in lineage:
        if source in (corpus.segmentations.get(each, Origin()).saw or ()):
            return f"{each} was made after seeing {source}"
    return None


def _lineage(dialogue: Dialogue, name: str) -> list[str]:
    """The segmentation, its starting point, that one's, and so on. Two may have started from each other."""
    names = [name]
    while (source := dialogue.derived_from.get(names[-1])) and source not in names:
        names.append(source)
    return names
