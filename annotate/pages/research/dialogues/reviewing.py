"""The review tab: the gaps where the crowd differs from an expert, or where its votes are split."""

import re

from django.http import HttpRequest, HttpResponse

from annotate.models import Study
from annotate.pages.research.common import study_page, study_view
from annotate.people.access import Right
from annotate.results.consensus import choose_aggregator, shortfall
from annotate.results.review import Place, references, review_page
from segmentation.aggregators import AGGREGATORS


@study_view(Right.RESULTS)
def review(request: HttpRequest, study: Study) -> HttpResponse:
    names = references(study)
    reference = request.GET.get("reference") or next(iter(names), "")
    split = request.GET.get("show", "disagreements" if names else "split") == "split"
    aggregator = choose_aggregator(study, request.GET.get("aggregator"))
    place = re.fullmatch(r"(\d{1,18})-(\d{1,9})", request.GET.get("from", ""))
    start = Place(int(place[1]), int(place[2])) if place else None
    page = None
    if split or reference:
        page = review_page(
            study, split=split, reference=reference, aggregator=aggregator, start=start, stored_fit=True
        )
    return study_page(
        request,
        study,
        "research/dialogues/review.html",
        tab="review",
        split=split,
        references=names,
        reference=reference,
        aggregators=list(AGGREGATORS),
        aggregator=aggregator,
        page=page,
        start=start,
        following="-".join(map(str, page.following)) if page and page.following else None,
        shortfall=shortfall(study),
        answered=study.responses.exists(),
        voted=study.responses.counted().exists(),
    )
