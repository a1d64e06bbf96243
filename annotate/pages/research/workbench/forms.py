"""The forms of a study's set-up. They check one field at a time; `annotate.studies.lifecycle` checks the whole."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from django import forms

from annotate.models import MemberInvitation, Study, Wording
from annotate.studies.lifecycle import possible_references
from annotate.studies.references import reference_of
from segmentation.errors import Refusal
from segmentation.formats import limits

DESCRIBED = {
    "title": ("Title", "Volunteers see it."),
    "slug": ("Short name", "For addresses, commands and the API. Left empty, it is made from the title."),
    "description": ("What the study is", "A few sentences that greet volunteers."),
    "unit": ("Unit", "What volunteers and language models are asked to find."),
    "responses_wanted": ("Responses wanted for each passage", "Below 5, single clicks decide most peaks."),
    "stop_when_settled": (
        "Stop when settled",
        "Retire a passage early once more votes are unlikely to change its weighted consensus.",
    ),
    "responses_minimum": ("Fewest responses before a passage can settle", ""),
    "passage_length": (
        "Utterances in a passage",
        "Long dialogues are cut evenly, and more often where turns are long. Fixed once published.",
    ),
    "satellites": ("Marking satellites", "In an exchange study, with one more tap for each satellite."),
    "ask_labels": ("Ask for one label for each segment", "Needs a codebook."),
    "practice": ("Offer a practice passage", "Nobody is turned away for a poor one."),
    "real_speakers": (
        "Use real names",
        "Otherwise volunteers, LLM providers and the archive get aliases, both for the speakers and "
        "wherever a speaker's name is said.",
    ),
    "invitations_only": (
        "Admit volunteers by single-use invitation only",
        "The shared link stops working, also for those who came by it. Make invitations under Recruiting.",
    ),
    "passage_cap": ("Most passages that one volunteer is shown", "Skips count. Leave it empty for no cap."),
    "blind_experts": (
        "Experts work blind",
        "They see no votes, labels or model output on a dialogue until they have segmented it.",
    ),
    "aggregator": (
        "Aggregator",
        "How volunteers' votes become the crowd's segmentation, wherever no other rule is asked for.",
    ),
    "reference": ("Reference", "The segmentation that the others are scored against."),
    "completion_code": ("Prolific completion code", "Leave it empty if you do not use Prolific."),
    "completion_passages": ("Passages that earn the code", ""),
}


def study_form(*fields: str) -> type[forms.Form]:
    """A plain form for some of a study's settings: unlike a model form, it never writes to the study."""
    declared = forms.fields_for_model(
        Study,
        fields,
        labels={name: label for name, (label, _) in DESCRIBED.items()},
        help_texts={name: advice for name, (_, advice) in DESCRIBED.items()},
        widgets={"description": forms.Textarea({"rows": 4, "dir": "auto"})},
    )
    if "slug" in declared:
        declared["slug"].required = False
    return type("StudyForm", (forms.Form,), declared)


def results_form(study: Study) -> type[forms.Form]:
    """The aggregator and the reference. The empty choice of each says what the default is at present."""
    # Imported here because it loads NumPy, which the site's first pages do without.
    from segmentation.aggregators import AGGREGATORS

    unchosen = copy(study)
    unchosen.aggregator = unchosen.reference = ""

    def choice(name: str, default: str, options: Iterable[str]) -> forms.ChoiceField:
        label, advice = DESCRIBED[name]
        choices = [("", f"The default, which is now {default}"), *((each, each) for each in options)]
        return forms.ChoiceField(choices=choices, required=False, label=label, help_text=advice)

    declared = {
        "aggregator": choice("aggregator", unchosen.aggregator_in_use, AGGREGATORS),
        "reference": choice("reference", reference_of(unchosen), possible_references(study)),
    }
    return type("ResultsForm", (forms.Form,), declared)


WordingForm = type(
    "WordingForm",
    (forms.Form,),
    forms.fields_for_model(
        Wording,
        ["instructions", "consent"],
        labels={"consent": "Consent text"},
        help_texts={
            "instructions": "Shown with the built-in tutorial for the study's unit. Plain text.",
            "consent": "Shown before anyone takes part. Plain text.",
        },
        widgets=dict.fromkeys(["instructions", "consent"], forms.Textarea({"rows": 8, "dir": "auto"})),
    ),
)


class CodebookEntry(forms.Form):
    label = forms.CharField(
        max_length=limits.LABEL_CHARACTERS, required=False, widget=forms.TextInput({"aria-label": "Label"})
    )
    definition = forms.CharField(
        max_length=limits.DEFINITION_CHARACTERS,
        required=False,
        widget=forms.Textarea({"rows": 2, "aria-label": "Definition"}),
    )


CodebookForms = forms.formset_factory(CodebookEntry, extra=3)


class MemberInvitationForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = MemberInvitation
        fields = ["role", "note"]
        labels = {"note": "Who it is for"}
        help_texts = {"note": "A reminder for the study's owners."}


@contextmanager
def refusals_in(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal on the form, so that what was typed is not lost."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


def current(row: Study | Wording | None, form_class: type[forms.Form]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in form_class.base_fields}
