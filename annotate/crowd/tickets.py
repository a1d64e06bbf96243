"""The signed record, in each marking form, of what was shown and to whom.

A submit needs nothing else: no cookie, no CSRF token, no current link and none of the study's present
settings. Whatever changes while someone works, their marks are read as they were asked for.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from django.core import signing
from django.utils.crypto import salted_hmac

from annotate.models import Study


class Ticket(NamedTuple):
    study_id: int
    pseudonym: str
    passage_id: int
    start: int
    stop: int
    owned: int
    """Roles and labels are asked up to here: `stop`, less the utterance that opens the next passage."""
    speakers: int
    wording_version: int
    satellites: bool
    labels: list[str]
    """The labels on offer, if any were asked for."""
    # The rest lets `recovery` keep the work after a restore. A ticket of release 0.1.0 has none of it.
    fingerprint: str = ""
    issued: float = 0
    """When the page was drawn, as a Unix time."""
    secret: str = ""
    """The volunteer's. It signs nobody in without the signature that only their cookie has."""
    recruitment_id: str = ""

    def sign(self) -> str:
        return _signer().sign_object(self, compress=bool(self.labels))


def fingerprint(study: Study, dialogue_name: str, texts: Sequence[str]) -> str:
    """Tells a passage from another that has the same id and range after a restore."""
    described = json.dumps([study.created_at.timestamp(), dialogue_name, list(texts)])
    return salted_hmac("passage fingerprint", described, algorithm="sha256").hexdigest()[:16]


def read_ticket(signed: str) -> Ticket | None:
    try:
        return Ticket(*_signer().unsign_object(signed))
    except signing.BadSignature:
        return None


def _signer() -> signing.Signer:
    return signing.Signer(salt="volunteer ticket")
