"""The record that a researcher's form was sent."""

from django.db import models


class Receipt(models.Model):
    """Lets a second copy of a form get the first one's answer. See `annotate.pages.research.resending`."""

    # Keyed hashes: of the page that held the form, and of that page with the form's address and contents.
    page = models.CharField(max_length=64, db_index=True)
    form = models.CharField(max_length=64, unique=True)
    # Encrypted, so that only a copy of the form can read it. Null while the first copy is being handled.
    answer = models.BinaryField(null=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"receipt {self.pk}"
