import pytest

from segmentation.origins import Origin
from segmentation.reference import default_reference

BLIND, SIGHTED, MODEL = Origin("expert", blind=True), Origin("expert", blind=False), Origin("model")


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        ({}, "crowd"),
        ({"trigger": (MODEL, 9)}, "crowd"),
        ({"expert": (SIGHTED, 9), "ann": (BLIND, 2), "coder": (Origin(), 3)}, "coder"),
        ({"ann": (BLIND, 3), "expert": (Origin(), 3)}, "expert"),
        ({"expert": (SIGHTED, 1), "ann": (SIGHTED, 9), "trigger": (MODEL, 20)}, "ann"),
        ({"trigger": (MODEL, 9), "expert": (MODEL, 9)}, "expert"),
    ],
)
def test_the_default_reference(held, expected):
    origins, covers = ({name: each[part] for name, each in held.items()} for part in (0, 1))
    assert default_reference(origins, covers) == expected
