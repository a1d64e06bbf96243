"""The comparison tab, and its summary for the overview."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse

from annotate.models import Study
from annotate.pages.research.common import study_page, study_view
from annotate.pages.research.dashboards.choosers import ComparisonChooser
from annotate.pages.research.dashboards.waiting import for_download, waits
from annotate.people.access import Right
from annotate.results.downloads import figure_file, table_file
from annotate.results.figures.scores import DRAWINGS
from annotate.results.freshness import shown
from segmentation.comparison.measures import Json
from segmentation.comparison.options import Options
from segmentation.comparison.report.scores import comparison_tables, pair_cell
from segmentation.comparison.report.table import Table

SHADES = 5


@study_view(Right.RESULTS)
def page(request: HttpRequest, study: Study) -> HttpResponse:
    chooser = ComparisonChooser(request, study)
    found = shown(study, "comparison", chooser.options())
    context: dict[str, Any] = {"chooser": chooser, "found": found, "result": found.value}
    if found.value:
        chooser.name_defaults(found.value)
        tables = {name.replace("-", "_"): table for name, table in comparison_tables(found.value).items()}
        context |= {"tables": tables, "grid": _grid(found.value)}
    return study_page(request, study, "research/dashboards/comparison.html", tab="comparison", **context)


@study_view(Right.RESULTS)
def summary(request: HttpRequest, study: Study) -> HttpResponse:
    found = shown(study, "comparison", Options())
    tables = comparison_tables(found.value) if found.value else {}
    chosen = [_compact(tables[name]) for name in ("reference", "gold-free") if name in tables]
    return study_page(
        request,
        study,
        "research/dashboards/summary.html",
        tab="overview",
        found=found,
        result=found.value,
        tables=chosen or [tables[name] for name in ("unscored",) if name in tables],
    )


@study_view(Right.RESULTS)
@waits("comparison")
def table(request: HttpRequest, study: Study, name: str, form: str) -> HttpResponse:
    result = for_download(request, study, "comparison", ComparisonChooser(request, study).options())
    return table_file(study, comparison_tables(result), result, name, form)


@study_view(Right.RESULTS)
@waits("comparison")
def figure(request: HttpRequest, study: Study, name: str, form: str) -> HttpResponse:
    result = for_download(request, study, "comparison", ComparisonChooser(request, study).options())
    return figure_file(study, DRAWINGS, result, name, form)


def _compact(full: Table) -> Table:
    """Without intervals, ranks or legend. A score means little alone, so it keeps its chance level."""
    rows = [[replace(cell, interval=None, rank=None, verdict="") for cell in row] for row in full.rows]
    return replace(full, rows=rows, legend="")


def _grid(result: Json) -> list[Json]:
    """The matrix as a square: boundary similarity above the diagonal, kappa below."""
    cells = {}
    for pair in result["matrix"]:
        for key, place in (("boundary_similarity", 1), ("kappa", -1)):
            cell = pair_cell(pair, key)
            shade = min(SHADES - 1, int(max(pair[key]["value"] or 0, 0) * SHADES))
            cells[(pair["first"], pair["second"])[::place]] = {"cell": cell, "shade": shade}
    names = [row["name"] for row in result["rows"] if row["dialogues"]]
    return [{"name": name, "entries": [cells.get((name, other)) for other in names]} for name in names]
