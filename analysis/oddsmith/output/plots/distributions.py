"""Distributions, words and fights. Each function draws into Matplotlib axes and returns them."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from oddsmith.combat.measures import FIGHTS_WON
from oddsmith.combat.outcome import FightResult, details_of
from oddsmith.engine import Distribution, Result
from oddsmith.engine.chance.intervals import chance_intervals
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.results.faces import FaceDistribution
from oddsmith.engine.results.histograms import (
    EXACTLY,
    chance_title,
    face_label,
    likeliest,
    never_applies,
    reaching,
    share,
    shared_heading,
    shared_measure,
    shared_notes,
    short_names,
)
from oddsmith.engine.results.provenance import provenance_of
from oddsmith.engine.results.result import plotted
from oddsmith.errors import OddsmithError
from oddsmith.output.plots import style
from oddsmith.output.plots.line_names import LINE_OF_TYPE, label_lines
from oddsmith.output.plots.palettes import palette
from oddsmith.output.words import words_among
from oddsmith.text import language
from oddsmith.text.language import say

_MOST_BARS, _MOST_NAMED_BARS = 120, 24
_SLACK = 1e-9  # a bar's place is an outcome but for rounding


def _draw_faces(ax: Axes, distributions: Sequence[Distribution], title: str, notes: Sequence[str]) -> Axes:
    if len(distributions) > 1:
        raise OddsmithError(
            say("hands and words are plotted one at a time. To compare them, plot a .count(...)")
        )
    (found,) = distributions
    places, cuts = likeliest(found, _MOST_NAMED_BARS)
    chances = found.probabilities[places]
    interval = chance_intervals(chances, found.trials) if found.trials else None
    names = list(map(face_label, found.outcomes[places]))
    return _draw_chances(ax, names, chances, interval, title, [*cuts, *notes])


def _draw_chances(
    ax: Axes,
    names: Sequence[str],
    chances: Array,
    interval: tuple[Array, Array] | None,
    title: str,
    notes: Sequence[str],
) -> Axes:
    rows, is_narrow = np.arange(len(names)), style.is_on_a_phone(ax)
    errors = np.abs(np.array(interval) - chances) if interval else None
    ax.barh(rows, chances, 0.8, color=palette().lines[0], xerr=errors, ecolor=palette().ink)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    names = [textwrap.shorten(each, 64, placeholder=" …") for each in names]
    style.ticks(ax, "y", rows.tolist(), names, most=_MOST_NAMED_BARS, wrap=32 if is_narrow else 48)
    style.numbered(ax, "x", percent=True, most=3 if is_narrow else 6)
    lines = max(each.get_text().count("\n") + 1 for each in ax.get_yticklabels())
    style.make_room(ax, len(rows) * (lines * LINE_OF_TYPE + 2) - ax.bbox.height / ax.figure.dpi * 72)
    style.lay_out(ax)  # the names take their share of the width before the title is wrapped
    style.finish(ax, title, say("chance"), "", notes)
    ax.grid(False)
    ax.grid(axis="x", color=palette().grid, linewidth=0.7)
    return ax


def _common_step(outcomes: Array, gap: float) -> float:
    """The part of the smallest gap that meets every outcome: 1 for 0, 2 and 5. Else the finest that fits."""
    gaps = (outcomes - outcomes[0]) / gap
    parts = range(1, int(_MOST_BARS / max(gaps[-1], 1)) + 1)
    return gap / next((n for n in parts if np.allclose(gaps * n, np.round(gaps * n))), parts[-1])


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
        width = _common_step(outcomes, width)
        places = outcomes[0] + width * np.arange(round(np.ptp(outcomes) / width) + 1)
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
    if len(distributions) > style.MOST_LINES:
        raise OddsmithError(
            say(
                "{count} distributions are more than the limit of {limit} in a plot",
                count=len(distributions),
                limit=style.MOST_LINES,
            )
        )
    for distribution in distributions:
        if not len(distribution.outcomes):
            raise never_applies(distribution)
    if any(isinstance(each, FaceDistribution) for each in distributions):
        return _draw_faces(ax, distributions, title, notes)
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
    if len(names) > style.MOST_LINES:
        return {}
    return {name: (events[name].mean, *events[name].interval) for name in names}


def draw_words(ax: Axes, words: Mapping[str, Sequence[float]], title: str, notes: Sequence[str]) -> Axes:
    """Each word has its chance, and both ends of its interval."""
    chances, low, high = np.array(list(words.values())).T
    interval = (low, high) if (low < high).any() else None
    return _draw_chances(ax, list(map(language.term, words)), chances, interval, title, notes)


def plot_distribution(
    distributions: Distribution | Result | Sequence[Distribution | Result],
    *,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """One distribution as bars, or several as lines. A result stands for its headline, words or symbols."""
    given = distributions if isinstance(distributions, list | tuple) else [distributions]
    lone_result = given[0] if len(given) == 1 and isinstance(given[0], Result) else None
    found: list[Any] = [plotted(each)[0] if isinstance(each, Result) else each for each in given]
    if lone_result is not None:
        found = list(plotted(lone_result))[: style.MOST_LINES]
    if not found or not all(isinstance(each, Distribution) for each in found):
        raise OddsmithError(
            say("plot_distribution takes results, as from roll('2d6').exact(), or their measures")
        )
    with language.speaking(lang, in_print=True):
        title, notes = shared_heading(found), shared_notes(found)
        if lone_result is not None and (words := _words_of(lone_result)):
            return draw_words(style.axes_for(ax), words, title, notes)
        return draw_distribution(style.axes_for(ax), found, short_names(found), title, notes)


def _draw_day(axes: Sequence[Axes], result: FightResult, notes: Sequence[str]) -> Sequence[Axes]:
    """The last fight of a long day is seldom reached, so its course would show next to nothing."""
    titled, all_won = provenance_of(result).titled, details_of(result).all_won()
    draw_distribution(axes[0], [result[FIGHTS_WON]], [], titled(say("How long the party lasts")), [])
    fights, chances = np.arange(1, len(all_won) + 1), np.array([won.mean for won in all_won])
    style.line(
        axes[1], 0, fights, chances, chance_intervals(chances, result.trials) if result.trials else None
    )
    axes[1].set_ylim(0, 1)
    style.numbered(axes[1], "y", percent=True)
    style.numbered(axes[1], "x", whole=True)
    style.finish(
        axes[1], titled(say("Chance of winning all so far")), language.term("fights"), say("all won"), notes
    )
    return axes


def draw_fight(axes: Sequence[Axes], result: FightResult, notes: Sequence[str]) -> Sequence[Axes]:
    if details_of(result).is_a_day:
        return _draw_day(axes, result, notes)
    titled = provenance_of(result).titled
    draw_distribution(axes[0], [result["rounds"]], [], titled(say("How long it lasts")), [])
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
    style.finish(axes[1], titled(say("Who is still standing")), say("after round"), title, notes)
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
