"""The chances of hands or words, as bars that lie on their side to leave room for the names."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from oddsmith.engine import Distribution
from oddsmith.engine.chance.intervals import chance_intervals
from oddsmith.errors import OddsmithError
from oddsmith.output import style
from oddsmith.output.palettes import palette
from oddsmith.text.histograms import face_label, likeliest
from oddsmith.text.language import say

_MOST_BARS = 24


def draw_faces(ax: Axes, distributions: Sequence[Distribution], title: str, notes: Sequence[str]) -> Axes:
    if len(distributions) > 1:
        raise OddsmithError(
            say("hands and words are plotted one at a time. To compare them, plot a .count(...)")
        )
    (found,) = distributions
    places, cuts = likeliest(found, _MOST_BARS)
    rows, chances = np.arange(len(places)), found.probabilities[places]
    errors = np.abs(chance_intervals(chances, found.trials) - chances) if found.trials else None
    ax.barh(rows, chances, 0.8, color=palette().lines[0], xerr=errors, ecolor=palette().ink)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    names = [textwrap.shorten(face_label(each), 48, placeholder=" …") for each in found.outcomes[places]]
    style.ticks(ax, "y", rows.tolist(), names, most=_MOST_BARS)
    style.numbered(ax, "x", percent=True)
    style.lay_out(ax)  # the names take their share of the width before the title is wrapped
    style.finish(ax, title, say("chance"), "", [*cuts, *notes])
    ax.grid(False)
    ax.grid(axis="x", color=palette().grid, linewidth=0.7)
    return ax
