"""The short-lived address at which an owner tries a study as a volunteer."""

from datetime import timedelta

from django.core import signing
from django.urls import reverse

from annotate.crowd.identity import entry_of, studies
from annotate.models import Study

LIFETIME = timedelta(hours=1)
_SALT = "volunteer preview"


def preview_path(study: Study) -> str:
    """An address that shows one passage to whoever has it, for an hour or until the link is replaced."""
    return reverse("volunteer-preview", args=[signing.dumps([study.pk, entry_of(study.key)], salt=_SALT)])


def previewed_study(token: str) -> Study | None:
    try:
        study_id, entry = signing.loads(token, salt=_SALT, max_age=LIFETIME)
    except signing.BadSignature:
        return None
    study = studies().filter(pk=study_id).first()
    return study if study and entry_of(study.key) == entry else None
