from pathlib import Path
from xml.etree import ElementTree

import pytest
from django.contrib.staticfiles import finders

from annotate.crowd.badges import BADGES, LOCKED_IMAGE

IMAGES = [LOCKED_IMAGE, *(badge.image for badge in BADGES.values())]
SHAPES = {"svg", "g", "path", "circle", "ellipse", "rect"}


def test_each_badge_has_a_picture_of_its_own_and_none_is_left_over():
    files = list(Path(finders.find(LOCKED_IMAGE)).parent.iterdir())
    assert {f"badges/{file.name}" for file in files} == set(IMAGES)
    assert len({file.read_bytes() for file in files}) == len(IMAGES) > 24


@pytest.mark.parametrize("image", IMAGES)
def test_a_picture_is_small_and_needs_no_font_style_or_script(image):
    source = Path(finders.find(image)).read_bytes()
    picture = ElementTree.fromstring(source)
    assert len(source) < 3000
    assert picture.get("viewBox") == "0 0 128 128"
    for element in picture.iter():
        assert element.tag.removeprefix("{http://www.w3.org/2000/svg}") in SHAPES
        assert "style" not in element.attrib
