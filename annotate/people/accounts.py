"""Researchers' accounts, password links and API tokens."""

import hashlib
import secrets

from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from annotate.models import Token, User
from annotate.site.about import public_url
from segmentation.errors import Refusal

TOKEN_PREFIX = "tm_"


@transaction.atomic
def first_administrator() -> User:
    """The site's first administrator, created with no password if there is none."""
    first = User.objects.filter(is_superuser=True).order_by("pk").first()
    return first or User.objects.create_superuser("admin")


def find_user(username: str | None) -> User:
    """The researcher with that name or, if no name is given, the first administrator."""
    if username is None:
        return first_administrator()
    if user := User.objects.filter(username=username).first():
        return user
    raise Refusal(f"There is no researcher named {username!r}.")


def password_link(user: User) -> str:
    """A link at which `user` sets a password. It stops working after three days, or once they sign in."""
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return public_url(reverse("welcome", args=[uid, default_token_generator.make_token(user)]))


def create_token(user: User, name: str, secret: str = "") -> str:
    """A new API token, made from `secret` or else at random. Only its digest is stored."""
    token = TOKEN_PREFIX + (secret or secrets.token_urlsafe(32))
    Token.objects.create(user=user, name=name, digest=digest(token))
    return token


def user_for_token(token: str) -> User | None:
    return User.objects.filter(tokens__digest=digest(token), is_active=True).first()


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
