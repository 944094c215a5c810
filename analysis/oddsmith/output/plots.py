"""Lines, heat maps, distributions and fights. Each function draws into Matplotlib axes and returns them."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from oddsmith.combat.outcome import FightResult
from oddsmith.engine import Distribution, Result
from oddsmith.engine.chance.intervals import chance_intervals
from oddsmith.engine.chance.outcomes import VALUE, Array
from oddsmith.engine.results.faces import FaceDistribution
from oddsmith.errors import OddsmithError
from oddsmith.output import style
from oddsmith.output.face_plots import draw_faces
from oddsmith.output.palettes import palette
from oddsmith.output.pivots import MEASURE, Pivot, axis_title, chosen_axes, label, pivots, unit
from oddsmith.sweeps import reading
from oddsmith.text import language
from oddsmith.text.counts import counted, is_counted, joined
from oddsmith.text.histograms import shared_heading, shared_measure, shared_notes, short_names
from oddsmith.text.language import say

if TYPE_CHECKING:
    import pandas as pd

MOST_LINES = 16
_MOST_BARS = 120
_MOST_FIGURES = 450


def panels(frame: "pd.DataFrame", measure: str | None, x: str | None, by: str | None) -> list[Pivot]:
    """With `x` along the rows of each, and `by` along its columns."""
    measure, rows = reading.one_measure(frame, measure)
    varying = reading.swept(rows)
    if not varying:
        raise OddsmithError(say("this plot needs a parameter with several values, such as attribute=1..12"))
    if by is None and x != reading.VARIANT and reading.VARIANT in varying and len(varying) > 1:
        by = reading.VARIANT
    x, by = chosen_axes(rows, x, by)
    return list(pivots(rows, x, by, [measure]))


def _only_panel(frame: "pd.DataFrame", measure: str | None, x: str | None, by: str | None) -> Pivot:
    found = panels(frame, measure, x, by)
    if len(found) > 1:
        extra = joined(name for name in found[0].where if name != MEASURE)
        raise OddsmithError(
            say("one plot shows two swept parameters; first pick one value of {names}", names=extra)
        )
    return found[0]


def _measure_of(pivot: Pivot) -> tuple[str, bool | None]:
    return pivot.where.get(MEASURE) or pivot.column_values[0], pivot.event


def _value_axis(ax: Axes, measure: str, event: bool | None) -> str:
    style.numbered(ax, "y", percent=bool(event))
    if measure == VALUE and event is not None:
        return say("chance") if event else say("mean")
    return say("chance of “{measure}”", measure=language.term(measure)) if event else unit(measure, event)


def _places(pivot: Pivot) -> Array:
    if all(type(value) in (int, float) for value in pivot.row_values):
        return np.array(pivot.row_values, float)
    return np.arange(len(pivot.row_values), dtype=float)


def name_lines(ax: Axes, pivot: Pivot) -> None:
    names = [
        counted(pivot.columns, each)
        if is_counted(pivot.columns)
        else f"{axis_title(pivot.columns)} {label(pivot.columns, each)}".strip()
        for each in pivot.column_values
    ]
    lines = np.where(np.isfinite(pivot.values), pivot.values, np.nan).T
    style.label_lines(ax, _places(pivot), list(lines), names)


def draw_lines(ax: Axes, pivot: Pivot, title: str, notes: Sequence[str]) -> Axes:
    """Without their names, which `name_lines` adds once the figure is laid out."""
    if len(pivot.column_values) > MOST_LINES:
        raise OddsmithError(
            say(
                "{count} lines are more than the limit of {limit}; use a heat map",
                count=len(pivot.column_values),
                limit=MOST_LINES,
            )
        )
    numeric = all(type(value) in (int, float) for value in pivot.row_values)
    xs = _places(pivot)
    order, (measure, event) = np.argsort(xs), _measure_of(pivot)
    values, low, high = (
        np.where(np.isfinite(each), each, np.nan).T for each in (pivot.values, pivot.low, pivot.high)
    )
    for place, line in enumerate(values):
        stroke = style.stroke(place, len(xs))
        ax.plot(xs[order], line[order], **stroke, clip_on=False)
        if pivot.simulated[:, place].any():
            ax.fill_between(
                xs[order],
                low[place][order],
                high[place][order],
                color=stroke["color"],
                alpha=0.22,
                linewidth=0,
            )
    if np.nanmin(low, initial=0) >= 0:
        ax.set_ylim(0, 1 if event and np.nanmax(high, initial=0) > 0.6 else None)
    else:
        ax.axhline(0, color=palette().faint, linewidth=0.7)
    labels = [label(pivot.rows, value) for value in pivot.row_values]
    bunched = np.diff(xs[order]).min(initial=math.inf) < np.ptp(xs) / 20
    if numeric and (bunched or not style.fit_side_by_side(ax, labels)):
        style.numbered(ax, "x", whole=all(type(value) is int for value in pivot.row_values))
    else:
        style.ticks(ax, "x", xs.tolist(), labels)
    if np.isinf(pivot.values).any():
        notes = [*notes, say("Infinite means are left out.")]
    return style.finish(ax, title, axis_title(pivot.rows), _value_axis(ax, measure, event), notes)


def _has_figures(pivot: Pivot) -> bool:
    return pivot.values.size <= _MOST_FIGURES and len(pivot.column_values) <= 21


def heatmap_width(pivot: Pivot) -> float:
    """The inches that its figures need side by side."""
    if not _has_figures(pivot):
        return 0
    longest = max(
        len(pivot.text(row, column, 0, sign=False)) for row, column in np.ndindex(pivot.values.shape)
    )
    return 0.8 + len(pivot.column_values) * (5 * max(longest, 2) + 4) / 72


def draw_heatmap(ax: Axes, pivot: Pivot, title: str, notes: Sequence[str], room: float = math.inf) -> Axes:
    """Where its figures do not fit into `room` inches, it has a colour bar in their place."""
    measure, event = _measure_of(pivot)
    finite = np.ma.masked_invalid(pivot.values)
    top = float(np.abs(finite.filled(0)).max()) or 1.0
    signed = bool((finite.filled(0) < 0).any())
    low, high = (-top, top) if signed else (0, 1 if event and top > 0.5 else top)
    shades = palette().signed_shades if signed else palette().shades
    (height, width), small = finite.shape, 0 < heatmap_width(pivot) <= room
    if small:
        edges = np.arange(width + 1) - 0.5, np.arange(height + 1) - 0.5
        ax.pcolormesh(
            *edges, finite, cmap=shades, vmin=low, vmax=high, edgecolors=palette().paper, linewidth=0.6
        )
        ax.set_ylim(height - 0.5, -0.5)
        for row, column in np.ndindex(height, width):
            strong = np.isfinite(value := pivot.values[row, column]) and abs(value) > 0.56 * high
            text = pivot.text(row, column, 0, sign=False)
            colour = palette().paper if strong else palette().ink
            ax.add_artist(style.CellText(column, row, text, color=colour, size=9.5, in_layout=False))
    else:
        image = ax.imshow(finite, cmap=shades, vmin=low, vmax=high, aspect="auto", interpolation="nearest")
        bar = ax.figure.colorbar(image, ax=ax)
        style.numbered(bar.ax, "y", percent=bool(event))
        style.finish(bar.ax, "", "", "", [], grid=False)
    for axis, name, values in (
        ("y", pivot.rows, pivot.row_values),
        ("x", pivot.columns, pivot.column_values),
    ):
        style.ticks(
            ax,
            axis,
            range(len(values)),
            [label(name, v) for v in values],
            21 if small else 12,
        )
    title = ": ".join(filter(None, [title, unit(measure, event)]))
    return style.finish(
        ax, language.capitalised(title), axis_title(pivot.columns), axis_title(pivot.rows), notes, grid=False
    )


def plot_lines(
    frame: "pd.DataFrame",
    measure: str | None = None,
    *,
    x: str | None = None,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """A sweep's measure over `x`, with a line for each value of a second swept parameter."""
    with language.speaking(lang, in_print=True):
        pivot, notes = (
            _only_panel(frame, measure, x, None),
            reading.notes(reading.one_measure(frame, measure)[1]),
        )
        ax = draw_lines(style.axes_for(ax), pivot, reading.heading(frame), notes)
        if len(pivot.column_values) > 1:
            style.lay_out(ax)
            name_lines(ax, pivot)
        return ax


def plot_heatmap(
    frame: "pd.DataFrame", measure: str | None = None, *, ax: Axes | None = None, lang: str | None = None
) -> Axes:
    """A sweep's measure over two parameters."""
    with language.speaking(lang, in_print=True):
        pivot, notes = (
            _only_panel(frame, measure, None, None),
            reading.notes(reading.one_measure(frame, measure)[1]),
        )
        return draw_heatmap(style.axes_for(ax), pivot, reading.heading(frame), notes)


def binned(distributions: Sequence[Distribution]) -> tuple[Any, Any, float, list[str]]:
    """The bars' places, each distribution's chances there, the bars' width, and what had to be left out."""
    outcomes = np.unique(np.concatenate([each.outcomes.astype(float) for each in distributions]))
    outcomes = outcomes[np.isfinite(outcomes)] if np.isfinite(outcomes).any() else np.zeros(1)
    if len(outcomes) > 20:
        first = min(each.quantile(0.0005) for each in distributions)
        last = max(each.quantile(0.9995 * (1 - each.unresolved)) for each in distributions)
        outcomes = outcomes[(outcomes >= min(first, outcomes[-1])) & (outcomes <= max(last, outcomes[0]))]
    width, notes = float(np.diff(outcomes).min()) if len(outcomes) > 1 else 1.0, []
    if (bars := np.ptp(outcomes) / width + 1) > _MOST_BARS:
        width *= math.ceil(bars / _MOST_BARS)
        notes.append(say("Each bar spans {width}.", width=language.word(round(width, 6))))
        starts = outcomes[0] + width * np.arange(np.ptp(outcomes) // width + 1)
        places, edges = starts + width / 2, np.append(starts, starts[-1] + width)
    else:
        places = outcomes[0] + width * np.arange(round(bars))
        edges = np.append(places - width / 2, places[-1] + width / 2)
    finite = [np.nan_to_num(each.outcomes.astype(float)) for each in distributions]
    chances = [
        np.histogram(values, edges, weights=each.probabilities)[0]
        for values, each in zip(finite, distributions, strict=True)
    ]
    if (outside := max(1 - each.sum() for each in chances)) > 1e-9:
        notes.append(say("Outside the plot: {chance}.", chance=language.percent(float(outside), 2)))
    return places, chances, width, notes


def draw_distribution(
    ax: Axes, distributions: Sequence[Distribution], names: Sequence[str], title: str, notes: Sequence[str]
) -> Axes:
    if any(isinstance(each, FaceDistribution) for each in distributions):
        return draw_faces(ax, distributions, title, notes)
    places, chances, width, cuts = binned(distributions)
    for number, (each, bars) in enumerate(zip(distributions, chances, strict=True)):
        low, high = chance_intervals(bars, each.trials) if each.trials else (bars, bars)
        if len(distributions) == 1:
            errors = {"yerr": (bars - low, high - bars), "ecolor": palette().ink} if each.trials else {}
            ax.bar(places, bars, width * 0.84, color=palette().lines[0], **errors)  # type: ignore[arg-type]
        else:
            ax.plot(places, bars, **(stroke := style.stroke(number, len(places))))
            ax.fill_between(places, low, high, color=stroke["color"], alpha=0.22, linewidth=0)
    ax.set_ylim(0)
    style.numbered(ax, "y", percent=True)
    if all(each.is_event for each in distributions):
        style.ticks(ax, "x", places.tolist(), [language.word("yes" if place else "no") for place in places])
    elif len(places) <= 16 and float(width).is_integer():
        style.ticks(ax, "x", places.tolist(), [language.word(place) for place in places.tolist()])
    else:
        style.numbered(ax, "x", whole=width >= 1)
    style.finish(ax, title, shared_measure(distributions), say("chance"), [*notes, *cuts])
    if len(distributions) > 1:
        style.lay_out(ax)
        style.label_lines(ax, places, chances, names)
    return ax


def plot_distribution(
    distributions: Distribution | Result | Sequence[Distribution | Result],
    *,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """One distribution as bars, or several as lines. A result stands for its headline, or its symbols."""
    given = distributions if isinstance(distributions, list | tuple) else [distributions]
    found: list[Any] = [each._plotted()[0] if isinstance(each, Result) else each for each in given]
    if len(given) == 1 and isinstance(given[0], Result):
        found = list(given[0]._plotted())[:MOST_LINES]
    if not found or not all(isinstance(each, Distribution) for each in found):
        raise OddsmithError(
            say("plot_distribution takes results, as from roll('2d6').exact(), or their measures")
        )
    with language.speaking(lang, in_print=True):
        return draw_distribution(
            style.axes_for(ax), found, short_names(found), shared_heading(found), shared_notes(found)
        )


def draw_fight(axes: Sequence[Axes], result: FightResult, notes: Sequence[str]) -> Sequence[Axes]:
    draw_distribution(axes[0], [result["rounds"]], [], say("How long it lasts"), [])
    standing, battle = result._standing(), result._battle
    last = result["rounds"].quantile(0.995 * (1 - result.unresolved))
    standing = standing[: max(2, int(min(last, len(standing))) + 1)]
    if standing.shape[1] > 8:  # too many to name: the average fighter of each side
        lines = [standing[:, side].mean(axis=1) for side in battle.sides]
        names, title = [language.term("party"), language.term("foes")], say("share still standing")
    else:
        lines, title = list(standing.T), say("chance of still standing")
        names = [each.name for each in battle.fighters]
    xs = np.arange(len(standing))
    for place, line in enumerate(lines):
        axes[1].plot(xs, line, **(stroke := style.stroke(place, len(xs))), clip_on=False)
        if result.trials:
            axes[1].fill_between(
                xs, *chance_intervals(line, result.trials), color=stroke["color"], alpha=0.22, linewidth=0
            )
    axes[1].set_ylim(0, 1)
    style.numbered(axes[1], "y", percent=True)
    style.numbered(axes[1], "x", whole=True)
    style.finish(axes[1], say("Who is still standing"), say("after round"), title, notes)
    style.lay_out(axes[1])
    style.label_lines(axes[1], xs, lines, names)
    return axes


def plot_fight(
    result: FightResult, *, axes: Sequence[Axes] | None = None, lang: str | None = None
) -> Sequence[Axes]:
    """How long a fight lasts, and who is still standing round by round, in two axes."""
    if not isinstance(result, FightResult):
        raise OddsmithError(say("plot_fight takes the result of fight(...)"))
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(2, figsize=(style.SIZE[0], 7), layout="constrained")[1]
    with language.speaking(lang, in_print=True):
        return draw_fight(axes, result, result._provenance.notes())
