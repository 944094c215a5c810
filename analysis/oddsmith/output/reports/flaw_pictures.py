"""A finding's picture: the line that it lies on, with its stretch shaded, and the same with the fix."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oddsmith.balance.reviewing.flaws.flaw import Chart
from oddsmith.output import figures, style
from oddsmith.output.palettes import palette
from oddsmith.text import language
from oddsmith.text.listings import printable


def _bars(ax: Axes, chart: Chart, lines: list[np.ndarray]) -> None:
    places, width = np.arange(len(chart.xs)), 0.7 / len(lines)
    for number, (name, values) in enumerate(zip(chart.series, lines, strict=True)):
        shift = (number - (len(lines) - 1) / 2) * width
        look: dict[str, Any] = {
            "color": palette().lines[number],
            "hatch": "//" * number,
            "edgecolor": palette().paper,
        }
        ax.bar(places + shift, values, width, label=printable(name), **look)
    labels = [language.word(each if isinstance(each, int | float) else str(each)) for each in chart.xs]
    style.ticks(ax, "x", places.tolist(), labels, most=8)
    for place in chart.marked:
        ax.axvspan(place - 0.5, place + 0.5, color=palette().marked, linewidth=0, zorder=0)
    if len(lines) > 1:
        ax.legend(
            frameon=False,
            labelcolor=palette().ink,
            prop={"family": style.lettering()["fontfamily"], "size": 10},
        )


def flaw_figure(chart: Chart, size: figures.Size) -> Figure:
    figure = style.new_figure(size)
    ax = figure.add_subplot()
    lines = [np.where(np.isfinite(values), values, np.nan) for values in chart.series.values()]
    if chart.bars:
        _bars(ax, chart, lines)
    else:
        xs = np.array(chart.xs, float)
        for number, values in enumerate(lines):
            ax.plot(xs, values, **style.stroke(number, len(xs)))
        if chart.marked:
            margin = np.diff(xs).min() * 0.4
            start, end = xs[chart.marked[0]] - margin, xs[chart.marked[-1]] + margin
            ax.axvspan(start, end, color=palette().marked, linewidth=0, zorder=0)
        style.numbered(ax, "x", whole=not (xs % 1).any(), most=9)
    if chart.level is not None:
        ax.axhline(chart.level, color=palette().faint, linewidth=0.8)
    elif not chart.bars and ax.get_ylim()[0] > 0:
        ax.set_ylim(bottom=0)
    style.numbered(ax, "y", percent=chart.event, most=6)
    style.finish(ax, "", chart.across, "", [])
    caption = textwrap.fill(language.capitalised(printable(chart.measure)), int(size[0] * 14))
    ax.set_title(caption, loc="left", pad=5, **style.lettering(10.5))
    if len(lines) > 1 and not chart.bars:
        style.lay_out(ax)
        style.label_lines(ax, np.array(chart.xs, float), lines, list(chart.series))
    return figure
