from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from django.http import Http404

from annotate.results.figures.style import figure_response, new_figure, render


def titled(title):
    figure = new_figure(3, 2)
    axes = figure.subplots()
    axes.bar([title], [1])
    axes.set_title(title)
    return figure


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize(
    ("typed", "shown"),
    [(r"$5 or \frac{$6", r"$5 or \frac{$6"), ("m<4 & <b>--", "m<4 & <b>--"), ("a\x0bb 对话", "ab 对话")],
)
def test_users_text_stays_text_in_a_valid_svg(typed, shown):
    drawing = ElementTree.fromstring(render(titled(typed), "svg"))
    assert [node.text for node in drawing.findall(".//{*}text")].count(shown) == 2


def test_threads_draw_the_same_bytes():
    with ThreadPoolExecutor(4) as pool:
        files = set(pool.map(lambda _: render(titled("votes"), "svg"), range(4)))
    assert len(files) == 1


def test_a_response_names_its_file_and_allows_only_styles():
    response = figure_response(titled("votes"), 'Lesson "7"\r\n', "png")
    assert response.content.startswith(b"\x89PNG")
    assert response["Content-Disposition"] == 'inline; filename="lesson-7.png"'
    assert response["Content-Security-Policy"].startswith("default-src 'none'; style-src 'unsafe-inline';")
    with pytest.raises(Http404):
        figure_response(titled("votes"), "votes", "pdf")
