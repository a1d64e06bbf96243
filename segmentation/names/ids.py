"""Dialogue ids that are safe to publish."""

import re
from collections.abc import Iterable

from segmentation.names.spelling import WORD

_UUID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


def public_ids(ids: Iterable[str]) -> dict[str, str]:
    """Ids such as `d7` or a UUID stay. If any id has a word in it, all are numbered in their sorted order.

    A file is often named after a teacher or a patient whom the transcript only calls T or P, so no list of
    names could tell which words are safe.
    """
    ordered = sorted(ids)
    if all(_UUID.fullmatch(id) or _is_code(id) for id in ordered):
        return {id: id for id in ordered}
    digits = len(str(len(ordered)))
    return {id: f"d{number:0{digits}}" for number, id in enumerate(ordered, 1)}


def _is_code(id: str) -> bool:
    return id.isascii() and all(len(word) == 1 for word in WORD.findall(id))
