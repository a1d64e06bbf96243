"""The researcher behind a token, and their tokens."""

from datetime import datetime

from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from annotate.api.operations import operation
from annotate.api.shapes import Page, Paging, Reply, each, page_of
from annotate.models import User
from annotate.people.access import may_create_studies


class Account(Reply):
    username: str
    administrator: bool
    may_create_studies: bool


class Token(Reply):
    id: int
    name: str
    created_at: datetime


@operation()
def get_account(user: User) -> Account:
    """See the account that your token belongs to."""
    return Account(
        username=user.username, administrator=user.is_superuser, may_create_studies=may_create_studies(user)
    )


@operation()
def list_tokens(request: Request, user: User, query: Paging) -> Page[Token]:
    """List your API tokens.

    The API cannot make tokens, so that someone who steals one cannot use it to get more. Make them on your
    account page or with the `create_token` command.
    """
    return page_of(request, query, user.tokens.all(), each(Token))


@operation()
def revoke_token(user: User, id: int) -> None:
    """Revoke one of your tokens."""
    get_object_or_404(user.tokens, pk=id).delete()
