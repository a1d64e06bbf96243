"""One look for every figure, and its download as SVG or PNG."""

from __future__ import annotations

import re
from functools import cache
from io import BytesIO
from threading import Lock
from typing import TYPE_CHECKING

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK, MUTED, LINE, PALE = "#23272b", "#5d6268", "#ddd4c2", "#a9c9c5"
BRAND, CUT, VIOLET, BLUE = "#0b6e69", "#b8401a", "#6a45b8", "#1a5fb4"
COLOURS = [BRAND, CUT, VIOLET, BLUE, "#a8326e", "#4b6a12"]

FORMATS = {"svg": "image/svg+xml", "png": "image/png"}

# matplotlib's SVG uses inline styles. The pages' content security policy blocks those, leaving it black.
FIGURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Only one thread draws at a time, because matplotlib's caches of text layouts are not thread-safe.
_drawing = Lock()


@cache
def _set_style() -> None:
    """Set once for the process. `rc_context` would restore the defaults while another thread is drawing."""
    import matplotlib as mpl
    from matplotlib.rcsetup import cycler

    mpl.rcdefaults()
    mpl.rcParams.update(
        {
            # Names and labels come from users, and a pair of dollar signs in one is not a formula.
            "text.parse_math": False,
            "font.size": 9,
            "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
            "text.color": INK,
            "axes.labelcolor": INK,
            "axes.edgecolor": MUTED,
            "axes.titlelocation": "left",
            "axes.titlesize": 10,
            "axes.titleweight": "bold",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.axisbelow": True,
            "axes.prop_cycle": cycler(color=COLOURS),
            "xtick.color": MUTED,
            "ytick.color": MUTED,
            "grid.color": LINE,
            "grid.linewidth": 0.5,
            "legend.frameon": False,
            "savefig.dpi": 300,
            # Text stays text, so it can be edited, searched and shown in any script.
            "svg.fonttype": "none",
            "svg.hashsalt": "turnmark",
        }
    )


def new_figure(width: float = 7.0, height: float = 3.2) -> Figure:
    """An empty figure, sized in inches, not shared through pyplot. Add axes with `subplots()`."""
    with _drawing:
        _set_style()
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def render(figure: Figure, form: str) -> bytes:
    """The figure as a file. It holds no date, so the same data gives the same bytes."""
    file = BytesIO()
    with _drawing:
        figure.savefig(file, format=form, metadata={"Date": None} if form == "svg" else None)
    return _NOT_XML.sub("", file.getvalue().decode()).encode() if form == "svg" else file.getvalue()


def figure_response(figure: Figure, name: str, form: str, *, attachment: bool = False) -> HttpResponse:
    """Serve the figure under `name`. With `attachment`, a link saves it, but an `<img>` still shows it."""
    if form not in FORMATS:
        raise Http404("Figures come as SVG and PNG.")
    filename = f"{slugify(name, allow_unicode=True) or 'figure'}.{form}"
    headers = {
        "Content-Disposition": content_disposition_header(as_attachment=attachment, filename=filename),
        "Content-Security-Policy": FIGURE_POLICY,
    }
    return HttpResponse(render(figure, form), content_type=FORMATS[form], headers=headers)
