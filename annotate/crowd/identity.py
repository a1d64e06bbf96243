"""Who a volunteer is: a signed cookie, which also says by which link they came in.

A browser remembers one volunteer a study. So that a second person at the same computer does not lock out
an invited first, it also keeps a cookie for each invitation used in it, which is sent to that link alone.
"""

import hashlib
import re
import secrets
from dataclasses import dataclass, replace

from django.conf import settings
from django.core import signing
from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotate.crowd import sql, study_cache
from annotate.models import Invitation, Study, Volunteer, Wording

COOKIE_SECONDS = 365 * 24 * 3600
RECRUITMENT_PARAMETER = "PROLIFIC_PID"

# What every page reads of a volunteer, in the model's order. Any other field loads when it is asked for.
_OWN = ("id", "study_id", "pseudonym", "secret", "recruitment_id", "wording_id", "passages_done")
_VISIT = f"""SELECT v.{", v.".join(_OWN)}, {study_cache.STUDY_COLUMNS}
    FROM annotate_volunteer v JOIN annotate_study s ON s.id = v.study_id
    WHERE v.secret = %s AND s.id = %s AND s.state <> 'deleting'"""


class InvitationUsed(Exception):
    pass


class Erased(Exception):
    """The volunteer withdrew, or their study was deleted, while the request was under way."""

    def __init__(self, study_id: int) -> None:
        self.study_id = study_id


@dataclass(frozen=True, slots=True)
class Visit:
    study: Study
    volunteer: Volunteer
    entry: str
    """A digest of the link that they last opened."""

    @property
    def came_by_current_link(self) -> bool:
        return self.entry == entry_of(self.study.key) and not self.study.invitations_only

    @property
    def admitted(self) -> bool:
        """Whether they may be shown transcripts. Their shelf, their submits and withdrawal never ask this."""
        return self.came_by_current_link or bool(
            sql.rows("SELECT 1 FROM annotate_invitation WHERE volunteer_id = %s", self.volunteer.pk)
        )

    @property
    def has_consented(self) -> bool:
        """New instructions alone need no new consent."""
        if self.volunteer.wording_id == self.study.wording_id:
            return True
        accepted = Wording.objects.filter(pk=self.volunteer.wording_id or 0).values_list("consent", flat=True)
        return study_cache.wording(self.study).consent in ("", accepted.first())

    @property
    def credential(self) -> str:
        """The cookie's value, and the secret part of the private link."""
        return _signer(self.study.pk).sign(f"{self.volunteer.secret}.{self.entry}")


def entry_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:12]


def studies() -> QuerySet[Study]:
    """To volunteers, a study that is being deleted is already gone."""
    return Study.objects.exclude(state=Study.State.DELETING)


def hold_study(study_id: int) -> Study | None:
    """The study, which cannot be deleted until this transaction ends. Other changes to it are not held up."""
    found = sql.rows(
        f"""SELECT {study_cache.STUDY_COLUMNS} FROM annotate_study s
        WHERE s.id = %s AND s.state <> 'deleting' {sql.locking("FOR KEY SHARE")}""",
        study_id,
    )
    return study_cache.study_from(found[0]) if found else None


def read_credential(study_id: int, credential: str) -> Visit | None:
    secret, entry = _unsign(study_id, credential)
    if not secret:
        return None
    found = sql.rows(_VISIT, secret, study_id)
    if not found:
        return None
    own, study = found[0][: len(_OWN)], found[0][len(_OWN) :]
    return Visit(study_cache.study_from(study), Volunteer.from_db(DEFAULT_DB_ALIAS, _OWN, own), entry)


def recognise(request: HttpRequest, study_id: int) -> Visit | None:
    return read_credential(study_id, request.COOKIES.get(_cookie(study_id), ""))


def secret_in_cookie(request: HttpRequest, study_id: int) -> str:
    """The secret of the volunteer whom this browser remembers, whether or not they still exist."""
    return _unsign(study_id, request.COOKIES.get(_cookie(study_id), ""))[0]


def came_by(request: HttpRequest, key: str) -> Visit | None:
    """The volunteer whom this browser remembers as having last opened this link, which may be void now."""
    for name, credential in request.COOKIES.items():
        if match := re.fullmatch(_cookie(r"([0-9]{1,18})"), name):
            study_id = int(match[1])
            if _unsign(study_id, credential)[1] == entry_of(key):
                return read_credential(study_id, credential)
    return None


def invited_here(request: HttpRequest, key: str) -> Visit | None:
    """The volunteer who used this invitation in this browser."""
    match = re.fullmatch(r"([0-9]{1,18})\.(.+)", request.COOKIES.get(_invitation_cookie(key), ""))
    return read_credential(int(match[1]), match[2]) if match else None


def remember(response: HttpResponse, visit: Visit) -> HttpResponse:
    _set_cookie(response, _cookie(visit.study.pk), visit.credential, settings.VOLUNTEERS_URL)
    return response


def forget(response: HttpResponse, study_id: int) -> HttpResponse:
    response.delete_cookie(_cookie(study_id), path=settings.VOLUNTEERS_URL, samesite="Lax")
    return response


def remember_invitations(response: HttpResponse, visit: Visit | None) -> HttpResponse:
    """Let the volunteer back in by their invitation, in this browser, after it has forgotten them."""
    if visit:
        for key in visit.volunteer.invitations.values_list("key", flat=True):
            proof = f"{visit.study.pk}.{replace(visit, entry=entry_of(key)).credential}"
            _set_cookie(response, _invitation_cookie(key), proof, reverse("volunteer-link", args=[key]))
    return response


def forget_invitations(response: HttpResponse, visit: Visit) -> HttpResponse:
    for key in visit.volunteer.invitations.values_list("key", flat=True):
        response.delete_cookie(
            _invitation_cookie(key), path=reverse("volunteer-link", args=[key]), samesite="Lax"
        )
    return response


def recruitment_id(request: HttpRequest) -> str:
    """Prolific's participant id. Anything else there, such as its unfilled placeholder, is left out."""
    given = request.GET.get(RECRUITMENT_PARAMETER, "").strip()
    return given if re.fullmatch(r"[\w-]{1,100}", given, re.ASCII) else ""


@transaction.atomic
def join(
    study: Study,
    known: Volunteer | None,
    *,
    nonce: str,
    wording: Wording | None,
    recruited_as: str,
    invitation: Invitation | None,
) -> Volunteer:
    """Enrol someone new, or give a `known` volunteer their recruitment id or invitation.

    A recruitment id is no secret, so it never finds an existing volunteer. The form's `nonce` does, which
    makes a double tap, or a retry after a lost reply, one volunteer and not two.
    """
    if not hold_study(study.pk):
        raise Erased(study.pk)
    secret = salted_hmac("volunteer secret", f"{study.pk}:{nonce}", algorithm="sha256").hexdigest()[:32]
    volunteer = (
        known
        or Volunteer.objects.get_or_create(
            secret=secret, defaults={"study": study, "pseudonym": _name(study)}
        )[0]
    )
    volunteer.wording = wording
    volunteer.recruitment_id = volunteer.recruitment_id or recruited_as
    row = Volunteer.objects.filter(pk=volunteer.pk)
    if not row.update(wording=wording, recruitment_id=volunteer.recruitment_id):
        raise Erased(study.pk)
    if invitation:
        offered = Invitation.objects.filter(pk=invitation.pk)
        claimed = offered.filter(used_at=None).update(used_at=timezone.now(), volunteer=volunteer)
        if not claimed and not offered.filter(volunteer=volunteer).exists():
            raise InvitationUsed
    return volunteer


def _name(study: Study) -> str:
    while True:
        pseudonym = f"v-{secrets.token_hex(4)}"
        if not study.volunteers.filter(pseudonym=pseudonym).exists():
            return pseudonym


def _cookie(study_id: int | str) -> str:
    return f"volunteer{study_id}"


def _invitation_cookie(key: str) -> str:
    return f"invitation-{entry_of(key)}"


def _set_cookie(response: HttpResponse, name: str, value: str, path: str) -> None:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(
        name, value, max_age=COOKIE_SECONDS, path=path, secure=secure, httponly=True, samesite="Lax"
    )


def _unsign(study_id: int, credential: str) -> tuple[str, str]:
    """The secret and the entry in a credential. Both are empty unless this site signed it."""
    try:
        secret, entry = _signer(study_id).unsign(credential).split(".")
    except signing.BadSignature:
        return "", ""
    return secret, entry


def _signer(study_id: int) -> signing.Signer:
    return signing.Signer(salt=f"volunteer {study_id}", sep=".")
