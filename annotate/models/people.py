"""Researchers, their roles, invitations and API tokens, and the one row of facts about the site."""

from django.contrib.auth.models import AbstractUser
from django.db import models


class Site(models.Model):
    """Facts about the site as a whole. The table has one row."""

    address = models.CharField(max_length=300, blank=True)
    checked_at = models.DateTimeField(null=True)
    # Django's secret key. It is kept in the database so that every server, and a restored backup, has the
    # same.
    signing_key = models.CharField(max_length=200, blank=True)
    # The demo study was added once. If it is missing now, someone deleted it, and it is not added again.
    demo_added = models.BooleanField(default=False)
    # Counts redactions and deletions. A machine that sees a new count cleans its own cache of embeddings.
    erasures = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.address


class User(AbstractUser):
    """A researcher. An administrator (`is_superuser`) owns every study."""

    # Set on becoming an owner. Someone invited only to read or to segment cannot start studies.
    may_create_studies = models.BooleanField(default=False)


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        EXPERT = "expert"
        VIEWER = "viewer"

    study = models.ForeignKey("Study", models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role_a_study")]

    def __str__(self) -> str:
        return f"{self.user} as {self.role}"


class Exposure(models.Model):
    """A researcher was shown votes, labels or segmentations, so their later work there is not blind."""

    user = models.ForeignKey(User, models.CASCADE, related_name="exposures")
    study = models.ForeignKey("Study", models.CASCADE, related_name="exposures")
    # Null if they were shown results for the whole study. Those covered the dialogues that it had then, whose
    # ids go up to `last_dialogue`.
    dialogue = models.ForeignKey("Dialogue", models.CASCADE, null=True, related_name="exposures")
    last_dialogue = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"exposure {self.pk}"


class MemberInvitation(models.Model):
    """A link that makes one colleague a member. Only the SHA-256 digest of the link's key is kept."""

    study = models.ForeignKey("Study", models.CASCADE, related_name="member_invitations")
    role = models.CharField(max_length=10, choices=Membership.Role)
    note = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"invitation as {self.role}"


class Token(models.Model):
    """An API token. Only its SHA-256 digest is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name
