"""What a comparison can be asked. The command, the pages and the API share these."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class CrowdOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    reference: str | None = Field(
        None, description="the segmentation to score against (default: the study's reference)"
    )
    aggregator: str | None = Field(
        None, description="the rule that makes the crowd's segmentation (default: the study's aggregator)"
    )


class Options(CrowdOptions):
    labels: str | None = Field(
        None, description="the label set that gold-free scores read (default: human, else ai, else the first)"
    )
    second_labels: str | None = Field(
        None, description="the other label set of human_ai_js (default: ai, if it uses the same labels)"
    )
    convention: Literal["default", "released-code"] = Field(
        "default", description="gold-free scores by the paper's formulas, or as its released script has them"
    )
    only: list[str] = Field([], description="score only these segmentations")
    common: bool = Field(False, description="score every row on the dialogues that all rows cover")
    paired: list[str] | None = Field(
        None, min_length=2, max_length=2, description="test the difference between two segmentations"
    )
    crowd_analysis: bool = Field(
        False, description="add agreement among volunteers, volunteers beside the group, and crowd size"
    )
