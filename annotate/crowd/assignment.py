"""Which passage a volunteer gets. Live reservations plus counted responses never exceed the wanted number."""

from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.utils import timezone

from annotate.crowd import sql
from annotate.crowd.identity import Erased
from annotate.crowd.study_cache import remembered
from annotate.models import Passage, Reservation, Study, Volunteer
from annotate.studies.passages import wanting

HOLD = timedelta(minutes=30)
SHORTLIST = 32
"""How many of the least answered passages are weighed by their reservations, under stop-when-settled."""

_EXCERPT = "p.id, p.dialogue_id, p.start, p.stop"
_HELD = """(SELECT COUNT(*) FROM annotate_reservation h
    WHERE h.passage_id = p.id AND h.outcome = 'pending' AND h.expires_at > %s)"""


class Shortage(Enum):
    """Why there is no passage to give."""

    CAPPED = auto()
    RESERVED = auto()
    FINISHED = auto()


class Excerpt(NamedTuple):
    """A passage's place in its dialogue."""

    passage_id: int
    dialogue_id: int
    start: int
    stop: int


class Hold(NamedTuple):
    """A passage that was shown and is neither done nor skipped."""

    excerpt: Excerpt
    expires_at: datetime

    @property
    def live(self) -> bool:
        return self.expires_at > timezone.now()


def in_hand(volunteer: Volunteer) -> list[Hold]:
    """The volunteer's unanswered passages, the latest first. Only the first can be live."""
    found = sql.rows(
        f"""SELECT {_EXCERPT}, r.expires_at
        FROM annotate_reservation r JOIN annotate_passage p ON p.id = r.passage_id
        WHERE r.volunteer_id = %s AND r.outcome = 'pending' ORDER BY r.expires_at DESC""",
        volunteer.pk,
    )
    return [Hold(Excerpt(*row[:-1]), sql.aware(row[-1])) for row in found]


def reserve(study: Study, volunteer: Volunteer) -> Excerpt | Shortage:
    """Hold a place: the one they have, else in a passage they left, else in the next that wants one."""
    first_rank = _first_rank(study)
    with transaction.atomic():
        _lock(volunteer)
        now = timezone.now()
        holds = in_hand(volunteer)
        if holds and holds[0].live:
            return holds[0].excerpt
        left = [hold.excerpt for hold in holds]
        for excerpt in left:
            if _renew(study, volunteer, excerpt.passage_id, now):
                return excerpt
        capped = study.passage_cap and volunteer.reservations.count() >= study.passage_cap
        if not capped and (free := _next_free(study, volunteer, first_rank, now)):
            sql.change(
                """INSERT INTO annotate_reservation
                    (passage_id, volunteer_id, outcome, reason, shown_at, expires_at)
                VALUES (%s, %s, 'pending', '', %s, %s)""",
                *(free.passage_id, volunteer.pk, now, now + HOLD),
            )
            return free
    if wanting(study, Passage.objects.filter(pk__in=[excerpt.passage_id for excerpt in left])).exists():
        return Shortage.RESERVED
    if capped:
        return Shortage.CAPPED
    source, parameters = _unseen(study, volunteer)
    return Shortage.RESERVED if sql.rows(f"SELECT 1 {source} LIMIT 1", *parameters) else Shortage.FINISHED


@transaction.atomic
def take_up_again(study: Study, volunteer: Volunteer, passage_id: int) -> None:
    """Hold a place again in a passage that they left, if one is free and they hold no other."""
    _lock(volunteer)
    if not any(hold.live for hold in in_hand(volunteer)):
        _renew(study, volunteer, passage_id, timezone.now())


def skip(pseudonym: str, passage_id: int, reason: str) -> None:
    """Give the place back. The passage is not offered to this volunteer again."""
    held = Reservation.objects.filter(volunteer__pseudonym=pseudonym, passage=passage_id).values("pk")
    Reservation.objects.filter(pk__in=held, outcome=Reservation.Outcome.PENDING).update(
        outcome=Reservation.Outcome.SKIPPED, reason=" ".join(reason.replace("\0", " ").split())[:300]
    )


def _lock(volunteer: Volunteer) -> None:
    """Keep the study and the volunteer from being deleted, and wait for the study's other reservations."""
    found = sql.rows(
        f"""SELECT 1 FROM annotate_study s JOIN annotate_volunteer v ON v.study_id = s.id
        WHERE v.id = %s AND s.state <> 'deleting' {sql.locking("FOR KEY SHARE OF s, v")}""",
        volunteer.pk,
    )
    if not found:
        raise Erased(volunteer.study_id)
    if connection.vendor == "postgresql":
        # One reservation at a time in a study, as SQLite's write lock has it. Submits need not wait:
        # each turns a held place into a counted one in one commit, and we read both in one statement.
        sql.rows("SELECT pg_advisory_xact_lock(%s)", volunteer.study_id)


def _renew(study: Study, volunteer: Volunteer, passage_id: int, now: datetime) -> bool:
    wanted, parameters = _wanting_sql(study)
    renewed = sql.change(
        f"""UPDATE annotate_reservation SET expires_at = %s
        WHERE volunteer_id = %s AND passage_id = %s AND outcome = 'pending'
        AND EXISTS (SELECT 1 FROM ({wanted}) p WHERE p.id = %s AND p.counted + {_HELD} < %s)""",
        *(now + HOLD, volunteer.pk, passage_id, *parameters, passage_id, now, study.responses_wanted),
    )
    return bool(renewed)


def _next_free(study: Study, volunteer: Volunteer, first_rank: int, now: datetime) -> Excerpt | None:
    source, parameters = _unseen(study, volunteer)
    source += f" AND p.counted + {_HELD} < %s"
    parameters += [now, study.responses_wanted]
    if study.stop_when_settled:
        # Fewest first: every passage gets its minimum, and the worker has time to retire the plain ones.
        found = sql.rows(
            f"""SELECT p.counted + {_HELD}, p.rank, {_EXCERPT} {source}
            ORDER BY p.counted, p.rank LIMIT {SHORTLIST}""",
            now,
            *parameters,
        )
        return Excerpt(*min(found)[2:]) if found else None
    found = sql.rows(
        f"SELECT {_EXCERPT} {source} AND p.rank >= %s ORDER BY p.rank LIMIT 1", *parameters, first_rank
    )
    return Excerpt(*found[0]) if found else None


def _unseen(study: Study, volunteer: Volunteer) -> tuple[str, list[Any]]:
    """FROM and WHERE for the passages `p` that want responses and are new to this person."""
    wanted, parameters = _wanting_sql(study)
    same_person = [volunteer.pk]
    if volunteer.recruitment_id:
        # A participant who lost their cookie comes back as someone new, yet must count once a gap.
        namesakes = study.volunteers.filter(recruitment_id=volunteer.recruitment_id).order_by("-pk")
        same_person += namesakes.values_list("pk", flat=True)[:50]
    source = f"""FROM ({wanted}) p
        WHERE NOT EXISTS (SELECT 1 FROM annotate_reservation r
            WHERE r.volunteer_id = %s AND r.passage_id = p.id)
        AND NOT EXISTS (SELECT 1 FROM annotate_response a
            WHERE a.volunteer_id IN ({", ".join(["%s"] * len(same_person))}) AND a.dialogue_id = p.dialogue_id
            AND a.start < p.stop - 1 AND a.stop - 1 > p.start)"""
    return source, [*parameters, volunteer.pk, *same_person]


@remembered(3600)
def _wanting_sql(study: Study) -> tuple[str, tuple[Any, ...]]:
    return wanting(study, Passage.objects.filter(study=study)).query.sql_with_params()


@remembered(5)
def _first_rank(study: Study) -> int:
    """Where the search starts, so that it does not lengthen as passages are finished."""
    ranks = wanting(study, study.passages.all()).order_by("rank").values_list("rank", flat=True)
    return ranks.first() or 0
