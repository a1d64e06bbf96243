"""Redacting an utterance and deleting a study, with every copy that was derived from the text."""

from dataclasses import dataclass

from django.db import transaction

from annotate.models import Dialogue, Study
from annotate.models.studies import new_key
from annotate.runs.purge import lock_with_readers, purge_dialogues
from annotate.site.erased_files import clean_cache, empty_log, note_erased_text
from annotate.studies.names import clean_names, names_to_keep_masked
from annotate.transfer.caretaking import remove_rows
from annotate.transfer.importing.uploads import discard_uploads
from segmentation.errors import Refusal

REDACTED = "[redacted]"
PATIENCE_SECONDS = 10
"""How long to wait for other readers to finish, so that SQLite's write-ahead log can be emptied."""


@dataclass(frozen=True)
class Erased:
    """What the owner should be told after a redaction or a deletion."""

    uploads_discarded: int
    files_cleared: bool
    """Whether the text is gone from SQLite's files.

    If a long read prevented that, the worker clears them later.
    """

    @property
    def remarks(self) -> list[str]:
        remarks = []
        if self.uploads_discarded:
            remarks.append("Uploads that awaited import were discarded, as they may hold the text.")
        if not self.files_cleared:
            remarks.append(
                "A backup or another long read is under way, so the database's file still holds the text. "
                "The site's worker overwrites it as soon as that read ends."
            )
        return remarks


def redact(dialogue: Dialogue, index: int) -> Erased:
    """Permanently replace one utterance's text.

    The utterance keeps its position, so all marks still apply.
    """
    if not 0 <= index < dialogue.length:
        raise Refusal(f"{dialogue.name} has utterances 0 to {dialogue.length - 1}, not {index}.")
    study, unmasked = dialogue.study, names_to_keep_masked(dialogue, index)
    with transaction.atomic():
        lock_with_readers(study)
        if unmasked:
            study.extra_names = clean_names([*study.extra_names, *unmasked])
            study.save(update_fields=["extra_names"])
        dialogue.refresh_from_db()
        dialogue.texts[index] = REDACTED
        dialogue.redacted = sorted({*dialogue.redacted, index})
        dialogue.revision += 1
        dialogue.save(update_fields=["texts", "redacted", "revision"])
        purge_dialogues(study, study.dialogues.filter(pk=dialogue.pk))
        note_erased_text()
    return Erased(discard_uploads(study), _clear_files())


def what_goes(study: Study) -> dict[str, int]:
    """How many of each thing would be deleted with the study."""
    return {
        "dialogues": study.dialogues.count(),
        "responses": study.responses.count(),
        "volunteers": study.volunteers.count(),
        "segmentations": study.segmentations.count(),
        "label sets": study.label_sets.count(),
    }


def delete_study(study: Study) -> Erased:
    """Hide the study at once, then remove its rows in small transactions, so that other studies can go on."""
    with transaction.atomic():
        lock_with_readers(study)
        purge_dialogues(study, study.dialogues.all())
        study.jobs.all().delete()
        # `key` is a unique column, so on PostgreSQL changing it waits for submits under way, which hold a
        # key-share lock on this row. The new slug has a space, which no real slug can have, so the old slug
        # is free at once and the new one cannot clash.
        gone = {"state": Study.State.DELETING, "slug": f"deleted {study.pk}", "key": new_key()}
        Study.objects.filter(pk=study.pk).update(**gone)
    discard_uploads(study)
    remove_rows(study)
    return Erased(0, _clear_files())


def _clear_files() -> bool:
    clean_cache()
    return empty_log(PATIENCE_SECONDS)
