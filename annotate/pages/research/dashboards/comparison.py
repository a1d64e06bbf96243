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
from annotate.results.freshness import newest_result
from segmentation.comparison.options import Options
from segmentation.comparison.report.scores import comparison_tables, pair_cell
from segmentation.comparison.report.table import Cell, Table
from segmentation.comparison.results import ComparisonResult

SHADES = 5


@study_view(Right.RESULTS)
def page(request: HttpRequest, study: Study) -> HttpResponse:
    chooser = ComparisonChooser(request, study)
    result, found = newest_result(study, ComparisonResult, chooser.options())
    context: dict[str, Any] = {"chooser": chooser, "found": found, "result": result}
    if result:
        chooser.name_defaults(result)
        tables = {name.replace("-", "_"): table for name, table in comparison_tables(result).items()}
        context |= {"tables": tables, "grid": _grid(result).items()}
    return study_page(request, study, "research/dashboards/comparison.html", tab="comparison", **context)


@study_view(Right.RESULTS)
def summary(request: HttpRequest, study: Study) -> HttpResponse:
    result, found = newest_result(study, ComparisonResult, Options())
    tables = comparison_tables(result) if result else {}
    chosen = [_compact(tables[name]) for name in ("reference", "gold-free") if name in tables]
    return study_page(
        request,
        study,
        "research/dashboards/summary.html",
        tab="overview",
        found=found,
        result=result,
        tables=chosen or [tables[name] for name in ("unscored",) if name in tables],
    )


@study_view(Right.RESULTS)
@waits("comparison")
def table(request: HttpRequest, study: Study, name: str, form: str) -> HttpResponse:
    result = for_download(request, study, ComparisonResult, ComparisonChooser(request, study).options())
    return table_file(study, comparison_tables(result), result, name, form)


@study_view(Right.RESULTS)
@waits("comparison")
def figure(request: HttpRequest, study: Study, name: str, form: str) -> HttpResponse:
    result = for_download(request, study, ComparisonResult, ComparisonChooser(request, study).options())
    return figure_file(study, DRAWINGS, result, name, form)


def _compact(full: Table) -> Table:
    """The table without intervals, ranks or legend. Chance levels stay, since a score means little alone."""
    rows = [[replace(cell, interval=None, rank=None, verdict="") for cell in row] for row in full.rows]
    return replace(full, rows=rows, legend="")


def _grid(result: ComparisonResult) -> dict[str, list[tuple[Cell | None, int]]]:
    """The agreement matrix as a square, by row: boundary similarity above the diagonal, kappa below.

    Each entry is a cell with the number of its background shade. On the diagonal there is no cell.
    """
    entries: dict[tuple[str, str], tuple[Cell | None, int]] = {}
    for pair in result.matrix:
        above, below = (pair.first, pair.second), (pair.second, pair.first)
        for place, estimate in ((above, pair.boundary_similarity), (below, pair.kappa)):
            shade = min(SHADES - 1, int(max(estimate.value or 0, 0) * SHADES))
            entries[place] = pair_cell(pair, estimate), shade
    names = [row.name for row in result.rows if row.dialogues]
    return {name: [entries.get((name, other), (None, 0)) for other in names] for name in names}
