"""The marking editor's lines, and the reading of what its form sends back. Volunteers and experts share it.

The lines go into templates/editor.html, inside a form, on a page with editor.css and editor.js.
They are joined here and not in a template, which would take ten times as long.
"""

import re
from collections.abc import Sequence
from html import escape

from django.http import QueryDict
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from annotate.crowd.marks import Marks
from segmentation.errors import Refusal
from segmentation.records import UNLABELLED, Labels

CONTEXT = 4
COLOURS = 6
SHORT_TAG = 2
"""The characters of a speaker like "A" or "S2"."""
# Sets a chosen label, even "none of these", apart from no choice at all.
CHOSEN = "="
LONGEST_MENU = 1000
"""The characters of HTML, about 15 labels, up to which every line gets a menu of its own.

A larger codebook is on the page once, as a list of suggestions for a text box on each line. editor.js puts
menus in place of the boxes, and fills one only when its segment is made.
"""

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# The same Han character is drawn differently in Japanese, Korean and Chinese, so the browser must be told.
_LANGUAGES = {
    "ja": re.compile("[\u3040-\u30ff]"),
    "ko": re.compile("[\uac00-\ud7af]"),
    "zh": re.compile("[\u4e00-\u9fff]"),
}


def owned(stop: int, length: int) -> int:
    """Where a passage's roles and labels end. Its last utterance is the next passage's, if there is one."""
    return stop if stop == length else stop - 1


def with_context(start: int, stop: int, length: int) -> slice:
    """The utterances that a passage's page shows."""
    return slice(max(0, start - CONTEXT), min(length, stop + CONTEXT))


def render_lines(
    speakers: Sequence[str],
    texts: Sequence[str],
    start: int,
    stop: int,
    *,
    marks: str | None = None,
    names: bool = False,
    satellites: bool = False,
    labels: Sequence[str] = (),
) -> SafeString:
    """A dialogue's utterances from `start` up to `stop`, with a checkbox in each gap and context around them.

    `marks` are flags to start from, one a gap. Speakers and texts are shown as given, so mask them first
    for anyone outside the study. Without `names`, a screen reader says "Speaker" before a short tag like "A".
    """
    visible = with_context(start, stop, len(texts))
    first, last = visible.start, visible.stop
    direction, language = _script(" ".join(texts[first:last])[:3000])
    voices = _voices(speakers[:last], names)
    silence, cut_name, role_name, pick_name = (
        escape(text)
        for text in (
            _("(no words)"),
            _("Cut before line %(number)d"),
            _("Line %(number)d is a satellite"),
            _("Label for the segment from line %(number)d"),
        )
    )
    menu = _menu(labels) if labels else ""
    suggestions = _suggestions(labels) if len(menu) > LONGEST_MENU else ""

    def line(index: int, before: str = "", after: str = "") -> str:
        said = escape(texts[index]) if texts[index].strip() else f"<i>{silence}</i>"
        return (
            f'<div class="line">{before}<span class="number" aria-hidden="true">{index + 1}</span>'
            f'{voices[speakers[index]]}<span class="said" id="u{index}" dir="auto"{language}>{said}</span>'
            f"{after}</div>"
        )

    def context(indices: range, heading: str) -> str:
        lines = "".join(map(line, indices))
        return lines and f'<div class="context"><p dir="auto">{escape(heading)}</p>{lines}</div>'

    parts = []
    asked = owned(stop, len(texts))
    for index in range(start, stop):
        number = {"number": index + 1}
        if index > start:
            checked = " checked" if marks and marks[index - start - 1] == "1" else ""
            parts.append(
                f'<input type="checkbox" name="boundary" value="{index}" class="gap" '
                f'aria-label="{cut_name % number}" aria-describedby="u{index}"{checked}>'
            )
        pick = role = ""
        if labels and index < asked:
            common = f'aria-label="{pick_name % number}"{" required" if index == start else ""}'
            if suggestions:
                pick = f'<div class="pick"><input name="typed{index}" list="labels" {common}></div>'
            else:
                pick = f'<div class="pick"><select name="label{index}" {common}>{menu}</select></div>'
        if satellites and index < asked:
            role = (
                f'<input type="checkbox" name="satellite" value="{index}" class="role" '
                f'aria-label="{role_name % number}">'
            )
        if index == asked and (satellites or labels):
            role = f'<p class="handover" dir="auto">{escape(_handover(satellites, bool(labels)))}</p>'
        parts.append(line(index, pick, role))
    # Short tags are round; longer ones get a column.
    named = max(map(len, speakers[visible])) > SHORT_TAG
    kind = "transcript" + " named" * named + " with-roles" * satellites
    earlier = context(range(first, start), _("Earlier, for context"))
    later = context(range(stop, last), _("Later, for context"))
    return SafeString(
        f'<div class="{kind}" dir="{direction}">{earlier}'
        f'<div class="lines">{"".join(parts)}</div>{later}{suggestions}</div>'
    )


def read_boundaries(form: QueryDict, start: int, stop: int) -> str:
    """One flag a gap, as text of 0s and 1s."""
    return _flags(form.getlist("boundary"), start + 1, stop)


def read_marks(
    form: QueryDict, start: int, stop: int, owned: int, *, satellites: bool, labels: Sequence[str]
) -> Marks:
    """What was left unanswered is stored as unknown, and never costs a volunteer their boundaries."""
    boundaries = read_boundaries(form, start, stop)
    roles = _flags(form.getlist("satellite"), start, owned) if satellites else ""
    if "1" not in roles and "no_satellites" not in form:
        roles = ""

    offered = {CHOSEN + label: label for label in (*labels, UNLABELLED)}
    typed = {_plain(_("None of these")): UNLABELLED} | {_plain(label): label for label in labels}

    def label_at(index: int) -> str | None:
        if text := form.get(f"typed{index}", ""):
            return offered.get(CHOSEN + text, typed.get(_plain(text)))
        return offered.get(form.get(f"label{index}", ""))

    given: Labels = []
    for index, opens in zip(range(start, owned), "1" + boundaries, strict=False) if labels else ():
        given.append(label_at(index) if opens == "1" else given[-1])
    return Marks(boundaries, roles, given if any(label is not None for label in given) else None)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _flags(values: list[str], first: int, stop: int) -> str:
    places = [str(index) for index in range(first, stop)]
    marked = set(values)
    if not marked.issubset(places):
        raise Refusal(
            _("A mark lies outside the passage, so nothing was saved. Reload the page and try again.")
        )
    return "".join(["1" if place in marked else "0" for place in places])


def _voices(speakers: Sequence[str], names: bool) -> dict[str, str]:
    """Each speaker's tag. Going by first appearance keeps its colour the same in every passage."""
    voices = {"": '<b class="who"></b>'}
    hidden = '<span class="visually-hidden">' + escape(_("Speaker")) + " </span>"
    for position, speaker in enumerate(filter(None, dict.fromkeys(speakers))):
        name = (
            f"<bdi>{escape(speaker)}</bdi>" if names or len(speaker) > SHORT_TAG else hidden + escape(speaker)
        )
        voices[speaker] = f'<b class="who voice-{position % COLOURS}">{name}</b>'
    return voices


def _choices(labels: Sequence[str]) -> list[tuple[str, str]]:
    """The value and the text of each label on offer, escaped."""
    choices = [*((label, label) for label in labels), (UNLABELLED, _("None of these"))]
    return [(escape(CHOSEN + label), escape(text)) for label, text in choices]


def _menu(labels: Sequence[str]) -> str:
    choices = [("", escape(_("Choose a label…"))), *_choices(labels)]
    return "".join(f'<option value="{value}">{text}</option>' for value, text in choices)


def _suggestions(labels: Sequence[str]) -> str:
    options = "".join(f'<option value="{text}" data-value="{value}">' for value, text in _choices(labels))
    return f'<datalist id="labels" data-prompt="{escape(_("Choose a label…"))}">{options}</datalist>'


def _handover(satellites: bool, labels: bool) -> str:
    """Why the line that two passages share has no ring or label in the first of them."""
    if satellites and labels:
        return _("This line opens the next passage, and gets its ring and its label there.")
    if satellites:
        return _("This line opens the next passage, and gets its ring there.")
    return _("This line opens the next passage, and gets its label there.")


def _script(sample: str) -> tuple[str, str]:
    """The direction of the layout, and a `lang` attribute where the script calls for one."""
    if sample.isascii():
        return "ltr", ""
    letters = sum(map(str.isalpha, sample))
    direction = "rtl" if 2 * len(_RIGHT_TO_LEFT.findall(sample)) > letters else "ltr"
    found = (code for code, script in _LANGUAGES.items() if 10 * len(script.findall(sample)) > letters)
    return direction, next((f' lang="{code}"' for code in found), "")
