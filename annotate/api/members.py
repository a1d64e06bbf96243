"""A study's researchers, and invitations to colleagues."""

from datetime import datetime
from typing import Literal

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from annotate.api.operations import operation
from annotate.api.shapes import Input, Page, Paging, Reply, each, page_of
from annotate.models import Membership, Study
from annotate.people import members
from annotate.people.access import Right

Role = Literal["owner", "expert", "viewer"]


class Member(Reply):
    id: int
    username: str
    role: str


class NewRole(Input):
    role: Role


class NewColleague(NewRole):
    note: str = Field("", max_length=100)
    """Who it is for, as a reminder for the study's owners."""


class MemberInvitation(Reply):
    id: int
    role: Role
    note: str
    expires_at: datetime


class JoiningLink(Reply):
    link: str
    """Send this link to your colleague. It works once, within two weeks, and cannot be shown again."""


def _member(row: Membership) -> Member:
    return Member(id=row.pk, username=row.user.username, role=row.role)


@operation(Right.MANAGE)
def list_members(request: Request, study: Study, query: Paging) -> Page[Member]:
    """List a study's researchers."""
    return page_of(request, query, study.memberships.select_related("user"), lambda rows: map(_member, rows))


@operation(Right.MANAGE)
def change_role(study: Study, id: int, body: NewRole) -> Member:
    """Change a member's role.

    Demoting an owner cancels every open invitation to a colleague, because the owner could have kept one of
    those links and use it to regain the role.
    """
    members.set_role(study, id, body.role)
    return _member(get_object_or_404(study.memberships, pk=id))


@operation(Right.MANAGE)
def remove_member(study: Study, id: int) -> None:
    """Remove a member.

    The segmentations that they made stay. Removing an owner cancels every open invitation to a colleague.
    """
    members.remove(study, id)


@operation(Right.MANAGE)
def list_member_invitations(request: Request, study: Study, query: Paging) -> Page[MemberInvitation]:
    """List the invitations to colleagues that are still open."""
    return page_of(request, query, members.open_invitations().filter(study=study), each(MemberInvitation))


@operation(Right.MANAGE, status=201)
def invite_member(study: Study, body: NewColleague) -> JoiningLink:
    """Make a link that gives a colleague a role."""
    return JoiningLink(link=members.invite(study, body.role, body.note))


@operation(Right.MANAGE)
def revoke_member_invitation(study: Study, id: int) -> None:
    """Revoke an invitation to a colleague."""
    members.revoke(study, id)
