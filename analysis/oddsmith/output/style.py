"""The one look of all plots. It is set on each figure, and Matplotlib's global state is left alone."""

import textwrap
import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Affine2D, Bbox

from oddsmith.engine.chance.outcomes import Array
from oddsmith.output.palettes import palette
from oddsmith.text import language
from oddsmith.text.listings import printable

_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.3)), (0, (5, 1.5, 1, 1.5)))
_MARKERS = "os^Dv"
SIZE = (6.8, 4.2)
_PAD = 0.05  # inches around a figure
LINE_OF_TYPE = 13.5  # the points that a line's name takes, with the gap around it
# The first two come with Matplotlib. The others are tried for what those lack, where they are installed.
_FALLBACKS = (
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Arial Unicode MS",
    "Segoe UI Emoji",
    "Symbola",
)
_FAMILY = [
    "STIXGeneral",
    "DejaVu Sans",
    *(name for name in _FALLBACKS if name in fontManager.get_font_names()),
]


def lettering(size: float = 11, colour: str = "") -> dict[str, Any]:
    """Without parse_math, two dollar signs in a user's title would start a formula."""
    return {"fontfamily": _FAMILY, "fontsize": size, "color": colour or palette().ink, "parse_math": False}


@lru_cache(maxsize=4096)
def _outline(text: str, size: float) -> Path:
    """In points, around its centre."""
    path = TextPath((0, 0), text, prop=FontProperties(family=_FAMILY, size=size))
    return path.transformed(Affine2D().translate(-_points_wide(text, size) / 2, -0.34 * size))


class CellText(Text):
    """A figure in a heat map. Matplotlib would set each of the hundreds anew; this stamps a kept outline."""

    def draw(self, renderer: RendererBase) -> None:
        if self.get_visible() and self.get_text():
            context = renderer.new_gc()
            context.set_linewidth(0)
            context.set_snap(False)
            outline = _outline(self.get_text(), self.get_fontsize())
            scale, place = Affine2D().scale(renderer.points_to_pixels(1)), Path([self.get_position()])
            renderer.draw_markers(
                context, outline, scale, place, self.get_transform(), to_rgba(self.get_color())
            )
            context.restore()


def stroke(place: int, points: int) -> dict[str, Any]:
    marker = _MARKERS[place % len(_MARKERS)] if points <= 25 else ""
    colours = palette().lines
    colour, dashes = colours[place % len(colours)], _DASHES[place % len(_DASHES)]
    return {"color": colour, "linestyle": dashes, "marker": marker, "markersize": 3.6, "linewidth": 1.5}


class _Layout(ConstrainedLayoutEngine):
    """Matplotlib measures all labels twice, which is half of a plot's time. A lone panel needs it once."""

    def execute(self, fig: Figure) -> Any:
        if len(fig.axes) > 1 or fig.texts:
            return super().execute(fig)
        (ax,) = fig.axes
        labelled = ax.get_tightbbox(for_layout_only=True) or ax.bbox
        margins = ax.bbox.get_points() - labelled.padded(_PAD * fig.dpi).get_points()
        corners = (fig.bbox.get_points() + margins) / fig.bbox.size
        if (corners[0] < corners[1]).all():
            ax.set_position(Bbox(corners))
            ax.set_in_layout(True)
        return None


def new_figure(size: tuple[float, float]) -> Figure:
    """It bypasses pyplot. `size` is in inches."""
    return Figure(size, layout=_Layout())


def axes_for(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=SIZE, layout="constrained")[1]
    return ax


def ticks(ax: Axes, axis: str, places: Sequence[float], labels: Sequence[str], most: int = 16) -> None:
    every = -(-len(places) // most)
    getattr(ax, f"{axis}axis").set_ticks(
        places[::every], list(map(printable, labels[::every])), **lettering(10)
    )


def numbered(ax: Axes, axis: str, percent: bool = False, whole: bool = False, most: int = 7) -> None:
    def shown(value: float, _: int) -> str:
        text = language.word(float(round(value * (100 if percent else 1), 9)) + 0.0)
        return text + ("\N{NO-BREAK SPACE}" * (language.current() == "de") + "%") * percent

    lang = language.current()

    def in_its_language(value: float, place: int) -> str:  # ticks are drawn later, under any language
        with language.speaking(lang, in_print=True):
            return shown(value, place)

    target = getattr(ax, f"{axis}axis")
    target.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole))
    target.set_major_formatter(FuncFormatter(in_its_language))


def _characters_across(ax: Axes, size: float) -> int:
    return max(20, int(ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi * 72 / (size * 0.41)))


def fit_side_by_side(ax: Axes, labels: Sequence[str]) -> bool:
    """Lines' names and the value axis take their share of the width later, so leave room for them."""
    return len(labels) <= 16 and len(labels) * (max(map(len, labels)) + 1) < 0.65 * _characters_across(ax, 10)


def footnote(notes: Sequence[str], width: int) -> str:
    return textwrap.fill(printable(" ".join(notes)).replace("† ", "†\N{NO-BREAK SPACE}"), width)


def finish(ax: Axes, title: str, x: str, y: str, notes: Sequence[str], grid: bool = True) -> Axes:
    ax.set_title(
        textwrap.fill(printable(title), _characters_across(ax, 13)), loc="left", y=1, pad=8, **lettering(12.5)
    )
    ax.set_xlabel(language.capitalised(printable(x)), **lettering())
    ax.set_ylabel(language.capitalised(printable(y)), **lettering())
    ax.tick_params(
        colors=palette().faint,
        labelcolor=palette().ink,
        labelsize=10,
        labelfontfamily=_FAMILY,
        length=3 * grid,
    )
    for side, spine in ax.spines.items():
        spine.set(visible=grid and side in ("left", "bottom"), color=palette().faint)
    ax.grid(False)
    if grid:
        ax.grid(axis="y", color=palette().grid, linewidth=0.7)
    ax.set_axisbelow(True)
    if notes:
        size = 9  # a report scales its plots down by a ninth, and prints nothing under 8 pt
        text = footnote(notes, _characters_across(ax, size))
        place = {"xy": (0, 0), "xycoords": ("axes fraction", ax.xaxis.label), "textcoords": "offset points"}
        ax.annotate(text, xytext=(0, -8), va="top", **place, **lettering(size, palette().faint))  # type: ignore[arg-type]
    return ax


def lay_out(ax: Axes) -> None:
    """Give the axes the size that they will have, now that their titles and notes take their share."""
    if engine := ax.figure.figure.get_layout_engine():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "constrained_layout not applied")
            engine.execute(ax.figure.figure)


def _points_wide(text: str, size: float = 10) -> float:
    font = FontProperties(family=_FAMILY, size=size)
    with warnings.catch_warnings(action="ignore"):  # drawing it warns of a missing glyph, and once is enough
        return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def label_lines(ax: Axes, xs: Array, lines: Sequence[Array], names: Sequence[str]) -> None:
    """Write each name at its line's end. Where the ends run together, on the lines, if there is room.

    It goes by the size and the limits that the axes have now, so call `lay_out` first.
    """
    bottom, top = ax.get_ylim()
    across, order = np.linspace(xs.min(), xs.max(), 61), np.argsort(xs)
    groups: dict[bytes, list[int]] = {}
    heights = np.array(
        [(np.interp(across, xs[order], line[order]) - bottom) / (top - bottom) for line in lines]
    )
    for place, height in enumerate(heights):  # lines that coincide share a label
        if np.isfinite(height).any():
            groups.setdefault(np.round(height, 3).tobytes(), []).append(place)
    drawn = [places[-1] for places in groups.values()]
    shared = [[printable(names[place]) for place in places] for places in groups.values()]
    texts = [language.listed(each) if len(each) < 3 else f"{each[0]} … {each[-1]}" for each in shared]
    heights = heights[drawn]
    lasts = [int(np.flatnonzero(np.isfinite(height))[-1]) for height in heights]
    ends = heights[np.arange(len(drawn)), lasts]
    tall = ax.bbox.height / ax.figure.dpi * 72
    wide = ax.bbox.width / ax.figure.dpi * 72 * (np.ptp(xs) or 1) / np.ptp(ax.get_xlim())
    line_height = LINE_OF_TYPE / tall
    crowded = (np.diff(np.sort(ends)) < line_height / 3).any()
    spots = (
        _spots_on_lines(heights, [(_points_wide(text) + 8) / wide for text in texts], line_height)
        if crowded
        else None
    )
    texts = texts if spots else [textwrap.fill(text, 24) for text in texts]
    levels = _spread(ends, line_height * max((text.count("\n") + 1 for text in texts), default=1))
    for number, (place, text) in enumerate(zip(drawn, texts, strict=True)):
        colour, dashes = stroke(place, 0)["color"], stroke(place, 0)["linestyle"]
        at = spots[number] if spots else lasts[number]
        point = across[at], bottom + heights[number, at] * (top - bottom)
        if spots:
            gap = {"boxstyle": "round,pad=0.15", "facecolor": palette().paper, "linewidth": 0}
            ax.text(*point, text, ha="center", va="center", bbox=gap, **lettering(10, colour))
        else:
            leader = {
                "arrowstyle": "-",
                "color": colour,
                "linestyle": dashes,
                "linewidth": 0.8,
                "relpos": (0, 0.5),
            }
            # Heights in points keep the names apart if the axes shrink later.
            where = {"xytext": (1.03, levels[number] * tall), "textcoords": ("axes fraction", "axes points")}
            beside = {**where, "arrowprops": leader}
            ax.annotate(text, point, va="center", annotation_clip=False, **beside, **lettering(10, colour))  # type: ignore[arg-type]


def _spread(levels: Array, gap: float) -> Array:
    """Each near its level, in the same order, `gap` apart, and within the axes if they fit."""
    order, spread = np.argsort(levels, kind="stable"), np.empty(len(levels))
    offsets = gap * np.arange(len(levels))
    packed = np.maximum.accumulate(levels[order] - offsets)
    spread[order] = np.minimum(packed, max(1 - offsets.max(initial=0), 0)) + offsets
    return spread


def _spots_on_lines(heights: Array, widths: Sequence[float], line_height: float) -> list[int] | None:
    """For each line, where its label touches no other line or label. None if one has no such place."""
    shares = np.linspace(0, 1, heights.shape[1])
    spots: list[int] = []
    for number, (height, width) in enumerate(zip(heights, widths, strict=True)):
        under = np.abs(shares[:, None] - shares) <= width / 2
        others = np.nan_to_num(np.delete(heights, number, axis=0), nan=9)
        room = np.where(under, np.abs(others[:, None, :] - height[:, None]), 9).min(axis=(0, 2), initial=9)
        room[(shares < width / 2) | (shares > 1 - width / 2) | np.isnan(height)] = 0
        for other, at in enumerate(spots):
            beside = np.abs(shares - shares[at]) < (width + widths[other]) / 2
            room[beside & (np.abs(height - heights[other, at]) < line_height)] = 0
        if room.max() < line_height / 2:
            return None
        spots.append(int((np.minimum(room, line_height) - 0.01 * np.abs(shares - 0.6)).argmax()))
    return spots
