"""Dialogue ids that are safe to publish."""

import re
from collections.abc import Iterable

from segmentation.names.spelling import WORD

_UUID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


def public_ids(ids: Iterable[str]) -> dict[str, str]:
    """Map each id to the one to publish. Codes such as `d7` and UUIDs are kept.

    If any id has a word in it, all ids are replaced by numbers, in sorted order. A file is often named after
    a teacher or a patient whom the transcript only calls T or P, so the study's known names cannot show which
    words are safe.
    """
    ordered = sorted(ids)
    if all(_UUID.fullmatch(id) or _is_code(id) for id in ordered):
        return {id: id for id in ordered}
    digits = len(str(len(ordered)))
    return {id: f"d{number:0{digits}}" for number, id in enumerate(ordered, 1)}


def _is_code(id: str) -> bool:
    return id.isascii() and all(len(word) == 1 for word in WORD.findall(id))
