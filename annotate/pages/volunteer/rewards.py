"""The pieces of a page that cheer a volunteer on: a new badge, the shelf so far, the study's progress."""

from collections.abc import Collection
from typing import Any

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotate.crowd import study_cache
from annotate.crowd.badges import BADGES, LOCKED_IMAGE, next_teaser
from annotate.crowd.identity import Visit
from annotate.pages.volunteer.cheers import cheer
from annotate.pages.volunteer.stencils import stencil

RECENT = 5


def praise(slug: str | None, done: int, seed: int) -> dict[str, Any]:
    """For the page after a volunteer's submit number `done`, which earned the badge `slug`, if any."""
    words = cheer(done, seed)
    if slug:
        badge = BADGES[slug]
        texts = {"kind": badge.kind_name, "name": badge.name, "line": badge.line}
        prize = stencil("parts/prize", texts, image=badge.image)
    else:
        prize = stencil("parts/picture", {})
    return {"headline": words.headline, "line": words.line, "prize": prize}


def standing(visit: Visit, earned: Collection[str], *, ended: bool = False) -> dict[str, SafeString]:
    """How far the volunteer and the study have come. `ended` says that no more work will be given."""
    return {
        "code": _code(visit, ended),
        "recent": _recent(visit, earned, ended),
        "progress": stencil("parts/progress", {"percent": study_cache.progress(visit.study).percent}),
    }


def _code(visit: Visit, ended: bool) -> SafeString:
    study, done = visit.study, visit.volunteer.passages_done
    if not study.completion_code or (ended and not done):
        return SafeString()
    # Nobody goes unpaid because the study ran out of passages before they had done enough.
    to_go = 0 if ended else max(0, study.completion_passages - done)
    recruited = bool(visit.volunteer.recruitment_id)
    return stencil("parts/code", {"code": study.completion_code}, to_go=to_go, recruited=recruited)


def _recent(visit: Visit, earned: Collection[str], ended: bool) -> SafeString:
    done = visit.volunteer.passages_done
    teaser = None if ended else next_teaser(done, earned, visit.volunteer.pk)
    shown = [
        stencil("parts/small_badge", {"name": BADGES[slug].name}, image=BADGES[slug].image)
        for slug in list(earned)[-RECENT:]
    ]
    if teaser:
        shown.append(stencil("parts/small_badge", {"name": _("A badge still to earn")}, image=LOCKED_IMAGE))
    if not shown:
        return SafeString()
    heading = (
        ngettext("%d passage done", "%d passages done", done) % done if done else _("Your shelf is waiting")
    )
    holes = {"heading": heading, "badges": SafeString("".join(shown)), "teaser": teaser and teaser.teaser}
    return stencil("parts/recent", holes, teasing=bool(teaser))
