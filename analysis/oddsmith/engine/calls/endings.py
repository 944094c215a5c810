"""What a rule returned, as named numbers: its measures.

An *ending* is one result of a rule, or of a process that is done. `{"hit": True, "where": "arm"}` has the
measures `hit` and `where_arm`, since each word is an event of its own. As parts, its form is `(ENDING,
("hit", "where_arm"), bool, bool)`, and its numbers are `(True, True)`.
"""

import dataclasses
import math
import numbers
import sys
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, TypeAlias

import numpy as np

from oddsmith.engine.calls.call import Call
from oddsmith.engine.calls.freezing import Atoms, Shape, frozen, thawed
from oddsmith.engine.calls.scoring import Scored
from oddsmith.engine.chance.outcomes import CUT_OFF, EXCLUDED, UNRESOLVED, VALUE, Outcomes, absent
from oddsmith.engine.dice.faces import Symbols
from oddsmith.engine.rolls import Roll
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import say

# A result as a form and some numbers, so that many can share columns. An ending's form is
# `(ENDING, names, *types)`.
Parts: TypeAlias = tuple[Any, tuple[Any, ...]]
ENDING = "ending"
RETURNED = "<returned>"
WIDEST = 2**62  # whole numbers below this can be added once in NumPy's 64 bits
_EVENT = (ENDING, (VALUE,), bool)  # the form of a bare truth value
_WHOLE_NUMBER = (ENDING, (VALUE,), int)
DOES_NOT_COUNT: Parts = (ENDING, (EXCLUDED,), bool), (True,)


def is_ending(form: Any) -> bool:
    return type(form) is tuple and form[0] is ENDING


def names_in(form: Any) -> Sequence[str] | None:
    """The measures of an ending's form. None for the form of a state."""
    form = form.form if type(form) is Scored else form
    return form[1] if is_ending(form) else None


class Returned:
    """The different values that a rule has returned, so that a rule which throws it gets just those.

    Each has a number, which travels with the measures. 0 stands for a whole number, which needs none.
    """

    def __init__(self, atoms: Atoms) -> None:
        self._atoms = atoms
        self._numbers: dict[Any, int] = {}
        self._frozen: list[tuple[Shape, list[Any]]] = [(None, [None])]

    def number(self, value: Any) -> int:
        """The number of a value that was returned."""
        if type(value) is int and -WIDEST < value < WIDEST:
            return 0
        shape, leaves = frozen(value, self._atoms)
        key = shape, *map(self._atoms.code, leaves)
        if key not in self._numbers:
            self._numbers[key] = len(self._frozen)
            self._frozen.append((shape, leaves))
        return self._numbers[key]

    def value(self, row: Mapping[str, Any]) -> Any:
        """A copy of the value that was returned, from a row of measures that has its number."""
        if not (number := row[RETURNED]):
            return int(row[VALUE])
        shape, leaves = self._frozen[number]
        return thawed(shape, iter(leaves), [])


def ending(
    call: Call, returned: Any, kept: Returned | None = None, wholes: dict[str, str] | None = None
) -> Parts:
    """A function's result as a form and numbers.

    `kept` numbers the value itself, for a rule that throws this one. `wholes` is told which measure each
    event of a word, and each place of a tuple, belongs to.
    """
    if not call.unresolved_reason and not kept:  # most rules return one of these, in every trial
        if type(returned) is bool:
            return _EVENT, (returned,)
        if type(returned) is int and -WIDEST < returned < WIDEST:
            return _WHOLE_NUMBER, (returned,)
        if type(returned) is dict and _are_plain_measures(returned):
            return (ENDING, tuple(returned), *map(type, returned.values())), tuple(returned.values())
    returned, row = call.settled(returned), dict[str, Any]()
    if returned is None:
        raise OddsmithError(say("'{name}' is None; does every branch return something?", name=VALUE))
    for name, value in _named(returned).items():
        if type(name) is not str or not name or name[0] == "<":
            raise OddsmithError(say("a measure's name must be a word, not {name}", name=repr(name)))
        if type(value) is bool or (type(value) is int and -WIDEST < value < WIDEST):
            row[name] = value
        else:
            _add(row, name, value, call, {} if wholes is None else wholes)
    if kept:
        row[RETURNED] = kept.number(returned)
    if call.unresolved_reason:
        # Cut off, it might have gone any way, so no event is known to have happened.
        if call.unresolved_reason == CUT_OFF:
            row = {name: False if value is True else value for name, value in row.items()}
        row[UNRESOLVED] = call.unresolved_reason
    return (ENDING, tuple(row), *map(type, row.values())), tuple(row.values())


def _are_plain_measures(measures: dict[Any, Any]) -> bool:
    """Whether all are truth values and whole numbers, under proper names."""
    for name, value in measures.items():
        if type(value) is not bool and not (type(value) is int and -WIDEST < value < WIDEST):
            return False
        if type(name) is not str or not name or name[0] == "<":
            return False
    return True


def _named(returned: Any) -> Mapping[Any, Any]:
    """What was returned, by the names of its measures. A bare value is called "value"."""
    if type(returned) is dict:
        return returned
    if isinstance(returned, Symbols):  # those that are 0 are measures, too
        return returned.amounts
    if isinstance(returned, Mapping):
        return returned
    if isinstance(returned, tuple) and hasattr(returned, "_asdict"):
        return returned._asdict()  # type: ignore[no-any-return]
    if dataclasses.is_dataclass(returned) and not isinstance(returned, type | Enum):
        return {field.name: getattr(returned, field.name) for field in dataclasses.fields(returned)}
    return {VALUE: returned}


def event_name(measure: str, word: str) -> str:
    """The measure that says whether this word came up."""
    return word.lstrip("<") if measure == VALUE else f"{measure}_{word}"


def _add(row: dict[str, Any], name: str, value: Any, call: Call, wholes: dict[str, str]) -> None:
    """Put a measure that is no plain number into the row: None, a roll, a word, a tuple or a fraction."""
    if value is None:
        row[name], row[absent(name)] = False, True
    elif isinstance(value, Roll):
        _add(row, name, call.value_of(value), call, wholes)
    elif isinstance(value, str) or (isinstance(value, Enum) and not isinstance(value, numbers.Real)):
        event = event_name(name, str.__str__(value) if isinstance(value, str) else str(value.name))
        row[event], wholes[event] = True, name
    elif isinstance(value, tuple) and value:  # each place is a measure
        for place, part in enumerate(value, 1):
            wholes[f"{name}_{place}"] = name
            _add(row, f"{name}_{place}", part, call, wholes)
    else:
        row[name] = _number(name, value)


def absent_with_their_wholes(cases: Outcomes, wholes: Mapping[str, str]) -> Outcomes:
    """Mark the events and places of a measure as not applying where it is None in place of a word
    or a tuple.
    """
    columns, split = dict(cases.columns), set()
    for part, whole in wholes.items():
        if absent(whole) in columns:
            columns[absent(part)] = columns[absent(whole)] | columns.get(absent(part), False)
            columns.setdefault(part, np.zeros_like(columns[absent(whole)]))
            split.add(whole)
    for whole in split:
        if columns[whole].dtype == bool and not columns[whole].any():  # it is never a number itself
            del columns[whole], columns[absent(whole)]
    return dataclasses.replace(cases, columns=columns) if split else cases


def _number(name: str, value: Any) -> Any:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if isinstance(value, int):
        if -WIDEST < value < WIDEST:
            return value if type(value) is bool else int(value)
        if value.bit_length() >= sys.float_info.max_exp:
            return math.inf if value > 0 else -math.inf
    if not isinstance(value, numbers.Real) or math.isnan(value):
        raise OddsmithError(
            say(
                "'{name}' must be a number, a truth value or a word, not {value}",
                name=name,
                value=quoted(value),
            )
        )
    return float(value)
