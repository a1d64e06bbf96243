"""Pages that report what a form did. Each has an address of its own, so that Reload and Back send nothing.

The address carries a signed receipt, so that typing it in claims nothing that did not happen.
"""

from enum import Enum

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from annotate.crowd.identity import home, recognise
from annotate.pages.volunteer.common import frame, methods, notice

_SALT = "volunteer receipt"


class Receipt(Enum):
    SAVED = "saved"
    """For a submit from a browser that has since forgotten its volunteer."""
    FIRST_KEPT = "first-kept"
    LEFT = "left"
    WITHDRAWN = "withdrawn"

    def address(self, study_id: int) -> str:
        path = "/v/goodbye/" if self in (Receipt.LEFT, Receipt.WITHDRAWN) else "/v/saved/"
        return f"{path}?receipt={signing.dumps([study_id, self.value], salt=_SALT)}"

    @property
    def words(self) -> tuple[str, str]:
        """The heading and the text."""
        match self:
            case Receipt.SAVED:
                return _("Saved. Thank you!"), _("To do another passage, open your link again.")
            case Receipt.FIRST_KEPT:
                return _("Your first marks were kept"), _(
                    "You had already submitted this passage with other marks, perhaps in another tab or on "
                    "another device. Those first marks count, and the later ones were not stored."
                )
            case Receipt.LEFT:
                return _("Ready for someone new"), _("To take part, open the link that you were given.")
            case Receipt.WITHDRAWN:
                return _("You have withdrawn"), _(
                    "Your marks, your badges and any recruitment id have been erased. "
                    "Thank you for giving it a try."
                )


@methods("GET")
def show(request: HttpRequest) -> HttpResponse:
    try:
        study_id, name = signing.loads(request.GET.get("receipt", ""), salt=_SALT)
    except signing.BadSignature:
        return notice(_("Nothing to show here"), _("To take part, open the link that you were given."))
    receipt = Receipt(name)
    if receipt is Receipt.FIRST_KEPT and (visit := recognise(request, study_id)):
        return notice(*receipt.words, **frame(visit), onward=f"{home(study_id)}work/")
    return notice(*receipt.words)
