"""A sweep's numbers as the tidy DataFrame that everything downstream reads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith import progress
from oddsmith.engine import Number
from oddsmith.engine.chance.outcomes import Array, stretched
from oddsmith.engine.notation import remarks_on
from oddsmith.engine.results.provenance import APPLIES, GIVEN_CHANCE, GIVEN_THAT, PLAYED
from oddsmith.sweeps.evaluation import Evaluation
from oddsmith.sweeps.grid import IS_EVENT, column_of

if TYPE_CHECKING:
    import pandas as pd


def tidy(evaluation: Evaluation) -> "pd.DataFrame":
    """Returns the DataFrame of a sweep: one row for each cell and measure."""
    return next(_frames(evaluation, [slice(None)]))


def tidy_pieces(evaluation: Evaluation, rows: int = 50_000) -> Iterator["pd.DataFrame"]:
    """Yields the rows of `tidy`, about so many at a time, for a sweep that may be too large to hold."""
    step = max(1, rows // len(evaluation.measures))
    pieces = [slice(start, start + step) for start in range(0, evaluation.grid.size, step)]
    for done, frame in enumerate(_frames(evaluation, pieces), 1):
        yield frame
        progress.announce("Writing", done / len(pieces))


def tidy_extremes(evaluation: Evaluation) -> "pd.DataFrame":
    """Returns a few rows of `tidy` whose notes are those of all its rows.

    They are the ends of each range, and the cells with the most and fewest trials, the widest intervals, the
    most unresolved, and the likeliest and rarest condition.
    """
    cells, grid = [int(evaluation.unresolved.argmax())], evaluation.grid
    for axis, length, stride in zip(grid.axes, grid.shape, grid.strides, strict=True):
        # Every reading, and enough to show what was swept.
        steps = range(length) if axis.parameter.is_reading else (0, length - 1)
        cells += [step * stride for step in steps]
    if len(simulated := np.flatnonzero(evaluation.trials)):
        ranked = [evaluation.trials, -evaluation.trials]
        with np.errstate(invalid="ignore"):
            for name in evaluation.measures:
                ranked += [
                    np.nan_to_num(np.abs(end - evaluation.values[name])) for end in evaluation.bounds(name)
                ]
        cells += [simulated[ranking[simulated].argmax()] for ranking in ranked]
    for shares in (evaluation.counted, *evaluation.applies.values()):
        cells += [int(shares.argmin()), int(shares.argmax()), int(np.where(shares > 0, shares, 1).argmin())]
    return next(_frames(evaluation, [np.unique(cells)]))


def _typed(options: Iterable[Any]) -> Any:
    """Returns a short typed array. Taking from it spares pandas from inspecting millions of strings."""
    import pandas as pd

    return pd.Series(list(options)).array


def _takers(lists: Sequence[Any]) -> list[Callable[[Array], Any]]:
    """Returns for each list or array of labels a function from places in it to a column of the frame."""
    are_words = [isinstance(labels[0], str) and {*map(type, labels)} == {str} for labels in lists]
    words = _typed(chain(*compress(lists, are_words)))  # together, since each would take as long
    found: list[Callable[[Array], Any]] = []
    first = 0
    for labels, is_words in zip(lists, are_words, strict=True):
        if is_words:
            found.append(partial(_taken, words, first))
            first += len(labels)
        else:
            is_numbers = isinstance(labels, np.ndarray) and labels.dtype != object
            found.append((labels if is_numbers else _typed(labels)).take)
    return found


def _taken(labels: Any, first: int, places: Array) -> Any:
    return labels.take(places + first if first else places)


def _interleaved(measures: Sequence[Array], cells: slice | Array) -> Array:
    """Returns one column of the frame: the first cell's value of each measure, then the second's, ..."""
    return np.array([values[cells] for values in measures]).T.ravel()


def _frames(evaluation: Evaluation, selections: Iterable[slice | Array]) -> Iterator["pd.DataFrame"]:
    """Yields the DataFrame for each selection of cells."""
    import pandas as pd

    grid, names, attrs = evaluation.grid, evaluation.measures, _attrs(evaluation)
    methods, measures, *axes = _takers([["exact", "simulate"], names, *(axis.labels for axis in grid.axes)])
    lows, highs = zip(*map(evaluation.bounds, names), strict=True)
    counted = [evaluation.trials_of(name) for name in names]
    all_trials_count = all(trials is evaluation.trials for trials in counted)
    for selected in selections:
        cells = np.arange(*selected.indices(grid.size)) if isinstance(selected, slice) else selected
        columns = {
            column_of(axis.parameter.name): take(places.repeat(len(names)) if len(names) > 1 else places)
            for axis, take, places in zip(grid.axes, axes, grid.places(cells), strict=True)
        }
        of_row = stretched(np.arange(len(names)), (len(cells), len(names))).ravel()  # each row's measure
        played = evaluation.trials[selected].repeat(len(names))
        columns |= {
            "measure": measures(of_row),
            "value": _interleaved([evaluation.values[name] for name in names], selected),
            "low": _interleaved(lows, selected),
            "high": _interleaved(highs, selected),
            "method": methods(np.minimum(played, 1)),
            "trials": played if all_trials_count else _interleaved(counted, selected),
            "unresolved": np.repeat(evaluation.unresolved[selected], len(names)),
            IS_EVENT: np.array([evaluation.is_event[name] for name in names]).take(of_row),
        }
        if evaluation.is_conditional:
            columns[GIVEN_THAT] = _typed([evaluation.condition]).take(np.zeros(len(played), np.intp))
            columns[GIVEN_CHANCE] = np.repeat(evaluation.condition_chance[selected], len(names))
            columns[PLAYED] = played
        if not evaluation.applies.keys().isdisjoint(names):
            always = np.broadcast_to(1.0, grid.size)
            columns[APPLIES] = _interleaved(
                [evaluation.applies.get(name, always) for name in names], selected
            )
        frame = pd.DataFrame(columns, copy=False)
        frame.attrs = attrs
        yield frame


def _attrs(evaluation: Evaluation) -> dict[Any, Any]:
    """Returns what the frame says of the whole sweep: its rule, readings, seed and notes."""
    grid, readings = evaluation.grid, evaluation.readings
    # Of all parameters, swept or not: pandas keeps attrs in concat only where they are equal.
    kinds = {name: parameter.kind for name, parameter in grid.rule.parameters.items()}
    dice = [value for axis in grid.axes if axis.labels.dtype == object for value in axis.values]
    dice += [value for values in evaluation.usage.readings.values() for value in values]
    return {
        "rule": grid.rule.name,
        "readings": readings,
        "seed": evaluation.effort.seed if evaluation.trials.any() else None,
        "events": [name for name in evaluation.measures if evaluation.is_event[name]],
        "assumptions": list(evaluation.usage.assumptions),
        "cautions": list(evaluation.usage.cautions),
        "remarks": [*grid.rule.declared.remarks, *remarks_on(dice)],
        "bands": {
            name: {band: [span[0], span[-1]] for band, span in kind.bands.items()}
            for name, kind in kinds.items()
            if isinstance(kind, Number) and kind.bands
        },
        "cut_off": evaluation.cut_off,
        **({"given": evaluation.effort.given.text} if evaluation.effort.given else {}),
    }
