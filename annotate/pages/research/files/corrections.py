"""For an upload's preview: the form that corrects how the files are read, and a sample of the result."""

from collections.abc import Iterator
from typing import Any

from django.http import QueryDict

from segmentation.errors import Refusal
from segmentation.formats.read.collector import ROLES, Choices, Collector
from segmentation.formats.read.headers import is_label
from segmentation.formats.read.source import Choice, Unreadable

NO_COLUMN = " "
"""The value of the choice "no such column". It cannot be a real header, because headers are trimmed."""
SAMPLE_DIALOGUES = 3
SAMPLE_UTTERANCES = 8

ENCODINGS = {
    "windows-1252": "Western European (Windows)",
    "mac-roman": "Western European (older Mac)",
    "windows-1250": "Central European (Windows)",
    "windows-1251": "Cyrillic (Windows)",
    "windows-1253": "Greek (Windows)",
    "windows-1254": "Turkish (Windows)",
    "windows-1255": "Hebrew (Windows)",
    "windows-1256": "Arabic (Windows)",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
}


ADVICE: dict[Choice | None, str] = {
    "text": "You can pick it below, under “Text column”.",
    "role": "Pick it below, as the speaker column or as the dialogue id column.",
    "labels": "To leave a column out, untick it below, under “Label columns”.",
    "encoding": "You can pick it below.",
}


def advice(refusal: Refusal | None) -> str:
    """Where on the page to make the correction that a refusal asks for."""
    return ADVICE.get(refusal.choice, "") if isinstance(refusal, Unreadable) else ""


def read_choices(query: QueryDict) -> Choices:
    ticked = query.getlist("label")
    encoding = query.get("encoding")
    return Choices(
        {role: header.strip() for role in ROLES if (header := query.get(role))},
        # The form lists only the columns of the files that were read before an error. If the user changed no
        # tick, choose automatically, or the label columns of the later files would be left out.
        None if ticked == query.getlist("usual") else ticked,
        encoding if encoding in ENCODINGS else None,
        replace_codebook="replace_codebook" in query,
    )


def form_context(collector: Collector, refusal: Refusal | None) -> dict[str, Any]:
    choices, headers = collector.choices, list(collector.headers)
    usual = list(filter(is_label, headers))
    return {
        "headers": headers,
        "roles": [
            {
                "name": role,
                "otherwise": "the file's name" if role == "dialogue" else "none found",
                "chosen": NO_COLUMN if choices.columns.get(role) == "" else choices.columns.get(role),
                "found": ", ".join(
                    dict.fromkeys(f.columns[role] for f in collector.files if role in f.columns)
                ),
            }
            for role in reversed(ROLES)
        ],
        "no_column": NO_COLUMN,
        "usual": usual,
        "ticked": usual if choices.labels is None else choices.labels,
        "encodings": ENCODINGS,
        "encoding": choices.encoding,
        "asks_encoding": bool(choices.encoding)
        or (isinstance(refusal, Unreadable) and refusal.choice == "encoding"),
        "replace_codebook": choices.replace_codebook,
    }


def samples(collector: Collector) -> Iterator[dict[str, Any]]:
    for dialogue in collector.corpus.dialogues[:SAMPLE_DIALOGUES]:
        boundaries = next(iter(dialogue.segmentations.values()), None)
        yield {
            "id": dialogue.id,
            "length": len(dialogue),
            "has_text": any(dialogue.texts),
            "responses": len(dialogue.responses),
            "label_sets": list(dialogue.labels),
            "rows": [
                {
                    "speaker": dialogue.speakers[index],
                    "text": dialogue.texts[index],
                    "labels": [labels[index] or "" for labels in dialogue.labels.values()],
                    "opens": bool(index and boundaries is not None and boundaries[index - 1]),
                }
                for index in range(min(len(dialogue), SAMPLE_UTTERANCES))
            ],
        }
