"""A study in any export format, from one consistent snapshot."""

import platform
import tempfile
from collections.abc import Callable
from importlib import metadata
from typing import Any

from django.conf import settings
from django.http import FileResponse
from django.utils import timezone

from annotate.consensus import for_study
from annotate.models import Study
from annotate.snapshot import consistent, load_header, stream_dialogues
from segmentation.errors import Refusal
from segmentation.formats.source import quoted
from segmentation.formats.writers import EXPORTS, Export
from segmentation.formats.writing import StudyView

__all__ = ["EXPORTS", "export_response", "write_export"]

# Named one by one, so that no key, code or later secret is ever published by default.
CITED_SETTINGS = (
    *("slug", "title", "description", "state", "demo", "seed", "passage_length", "responses_wanted"),
    *("stop_when_settled", "responses_minimum", "practice", "satellites", "ask_labels", "real_speakers"),
    *("invitations_only", "passage_cap", "blind_experts"),
)
CITED_PACKAGES = ("turnmark", "numpy", "scipy", "scikit-learn", "onnxruntime")


def write_export(study: Study, format: str, aggregator: str, write: Callable[[bytes], object]) -> None:
    """An empty `aggregator` means the study's."""
    export = _find(format)
    with consistent():
        header = load_header(study)
        aggregator = aggregator or study.aggregator_in_use
        view = StudyView(
            header,
            lambda: stream_dialogues(study),
            aggregator,
            for_study(study, aggregator),
            lambda: _about(study),
        )
        for chunk in export.write(view):
            write(chunk)


def export_response(study: Study, format: str = "jsonl", aggregator: str = "") -> FileResponse:
    """A download, streamed from a nameless file on disk.

    That way a slow reader holds no database snapshot open, and a failure is an error and never a short file.
    """
    export = _find(format)
    file = tempfile.TemporaryFile(dir=settings.TURNMARK_HOME)  # noqa: SIM115 (the response closes it)
    try:
        write_export(study, format, aggregator, file.write)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    response = FileResponse(
        file, as_attachment=True, filename=study.slug + export.ending, content_type=export.content_type
    )
    response.block_size = 256 * 1024
    return response


def _find(format: str) -> Export:
    if format not in EXPORTS:
        raise Refusal(f"There is no format named {quoted(format)}. Formats: {', '.join(EXPORTS)}.")
    return EXPORTS[format]


def _about(study: Study) -> dict[str, Any]:
    return {
        "exported_at": timezone.now().isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in CITED_PACKAGES},
        "settings": {name: getattr(study, name) for name in CITED_SETTINGS},
        "wordings": list(study.wordings.order_by("version").values("version", "instructions", "consent")),
        "counts": {name: getattr(study, name).count() for name in ("dialogues", "responses")},
    }
