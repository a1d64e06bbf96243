"""Finding dialogues by their name or their text."""

from annotate.models import Study


def search(study: Study, query: str) -> dict[int, int | None]:
    """Each dialogue whose name or text holds `query`, with the first utterance that does.

    Matched here, since SQLite folds the case of ASCII only and keeps JSON's other letters escaped.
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
