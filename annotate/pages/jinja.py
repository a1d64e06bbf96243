"""Rendering the volunteers' pages and the editor's lines with Django's Jinja2 back end.

Every passage costs two pages, and Django's own template language would take longer over them than the
rest of the request does. The researchers' pages are ordinary Django templates.

Mark text in these templates as `{{ _("Text") }}`, on one line, since that is the form that `makemessages`
finds. It finds no plurals there, so views translate those with `ngettext`.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from django.http import HttpRequest
from django.template import engines
from django.templatetags.static import static
from django.utils.html import linebreaks
from django.utils.translation import get_language, get_language_info, gettext
from jinja2 import Environment
from jinja2.ext import Extension
from markupsafe import Markup


class DropIndentation(Extension):
    """Removes the templates' own indentation, which would be a third of a passage's page."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r"(?m)^ +", "", source)


def environment(**options: Any) -> Environment:
    """Named in the `TEMPLATES` setting."""
    jinja = Environment(trim_blocks=True, extensions=[DropIndentation], **options)
    jinja.filters.update(static=cache(static), linebreaks=_paragraphs, direction=_direction)
    return jinja


def render(name: str, context: dict[str, Any], request: HttpRequest | None = None) -> str:
    """Given a `request`, the template can also use `request` and `csrf_input`."""
    language = get_language()
    template = engines["jinja2"].get_template(name)
    return template.render({**context, "language": language, "_": _translator(language)}, request)


@cache
def _translator(language: str) -> Callable[[str], Markup]:
    """`gettext` for templates while `language` is active. Each message is looked up only once."""
    return cache(lambda message: Markup(gettext(message)))


@lru_cache(maxsize=64)
def _paragraphs(text: str) -> Markup:
    return Markup(linebreaks(text, autoescape=True))


@cache
def _direction(language: str) -> str:
    return "rtl" if get_language_info(language)["bidi"] else "ltr"
