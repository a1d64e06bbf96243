"""What a volunteer sent for one passage."""

from dataclasses import dataclass

from segmentation.records import Labels


@dataclass(frozen=True, slots=True)
class Marks:
    """In the form that `Response` stores: a "0" or "1" for each gap, and for each utterance's role."""

    boundaries: str
    satellites: str = ""
    labels: Labels | None = None
