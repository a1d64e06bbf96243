"""Templates rendered once, with holes for what differs between requests.

Rendering the marking page and the thanks page afresh would be half of all the work that a passage costs.
A template may print a hole or ask whether there is one, but cannot look into it or filter it.
"""

import secrets
from collections.abc import Hashable
from html import escape
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from annotate.pages.volunteer.cache import SizedCache

# Random, so that no researcher's text can pose as a hole.
_MARK = secrets.token_hex(12)
_CACHE = SizedCache[list[str]](capacity=8_000_000, size_of=lambda pieces: sum(map(len, pieces)))


def stencil(name: str, holes: dict[str, Any], **fixed: Hashable) -> SafeString:
    """Render a template once for each language and set of `fixed` values, and fill in its `holes`."""
    key = name, get_language(), *holes, *fixed.items()
    pieces = list(_CACHE.get(key, lambda: _pieces(name, holes, fixed)))
    for place in range(1, len(pieces), 2):
        value = holes[pieces[place]]
        pieces[place] = value if isinstance(value, SafeString) else escape(str(value))
    return SafeString("".join(pieces))


def _pieces(name: str, holes: dict[str, Any], fixed: dict[str, Hashable]) -> list[str]:
    """Text and the names of holes, by turns."""
    marked = {hole: f"{_MARK}{hole}{_MARK}" for hole in holes}
    return render_to_string(f"volunteer/{name}.html", {**fixed, **marked}).split(_MARK)
