"""The cells of a sweep: every combination of the values asked for.

Each parameter that is given is an *axis*, and a *place* is a position on one. Cells are numbered as in NumPy,
with the last axis varying fastest. With wm=[0, 1, 2] and then attribute=[5, 6], cell 3 has the places (1, 1),
which is wm=1 and attribute=6.
"""

import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.engine import Number, Roll, Rule
from oddsmith.engine.calls.cases import Cells
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.decks import Deck
from oddsmith.engine.dice.usage import Usage
from oddsmith.engine.notation import Formula, Written
from oddsmith.engine.results.provenance import ACCOUNT_COLUMNS
from oddsmith.engine.rolls import node_of
from oddsmith.engine.rules.array_rules import ArrayNode
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.engine.rules.declarations import Declared
from oddsmith.engine.rules.definition import Definition, definition_of
from oddsmith.engine.rules.formulas import OpenFormula, formula_rule
from oddsmith.engine.rules.parameters import Parameter
from oddsmith.engine.rules.ruleset import Scope
from oddsmith.errors import OddsmithError, located, quoted
from oddsmith.text.counts import joined
from oddsmith.text.language import count, say

MAX_CELLS = 10_000_000
_WORTH_AN_ARRAY = 1000  # values; more are checked all at once
RESULT_COLUMNS = ("measure", "value", "low", "high", "method", "trials", "unresolved")
# This column says whether a row is a chance. A frame can be shown without it, in plain numbers.
IS_EVENT = "is_event"


def column_of(parameter: str) -> str:
    """Returns the name of a parameter's column. One that a result has too, such as "low", becomes "low_"."""
    return f"{parameter}_" if parameter in (*RESULT_COLUMNS, IS_EVENT, *ACCOUNT_COLUMNS) else parameter


def as_rule(source: Any) -> tuple[Definition, dict[str, Any]]:
    """Returns a rule and the values already set on it, from a rule, a roll or dice notation."""
    if isinstance(source, Rule | Definition):
        return definition_of(source), {}
    if isinstance(source, str):
        return formula_rule(Formula(source)), {}
    if isinstance(source, Roll):
        if isinstance(node := node_of(source), RuleNode):
            return node.rule.afresh(), dict(node.given)
        if isinstance(node, OpenFormula):
            return formula_rule(node.formula), {}
        declared = Declared(remarks=node.provenance.remarks if isinstance(node, Written) else ())
        return Definition(lambda: source, ArrayNode, declared, repr(source)), {}
    raise OddsmithError(
        say("expected a rule, a roll or dice notation, not {value}; is @rule missing?", value=quoted(source))
    )


def too_many_cells(cells: int | None = None) -> OddsmithError:
    if not cells or cells >= 10**30:
        return OddsmithError(
            say("a sweep is limited to {limit} cells; narrow a range", limit=count(MAX_CELLS))
        )
    return OddsmithError(
        say(
            "a sweep is limited to {limit} cells, not {cells}; narrow a range",
            limit=count(MAX_CELLS),
            cells=count(cells),
        )
    )


def is_several(given: Any) -> bool:
    """Whether what was given for a parameter is a collection of values, and not one value."""
    return isinstance(given, Iterable) and not isinstance(given, str | Roll | Deck | Mapping)


def listed(name: str, given: Any) -> Sequence[Any]:
    """Returns one value or several as a sequence. An endless one is cut just past the limit of cells."""
    if not is_several(given):
        return [given]
    if isinstance(given, range) and given[MAX_CELLS:]:
        raise too_many_cells()
    values: Any = given
    if isinstance(given, np.ndarray):
        values = given.ravel()
    elif not isinstance(given, range):
        values = list(itertools.islice(given, MAX_CELLS + 1))
    if not len(values):
        raise OddsmithError(say("{name} has an empty range of values", name=name))
    return values  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Axis:
    """One parameter of a sweep, with the values that were `given` for it."""

    parameter: Parameter
    given: Sequence[Any]

    @cached_property
    def values(self) -> Sequence[Any]:
        """The values as the rule takes them, checked and converted."""
        name, kind = self.parameter.name, self.parameter.kind
        is_long = len(self.given) > _WORTH_AN_ARRAY
        if is_long and isinstance(kind, Number):
            may_mix_types = kind.whole is None and isinstance(self.given, list)  # an array would make 1 a 1.0
            numbers = None if may_mix_types else _numbers(self.given)
            if numbers is not None:
                return kind.convert_all(name, numbers)  # type: ignore[no-any-return]
        if type(self.given) is range and type(kind) is Number and kind.whole is not False:
            ends = self.given[0], self.given[-1]
            if all(map(kind.allows, ends)):
                return self.given
        return [kind.convert(name, value) for value in self.given]

    @cached_property
    def numbers(self) -> Array | None:
        """The values as one array, if they are plain numbers that a rule can take together."""
        if not self.parameter.takes_cells or len(self.given) == 1:
            return None
        # An array would make a 1 beside a 1.5 a float, and the member of an enum a bare number.
        are_plain = not isinstance(self.values, list) or {*map(type, self.values)} in ({int}, {float})
        return _numbers(self.values) if are_plain else None

    @cached_property
    def labels(self) -> Array:
        """The values as a table shows them: a band keeps its word, and a roll becomes its notation."""
        if (numbers := _numbers(self.values)) is not None and _numbers(self.given) is not None:
            return numbers
        labels = np.empty(len(self.given), object)
        for place, (given, value) in enumerate(zip(self.given, self.values, strict=True)):
            if isinstance(given, str) and isinstance(self.parameter.kind, Number):
                labels[place] = given.casefold()
            elif isinstance(value, Roll | Deck) or (self.parameter.is_dice and isinstance(value, tuple)):
                labels[place] = repr(value)
            else:
                labels[place] = value
        return labels

    def at(self, place: int) -> Any:
        """Returns the value at this place, as a Python value."""
        value = self.values[place]
        return value.item() if isinstance(value, np.generic) else value


def _axis(parameter: Parameter, given: Any) -> Axis:
    """Returns the axis. Where the parameter takes a list of dice, only a list of lists is several values."""
    values = listed(parameter.name, given)
    is_one_list = parameter.is_list_of_dice and not any(type(value) in (list, tuple) for value in values)
    return Axis(parameter, [values] if is_one_list else values)


def _numbers(values: Sequence[Any]) -> Array | None:
    """Returns the values as an array of integers or floats, or None if they are anything else."""
    if isinstance(values, range) and max(abs(values[0]), abs(values[-1])) < 2**62:
        return np.arange(values.start, values.stop, values.step)
    kinds = () if isinstance(values, np.ndarray) else set(map(type, values))
    if not all(issubclass(kind, int | float | np.number) for kind in kinds):
        return None
    numbers = np.asarray(values)
    return numbers if numbers.dtype.kind in "if" else None


class Grid:
    """A rule's cells. Making one checks every value, and gives a parameter left out its usual values.

    One step on an axis changes a cell's number by that axis' stride.
    """

    def __init__(self, rule: Definition, given: Mapping[str, Any]) -> None:
        self.rule = rule
        given = {
            name: list(itertools.islice(values, MAX_CELLS + 1)) if isinstance(values, Iterator) else values
            for name, values in given.items()
        }
        rule.listen_for(given, lambda: {name: listed(name, values)[0] for name, values in given.items()})
        named = {rule.parameter(name).name: values for name, values in given.items()}
        with located(rule.name):
            left_out = {
                name: parameter
                for name, parameter in rule.own.items()
                if parameter.required and name not in named
            }
            if missing := [name for name, parameter in left_out.items() if not parameter.usual]:
                raise OddsmithError(
                    say(
                        "needs a value for {names}, such as {first}=1..12",
                        names=joined(missing),
                        first=missing[0],
                    )
                )
            named = {name: parameter.usual for name, parameter in left_out.items()} | named
            self.axes = [_axis(rule.parameters[name], values) for name, values in named.items()]
            self.shape = tuple(len(axis.given) for axis in self.axes)
            self.size = math.prod(self.shape)
            self.strides = [math.prod(self.shape[place + 1 :]) for place in range(len(self.shape))]
            if self.size > MAX_CELLS:
                raise too_many_cells(self.size)
            for axis in self.axes:
                axis.values  # noqa: B018 - bad values are refused before any work starts
        if rule.node_type is ArrayNode and not rule.game:
            self._try_the_extremes()

    def _try_the_extremes(self) -> None:
        """Makes notation's dice at the ends of each range, so that a limit shows before the long work."""
        for axis, stride in zip(self.axes, self.strides, strict=True):
            if axis.numbers is not None:
                for at in (axis.numbers.argmin(), axis.numbers.argmax()):
                    self.node(int(at) * stride).parts  # noqa: B018

    def places(self, cells: Any) -> Sequence[Any]:
        """Returns for each axis where the cells lie on it. Several cells must be in ascending order."""
        if np.size(cells) == self.size > 1:  # all of them, which needs no division
            return tuple(np.indices(self.shape).reshape(len(self.shape), -1))
        return np.unravel_index(cells, self.shape) if self.shape else ()

    def node(self, cell: int, scope: Scope | None = None) -> RuleNode:
        """Returns the rule with one cell's values."""
        places = zip(self.axes, self.places(cell), strict=True)
        return self.rule.bind({axis.parameter.name: axis.at(place) for axis, place in places}, scope)  # type: ignore[no-any-return]

    def labels(self, cell: int) -> dict[str, Any]:
        """Returns a cell's values of the parameters that are swept, as a table shows them."""
        places = zip(self.axes, self.places(cell), strict=True)
        return {
            axis.parameter.name: axis.labels[at : at + 1].tolist()[0]
            for axis, at in places
            if len(axis.given) > 1
        }

    def node_for(self, cells: Array, scope: Scope) -> RuleNode:
        """Returns one node for many cells, which must differ in plain numbers alone."""
        if len(cells) == 1:
            return self.node(cells[0], scope)
        values = {}
        for axis, places in zip(self.axes, self.places(cells), strict=True):
            values[axis.parameter.name] = (
                axis.at(places[0]) if axis.numbers is None else axis.numbers[places].view(Cells)
            )
        return self.rule.bind(values, scope)  # type: ignore[no-any-return]

    def batches(self, most: int) -> Iterator[Array]:
        """Yields all cells, in groups of at `most` so many that `node_for` can take."""
        # A batch is one start, plus the offsets along all the axes that the rule can take as arrays.
        starts = offsets = np.zeros(1, np.intp)
        lengths = []
        for axis, stride in zip(self.axes, self.strides, strict=True):
            steps = np.arange(len(axis.given)) * stride
            if axis.numbers is not None and self.rule.node_type.takes_arrays:
                offsets = np.add.outer(offsets, steps).ravel()
                lengths.append(len(steps))
            else:
                starts = np.add.outer(starts, steps).ravel()
        # Whole rows of the later axes make a batch a grid again, which a table of worlds keeps apart.
        rows = itertools.accumulate(reversed(lengths), operator.mul)
        most -= most % max([row for row in rows if row <= most], default=1)
        for start in starts:
            for first in range(0, len(offsets), most):
                yield start + offsets[first : first + most]

    def readings(self, usage: Usage) -> dict[str, Any]:
        """Returns the readings that were read, in the rule's order. One that is swept has all its values."""
        chosen = {
            axis.parameter.name: axis.labels.tolist() for axis in self.axes if axis.parameter.is_reading
        }
        order = [*self.rule.parameters, *usage.readings] if len(usage.readings) > 1 else usage.readings
        used = {name: chosen.get(name, usage.readings[name]) for name in order if name in usage.readings}
        for axis in self.axes:
            if axis.parameter.is_constant and len(axis.given) > 1:  # its values are a column, and may be many
                used.pop(axis.parameter.name, None)
        return {name: values[0] if len(values) == 1 else list(values) for name, values in used.items()}
