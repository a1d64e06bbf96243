"""The segmentation that a study's others are scored against."""

from django.db.models import Count, Q

from annotate.models import Study
from segmentation.records import Origin
from segmentation.reference import default_reference


def reference_of(study: Study) -> str:
    """The owner's choice, or else the default. It may be `crowd`."""
    if study.reference:
        return study.reference
    rows = study.segmentations.annotate(cover=Count("cuts", filter=Q(cuts__derived_from=""))).order_by("pk")
    origins = {row.name: Origin(row.kind, row.details) for row in rows}  # type: ignore[arg-type]
    return default_reference(origins, {row.name: row.cover for row in rows})
