"""A dashboard's tables and figures as files."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

from annotate.models import Study
from annotate.results.figures.style import figure_response
from segmentation.comparison.measures import Json
from segmentation.comparison.report.latex import to_latex
from segmentation.comparison.report.scores import basis
from segmentation.comparison.report.table import Table
from segmentation.comparison.report.writers import to_csv
from segmentation.formats.write.spreadsheet import BYTE_ORDER_MARK

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing = Callable[[Json], "Figure | None"]
"""From a result to a figure, or to `None` if it holds nothing to draw."""

T = TypeVar("T")


def table_file(study: Study, tables: Mapping[str, Table], result: Json, name: str, form: str) -> HttpResponse:
    table = _present(tables.get(name))
    if form == "csv":
        if not result["current"]:
            # The other formats say so in their notes.
            table = replace(table, settings=table.settings | {"current": "false"})
        text, kind = BYTE_ORDER_MARK + to_csv(table), "text/csv"
    elif form == "tex":
        text, kind = to_latex([table], [basis(result), *result["notes"]]), "application/x-tex"
    else:
        raise Http404("Tables come as CSV and LaTeX.")
    saved_as = content_disposition_header(as_attachment=True, filename=f"{study.slug}-{name}.{form}")
    return HttpResponse(
        text, content_type=f"{kind}; charset=utf-8", headers={"Content-Disposition": saved_as}
    )


def figure_file(
    study: Study, drawings: Mapping[str, Drawing], result: Json, name: str, form: str
) -> HttpResponse:
    figure = _present(_present(drawings.get(name))(result))
    # Its link cannot say `download`, since a browser would then save the page that asks it to wait.
    return figure_response(figure, f"{study.slug}-{name}", form, attachment=True)


def _present(thing: T | None) -> T:
    if thing is None:
        raise Http404("The study has nothing to show under that name.")
    return thing
