"""What a volunteer sent for one passage."""

from dataclasses import dataclass

from segmentation.records import Labels


@dataclass(frozen=True, slots=True)
class Marks:
    """As `Response` stores them."""

    boundaries: str
    satellites: str = ""
    labels: Labels | None = None
