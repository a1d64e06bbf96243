"""The vote-peak chart for print, after Figure 4 of Midgley (2009)."""

from __future__ import annotations

from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from django.utils.text import Truncator

from annotate.results.figures.style import BRAND, CUT, INK, LINE, PALE, new_figure
from annotate.results.vote_chart import Track, VoteChart
from metrics.boundaries import Boundaries
from segmentation.errors import Refusal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GAPS_A_ROW = 140
MOST_ROWS = 12


def peak_figure(chart: VoteChart, ringed: Track | None) -> Figure:
    """A long dialogue wraps onto rows of one scale, so that single gaps stay legible on a page."""
    if not chart.viewers.any():
        raise Refusal(f"{chart.why_no_votes} There are no votes to draw.".strip())
    if chart.crowd.consensus is None:
        raise Refusal(f"The {chart.aggregator} consensus is still being fitted. Try again in a moment.")
    gaps = len(chart.votes)
    rows = min(ceil(gaps / GAPS_A_ROW), MOST_ROWS)
    width = ceil(gaps / rows)
    figure = new_figure(7, 3 if rows == 1 else 1.2 + 1.05 * rows)
    panels = figure.subplots(rows, squeeze=False)[:, 0]
    for row, axes in enumerate(panels):
        _draw_row(
            axes, chart, chart.crowd.consensus.boundaries, ringed, slice(row * width, (row + 1) * width)
        )

    panels[0].set_title(f"{Truncator(chart.record.id).chars(70)}\n", linespacing=1.5)
    panels[0].annotate(_caption(chart), (0, 1), (0, 7), "axes fraction", "offset points", fontsize=8)
    panels[-1].set_xlabel("Utterance that would open a segment")
    figure.supylabel("Votes" if chart.even_viewers else "Share of viewers (%)", fontsize=9)
    entries = {
        label: handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=5, fontsize=8, columnspacing=1.2
    )
    return figure


def _draw_row(axes: Axes, chart: VoteChart, crowd: Boundaries, ringed: Track | None, part: slice) -> None:
    top = chart.even_viewers or 100
    numbers = np.arange(len(chart.votes))[part] + 2
    heights = (top * chart.votes / np.maximum(chart.viewers, 1))[part]
    crowd, unseen = crowd[part], chart.viewers[part] == 0
    size = float(np.clip(380 / (part.stop - part.start), 0.8, 14))

    axes.vlines(numbers, 0, heights, np.where(crowd, BRAND, PALE).tolist(), linewidth=size * 0.8)
    dot = float(np.clip(size, 3, 5))
    boundary = f"Boundary ({chart.aggregator})"
    marks = axes.plot(numbers[crowd], heights[crowd], "o", color=BRAND, ms=dot, label=boundary)
    if ringed:
        cuts = ringed.boundaries[part]
        label = f"Ringed: {Truncator(ringed.name).chars(24)}{' (model)' if ringed.model else ''}"
        marks += axes.plot(numbers[cuts], heights[cuts], "o", mfc="none", mec=CUT, ms=dot * 2.1, label=label)
    for mark in marks:
        # Not clipped, since a ring at height 0 overhangs the axis. Kept out of the layout, since matplotlib
        # places an unclipped line without points at the figure's corner and would make room for it.
        mark.set(clip_on=False, in_layout=False)
    name, share = chart.threshold
    level = f"{top * share:.1f}{'' if chart.even_viewers else '%'}"
    axes.axhline(top * share, color=INK, linewidth=0.8, dashes=(4, 3), label=f"{name.capitalize()} ({level})")
    edges = np.flatnonzero(np.diff(unseen, prepend=False, append=False)) + part.start + 1.5
    for left, right in edges.reshape(-1, 2):
        axes.axvspan(left, right, facecolor="none", edgecolor=LINE, hatch="////", linewidth=0, label="Unseen")

    axes.set_xlim(part.start + 1.2, part.stop + 1.8)
    axes.set_ylim(0, top * 1.08)
    axes.locator_params(integer=True)
    axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])


def _caption(chart: VoteChart) -> str:
    seen = chart.viewers[chart.viewers > 0]
    viewers = chart.even_viewers or f"{seen.min()} to {seen.max()}"
    facts = [f"Responses: {chart.responses}", f"viewers a gap: {viewers}"]
    if unseen := len(chart.viewers) - len(seen):
        facts.append(f"unseen gaps: {unseen}")
    if chart.shortfall:
        facts.append(chart.shortfall)
    if any(response.simulated and response.counts for response in chart.record.responses):
        facts.append("simulated crowd")
    return "; ".join(facts)
