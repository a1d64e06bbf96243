"""Drawing the marking page. A passage is drawn once, and then served from memory to everyone who gets it."""

import json
from typing import Any, NamedTuple

from django.utils.safestring import SafeString
from django.utils.translation import get_language

from annotate.crowd import sql, study_cache
from annotate.crowd.assignment import Excerpt
from annotate.crowd.tickets import fingerprint
from annotate.models import Study
from annotate.models.studies import StudyDeleted
from annotate.pages import editor
from annotate.pages.volunteer.cache import SizedCache
from annotate.pages.volunteer.lessons import LESSONS
from annotate.studies import names


class Drawing(NamedTuple):
    """A passage's lines, and what its ticket says of them."""

    lines: SafeString
    speakers: int
    """How many people speak in it."""
    owned: int
    fingerprint: str


# Eight million characters hold about 250 passages of the usual length.
DRAWINGS = SizedCache[Drawing](capacity=8_000_000, size_of=lambda drawing: len(drawing.lines))


def asks_satellites(study: Study) -> bool:
    return study.satellites != Study.Satellites.OFF


def labels_on_offer(study: Study) -> tuple[str, ...]:
    return tuple(label for label, _ in study.codebook) if study.ask_labels else ()


def guide(study: Study) -> dict[str, Any]:
    """What the templates need in order to say what this study asks for, all of it hashable."""
    labels = bool(labels_on_offer(study))
    return {
        "lesson": LESSONS[study.unit],
        "instructions": study_cache.wording(study).instructions,
        "satellites": study.satellites if asks_satellites(study) else "",
        "labels": labels,
        "codebook": tuple(map(tuple, study.codebook)) if labels or study.unit == Study.Unit.MOVE else (),
    }


def draw(study: Study, excerpt: Excerpt) -> Drawing:
    return DRAWINGS.get((study.edition, excerpt, get_language()), lambda: _draw(study, excerpt))


def _draw(study: Study, excerpt: Excerpt) -> Drawing:
    found = sql.rows("SELECT name, speakers, texts FROM annotate_dialogue WHERE id = %s", excerpt.dialogue_id)
    if not found:
        raise StudyDeleted
    name, speakers, texts = found[0][0], json.loads(found[0][1]), json.loads(found[0][2])
    start, stop = excerpt.start, excerpt.stop
    # Masking takes time, so only the lines that will be on the page are masked, and no others are passed on.
    visible = editor.with_context(start, stop, len(texts))
    shown = [""] * len(texts)
    tags, shown[visible] = names.masked(study, speakers, texts[visible])
    lines = editor.render_lines(
        tags,
        shown,
        start,
        stop,
        names=study.real_speakers,
        satellites=asks_satellites(study),
        labels=labels_on_offer(study),
    )
    return Drawing(
        lines=lines,
        speakers=len(set(speakers[start:stop])),
        owned=editor.owned(stop, len(texts)),
        fingerprint=fingerprint(study, name, texts[start:stop]),
    )
