"""The site's first pages. They have a URL table of their own, so a new server shows them at once."""

from django.contrib.auth.decorators import login_required
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_GET

from annotate.pages.research.common import researcher
from annotate.pages.research.resending import once_signing_in
from annotate.pages.research.workbench import accounts
from annotate.people.access import may_create_studies, visible_studies
from annotate.studies.passages import progress


@login_required
@require_GET
def index(request: HttpRequest) -> HttpResponse:
    user = researcher(request)
    found = visible_studies(user).annotate(size=Count("dialogues")).order_by("-pk")
    context = {
        "studies": [(study, progress(study)) for study in found],
        "may_create": may_create_studies(user),
    }
    return render(request, "research/workbench/index.html", context)


urlpatterns = [
    path("", index, name="studies"),
    path("sign-in/", once_signing_in(accounts.SignIn.as_view()), name="sign-in"),
    path("welcome/<uidb64>/<token>/", once_signing_in(accounts.Welcome.as_view()), name="welcome"),
]
