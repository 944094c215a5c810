"""The chances of hands or words, as bars that lie on their side to leave room for the names."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from oddsmith.engine import Distribution
from oddsmith.engine.chance.intervals import chance_intervals
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.results.histograms import face_label, likeliest
from oddsmith.errors import OddsmithError
from oddsmith.output import style
from oddsmith.output.palettes import palette
from oddsmith.text.language import say

MOST_NAMED_BARS = 24


def draw_faces(ax: Axes, distributions: Sequence[Distribution], title: str, notes: Sequence[str]) -> Axes:
    if len(distributions) > 1:
        raise OddsmithError(
            say("hands and words are plotted one at a time. To compare them, plot a .count(...)")
        )
    (found,) = distributions
    places, cuts = likeliest(found, MOST_NAMED_BARS)
    chances = found.probabilities[places]
    interval = chance_intervals(chances, found.trials) if found.trials else None
    names = list(map(face_label, found.outcomes[places]))
    return draw_chances(ax, names, chances, interval, title, [*cuts, *notes])


def draw_chances(
    ax: Axes,
    names: Sequence[str],
    chances: Array,
    interval: tuple[Array, Array] | None,
    title: str,
    notes: Sequence[str],
) -> Axes:
    rows, errors = np.arange(len(names)), np.abs(np.array(interval) - chances) if interval else None
    ax.barh(rows, chances, 0.8, color=palette().lines[0], xerr=errors, ecolor=palette().ink)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    names = [textwrap.shorten(each, 48, placeholder=" …") for each in names]
    style.ticks(ax, "y", rows.tolist(), names, most=MOST_NAMED_BARS)
    style.numbered(ax, "x", percent=True)
    style.lay_out(ax)  # the names take their share of the width before the title is wrapped
    style.finish(ax, title, say("chance"), "", notes)
    ax.grid(False)
    ax.grid(axis="x", color=palette().grid, linewidth=0.7)
    return ax
