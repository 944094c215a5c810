"""A sweep laid out as rows and columns, for the terminal, the page and the heat map alike."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.engine.chance.outcomes import VALUE, Array
from oddsmith.errors import OddsmithError
from oddsmith.sweeps import reading
from oddsmith.sweeps.grid import column_of
from oddsmith.sweeps.reading import DIFFERENCE, VARIANT
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd

MEASURE = "measure"


@dataclass(frozen=True)
class Pivot:
    """`where` holds the swept parameters that are on neither axis. An axis may be MEASURE.

    Unless `knows_events`, a value that is not marked as an event may still be a probability.
    """

    rows: str
    columns: str
    row_values: list[Any]
    column_values: list[Any]
    where: dict[str, Any]
    values: Array
    low: Array
    high: Array
    simulated: Array
    events: Array
    differences: Array
    knows_events: bool

    @property
    def event(self) -> bool | None:
        """Whether its one measure is an event, if that is known."""
        return bool(self.events.any()) if self.knows_events else None

    def text(self, row: int, column: int, digits: int, sign: bool) -> str:
        value, event = float(self.values[row, column]), bool(self.events[row, column])
        if math.isnan(value):
            return "–"
        digits += not self.knows_events  # a chance keeps the digits that its percentage would have
        if self.differences[row, column]:
            size = language.number(value * 100, digits) if event else language.number(value, digits + 1)
            return size if size[0] in "-−" or not size.strip("0.,") else f"+{size}"
        low, high = float(self.low[row, column]), float(self.high[row, column])
        if not self.knows_events and 0 <= low <= high <= 1:
            return _fraction(value, low, high, digits + 1)
        return language.estimate(value, low, high, event, digits, sign)

    @property
    def caption(self) -> str:
        return language.listed(
            label(name, value) if name == VARIANT else reading.settings({name: value})
            for name, value in self.where.items()
            if name != MEASURE
        )


def _fraction(value: float, low: float, high: float, digits: int) -> str:
    """What may be a chance. As with percentages, only the impossible is 0, and only the certain 1."""
    step, rounded = 10.0**-digits, round(value, digits)
    if rounded == 0 and high > 0:
        return f"<{language.number(math.ceil(high / step) * step, digits)}"
    if rounded == 1 and low < 1:
        return f">{language.number(math.floor(low / step) * step, digits)}"
    return language.number(value, digits)


def label(name: str, value: Any) -> str:
    """One value on an axis."""
    if value is None:
        return say("not given")
    if name == MEASURE or (name == VARIANT and value == DIFFERENCE):
        return language.term(value)
    if name == VARIANT:
        return language.title(str(value))
    if name.endswith("wm") and type(value) is int:
        if value > 0:
            return f"+{value}"
        if value == 0 and not language.as_typed():
            return "±0"
    return language.word(value, name)


def axis_title(name: str) -> str:
    return "" if name in (MEASURE, VARIANT) else language.term(name)


def unit(measure: str, event: bool | None) -> str:
    if event is None:
        return language.term(measure)
    name = say("chance") if event and measure == VALUE else language.term(measure)
    return say("{measure}, in %", measure=name) if event else say("{measure}, mean", measure=name)


def chosen_axes(
    frame: "pd.DataFrame", rows: str | None = None, columns: str | None = None
) -> tuple[str, str]:
    """Unless told: the two parameters with the most values, in the order given; else the measures."""
    varying = reading.swept(frame)
    rows, columns = (name and (name if name == MEASURE else column_of(name)) for name in (rows, columns))
    for name in (rows, columns):
        if name is not None and name not in (*reading.parameters(frame), MEASURE):
            raise unknown("swept parameter", name, [*varying, MEASURE])
    if rows is not None and rows == columns:
        raise OddsmithError(say("{name} cannot be on both axes", name=rows))
    free = [name for name in varying if name not in (rows, columns)]
    by_length = sorted(free, key=lambda name: (name == VARIANT, -len(varying[name])))
    longest = by_length[: [rows, columns].count(None)]
    candidates = [name for name in free if name in longest]
    if MEASURE not in (rows, columns):
        candidates.append(MEASURE)
    spare = iter(candidates)
    return rows or next(spare, ""), columns or next(spare, "")


def pivots(frame: "pd.DataFrame", rows: str, columns: str, measures: Sequence[str]) -> Iterator[Pivot]:
    """One for each measure and each combination of the other swept parameters."""
    import pandas as pd

    rank = pd.Index(list(dict.fromkeys(measures))).get_indexer(pd.Index(frame[MEASURE]))
    order = np.argsort(rank, kind="stable")
    shown = frame.iloc[order[rank[order] >= 0]]
    rest = [name for name in (MEASURE, *reading.swept(shown)) if name not in (rows, columns)]
    coded = {name: reading.coded(shown[name]) for name in (rows, columns, *rest) if name}
    coded[""] = np.zeros(len(shown), np.intp), [""]
    # Plain arrays from here on: pandas takes milliseconds for each of what may be thousands of pivots.
    numbers = [shown[name].to_numpy(float, na_value=np.nan) for name in ("value", "low", "high")]
    marks = [
        reading.is_simulated(shown),
        shown[MEASURE].isin(reading.events(frame)).to_numpy(bool),
        shown[VARIANT].isin([DIFFERENCE]).to_numpy(bool) if VARIANT in shown else np.zeros(len(shown), bool),
    ]
    groups, knows_events = coded[""][0], reading.knows_events(frame)
    for name in rest:
        groups = pd.factorize(groups * len(coded[name][1]) + coded[name][0])[0]
    for part in np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1]):
        (down, row_codes), (across, column_codes) = (pd.factorize(coded[n][0][part]) for n in (rows, columns))
        # Which row of the frame each cell shows, or -1.
        source = np.full((len(row_codes), len(column_codes)), -1)
        source[down, across] = part
        if len(doubles := np.flatnonzero(source[down, across] != part)):
            _check_agreement(numbers[0], part[doubles], source[down, across][doubles], coded)
        values, low, high = (np.where(source >= 0, each[source], np.nan) for each in numbers)
        simulated, events, differences = ((source >= 0) & each[source] for each in marks)
        yield Pivot(
            rows,
            columns,
            [coded[rows][1][code] for code in row_codes],
            [coded[columns][1][code] for code in column_codes],
            {name: coded[name][1][coded[name][0][part[0]]] for name in rest},
            values,
            low,
            high,
            simulated,
            events,
            differences,
            knows_events,
        )


def _check_agreement(
    values: Array, hidden: Array, shown: Array, coded: Mapping[str, tuple[Array, list[Any]]]
) -> None:
    """Rows that share a cell must say the same, or one of them would be lost."""
    differing = hidden[~np.isclose(values[hidden], values[shown], 1e-9, 1e-12, equal_nan=True)]
    if len(differing):
        where = {name: options[places[differing[0]]] for name, (places, options) in coded.items() if name}
        raise OddsmithError(
            say(
                "two rows give different values for {where}; tell the sweeps apart with a "
                'column, as in pd.concat([first.assign(variant="old"), second.assign(variant="new")])',
                where=reading.settings(where),
            )
        )
