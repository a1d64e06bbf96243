"""The crowd tab: agreement, volunteers' scores beside the crowd's, and the effect of crowd size."""

from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from annotate.models import Study
from annotate.pages.research.common import study_page, study_view
from annotate.pages.research.dashboards.choosers import CrowdChooser
from annotate.pages.research.dashboards.waiting import for_download, waits
from annotate.people.access import Right
from annotate.results.downloads import figure_file, table_file
from annotate.results.figures.crowd import DRAWINGS
from annotate.results.freshness import newest_result
from segmentation.comparison.report.crowd import crowd_tables
from segmentation.comparison.results import CrowdResult

DIALOGUES_A_PAGE = 25


@study_view(Right.RESULTS)
def page(request: HttpRequest, study: Study) -> HttpResponse:
    chooser = CrowdChooser(request, study)
    context: dict[str, Any] = {"chooser": chooser}
    if study.responses.exists():
        result, found = newest_result(study, CrowdResult, chooser.options())
        context |= {"found": found, "result": result}
        if result:
            chooser.name_defaults(result)
            context["tables"] = tables = crowd_tables(result)
            if "group" in tables:
                *rows, means = tables["group"].rows
                context["page"] = some = Paginator(rows, DIALOGUES_A_PAGE).get_page(request.GET.get("page"))
                tables["group"] = replace(tables["group"], rows=[*some, means])
    return study_page(request, study, "research/dashboards/crowd.html", tab="crowd", **context)


@study_view(Right.RESULTS)
@waits("crowd")
def table(request: HttpRequest, study: Study, name: str, form: str) -> HttpResponse:
    result = for_download(request, study, CrowdResult, CrowdChooser(request, study).options())
    return table_file(study, crowd_tables(result), result, name, form)


@study_view(Right.RESULTS)
@waits("crowd")
def figure(request: HttpRequest, study: Study, name: str, form: str) -> HttpResponse:
    result = for_download(request, study, CrowdResult, CrowdChooser(request, study).options())
    return figure_file(study, DRAWINGS, result, name, form)
