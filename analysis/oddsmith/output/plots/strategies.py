"""A strategy as a picture: a map of where the choice flips, or what each option is worth."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.transforms import offset_copy

from oddsmith.balance.strategies.conditions import name_text, option_text
from oddsmith.balance.strategies.decisions import Decision
from oddsmith.balance.strategies.maps import NEVER, Map
from oddsmith.balance.strategies.plans import Plan
from oddsmith.balance.strategies.situations import Situations
from oddsmith.balance.strategies.strategy import Strategy, plan_of
from oddsmith.errors import OddsmithError
from oddsmith.output.plots import style
from oddsmith.output.plots.line_names import label_lines
from oddsmith.output.plots.palettes import palette
from oddsmith.output.plots.style import NARROW, Size
from oddsmith.text import language
from oddsmith.text.language import field_value, say

# Light and dark take turns, so that two options can be told apart in grey.
_FILLS = ("#f3d9a4", "#0072b2", "#7fcfb5", "#a34500", "#e6b8d2", "#55504a", "#56b4e9")
_MOST_PANELS = 6


def _legend(ax: Axes, entries: Sequence[tuple[object, str]]) -> None:
    handles = [Patch(facecolor=colour, edgecolor=palette().faint, linewidth=0.4) for colour, _ in entries]  # type: ignore[arg-type]
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    if ax.figure.bbox.width / ax.figure.dpi <= NARROW:  # no room beside the map, so under its label
        under = offset_copy(ax.transAxes, ax.figure.figure, y=-30, units="points")
        columns = 2 if max(len(label) for _, label in entries) < 18 else 1
        place |= {"bbox_to_anchor": (0, 0), "bbox_transform": under, "ncols": columns, "borderpad": 0}
    style.legend(ax, handles, [label for _, label in entries], **place)


def _shown(ax: Axes, picture: np.ndarray, shades: ListedColormap | None = None) -> AxesImage:
    return ax.imshow(picture, shades, origin="lower", aspect="auto", interpolation="nearest")


def _are_whole(numbers: np.ndarray) -> bool:
    return bool((np.nan_to_num(numbers) % 1 == 0).all())


def _shade(ax: Axes, cells: np.ndarray, values: Sequence[Any]) -> None:
    """A cell holds the place of its value, or less than 0 for none."""
    amounts = np.where(cells >= 0, np.array(values, float)[np.maximum(cells, 0)], np.nan)
    image = _shown(ax, amounts, ListedColormap(palette().shades(np.linspace(0.15, 1, 256))))
    style.colour_bar(ax, image, whole=_are_whole(amounts))


def _draw_map(ax: Axes, drawn: Map) -> list[str]:
    found, cells, notes = drawn.found, drawn.cells, []
    used = np.unique(cells[cells >= 0]).tolist()
    if drawn.flips_at:
        _shown(ax, np.where(cells == NEVER, 0, np.nan), ListedColormap([_FILLS[0]]))
        _shade(ax, cells, found.known[drawn.flips_at].values)
        if (cells == NEVER).any():
            notes.append(say("Yellow: never."))
    elif len(used) > len(_FILLS) and all(type(each) in (int, float) for each in found.options):
        _shade(ax, cells, found.options)
    elif len(used) > len(_FILLS):
        _shade(ax, cells, range(1, len(found.options) + 1))
        notes.append(say("Options go by their place in the list."))
    else:
        picture = np.zeros((*cells.shape, 4))
        for option, fill in zip(used, _FILLS, strict=False):
            picture[cells == option] = to_rgba(fill)
        _shown(ax, picture)
        _legend(ax, [(fill, option_text(found, each)) for each, fill in zip(used, _FILLS, strict=False)])
    if drawn.is_mixed.any():
        rows, columns = np.nonzero(drawn.is_mixed)
        size = min(16, (120 / max(cells.shape)) ** 2)
        ax.scatter(columns, rows, size, "white", edgecolors="black", linewidths=size / 30)
        notes.append(say("Dots: {meaning}.", meaning=drawn.caveat()))
    for axis, name in (("x", drawn.across), ("y", drawn.down)):
        labels = [field_value(each) for each in found.known[name].values] if name else [""]
        style.ticks(ax, axis, range(len(labels)), labels, 13)
    return notes


def _means(found: Situations, codes: np.ndarray, amounts: np.ndarray) -> list[np.ndarray]:
    """For each option, its mean amount at each code, where it is offered."""
    weights = (found.visits + 1e-30)[:, None] * np.isfinite(amounts)
    with np.errstate(invalid="ignore"):
        return [
            np.bincount(codes, weight * np.nan_to_num(each, posinf=0)) / np.bincount(codes, weight)
            for each, weight in zip(amounts.T, weights.T, strict=True)
        ]


def _draw_decision(ax: Axes, plan: Plan, decision: Decision, title: str, notes: Sequence[str]) -> Axes:
    found, names = decision.situations, decision.variables
    aim, options = language.term(plan.aim), [option_text(found, each) for each in range(len(found.options))]
    if len(names) > 1 or (names and (len(options) > len(_FILLS) or not found.known[names[0]].is_number)):
        drawn = decision.map
        assert drawn is not None
        notes = [*_draw_map(ax, drawn), *notes]
        if drawn.flips_at or not title:  # a legend says it for the other kind
            title = ". ".join(filter(None, [title, language.capitalised(drawn.title())]))
        return style.finish(
            ax, title, name_text(drawn.across), name_text(drawn.down or ""), notes, grid=False
        )
    style.numbered(ax, "y", percent=plan.is_event)
    if len(found.known) > len(names):
        notes = [say("Means over the situations, by how often best play comes to them."), *notes]
    if not names:
        worths = _means(found, np.zeros(len(found), int), found.worths)
        ax.bar(range(len(options)), np.concatenate(worths), 0.7, color=palette().lines[0])
        style.ticks(ax, "x", range(len(options)), options)
        return style.finish(ax, title, "", aim, notes)
    variable = found.known[names[0]]
    xs = np.array(variable.values, float)
    lines = _means(found, variable.codes, found.worths)
    for place, line in enumerate(lines):
        style.line(ax, place, xs, line)
    style.numbered(ax, "x", whole=_are_whole(xs))
    style.finish(ax, title, name_text(names[0]), aim, notes)
    style.lay_out(ax)
    label_lines(ax, xs[np.isfinite(xs)], [each[np.isfinite(xs)] for each in lines], options)
    return ax


def _decisions(plan: Plan) -> list[Decision]:
    if not plan.decisions:
        raise OddsmithError(say("there is nothing to choose with these settings, and so nothing to plot"))
    return plan.decisions


def decision_figure(plan: Plan, decision: Decision, size: Size) -> Figure:
    figure = style.new_figure(size)
    _draw_decision(figure.subplots(), plan, decision, "", [])
    return figure


def strategy_figure(plan: Plan, size: Size | None = None) -> Figure:
    """A panel for each choice. With `size`, which is that of one panel, it has no title and no notes."""
    if len(decisions := _decisions(plan)) > _MOST_PANELS:
        raise OddsmithError(
            say(
                "{count} choices are more than the limit of {limit} in one plot",
                count=len(decisions),
                limit=_MOST_PANELS,
            )
        )
    width, height = size or style.SIZE
    figure = style.new_figure((width, height * len(decisions)))
    for ax, each in zip(figure.subplots(len(decisions), squeeze=False)[:, 0], decisions, strict=True):
        title = plan.title() if each is decisions[0] and not size else plan.heading(each)
        _draw_decision(ax, plan, each, title, plan.notes() if each is decisions[-1] and not size else [])
    return figure


def plot_strategy(
    strategy: Strategy, choice: int = 1, *, ax: Axes | None = None, lang: str | None = None
) -> Axes:
    """Where a choice flips. `choice` counts a rule's choices from 1, in the order in which they are shown."""
    if not isinstance(strategy, Strategy):
        raise OddsmithError(
            say("plot_strategy takes what strategy() gives, not {kind}", kind=type(strategy).__name__)
        )
    plan = plan_of(strategy)
    if choice not in range(1, len(decisions := _decisions(plan)) + 1):
        raise OddsmithError(
            say("choice must be from 1 to {most}, not {value}", most=len(decisions), value=repr(choice))
        )
    with language.speaking(lang, in_print=True):
        decision = decisions[choice - 1]
        return _draw_decision(style.axes_for(ax), plan, decision, plan.title(), plan.notes())
