"""Which segmentation the others are scored against, where nobody has chosen one."""

from collections.abc import Mapping

from segmentation.origins import Origin
from segmentation.records import CROWD

EXPERT = "expert"


def default_reference(origins: Mapping[str, Origin], covers: Mapping[str, int]) -> str:
    """The fullest blind or imported human segmentation; else an expert's; else the crowd.

    `covers` counts the dialogues that each segmentation has, less those adjudicated from another one.
    Of equally full ones, `expert` comes first, and then the earliest in `origins`.
    """
    candidates = [name for name, origin in origins.items() if covers.get(name) and _is_independent(origin)]
    if not candidates and EXPERT in origins:
        candidates = [name for name, origin in origins.items() if name == EXPERT or origin.kind == "expert"]
    return max(candidates, key=lambda name: (covers.get(name, 0), name == EXPERT), default=CROWD)


def _is_independent(origin: Origin) -> bool:
    return origin.kind == "imported" or (origin.kind == "expert" and origin.blind is True)
