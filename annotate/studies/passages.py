"""Cutting dialogues into passages, and knowing how many responses each has."""

import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, groupby, pairwise
from operator import itemgetter

from django.db import transaction
from django.db.models import Count, F, Max, Q, QuerySet, Sum, Value
from django.db.models.functions import Least

from annotate.models import Dialogue, Passage, Response, Study
from annotate.models.crowd import Responses
from annotate.site.bulk_insert import Row, insert_rows
from segmentation.words import count_words

SECONDS_AN_UTTERANCE = 4
WORDS_A_MINUTE = 200
"""Planning figures for reading a passage and deciding on its gaps. Whichever gives the longer time holds."""
WORDS_AN_UTTERANCE = 20
"""The words that a passage may have for each utterance that it may have."""
FEWEST_VIEWERS = 3
"""What a closed study needs at every gap of a dialogue for the crowd to be scored there."""
BATCH = 500
COLUMNS = ("start", "stop", "words", "blank", "counted")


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
        edges += _edges_by_words(before, start, end, passage_length * WORDS_AN_UTTERANCE)
    return [(start, end + 1) for start, end in pairwise(sorted(set(edges)))]


def _edges_by_words(before: list[int], start: int, end: int, allowed: int) -> list[int]:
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
    rows = _passage_rows(study, study.dialogues.all(), viewers={})
    return [(stop - start, words) for _, start, stop, words, blank, _ in rows if not blank]


def place_in_order(study: Study, dialogue: str) -> bytes:
    """The key by which dialogues that get their passages together are shuffled."""
    return hashlib.sha256(f"{study.seed}:{dialogue}".encode()).digest()


def rows_for(study: Study, words: Sequence[int], viewers: Sequence[int]) -> list[Row]:
    """A dialogue's passages as `COLUMNS`, given the words of each utterance and the viewers of each gap."""
    spans = [(start, stop, sum(words[start:stop])) for start, stop in plan(words, study.passage_length)]
    return [(start, stop, size, size == 0, _fewest(viewers, start, stop)) for start, stop, size in spans]


def append(study: Study, rows: Iterable[Row]) -> None:
    """Store passages after all earlier ones. Each row is a dialogue's id, then `COLUMNS`. Hold the lock."""
    first = study.passages.aggregate(last=Max("rank", default=0))["last"] + 1
    ranked = ((rank, *row) for rank, row in enumerate(rows, first))
    insert_rows(Passage, ("rank", "dialogue", *COLUMNS), ranked, study=study)


def _passage_rows(
    study: Study, dialogues: QuerySet[Dialogue], viewers: dict[int, list[int]]
) -> Iterable[Row]:
    """Rows for `append`, with the dialogues in the study's seeded order."""
    found = {}
    for pk, name, texts in dialogues.values_list("pk", "name", "texts").iterator(50):
        rows = rows_for(study, list(map(count_words, texts)), viewers.get(pk, []))
        found[place_in_order(study, name)] = [(pk, *row) for row in rows]
    return chain.from_iterable(found[place] for place in sorted(found))


def add_passages(study: Study) -> None:
    """Give passages to the dialogues that have none, after any earlier ones. Hold the study's lock."""
    fresh = study.dialogues.filter(passages=None)
    append(
        study, _passage_rows(study, fresh, _viewers_by_dialogue(Response.objects.filter(dialogue__in=fresh)))
    )


@transaction.atomic
def recount(study: Study, dialogue_ids: Iterable[int] | None = None) -> None:
    """Rebuild `Passage.counted` after an import, an exclusion or a withdrawal. Hold the study's lock."""
    ids = list(study.dialogues.values_list("pk", flat=True) if dialogue_ids is None else dialogue_ids)
    for first in range(0, len(ids), BATCH):
        _recount(study, ids[first : first + BATCH])


def _recount(study: Study, dialogue_ids: list[int]) -> None:
    # Locked first, so that a response which arrives meanwhile is counted after this and not lost in it.
    rows = Passage.objects.filter(dialogue__in=dialogue_ids).annotate(wants=_wants(study))
    columns = "pk", "dialogue_id", "start", "stop", "counted", "settled", "once_finished", "wants"
    passages = list(rows.select_for_update().order_by("rank").values_list(*columns, named=True))
    viewers = _viewers_by_dialogue(Response.objects.filter(dialogue__in=dialogue_ids))
    changed = defaultdict(list)
    for passage in passages:
        counted = _fewest(viewers.get(passage.dialogue_id, []), passage.start, passage.stop)
        if counted != passage.counted:
            settled = passage.settled and counted > passage.counted
            # A passage that lost every response starts again from nothing.
            once_finished = counted > 0 and (passage.once_finished or not passage.wants)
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


def _viewers_by_dialogue(responses: Responses) -> dict[int, list[int]]:
    """For each dialogue that has responses which count, how many people saw each gap."""
    ordered = responses.counted().order_by("dialogue", "start")
    rows = ordered.values_list("dialogue", "dialogue__length", "volunteer", "start", "stop").iterator()
    viewers = {}
    for (dialogue, length), own in groupby(rows, itemgetter(0, 1)):
        steps = [0] * length
        # One person's ranges may overlap, and they count once.
        reached: dict[int, int] = {}
        for _, _, volunteer, start, stop in own:
            first_new = max(start, reached.get(volunteer, 0))
            if first_new < stop - 1:
                steps[first_new] += 1
                steps[stop - 1] -= 1
                reached[volunteer] = stop - 1
        viewers[dialogue] = list(accumulate(steps))
    return viewers


def _fewest(viewers: Sequence[int], start: int, stop: int) -> int:
    return min(viewers[start : stop - 1], default=0)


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
