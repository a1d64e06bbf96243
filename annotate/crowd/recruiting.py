"""The owner's side of the volunteers' link: its QR code, its replacement and single-use invitations."""

import re
from collections.abc import Iterable
from io import BytesIO

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse

from annotate.models import Invitation, Study
from annotate.models.studies import new_key
from annotate.site.about import public_url
from segmentation.errors import Refusal

MAX_INVITATIONS = 2000


@transaction.atomic
def replace_link(study: Study) -> None:
    study.lock()
    study.key = new_key()
    study.save(update_fields=["key"])


def qr_code(study: Study, kind: str) -> bytes:
    import segno

    image = BytesIO()
    segno.make_qr(public_url(study.volunteer_path), error="m").save(image, kind=kind, scale=10, light="#fff")
    return image.getvalue()


@transaction.atomic
def add_invitations(study: Study, count: int) -> list[Invitation]:
    if not 1 <= count <= MAX_INVITATIONS:
        raise Refusal(f"Make between 1 and {MAX_INVITATIONS} invitations at a time.")
    study.lock()
    return Invitation.objects.bulk_create(Invitation(study=study) for _ in range(count))


def invitation_links(invitations: Iterable[Invitation]) -> list[str]:
    base = public_url("")
    return [base + reverse("volunteer-link", args=[invitation.key]) for invitation in invitations]


@transaction.atomic
def revoke_invitations(study: Study) -> None:
    study.lock()
    study.invitations.filter(used_at=None).delete()


@transaction.atomic
def revoke_invitation(study: Study, pk: int) -> None:
    """Whoever came by it is given no more passages. Their responses stay, and they can still withdraw."""
    study.lock()
    get_object_or_404(study.invitations, pk=pk).delete()


def find_invitation(study: Study, link: str) -> Invitation:
    """The invitation whose link, or only whose key, was pasted."""
    invitation = study.invitations.filter(key__in=re.findall(r"[\w-]+", link[:500])).first()
    if invitation is None:
        raise Refusal(
            "That is not the link of an invitation to this study, or it has been revoked already. "
            "Paste the whole link as it was sent."
        )
    return invitation
