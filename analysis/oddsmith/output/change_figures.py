"""Small pictures of a rule before and after. Their margins are fixed, since a page may have twenty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oddsmith.balance.comparing.rule_change import Change, Curve
from oddsmith.balance.ranges import are_numbers
from oddsmith.engine import Distribution
from oddsmith.output import plots, style
from oddsmith.output.figures import Size
from oddsmith.output.palettes import palette
from oddsmith.output.pivots import label
from oddsmith.text import language
from oddsmith.text.language import say

_LEFT, _RIGHT, _BELOW, _ABOVE = 0.45, 0.12, 0.38, 0.22  # inches


def _strokes() -> list[dict[str, Any]]:
    """Before, and after."""
    return [
        {"color": palette().faint, "linestyle": (0, (3, 1.5)), "linewidth": 1.3},
        {"color": palette().lines[0], "linestyle": "-", "linewidth": 2.0},
    ]


def _axes(size: Size) -> tuple[Figure, Axes]:
    (width, height), figure = size, Figure(size)
    room = 1 - (_LEFT + _RIGHT) / width, 1 - (_BELOW + _ABOVE) / height
    return figure, figure.add_axes((_LEFT / width, _BELOW / height, *room))


def _finish(ax: Axes, x: str, percent: bool) -> None:
    style.numbered(ax, "y", percent=percent, most=4)
    style.finish(ax, "", x, "", [])
    ax.xaxis.label.set_fontsize(10)
    ax.xaxis.labelpad = 2
    ax.tick_params(labelsize=9, pad=2)
    above = {"loc": "lower left", "bbox_to_anchor": (0, 1.02), "borderpad": 0, "borderaxespad": 0.2}
    style.legend(ax, ax.lines[:2], [say("before"), say("after")], 9.5, ncols=2, **above)


def curve_figure(curve: Curve, change: Change, size: Size) -> Figure:
    """Dots mark the place that the list of changes names."""
    figure, ax = _axes(size)
    numeric, sides = are_numbers(curve.values), (curve.before, curve.after)
    xs = np.array(curve.values, float) if numeric else np.arange(len(curve.values), dtype=float)
    lines = [style.drawable(side.values) for side in sides]
    marked = [curve.values.index(curve.marked)] if curve.marked in curve.values else []
    for line, stroke, fill in zip(lines, _strokes(), (palette().paper, palette().lines[0]), strict=True):
        ax.plot(
            xs,
            line,
            **stroke,
            marker="o",
            markevery=marked,
            markersize=5,
            markerfacecolor=fill,
            clip_on=False,
        )
    ax.fill_between(xs, lines[0], lines[1], color=palette().lines[0], alpha=0.1, linewidth=0)
    if np.nanmin(lines, initial=0) >= 0:
        ax.set_ylim(0, 1 if change.event and np.nanmax(lines, initial=0) > 0.6 else None)
    if numeric:
        style.numbered(ax, "x", whole=all(type(value) is int for value in curve.values), most=7)
    else:
        style.ticks(ax, "x", xs.tolist(), [label(curve.parameter, each) for each in curve.values], 3)
    _finish(ax, language.term(curve.parameter), change.event)
    return figure


def spread_figure(sides: Sequence[Distribution], size: Size) -> Figure:
    """The chance of each outcome."""
    figure, ax = _axes(size)
    places, chances, width, _ = plots.binned(sides)
    edges = np.append(places - width / 2, places[-1] + width / 2)
    for bars, stroke in zip(chances, _strokes(), strict=True):
        ax.plot(np.repeat(edges, 2), np.pad(np.repeat(bars, 2), 1), **stroke)
    ax.set_ylim(0)
    plots.mark_outcomes(ax, sides, places, width)
    _finish(ax, language.term(sides[0].measure), True)
    return figure
