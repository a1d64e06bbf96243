"""Finding dialogues by their name or their text."""

from annotate.models import Study


def search(study: Study, query: str) -> dict[int, int | None]:
    """By id, each dialogue whose name or text holds `query`, with the index of the first utterance that does.

    The index is `None` where the name matches. Matching is done in Python, because SQLite ignores case only
    for ASCII and stores other letters in JSON as escapes.
    """
    rows = study.dialogues.order_by("pk")
    if not query:
        return dict.fromkeys(rows.values_list("pk", flat=True))
    wanted = query.casefold()
    matches: dict[int, int | None] = {}
    for pk, name, texts in rows.values_list("pk", "name", "texts").iterator(chunk_size=100):
        if wanted in name.casefold():
            matches[pk] = None
        elif wanted in "\0".join(texts).casefold():
            found = next((at for at, text in enumerate(texts) if wanted in text.casefold()), None)
            if found is not None:
                matches[pk] = found
    return matches
