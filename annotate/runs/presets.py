"""The runs that repeat the experiment of arXiv 2601.12061.

It compares an LLM and Dial-Start, each with and without the codebook.
"""

from collections.abc import Mapping

from django.db.models import Avg
from pydantic import Field

from annotate.models import Study
from annotate.runs.methods import parse_settings
from annotate.runs.plans import Order
from segmentation.segmenters.llm.base import ProviderParameters

PAPER = "paper"
SUMMARY = "An LLM and Dial-Start, each with and without the codebook, beside the four baselines."
BASELINES = ("no-boundaries", "random", "last-in-turn", "trigger")
LONG_DIALOGUES = 170
"""The paper allows 4 boundaries in short dialogues, and about one per 34 utterances in long ones. At this
mean length in utterances, the two rules agree."""


class PaperParameters(ProviderParameters):
    labels: str = Field("human", description="The label set that is Dial-Start's memory.")
    pick_num: int | None = Field(
        None,
        ge=1,
        description="The most boundaries Dial-Start places in a dialogue; by default 4 in short ones.",
    )
    mean_length: float | None = Field(
        None, ge=1, description="Instead, a cap by segment length; by default 34 where dialogues are long."
    )


def paper_orders(study: Study, settings: Mapping[str, object], *, replace: bool = False) -> list[Order]:
    chosen = parse_settings(PaperParameters, settings)
    cap = chosen.model_dump(include={"pick_num", "mean_length"}, exclude_none=True)
    if not cap:
        long = (study.dialogues.aggregate(mean=Avg("length"))["mean"] or 0) > LONG_DIALOGUES
        cap = {"mean_length": 34} if long else {"pick_num": 4}
    dialstart = {"window_size": 2, "alpha": 0.5, "min_gap": 3, **cap}
    llm = chosen.model_dump(include={"provider", "model"})
    cells = {
        "llm": llm | {"unit": "topic"},
        "llm-codebook": llm,
        "dialstart": dialstart,
        "dialstart-da": dialstart | {"labels": chosen.labels},
    }
    # A baseline that the researcher has already run keeps its settings.
    theirs = {run.name: run for run in study.runs.filter(name__in=BASELINES, segmentation__isnull=False)}
    taken = set(study.segmentations.values_list("name", flat=True))
    baselines = [
        Order(theirs[name].method, name, theirs[name].parameters) if name in theirs else Order(name)
        for name in BASELINES
        if name not in taken or (name in theirs and theirs[name].method == name)
    ]
    return baselines + [Order(method, f"{PAPER}-{method}", given, replace) for method, given in cells.items()]
