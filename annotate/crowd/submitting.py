"""Storing a response, once, with the count and the badge that go with it."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from annotate.crowd import badges, rate_limits, recovery, sql, study_cache
from annotate.crowd.assignment import HOLD
from annotate.crowd.marks import Marks
from annotate.crowd.tickets import Ticket
from annotate.models import Response, Study

_AWARDS = """SELECT a.id, a.badge, r.passage_id
    FROM annotate_award a JOIN annotate_response r ON r.id = a.response_id WHERE a.volunteer_id = %s"""


@dataclass(frozen=True, slots=True)
class Submitted:
    secret: str
    """The volunteer's, by which to tell whether the browser still remembers them."""
    first_kept: bool
    """They had already submitted other marks on this passage, so these were not stored."""


class _Row(NamedTuple):
    """What a submit reads of its volunteer, its passage and the reservation, if there is one."""

    volunteer_id: int
    secret: str
    excluded: bool
    recruitment_id: str
    passages_done: int
    days_active: int
    last_day: date | None
    done_on_last_day: int
    dialogue_id: int
    words: int
    shown_at: datetime | None
    expires_at: datetime | None


def submit(request: HttpRequest, ticket: Ticket, marks: Marks, active_seconds: float | None) -> Submitted:
    """Commit the response, however late it is. A second one for the same passage stores nothing."""
    with transaction.atomic():
        study, row = _lock(ticket)
        now = timezone.now()
        shown_at = _first_shown(study, ticket, row)
        if active_seconds is None:
            reserved_at = row.expires_at - HOLD if row.expires_at else shown_at
            seconds = _since(reserved_at, now) if reserved_at else None
        else:
            seconds = min(active_seconds, _since(shown_at, now)) if shown_at else active_seconds

        is_new = not _answered_elsewhere(ticket, row.recruitment_id) and sql.change(
            """INSERT INTO annotate_response (study_id, dialogue_id, volunteer_id, passage_id, start, stop,
                boundaries, satellites, labels, seconds, wording_version, created_at)
            VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING""",
            *(study.pk, row.dialogue_id, row.volunteer_id, ticket.passage_id, ticket.start, ticket.stop),
            *(marks.boundaries, marks.satellites, json.dumps(marks.labels) if marks.labels else None),
            *(seconds, ticket.wording_version, now),
        )
        sql.change(
            """INSERT INTO annotate_reservation
                (passage_id, volunteer_id, outcome, reason, shown_at, expires_at)
            VALUES (%s, %s, 'done', '', %s, %s)
            ON CONFLICT (volunteer_id, passage_id) DO UPDATE SET outcome = 'done', reason = ''""",
            *(ticket.passage_id, row.volunteer_id, shown_at or now, now),
        )
        if not is_new:
            stored = _responses(ticket, row).values_list("boundaries", "satellites", "labels")[0]
            return Submitted(row.secret, first_kept=Marks(*stored) != marks)

        # By the server's clock, since a script can report any time on task.
        utterances = ticket.stop - ticket.start
        hasty = bool(shown_at and rate_limits.is_hasty(_since(shown_at, now), utterances, row.words))
        if not rate_limits.count_response(request, study, hasty=hasty):
            _responses(ticket, row).filter(volunteer=row.volunteer_id).update(set_aside=True)
        elif not row.excluded:
            # Assignment never gives anyone a gap twice, so each gap of the passage gains one viewer.
            sql.change("UPDATE annotate_passage SET counted = counted + 1 WHERE id = %s", ticket.passage_id)
        _reward(study, ticket, row, now.date())
    return Submitted(row.secret, first_kept=False)


def earned(volunteer_id: int) -> dict[str, int]:
    """The volunteer's badges in order of earning, each with the id of the passage that brought it."""
    return _known_badges(sql.rows(f"{_AWARDS} ORDER BY 1", volunteer_id))


def earned_if_submitted(volunteer_id: int, passage_id: int) -> dict[str, int] | None:
    """As `earned`, or `None` unless they have submitted this passage. One statement answers both."""
    found = sql.rows(
        f"""{_AWARDS} UNION ALL SELECT 0, '', passage_id FROM annotate_reservation
        WHERE volunteer_id = %s AND passage_id = %s AND outcome = 'done' ORDER BY 1""",
        *(volunteer_id, volunteer_id, passage_id),
    )
    return _known_badges(found) if any(source == passage_id for _, _, source in found) else None


def _known_badges(awards: list[tuple[int, str, int]]) -> dict[str, int]:
    return {slug: passage_id for _, slug, passage_id in awards if slug in badges.BADGES}


def _lock(ticket: Ticket) -> tuple[Study, _Row]:
    """Keep the study from being deleted, then wait for any other change to the volunteer."""

    def read() -> list[tuple[Any, ...]]:
        return sql.rows(
            f"""SELECT v.id, v.secret, v.excluded, v.recruitment_id,
                v.passages_done, v.days_active, v.last_day, v.done_on_last_day,
                p.dialogue_id, p.words, r.shown_at, r.expires_at, {study_cache.STUDY_COLUMNS}
            FROM annotate_study s JOIN annotate_volunteer v ON v.study_id = s.id
            JOIN annotate_passage p ON p.id = %s AND p.study_id = s.id AND p.start = %s AND p.stop = %s
            LEFT JOIN annotate_reservation r ON r.volunteer_id = v.id AND r.passage_id = p.id
            WHERE s.id = %s AND s.state <> 'deleting' AND v.pseudonym = %s
            {sql.locking("FOR KEY SHARE OF s FOR NO KEY UPDATE OF v")}""",
            *(ticket.passage_id, ticket.start, ticket.stop, ticket.study_id, ticket.pseudonym),
        )

    if not (found := read()):
        recovery.enrol_again(ticket)
        if not (found := read()):
            raise recovery.CannotKeep(recovery.no_record())
    width = len(_Row._fields)
    return study_cache.study_from(found[0][width:]), _Row(*found[0][:width])


def _first_shown(study: Study, ticket: Ticket, row: _Row) -> datetime | None:
    """When the volunteer got the passage, if that is known.

    Their reservation is missing, or later than the ticket, if the site was restored from a backup older
    than the page. The passage with that id must then prove to be the one that was shown.
    """
    if not ticket.fingerprint:
        return row.shown_at
    issued = datetime.fromtimestamp(ticket.issued, UTC)
    if row.shown_at and sql.aware(row.shown_at) <= issued:
        return row.shown_at
    recovery.check_passage(study, ticket)
    return issued


def _responses(ticket: Ticket, row: _Row) -> QuerySet[Response]:
    """This person's response to the passage, from whichever of their browsers it came."""
    found = Response.objects.filter(dialogue=row.dialogue_id, start=ticket.start, stop=ticket.stop)
    if row.recruitment_id:
        return found.filter(volunteer__recruitment_id=row.recruitment_id).order_by("pk")
    return found.filter(volunteer=row.volunteer_id)


def _answered_elsewhere(ticket: Ticket, recruitment_id: str) -> bool:
    """A participant with two browsers is two volunteers, who may hold the same passage, yet counts once."""
    if not recruitment_id:
        return False
    if connection.vendor == "postgresql":
        sql.rows("SELECT pg_advisory_xact_lock(1, hashtext(%s))", recruitment_id)
    answers = sql.rows(
        """SELECT 1 FROM annotate_volunteer v JOIN annotate_response a ON a.volunteer_id = v.id
        WHERE v.study_id = %s AND v.recruitment_id = %s AND a.passage_id = %s""",
        *(ticket.study_id, recruitment_id, ticket.passage_id),
    )
    return bool(answers)


def _since(moment: datetime, now: datetime) -> float:
    return round(max(0.0, (now - sql.aware(moment)).total_seconds()), 1)


def _reward(study: Study, ticket: Ticket, row: _Row, today: date) -> None:
    volunteer_id, last_day = row.volunteer_id, row.last_day
    [(counted,)] = sql.rows("SELECT counted FROM annotate_passage WHERE id = %s", ticket.passage_id)
    facts = badges.Facts(
        passages=row.passages_done + 1,
        days=row.days_active + (last_day != today),
        today=row.done_on_last_day + 1 if last_day == today else 1,
        days_away=(today - last_day).days if last_day else 0,
        utterances=ticket.stop - ticket.start,
        speakers=ticket.speakers,
        first_on_passage=counted == 1,
        finished_passage=counted == study.responses_wanted,
        study_percent=study_cache.progress(study).percent,
    )
    sql.change(
        """UPDATE annotate_volunteer
        SET passages_done = %s, days_active = %s, last_day = %s, done_on_last_day = %s WHERE id = %s""",
        *(facts.passages, facts.days, today, facts.today, volunteer_id),
    )
    if badge := badges.choose(facts, earned(volunteer_id), volunteer_id):
        sql.change(
            """INSERT INTO annotate_award (volunteer_id, response_id, badge)
            SELECT volunteer_id, MAX(id), %s FROM annotate_response
            WHERE volunteer_id = %s GROUP BY volunteer_id""",
            *(badge.slug, volunteer_id),
        )
