"""The export tab."""

from django.http import FileResponse, HttpRequest, HttpResponse

from annotate.models import Study
from annotate.pages.research.common import study_page, study_view
from annotate.people.access import Right
from annotate.transfer.exporting import EXPORTS, export_response
from segmentation.aggregators import AGGREGATORS


@study_view(Right.RESULTS)
def export(request: HttpRequest, study: Study) -> HttpResponse:
    return study_page(
        request,
        study,
        "research/files/export.html",
        tab="export",
        exports=EXPORTS,
        aggregators=list(AGGREGATORS),
        default=study.aggregator_in_use,
        has_dialogues=study.dialogues.exists(),
    )


@study_view(Right.RESULTS)
def download(request: HttpRequest, study: Study) -> FileResponse:
    return export_response(study, request.GET.get("format", "jsonl"), request.GET.get("aggregator", ""))
