"""The tutorial and the practice. Neither stores anything, and nobody fails."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from annotate.crowd.identity import Visit
from annotate.models import Study
from annotate.pages import editor
from annotate.pages.volunteer.common import busy_page, for_volunteer, frame, methods, page, see_other
from annotate.pages.volunteer.lessons import LESSONS
from annotate.pages.volunteer.marking import asks_satellites, guide

VERDICTS = {(True, True): "hit", (True, False): "miss", (False, True): "extra", (False, False): ""}
"""By whether a cut belongs in a gap, and whether one was made."""


@methods("GET")
@for_volunteer
def tutorial(request: HttpRequest, visit: Visit) -> HttpResponse:
    if not visit.admitted:
        return see_other("../work/")
    return tutorial_page(visit.study, frame(visit))


@csrf_exempt
@methods("GET", "POST")
@for_volunteer
def practice(request: HttpRequest, visit: Visit) -> HttpResponse:
    if not visit.admitted:
        return see_other("../work/")
    return practice_page(request, visit.study, frame(visit))


def tutorial_page(study: Study, context: dict[str, Any]) -> HttpResponse:
    return busy_page("tutorial", context, step=2, **_course(study))


def practice_page(request: HttpRequest, study: Study, context: dict[str, Any]) -> HttpResponse:
    lines = LESSONS[study.unit].practice
    context = {**context, **_course(study), "step": 3}
    if request.method == "POST":
        # The feedback gets an address of its own, so that Back from the first passage sends nothing again.
        answers = {name: request.POST.getlist(name)[: len(lines)] for name in ("boundary", "satellite")}
        return see_other(f"{request.path}?{urlencode({'check': 'yes', **answers}, doseq=True)}")
    if "check" not in request.GET:
        speakers, texts = [line.speaker for line in lines], [str(line.text) for line in lines]
        drawn = editor.render_lines(speakers, texts, 0, len(lines), satellites=asks_satellites(study))
        return page("practice", {**context, "lines": drawn})

    cuts = editor.read_boundaries(request.GET, 0, len(lines))
    verdicts = ["", *(VERDICTS[line.opens, cut == "1"] for line, cut in zip(lines[1:], cuts, strict=True))]
    rings = request.GET.getlist("satellite")
    # Where rings are optional, tapping none leaves that part out.
    judged = bool(rings) or study.satellites == Study.Satellites.REQUIRED
    wrong_roles = [judged and (str(index) in rings) == line.in_nucleus for index, line in enumerate(lines)]
    context |= {
        "checked": zip(lines, verdicts, wrong_roles, strict=True),
        "hits": verdicts.count("hit"),
        "expected": verdicts.count("hit") + verdicts.count("miss"),
        "extras": verdicts.count("extra"),
        "wrong_rings": sum(wrong_roles),
    }
    return page("feedback", context)


def _course(study: Study) -> dict[str, Any]:
    return {**guide(study), "practice": study.practice, "roles": study.unit == Study.Unit.EXCHANGE}
