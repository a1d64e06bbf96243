"""Editing a study's codebook."""

from collections.abc import Iterable
from itertools import zip_longest

from django.db import transaction

from annotate.models import Study
from annotate.studies.labels import stored_spellings
from annotate.studies.lifecycle import update_study
from segmentation.errors import Refusal
from segmentation.formats.read.codebook import from_pairs
from segmentation.formats.read.source import located
from segmentation.formats.read.values import Speller


@transaction.atomic
def set_codebook(study: Study, entries: Iterable[tuple[str, str]]) -> None:
    """Replace the codebook with these pairs of label and definition.

    Each label takes the spelling that the study's stored labels use. Otherwise `Ask` and `ask` would be
    scored as two labels.
    """
    study.lock()
    speller = Speller(stored_spellings(study))
    rows = [[speller.spell(" ".join(label.split())), definition.strip()] for label, definition in entries]
    rows = [row for row in rows if any(row)]
    with located("The codebook"):
        # The rows go through the reader for codebook files. A label that it drops would be lost when the
        # study is exported and imported again, so it is refused now.
        kept = from_pairs((label, definition) for label, definition in rows)
    if len(kept) < len(rows):
        # The first row that was not kept is where the two lists part.
        lost = next(label for (label, _), other in zip_longest(rows, kept) if label != other)
        raise Refusal(
            f"The codebook cannot list {lost!r}: it is there twice, or means that there is no label."
        )
    update_study(study, codebook=rows)
