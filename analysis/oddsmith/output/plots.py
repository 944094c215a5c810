"""Lines, heat maps, distributions and fights. Each function draws into Matplotlib axes and returns them."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from oddsmith.combat.outcome import FightResult, details_of
from oddsmith.engine import Distribution, Result
from oddsmith.engine.chance.intervals import chance_intervals
from oddsmith.engine.chance.outcomes import VALUE, Array
from oddsmith.engine.results.faces import FaceDistribution
from oddsmith.engine.results.histograms import (
    EXACTLY,
    chance_title,
    reaching,
    share,
    shared_heading,
    shared_measure,
    shared_notes,
    short_names,
)
from oddsmith.engine.results.provenance import provenance_of
from oddsmith.errors import OddsmithError
from oddsmith.output import style
from oddsmith.output.face_plots import draw_chances, draw_faces
from oddsmith.output.line_names import label_lines
from oddsmith.output.palettes import palette
from oddsmith.output.pivots import MEASURE, Pivot, axis_title, chosen_axes, label, pivots, unit
from oddsmith.output.words import words_among, words_in
from oddsmith.sweeps import reading
from oddsmith.text import language
from oddsmith.text.counts import counted, is_counted, joined
from oddsmith.text.language import say

if TYPE_CHECKING:
    import pandas as pd

MOST_LINES = 16
_SLACK = 1e-9  # a bar's place is an outcome but for rounding
_MOST_BARS = 120
_MOST_FIGURES = 450


def shown_measures(frame: "pd.DataFrame", measure: str | None) -> tuple[list[str], "pd.DataFrame"]:
    """The measure named; or else the headline, or the few words that it is one of. And their rows."""
    first, rows = reading.one_measure(frame, measure)
    if measure is None and 0 < len(words := words_in(frame)) <= MOST_LINES:
        return words, frame[frame[MEASURE].isin(words)]
    return [first], rows


def panels(rows: "pd.DataFrame", measures: Sequence[str], x: str | None, by: str | None) -> list[Pivot]:
    """With `x` along the rows of each, and `by` along its columns."""
    varying = reading.swept(rows)
    if not varying:
        raise OddsmithError(say("this plot needs a parameter with several values, such as attribute=1..12"))
    if by is None and x != reading.VARIANT and reading.VARIANT in varying and len(varying) > 1:
        by = reading.VARIANT
    return list(pivots(rows, *chosen_axes(rows, x, by), measures))


def _only_panel(frame: "pd.DataFrame", measure: str | None, x: str | None) -> tuple[Pivot, str, list[str]]:
    """With its title and notes."""
    measures, rows = shown_measures(frame, measure)
    first, *rest = panels(rows, measures, x, None)
    if extra := [name for name in first.where if name != MEASURE and rest]:
        raise OddsmithError(
            say("one plot shows two swept parameters; first pick one value of {names}", names=joined(extra))
        )
    return first, reading.heading(frame), reading.notes(rows)


def _measure_of(pivot: Pivot) -> tuple[str, bool | None]:
    """Several words go by the name of a plain chance."""
    measures = [pivot.where[MEASURE]] if MEASURE in pivot.where else pivot.column_values
    return measures[0] if len(measures) == 1 else VALUE, pivot.event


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
    lines = style.drawable(pivot.values).T
    label_lines(ax, _places(pivot), list(lines), names)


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
    values, low, high = (style.drawable(each[order]).T for each in (pivot.values, pivot.low, pivot.high))
    for place, line in enumerate(values):
        interval = (low[place], high[place]) if pivot.simulated[:, place].any() else None
        style.line(ax, place, xs[order], line, interval)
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
        pivot, title, notes = _only_panel(frame, measure, x)
        ax = draw_lines(style.axes_for(ax), pivot, title, notes)
        if len(pivot.column_values) > 1:
            style.lay_out(ax)
            name_lines(ax, pivot)
        return ax


def plot_heatmap(
    frame: "pd.DataFrame", measure: str | None = None, *, ax: Axes | None = None, lang: str | None = None
) -> Axes:
    """A sweep's measure over two parameters."""
    with language.speaking(lang, in_print=True):
        pivot, title, notes = _only_panel(frame, measure, None)
        return draw_heatmap(style.axes_for(ax), pivot, title, notes)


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


def mark_outcomes(ax: Axes, distributions: Sequence[Distribution], places: Array, width: float) -> None:
    names = [language.word(place) for place in places.tolist()]
    if all(each.is_event for each in distributions):
        style.ticks(ax, "x", places.tolist(), [language.word("yes" if place else "no") for place in places])
    elif float(width).is_integer() and style.fit_side_by_side(ax, names):
        style.ticks(ax, "x", places.tolist(), names)
    else:
        style.numbered(ax, "x", whole=width >= 1, most=9)


def draw_distribution(
    ax: Axes,
    distributions: Sequence[Distribution],
    names: Sequence[str],
    title: str,
    notes: Sequence[str],
    chance: str = EXACTLY,
) -> Axes:
    if len(distributions) > MOST_LINES:
        raise OddsmithError(
            say(
                "{count} distributions are more than the limit of {limit} in a plot",
                count=len(distributions),
                limit=MOST_LINES,
            )
        )
    if any(isinstance(each, FaceDistribution) for each in distributions):
        return draw_faces(ax, distributions, title, notes)
    places, chances, width, cuts = binned(distributions)
    if chance != EXACTLY:
        spans = [reaching((at - _SLACK, at + _SLACK), chance) for at in places]
        chances, cuts = [np.array([share(each, *span)[0] for span in spans]) for each in distributions], []
    for number, (each, bars) in enumerate(zip(distributions, chances, strict=True)):
        low, high = chance_intervals(bars, each.trials) if each.trials else (bars, bars)
        if len(distributions) == 1:
            errors = {"yerr": (bars - low, high - bars), "ecolor": palette().ink} if each.trials else {}
            ax.bar(places, bars, width * 0.84, color=palette().lines[0], **errors)  # type: ignore[arg-type]
        else:
            style.line(ax, number, places, bars, (low, high) if each.trials else None)
    ax.set_ylim(0)
    style.numbered(ax, "y", percent=True)
    mark_outcomes(ax, distributions, places, width)
    y = chance_title(chance) or say("chance")
    style.finish(ax, title, shared_measure(distributions), y, [*notes, *cuts])
    if len(distributions) > 1:
        style.lay_out(ax)
        label_lines(ax, places, chances, names)
    return ax


def _words_of(result: Result) -> dict[str, tuple[float, float, float]]:
    events = {name: each for name, each in result.items() if each.is_event}
    names = words_among({name: np.array(events[name].mean if name in events else np.nan) for name in result})
    return {name: (events[name].mean, *events[name].interval) for name in names if len(names) <= MOST_LINES}


def draw_words(ax: Axes, words: Mapping[str, Sequence[float]], title: str, notes: Sequence[str]) -> Axes:
    """Each word has its chance, and both ends of its interval."""
    chances, low, high = np.array(list(words.values())).T
    interval = (low, high) if (low < high).any() else None
    return draw_chances(ax, list(map(language.term, words)), chances, interval, title, notes)


def plot_distribution(
    distributions: Distribution | Result | Sequence[Distribution | Result],
    *,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """One distribution as bars, or several as lines. A result stands for its headline, words or symbols."""
    given = distributions if isinstance(distributions, list | tuple) else [distributions]
    found: list[Any] = [each._plotted()[0] if isinstance(each, Result) else each for each in given]
    if len(given) == 1 and isinstance(given[0], Result):
        found = list(given[0]._plotted())[:MOST_LINES]
    if not found or not all(isinstance(each, Distribution) for each in found):
        raise OddsmithError(
            say("plot_distribution takes results, as from roll('2d6').exact(), or their measures")
        )
    with language.speaking(lang, in_print=True):
        if len(given) == 1 and isinstance(given[0], Result) and (words := _words_of(given[0])):
            return draw_words(style.axes_for(ax), words, shared_heading(found), shared_notes(found))
        return draw_distribution(
            style.axes_for(ax), found, short_names(found), shared_heading(found), shared_notes(found)
        )


def draw_fight(axes: Sequence[Axes], result: FightResult, notes: Sequence[str]) -> Sequence[Axes]:
    draw_distribution(axes[0], [result["rounds"]], [], say("How long it lasts"), [])
    standing, battle = details_of(result).standing(), details_of(result).battle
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
        style.line(axes[1], place, xs, line, chance_intervals(line, result.trials) if result.trials else None)
    axes[1].set_ylim(0, 1)
    style.numbered(axes[1], "y", percent=True)
    style.numbered(axes[1], "x", whole=True)
    style.finish(axes[1], say("Who is still standing"), say("after round"), title, notes)
    style.lay_out(axes[1])
    label_lines(axes[1], xs, lines, names)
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
        return draw_fight(axes, result, provenance_of(result).notes())
