"""The crowd's figures: Figures 2, 3 and 6 of Midgley 2009, and the crowd-size curve."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from annotate.results.figures.scores import short, state_viewers
from annotate.results.figures.style import BRAND, COLOURS, CUT, INK, PALE, new_figure
from segmentation.comparison.notes import plural
from segmentation.comparison.report.crowd import CURVES, by_window_diff, curve_keys
from segmentation.comparison.results import CrowdResult, Estimate
from segmentation.records import CROWD

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_BARS = 15


def passages_done(result: CrowdResult) -> Figure | None:
    people: Counter[int] = Counter()
    for each in result.passages_done:
        people[min(each.passages, MOST_BARS)] += each.volunteers
    if not people:
        return None
    figure, axes = _canvas("Passages done", "Volunteers")
    axes.bar_label(axes.bar(list(people), list(people.values()), color=BRAND), padding=2)
    counts = range(1, max(*people, 5) + 1)
    axes.set_xticks(counts, [f"{count}+" if count == MOST_BARS else str(count) for count in counts])
    axes.set_xlim(0.4, counts[-1] + 0.6)
    axes.locator_params(axis="y", integer=True)
    axes.margins(y=0.1)
    return figure


def spread(result: CrowdResult) -> Figure | None:
    counts = result.spread
    if not any(counts):
        return None
    against = "the crowd without its author" if result.reference == CROWD else short(result.reference)
    figure, axes = _canvas(f"WindowDiff of a response against {against}", "Responses")
    width = 1 / len(counts)
    axes.bar(
        [place * width for place in range(len(counts))],
        counts,
        width,
        align="edge",
        color=PALE,
        edgecolor="white",
    )
    for value, name, colour in (
        (result.overall.group.value, "The group", CUT),
        (result.overall.mean.value, "The mean volunteer", BRAND),
    ):
        if value is not None:
            axes.axvline(value, color=colour, linestyle="--", label=f"{name}: {value:.3f}")
    axes.set_xlim(0, 1)
    axes.locator_params(axis="y", integer=True)
    axes.legend()
    state_viewers(figure, result)
    return figure


def baselines(result: CrowdResult) -> Figure | None:
    rows = by_window_diff(result)
    if not rows:
        return None
    scope = f"{short(result.reference)} on {plural(rows[0].dialogues, 'dialogue')}"
    figure, axes = _canvas(f"WindowDiff against {scope}", "", max(3.2, 0.8 + 0.26 * len(rows)))
    for place, row in enumerate(rows):
        value = row.value or 0
        axes.barh(
            place,
            value,
            0.65,
            color=CUT if row.name == CROWD else PALE if row.baseline else BRAND,
        )
        if row.interval:
            axes.plot(row.interval, [place, place], color=INK, linewidth=1)
        high = max(row.interval or [value])
        axes.annotate(f"{value:.3f}", (high, place), (4, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(rows)), [short(row.name) for row in rows])
    axes.invert_yaxis()
    axes.margins(x=0.14)
    axes.grid(visible=False, axis="y")
    state_viewers(figure, result)
    return figure


def curve(result: CrowdResult) -> Figure | None:
    keys = curve_keys(result)
    if not keys:
        return None
    scope = plural(result.curve.dialogues, "dialogue")
    figure, axes = _canvas(f"Responses a passage, by {result.resampled_with}, on {scope}", "WindowDiff")
    for key, colour, marker in zip(CURVES, COLOURS, "os^", strict=False):
        if key in keys:
            by_size: dict[int, Estimate] = {each.size: getattr(each, key) for each in result.curve.points}
            points = {size: each for size, each in by_size.items() if each.dialogues}
            values = [each.value or 0 for each in points.values()]
            axes.plot(list(points), values, color=colour, marker=marker, markersize=4, label=CURVES[key])
            lows, highs = zip(
                *(each.interval or [each.value or 0] * 2 for each in points.values()), strict=True
            )
            axes.fill_between(list(points), lows, highs, color=colour, alpha=0.15, linewidth=0)
    axes.set_ylim(bottom=0)
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    return figure


def _canvas(across: str, up: str, height: float = 3.2) -> tuple[Figure, Axes]:
    figure = new_figure(5.6, height)
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.grid(axis="y")
    return figure, axes


DRAWINGS = {"passages": passages_done, "spread": spread, "baselines": baselines, "curve": curve}
