"""The settings page on which owners list names to mask and words not to mask, and see the effect."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from annotate.models import Study
from annotate.pages.research.common import study_view
from annotate.pages.research.workbench.forms import current
from annotate.pages.research.workbench.settings import saved, settings_page
from annotate.pages.research.workbench.stale_forms import save_edits
from annotate.people.access import Right
from annotate.studies.names import clean_names, preview_names, set_names
from segmentation.errors import Refusal

WORDS_A_PAGE = 50


class NamesField(forms.Field):
    """A list of names, typed one a line."""

    widget = forms.Textarea({"rows": 5, "dir": "auto", "spellcheck": "false"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[str]:
        try:
            return clean_names((value or "").replace(",", "\n").splitlines())
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None


class NamesForm(forms.Form):
    extra_names = NamesField(
        required=False,
        label="Further names to mask",
        help_text="People who never speak, nicknames and places. One a line, or with commas between.",
    )
    exempt_names = NamesField(
        required=False,
        label="Words to leave alone",
        help_text="Roles and ordinary words that were taken for names. A speaker called so is shown as such.",
    )


@study_view(Right.MANAGE, "GET", "POST")
def page(request: HttpRequest, study: Study) -> HttpResponse:
    form = save_edits(request, study, NamesForm, read=lambda: current(study, NamesForm), write=set_names)
    if form is None:
        return saved(request)
    preview = preview_names(study)
    return settings_page(
        request,
        study,
        "names",
        form=form,
        preview=preview,
        words=Paginator(preview.words, WORDS_A_PAGE).get_page(request.GET.get("page")),
    )
