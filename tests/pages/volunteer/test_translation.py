import re
from html import unescape

import pytest
from django.conf import settings
from django.utils import translation
from django.utils.translation import templatize, trans_real

from annotate.studies.lifecycle import publish
from tests.support.builders import make_study
from tests.support.volunteers import visitor


@pytest.mark.django_db
@pytest.mark.parametrize("unit", ["exchange", "topic", "move"])
def test_every_word_on_every_page_goes_through_the_catalogue(unit, monkeypatch):
    """Under a language that brackets whatever it is asked to translate, no bare word may be left."""
    catalogue = trans_real.translation("eo")
    monkeypatch.setattr(catalogue, "gettext", lambda text: f"⟦{text}⟧")
    monkeypatch.setattr(catalogue, "ngettext", lambda one, many, count: f"⟦{many}⟧")
    asks = {
        "satellites": "required" if unit == "exchange" else "off",
        "ask_labels": True,
        "codebook": [["1", "2"]],
    }
    study = make_study(
        "1", (8, 200), unit=unit, demo=True, completion_code="7", completion_passages=2, **asks
    )
    for dialogue in study.dialogues.all():
        study.dialogues.filter(pk=dialogue.pk).update(texts=["0", ""] * (dialogue.length // 2))
    publish(study)

    person = visitor(study.volunteer_path)
    with translation.override("eo"):
        pages = [person.open().text]
        while person.page.way:
            pages.append(person.follow().text)
        pages += [person.open(f"/v/{study.pk}/{name}/").text for name in ("shelf", "leave", "withdraw")]
        pages += [person.open().text, person.django.get("/v/unknown/").text]

    for page in pages:
        spoken = " ".join(re.findall(r'(?:aria-label|alt|placeholder)="([^"]*)"', page))
        bare = re.sub("⟦.*?⟧", " ", unescape(re.sub("<[^>]*>", " ", page) + spoken), flags=re.DOTALL)
        assert set(re.findall("[A-Za-z]{2,}", bare)) == {"Turnmark"}


def test_makemessages_finds_every_text_in_the_jinja_templates():
    templates = settings.ASSETS / "templates"
    for path in [*templates.glob("editor*.html"), *templates.glob("volunteer/**/*.html")]:
        source = path.read_text()
        # `templatize` is how `makemessages` turns a template into code that xgettext can read.
        assert templatize(source).count("_(") == source.count("_("), path
