"""Cutting dialogues into passages, and knowing how many responses each has."""

import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

from django.db import transaction
from django.db.models import Count, F, Max, Q, QuerySet, Sum, Value
from django.db.models.functions import Least

from annotate.models import Dialogue, Passage, Response, Study
from segmentation.words import count_words

SECONDS_AN_UTTERANCE = 4
WORDS_A_MINUTE = 200
"""Planning figures for reading a passage and deciding on its gaps. Whichever gives the longer time holds."""
WORDS_AN_UTTERANCE = 20
"""The words that a passage may have for each utterance that it may have."""
FEWEST_VIEWERS = 3
"""What a closed study needs at every gap of a dialogue for the crowd to be scored there."""
BATCH = 500


def plan(words: Sequence[int], passage_length: int) -> list[tuple[int, int]]:
    """The (start, stop) of each passage, given the words of each utterance.

    Neighbouring passages share an utterance, so each gap lies in exactly one.
    """
    gaps = len(words) - 1
    if gaps < 1:
        return []
    # At the usual passage length of 70, a dialogue of up to 110 utterances stays whole.
    count = 1 if len(words) * 7 <= passage_length * 11 else max(2, round(gaps / (passage_length - 1)))
    edges = [gaps * part // count for part in range(count + 1)]
    before = list(accumulate(words, initial=0))
    for start, end in list(pairwise(edges)):
        edges += _cuts_by_words(before, start, end, passage_length * WORDS_AN_UTTERANCE)
    return [(start, end + 1) for start, end in pairwise(sorted(set(edges)))]


def _cuts_by_words(before: list[int], start: int, end: int, allowed: int) -> list[int]:
    """Where to cut a passage of long turns into even parts. `before` counts the words before each index."""
    total = before[end + 1] - before[start]
    parts = 1 if total * 7 <= allowed * 11 else round(total / allowed)
    shares = (before[start] + total * part // parts for part in range(1, parts))
    return [min(bisect_left(before, share, start + 1), end) for share in shares]


def reading_seconds(utterances: int, words: int) -> float:
    return max(utterances * SECONDS_AN_UTTERANCE, words * 60 / WORDS_A_MINUTE)


def sizes(study: Study) -> list[tuple[int, int]]:
    """The utterances and words of each passage that has text. A draft's are those that it would have."""
    if study.published_at:
        return list(study.passages.filter(blank=False).values_list(F("stop") - F("start"), "words"))
    planned = (each for dialogue in _planned(study, study.dialogues.all()) for each in dialogue)
    return [(each.stop - each.start, each.words) for each in planned if not each.blank]


def place_in_order(study: Study, dialogue: str) -> bytes:
    """The key by which dialogues that get their passages together are shuffled."""
    return hashlib.sha256(f"{study.seed}:{dialogue}".encode()).digest()


def _planned(study: Study, dialogues: QuerySet[Dialogue]) -> list[list[Passage]]:
    """Each dialogue's passages, not yet stored, with the dialogues in the study's seeded order."""
    found = {}
    for pk, name, texts in dialogues.values_list("pk", "name", "texts").iterator(50):
        words = list(map(count_words, texts))
        found[place_in_order(study, name)] = [
            Passage(study=study, dialogue_id=pk, start=start, stop=stop, words=size, blank=not size)
            for start, stop in plan(words, study.passage_length)
            for size in [sum(words[start:stop])]
        ]
    return [found[place] for place in sorted(found)]


def add_passages(study: Study) -> None:
    """Give passages to the dialogues that have none, after any earlier ones. Hold the study's lock."""
    fresh = list(chain.from_iterable(_planned(study, study.dialogues.filter(passages=None))))
    first = study.passages.aggregate(last=Max("rank", default=0))["last"] + 1
    for rank, passage in enumerate(fresh, first):
        passage.rank = rank
    Passage.objects.bulk_create(fresh, BATCH)


@transaction.atomic
def recount(study: Study, dialogue_ids: Iterable[int] | None = None) -> None:
    """Rebuild `Passage.counted` after an import, an exclusion or a withdrawal. Hold the study's lock."""
    ids = list(study.dialogues.values_list("pk", flat=True) if dialogue_ids is None else dialogue_ids)
    for first in range(0, len(ids), BATCH):
        _recount(study, ids[first : first + BATCH])


def _recount(study: Study, dialogue_ids: list[int]) -> None:
    # Locked first, so that a response which arrives meanwhile is counted after this and not lost in it.
    rows = Passage.objects.filter(dialogue__in=dialogue_ids)
    columns = "pk", "dialogue_id", "start", "stop", "counted", "settled", "once_finished"
    passages = list(rows.select_for_update().order_by("rank").values_list(*columns, named=True))
    finished = set(rows.exclude(_wants(study)).values_list("pk", flat=True))
    ranges: defaultdict[int, defaultdict[int, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    responses = Response.objects.counted().filter(dialogue__in=dialogue_ids).order_by("start")
    for dialogue, volunteer, start, stop in responses.values_list("dialogue", "volunteer", "start", "stop"):
        ranges[dialogue][volunteer].append((start, stop))
    last_stops = {passage.dialogue_id: passage.stop for passage in passages}
    viewers = {pk: _viewers(stop, ranges[pk].values()) for pk, stop in last_stops.items()}
    changed = defaultdict(list)
    for passage in passages:
        counted = min(viewers[passage.dialogue_id][passage.start : passage.stop - 1])
        if counted != passage.counted:
            settled = passage.settled and counted > passage.counted
            # A passage that lost every response starts again from nothing.
            once_finished = counted > 0 and (passage.once_finished or passage.pk in finished)
            changed[counted, settled, once_finished].append(passage.pk)
    for (counted, settled, once_finished), ids in changed.items():
        for first in range(0, len(ids), BATCH):
            some = Passage.objects.filter(pk__in=ids[first : first + BATCH])
            some.update(counted=counted, settled=settled, once_finished=once_finished)


def remember_finished(study: Study) -> None:
    """Call it before a change that may make finished passages want responses again."""
    study.passages.filter(once_finished=False, counted__gt=0).exclude(_wants(study)).update(
        once_finished=True
    )


def _viewers(length: int, volunteers: Iterable[list[tuple[int, int]]]) -> list[int]:
    """How many people saw each gap, given each one's ranges in order of their start."""
    steps = [0] * length
    for ranges in volunteers:
        reached = 0
        for start, stop in ranges:
            if stop - 1 > reached:
                steps[max(start, reached)] += 1
                reached = stop - 1
                steps[reached] -= 1
    return list(accumulate(steps))


def wanting(study: Study, passages: QuerySet[Passage]) -> QuerySet[Passage]:
    """Those of `passages` that still want responses."""
    return passages.filter(_wants(study))


def unfinished(study: Study, passages: QuerySet[Passage]) -> QuerySet[Passage]:
    """Those of `passages` that keep their dialogue out of the crowd's scores."""
    short = wanting(study, passages).filter(once_finished=False)
    if study.state == Study.State.CLOSED:
        return short.filter(counted__lt=FEWEST_VIEWERS)
    return short


def _wants(study: Study) -> Q:
    short = Q(counted__lt=study.responses_wanted, blank=False)
    unsettled = Q(settled=False) | Q(counted__lt=study.responses_minimum)
    return short & unsettled if study.stop_when_settled else short


@dataclass(frozen=True)
class Progress:
    passages: int
    finished: int
    places: int
    filled: int

    @property
    def percent(self) -> int:
        return 100 * self.filled // self.places if self.places else 0


def progress(study: Study) -> Progress:
    """How far a published study has come. A settled passage counts as full."""
    wanted = study.responses_wanted
    totals = study.passages.filter(blank=False).aggregate(
        total=Count("pk"),
        short=Count("pk", filter=_wants(study)),
        partial=Sum(Least("counted", Value(wanted)), filter=_wants(study), default=0),
    )
    finished = totals["total"] - totals["short"]
    return Progress(
        totals["total"], finished, totals["total"] * wanted, finished * wanted + totals["partial"]
    )
