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
from annotate.results.vote_chart import load_vote_chart
from annotate.studies.snapshot import consistent, stream_dialogues
from metrics.boundaries import to_lengths
from segmentation.formats.write.study_view import StudyView, crowd_details
from segmentation.records import CROWD, Corpus


class ConsensusQuery(Aggregated, Paging):
    pass


class Consensus(Reply):
    id: int
    """The dialogue's id."""
    name: str
    """The dialogue's name."""
    aggregator: str
    votes: list[int]
    """How many volunteers put a boundary on each gap. Gap 0 lies between utterances 0 and 1."""
    viewers: list[int]
    """How many volunteers saw each gap."""
    segments: Lengths | None
    """Segment lengths. They are `null` until every gap has a viewer: an unseen gap is unknown."""
    unfinished: bool
    """Some passage has had too few responses, so the crowd is not scored here."""
    probabilities: list[float | None] | None = None
    """The chance of a boundary on each gap, if the aggregator gives one, as `weighted` does."""
    roles: list[Literal["nucleus", "satellite"] | None] | None = None
    """The crowd's role for each utterance, if volunteers were asked for roles."""
    labels: list[str | None] | None = None
    """The crowd's label for each utterance, if volunteers were asked for labels."""


class FigureQuery(Aggregated):
    ring: str | None = None
    """The segmentation whose boundaries are ringed. By default, the study's reference."""


class ReviewQuery(Aggregated):
    show: Literal["disagreements", "split"] = "disagreements"
    reference: str = ""
    """By default the study's reference or, where that is the crowd, a segmentation that people made."""
    after: str = Field("0-0", pattern=r"^[0-9]{1,18}-[0-9]{1,9}$")
    """Where the page starts. The previous page's `next` address sets it."""


class Review(Reply):
    reference: str
    aggregator: str
    next: str | None
    """The address of the next page. Follow it until it is `null`, even if a page is short or empty."""
    results: list[review.Finding]


def _consensus(study: Study, aggregator: str, rows: list[Dialogue]) -> Iterator[Consensus]:
    aggregator = choose_aggregator(study, aggregator)
    chosen = stream_dialogues(study, study.dialogues.filter(pk__in=[row.pk for row in rows]), text=False)
    # Built with the code that exports use, so that the API and the exports cannot differ.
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

    A fitted aggregator, such as `weighted`, learns from the whole study, so the first request after any
    change is slower.
    """
    with consistent():
        rows = study.dialogues.only("study")
        return page_of(request, query, rows, lambda shown: _consensus(study, query.aggregator, shown))


@operation(Right.READ)
def get_consensus(user: User, study: Study, id: int, query: Aggregated) -> Consensus:
    """See one dialogue's votes and consensus.

    An expert who is kept blind must have segmented this dialogue first.
    """
    dialogue = unblinded_dialogue(user, study, id)
    with consistent():
        return next(_consensus(study, query.aggregator, [dialogue]))


@operation(Right.READ, files=list(FORMATS.values()), form=list(FORMATS))
def get_vote_figure(user: User, study: Study, id: int, form: str, query: FigureQuery) -> HttpResponse:
    """Download one dialogue's chart of vote peaks.

    An expert who is kept blind must have segmented this dialogue first.
    """
    dialogue = unblinded_dialogue(user, study, id)
    chart = load_vote_chart(dialogue, query.aggregator, current=True)
    return figure_response(peak_figure(chart, chart.ringed(query.ring)), f"{dialogue.name} votes", form)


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
