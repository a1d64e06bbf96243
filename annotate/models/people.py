"""Researchers, their roles and their API tokens."""

from django.contrib.auth.models import AbstractUser
from django.db import models


class Site(models.Model):
    """One row about the site itself."""

    address = models.CharField(max_length=300, blank=True)
    checked_at = models.DateTimeField(null=True)
    # Kept with the rows that it signs for, so that every server and backup of this database has the same.
    signing_key = models.CharField(max_length=200, blank=True)
    # The demo study has been added once. If it is gone, someone deleted it.
    demo_added = models.BooleanField(default=False)
    # Changes with each redaction or deletion, which tells every machine to clean its embedding cache.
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
    # Empty for results that span the study. These cover the dialogues whose ids go up to `last_dialogue`.
    dialogue = models.ForeignKey("Dialogue", models.CASCADE, null=True, related_name="exposures")
    last_dialogue = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"exposure {self.pk}"


class MemberInvitation(models.Model):
    """A link that makes one colleague a member. Only its SHA-256 digest is kept."""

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
