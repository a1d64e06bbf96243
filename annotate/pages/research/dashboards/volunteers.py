"""The volunteers tab: who did what, whose work looks careless, and whose responses count."""

import re
from collections import Counter
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from annotate.crowd.exclusions import LONGEST_REASON, set_all_excluded, set_excluded, take_in
from annotate.models import Exclusion, Reservation, Study, Volunteer
from annotate.pages.research.common import researcher, study_page, study_view
from annotate.pages.research.dashboards.waiting import for_download, waits
from annotate.people.access import Right, rights_in
from annotate.results.downloads import table_file
from annotate.results.freshness import shown
from segmentation.comparison.crowd.volunteers import FLAGS
from segmentation.comparison.measures import Json
from segmentation.comparison.notes import plural
from segmentation.comparison.options import CrowdOptions
from segmentation.comparison.report.crowd import volunteers_table
from segmentation.errors import Refusal

VOLUNTEERS_A_PAGE = 50
SKIPS_A_PAGE = 20
SKIPPED = Reservation.Outcome.SKIPPED
COLUMNS = {
    "name": "Volunteer",
    "done": "Passages",
    "skipped": "Skips",
    "boundary_similarity": "Similarity",
    "kappa": "Kappa",
    "fewest_viewers": "Fewest others",
    "marked_share": "Gaps marked",
    "seconds_an_utterance": "Seconds a line",
    "flags": "Flags",
}
"""What the list can be sorted by, with each column's title."""

Row = dict[str, Any]


@study_view(Right.RESULTS)
def page(request: HttpRequest, study: Study) -> HttpResponse:
    found = shown(study, "crowd", CrowdOptions())
    owner = Right.MANAGE in rights_in(researcher(request), study)
    everyone = _everyone(study, found.value["volunteers"] if found.value else [])
    groups = {
        "all": everyone,
        "flagged": [row for row in everyone if row["flags"]],
        "set-aside": [row for row in everyone if row["waiting"]],
        "excluded": [row for row in everyone if row["excluded"]],
    }
    show = request.GET.get("show", "all")
    listed = groups.get(show, everyone)
    if sought := request.GET.get("q", "").replace("\0", "").strip():
        # To anyone else, a search by recruitment id would tell whose pseudonym is whose.
        wanted = Q(pseudonym__icontains=sought) | (Q(recruitment_id__icontains=sought) if owner else Q())
        matches = set(study.volunteers.filter(wanted).values_list("pk", flat=True))
        listed = [row for row in listed if row["pk"] in matches]
    order = request.GET.get("sort", "")
    order = order if order.removeprefix("-") in COLUMNS else "-flags"
    some = Paginator(_sorted(listed, order), VOLUNTEERS_A_PAGE).get_page(request.GET.get("page"))

    skips = Reservation.objects.filter(passage__study=study, outcome=SKIPPED).order_by("-pk")
    skips_shown = skips.values(
        "reason",
        "volunteer__pseudonym",
        "passage__dialogue",
        "passage__dialogue__name",
        "passage__start",
        "passage__stop",
    )
    return study_page(
        request,
        study,
        "research/dashboards/volunteers.html",
        tab="volunteers",
        found=found,
        groups=[(name, name.replace("-", " "), len(rows)) for name, rows in groups.items()],
        anyone=bool(everyone),
        show=show,
        sought=sought,
        columns=[_heading(key, order) for key in COLUMNS],
        order=order,
        page=some,
        rows=_with_records(list(some), owner=owner),
        flagged=[row["pk"] for row in listed if row["flags"] and not row["excluded"]],
        waiting=sum(row["waiting"] for row in everyone if not row["excluded"]),
        skips=Paginator(skips_shown, SKIPS_A_PAGE).get_page(request.GET.get("skips")),
        longest_reason=LONGEST_REASON,
    )


def _everyone(study: Study, scores: list[Json]) -> list[Row]:
    """Each volunteer who has responded, in order of arrival. The counts are live, unlike the scores."""
    by_name = {each["name"]: each for each in scores}
    skips = Reservation.objects.filter(volunteer__study=study, outcome=SKIPPED)
    skipped = Counter(skips.values_list("volunteer", flat=True))
    people = study.volunteers.annotate(
        done=Count("responses"), waiting=Count("responses", filter=Q(responses__set_aside=True))
    )
    rows = []
    for person in (
        people.filter(done__gt=0).order_by("pk").values("pk", "pseudonym", "excluded", "done", "waiting")
    ):
        own = by_name.get(person["pseudonym"], {})
        flags = [FLAGS[flag] for flag in own.get("flags", [])]
        rows.append(
            {**own, **person, "name": person["pseudonym"], "skipped": skipped[person["pk"]], "flags": flags}
        )
    return rows


def _sorted(rows: list[Row], order: str) -> list[Row]:
    """By a column, downwards if its key follows a minus. Those without a value there come last."""
    key = order.removeprefix("-")

    def value(row: Row) -> Any:
        return len(row[key]) if key == "flags" else row[key].casefold() if key == "name" else row[key]

    known = sorted((row for row in rows if row.get(key) is not None), key=value, reverse=order != key)
    return known + [row for row in rows if row.get(key) is None]


def _heading(key: str, order: str) -> dict[str, Any]:
    direction = {key: "ascending", f"-{key}": "descending"}.get(order, "")
    # One click on Flags should bring the flagged to the top.
    downwards = direction == "ascending" or (key == "flags" and not direction)
    return {
        "title": COLUMNS[key],
        "numeric": key not in ("name", "flags"),
        "direction": direction,
        "next": f"-{key}" if downwards else key,
    }


def _with_records(rows: list[Row], *, owner: bool) -> list[Row]:
    record = Prefetch("exclusions", Exclusion.objects.select_related("by").order_by("-pk"))
    people = Volunteer.objects.prefetch_related(record).in_bulk([row["pk"] for row in rows])
    return [
        row | {"volunteer": person, "recruitment_id": person.recruitment_id if owner else ""}
        for row in rows
        if (person := people.get(row["pk"]))
    ]


@study_view(Right.RESULTS)
@waits("volunteers")
def table(request: HttpRequest, study: Study, form: str) -> HttpResponse:
    result = for_download(request, study, "crowd", CrowdOptions())
    return table_file(study, {"volunteers": volunteers_table(result)}, result, "volunteers", form)


@study_view(Right.MANAGE, "POST")
def exclusion(request: HttpRequest, study: Study, volunteer_id: int) -> HttpResponse:
    volunteer = get_object_or_404(study.volunteers, pk=volunteer_id)
    action = request.POST.get("action")
    if action not in ("exclude", "include"):
        raise Refusal("Choose whether to exclude the volunteer or to include them again.")
    set_excluded(volunteer, action == "exclude", researcher(request), request.POST.get("reason", ""))
    outcome = "is left out of the results. Their responses are kept" if volunteer.excluded else "counts again"
    messages.success(request, f"{volunteer.pseudonym} {outcome}.")
    return _back(request, study)


@study_view(Right.MANAGE, "POST")
def exclude_several(request: HttpRequest, study: Study) -> HttpResponse:
    """The form names the volunteers, so nobody is excluded who was flagged after the owner looked."""
    reason = request.POST.get("reason", "")
    changed = set_all_excluded(study, _named(request, study), True, researcher(request), reason)
    outcome = f"Excluded {plural(changed, 'volunteer')}. Their responses are kept."
    messages.success(request, outcome if changed else "Those volunteers are already excluded.")
    return _back(request, study)


@study_view(Right.MANAGE, "POST")
def take_in_responses(request: HttpRequest, study: Study) -> HttpResponse:
    """Count what was set aside: that of the volunteers whom the form names or, if it names none, all."""
    taken = take_in(study, _named(request, study) if "volunteers" in request.POST else None)
    outcome = f"Took in {plural(taken, 'response')}."
    messages.success(request, outcome if taken else "No responses are waiting to be taken in.")
    return _back(request, study)


def _named(request: HttpRequest, study: Study) -> set[int]:
    """The ids in the form's `volunteers`, less any who have withdrawn since."""
    ids = request.POST.get("volunteers", "").split(",")
    if not all(re.fullmatch(r"[0-9]{1,18}", each) for each in ids):
        raise Refusal("The form names no volunteers. Reload the Volunteers tab and try again.")
    return set(map(int, ids)) & set(study.volunteers.values_list("pk", flat=True))


def _back(request: HttpRequest, study: Study) -> HttpResponse:
    return redirect(reverse("volunteers", args=[study.slug], query=request.GET))
