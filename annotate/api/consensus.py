"""Votes, the crowd's segmentation, and the gaps that deserve a second look."""

from collections.abc import Iterator
from typing import Literal

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from annotate.api.operations import operation
from annotate.api.shapes import Aggregated, Lengths, Page, Paging, Reply, link_after, page_of
from annotate.models import Dialogue, Study, User
from annotate.people.access import Right, unblinded_dialogue
from annotate.results import review
from annotate.results.consensus import choose_aggregator, for_study
from annotate.results.figures.style import FORMATS, figure_response
from annotate.results.figures.votes import peak_figure
from annotate.results.vote_chart import load_sheet
from annotate.studies.snapshot import consistent, stream_dialogues
from metrics.boundaries import to_lengths
from segmentation.formats.write.study_view import StudyView, crowd_details
from segmentation.records import CROWD, Corpus


class ConsensusQuery(Aggregated, Paging):
    pass


class Consensus(Reply):
    id: int
    name: str
    """This and `id` are the dialogue's."""
    aggregator: str
    votes: list[int]
    viewers: list[int]
    """This and `votes` have an entry for each gap. Entry 0 lies between utterances 0 and 1."""
    segments: Lengths | None
    """Segment lengths. They are `null` until every gap has a viewer: an unseen gap is unknown."""
    unfinished: bool
    """Some passage has had too few responses, so the crowd is not scored here."""
    probabilities: list[float | None] | None = None
    """For each gap, from a fitted aggregator."""
    roles: list[Literal["nucleus", "satellite"] | None] | None = None
    labels: list[str | None] | None = None
    """This and `roles` have an entry for each utterance, where volunteers were asked."""


class FigureQuery(Aggregated):
    ring: str | None = None
    """The segmentation whose boundaries are ringed. By default, the study's reference."""


class ReviewQuery(Aggregated):
    show: Literal["disagreements", "split"] = "disagreements"
    reference: str = ""
    """By default the study's reference or, where that is the crowd, a segmentation that people made."""
    after: str = Field("0-0", pattern=r"^[0-9]{1,18}-[0-9]{1,9}$")
    """From the `next` of the page before."""


class Review(Reply):
    reference: str
    aggregator: str
    next: str | None
    """A page may be short, or empty, and still have a next."""
    results: list[review.Finding]


def _consensus(study: Study, aggregator: str, rows: list[Dialogue]) -> Iterator[Consensus]:
    aggregator = choose_aggregator(study, aggregator)
    chosen = stream_dialogues(study, study.dialogues.filter(pk__in=[row.pk for row in rows]), text=False)
    # Through the exports' own view of a study, so that the two cannot differ.
    view = StudyView(Corpus(), lambda: chosen, aggregator, for_study(study, aggregator), dict)
    for row, record in zip(rows, view.dialogues(), strict=True):
        crowd = view.crowd(record)
        yield Consensus(
            id=row.pk,
            name=record.id,
            aggregator=aggregator,
            votes=crowd.votes,
            viewers=crowd.viewers,
            segments=to_lengths(crowd.segmentations[CROWD]) if CROWD in crowd.segmentations else None,
            unfinished=record.unfinished,
            **crowd_details(record, crowd.consensus),
        )


@operation(Right.RESULTS)
def list_consensus(request: Request, study: Study, query: ConsensusQuery) -> Page[Consensus]:
    """List each dialogue's votes and consensus.

    `weighted` is fitted to the whole study, in the first request after any change.
    """
    with consistent():
        rows = study.dialogues.only("study")
        return page_of(request, query, rows, lambda shown: _consensus(study, query.aggregator, shown))


@operation(Right.READ)
def get_consensus(user: User, study: Study, id: int, query: Aggregated) -> Consensus:
    """See one dialogue's votes and consensus.

    A blind expert must segment it first.
    """
    dialogue = unblinded_dialogue(user, study, id)
    with consistent():
        return next(_consensus(study, query.aggregator, [dialogue]))


@operation(Right.READ, files=list(FORMATS.values()), form=list(FORMATS))
def get_vote_figure(user: User, study: Study, id: int, form: str, query: FigureQuery) -> HttpResponse:
    """Download one dialogue's chart of vote peaks.

    A blind expert must segment it first.
    """
    dialogue = unblinded_dialogue(user, study, id)
    sheet = load_sheet(dialogue, query.aggregator, current=True)
    return figure_response(peak_figure(sheet, sheet.ringed(query.ring)), f"{dialogue.name} votes", form)


@operation(Right.RESULTS)
def list_review(request: Request, study: Study, query: ReviewQuery) -> Review:
    """List where crowd and expert disagree, or where the vote is split."""
    reference = query.reference or next(iter(review.references(study)), "")
    aggregator = choose_aggregator(study, query.aggregator)
    page = review.review_page(
        study,
        split=query.show == "split",
        reference=reference,
        aggregator=aggregator,
        start=review.Place(*map(int, query.after.split("-"))),
    )
    following = link_after(request, "-".join(map(str, page.following))) if page.following else None
    return Review(reference=reference, aggregator=aggregator, next=following, results=page.findings)
