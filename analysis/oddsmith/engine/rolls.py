"""Roll: the public face of a node, and the functions that make rolls."""

import itertools
import numbers
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from enum import Enum
from pathlib import Path
from typing import Any, Protocol, final

import numpy as np

from oddsmith.engine.chance.budget import AFFORDABLE, MAX_DICE, SplitGrid, common
from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.engine.dice import pool_methods, symbols
from oddsmith.engine.dice.arithmetic import calculate
from oddsmith.engine.dice.combined import pooled
from oddsmith.engine.dice.composite import Measure
from oddsmith.engine.dice.custom import listed
from oddsmith.engine.dice.die import numbered
from oddsmith.engine.dice.faces import ascending, brief
from oddsmith.engine.dice.hands import dice_pool
from oddsmith.engine.dice.node import HANDS, NUMBERS, SYMBOLS, WORDS, Node
from oddsmith.engine.dice.pools import checked_count
from oddsmith.engine.dice.words import compared
from oddsmith.engine.results.result import Result
from oddsmith.engine.running.obtaining import obtain
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import say


class Thrower(Protocol):
    """Whatever is running a rule's function, and answers when it asks what a roll shows."""

    scope: Any
    vectorised: bool
    token: object

    def throw(self, roll: "Roll") -> Any: ...
    def look(self, roll: "Roll", measure: str) -> Any: ...


running: ContextVar[Thrower | None] = ContextVar("running", default=None)
_PACKAGE = str(Path(__file__).parents[1])


def _operator(symbol: str, reflected: bool = False) -> Callable[["Roll", Any], "Roll"]:
    def apply(self: "Roll", other: Any) -> "Roll":
        operand, operands, shows = other, [self], self._node.shows
        if isinstance(other, Roll):
            operand, operands = other._node, [self, other]
            _require_two_dice(self, other)
        elif not (isinstance(other, int | np.integer) or _is_a_number_per_cell(other)):
            is_face = shows != NUMBERS and isinstance(other, str | tuple | list | Mapping | Enum)
            if not is_face and not (running.get() and isinstance(other, numbers.Real)):
                return NotImplemented  # type: ignore[no-any-return]
            if shows != WORDS:  # or == would quietly be False
                raise _not_thrown(self)
        sides = (operand, self._node) if reflected else (self._node, operand)
        return Roll(_calculated(symbol, *sides), operands)

    return apply


def _require_two_dice(left: "Roll", right: "Roll") -> None:
    """A die that a rule has made and then uses twice may be meant as one throw, or as two."""
    if (thrower := running.get()) is None:
        return
    own = {id(roll) for roll in family_of(right) if roll._owner is thrower.token}
    for roll in family_of(left) if own else ():
        if id(roll) in own:
            raise OddsmithError(
                say(
                    "one {roll} is used twice before it is thrown, which would be two throws. Throw it once "
                    "and use the number, as in x = d(20).throw(); or write .throw() both times",
                    roll=brief(roll),
                )
            )


def _calculated(symbol: str, left: Any, right: Any) -> Node:
    for side in (left, right):
        shows = getattr(side, "shows", NUMBERS)
        if shows == SYMBOLS:
            return symbols.combined(symbol, left, right)
        if shows == WORDS:
            return compared(symbol, left, right)
        if shows == HANDS:
            raise side.is_no_number()
    return calculate(symbol, left, right)


def _is_a_number_per_cell(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim < 2 and value.dtype.kind == "i" and _vectorised()


def _vectorised() -> bool:
    return getattr(running.get(), "vectorised", False)


def _not_thrown(roll: "Roll") -> OddsmithError:
    return OddsmithError(
        say(
            "{roll} has not been rolled yet. Inside a rule, throw it first, as in d(6).throw()",
            roll=brief(roll),
        )
    )


@final
class Roll:
    """Something random: a die, a dice expression, or a rule with its parameters.

    A roll is immutable and does no work until it is asked for `exact()` or `simulate()`.
    """

    __slots__ = ("__weakref__", "_node", "_operands", "_owner", "_use")
    __array_ufunc__ = None  # a NumPy number on the left must leave the operator to us

    def __init__(self, node: Node, operands: Sequence["Roll"] = ()) -> None:
        thrower = running.get()
        self._node, self._operands = node, operands
        # The call that made it, and what that has done with it so far.
        self._owner = thrower and thrower.token
        self._use: Any = None

    def exact(self) -> Result:
        """Work out every measure's whole distribution."""
        return obtain(self._node, Effort("exact"))

    def simulate(
        self,
        trials: int | None = None,
        seed: int | None = None,
        *,
        precision: float | None = None,
        jobs: int = 1,
        executor: Any = None,
    ) -> Result:
        """Roll `trials` times (100,000 unless told), or until no 95% interval is wider than `precision`."""
        return obtain(self._node, Effort.checked("simulate", trials, seed, precision, jobs, executor))

    def throw(self) -> Any:
        """Inside a rule, throw anew. It gives the face of a die, and what a rule returns."""
        if (thrower := running.get()) is None:
            raise OddsmithError(
                say(
                    "{roll}.throw() works only while a rule runs, so not in a default argument or at the "
                    "top of a file. Write {roll} there; for the odds, use .exact() or .simulate()",
                    roll=repr(self),
                )
            )
        return thrower.throw(self)

    def only(self, measure: str) -> "Roll":
        """One measure of this roll, as a die."""
        return Roll(Measure(self._node, measure), (self,))

    def outcomes(self) -> list[Any]:
        """All that it can show, ascending. So a rule knows the highest face of dice that it is given.

        >>> d([3, 1, 1]).outcomes()
        [1, 3]
        """
        node = self._node
        odds = node.odds(AFFORDABLE)
        if odds.cells > 1:
            raise SplitGrid.singly(odds.cells)
        possible = odds.only(odds.weights[:, 0] > 0).columns
        if node.shows != NUMBERS:
            return ascending(set(node.faces_in(possible)))
        node.require_numbers(possible)
        return sorted(set(node.measure_in(possible, VALUE)[:, 0].tolist()))

    def _then(self, build: Callable[..., Node], *details: Any) -> "Roll":
        return Roll(build(self._node, *details), (self,))

    def sum(self) -> "Roll":
        """Of a pool or a deal: its numbers, or its symbols, added up."""
        return self._then(pool_methods.sum_of)

    def highest(self, count: int = 1) -> "Roll":
        """Of a pool or a deal: the sum of its `count` highest faces."""
        return self._then(pool_methods.kept, "highest", _number_to_keep(count))

    def lowest(self, count: int = 1) -> "Roll":
        """Of a pool or a deal: the sum of its `count` lowest faces."""
        return self._then(pool_methods.kept, "lowest", _number_to_keep(count))

    def ranks(self, *ranks: int) -> "Roll":
        """Of a pool or a deal: the sum of the faces with these ranks, where 1 is the highest.

        `pool(9, d(6)).ranks(1, 8, 9)` adds the best, the eighth and the ninth. A rank beyond the pool is an
        error, and one that `without` happens to leave empty adds 0.
        """
        return self._then(pool_methods.kept, "ranks", *map(_rank, ranks))

    def without(self, theirs: "Roll | Sequence[Any]") -> "Roll":
        """Of a pool or a deal: the pool that is left when each of `theirs` removes a like one.

        `theirs` is another pool or deal, or a list of faces such as a thrown hand. What is left can be thrown
        or asked like any pool: `pool(4, d(6)).without(pool(2, d(6))).highest()`. With no dice, that is 0.
        """
        return self._against(theirs, pool_methods.without)

    def pairs(self, theirs: "Roll | Sequence[Any]") -> "Roll":
        """Of a pool or a deal: the symbols `wins`, `ties` and `losses` when it is paired with `theirs`.

        Both are sorted, and the highest meets the highest. Dice with no partner count for nothing. `theirs`
        is another pool or deal, or a list of numbers: `pool(3, d(6)).pairs(pool(2, d(6))).only("wins")`.
        """
        return self._against(theirs, pool_methods.pairs)

    def _against(self, theirs: Any, build: Callable[[Node, Node], Node]) -> "Roll":
        if isinstance(theirs, Roll):
            _require_two_dice(self, theirs)
            return Roll(build(self._node, theirs._node), (self, theirs))
        if not isinstance(theirs, list | tuple | range) or Roll in map(type, theirs[:MAX_DICE]):
            raise OddsmithError(
                say(
                    ".{method}(...) takes a pool, as in pool([d(8), d(6)]), or a list of faces, not {value}",
                    method=build.__name__,
                    value=quoted(theirs),
                )
            )
        return self._then(build, pool_methods.certain(theirs, self._node))

    def count(self, faces: Any) -> "Roll":
        """Of a pool or a deal: how many show this face, one of these, or one that this function accepts."""
        if isinstance(faces, Roll):
            raise _not_thrown(faces)
        faces = common(faces) if _is_a_number_per_cell(faces) else faces
        return self._then(pool_methods.count_of, faces)

    def largest_set(self) -> "Roll":
        """Of a pool or a deal: the most faces that are alike."""
        return self._then(pool_methods.largest_set_of)

    def longest_run(self) -> "Roll":
        """Of a pool or a deal: the most consecutive numbers, such as 3 for 4, 5 and 6."""
        return self._then(pool_methods.longest_run_of)

    def explode(self, symbol: str) -> "Roll":
        """Of a die with symbols: a face that has this symbol trades it for one more throw."""
        return self._then(symbols.exploding, str(symbol))

    def capped(self, **most: int) -> "Roll":
        """Of symbols: those named count only up to a number, which keeps large pools quick."""
        return self._then(symbols.capped, tuple([(name, _cap(name, cap)) for name, cap in most.items()]))

    def __getitem__(self, measure: str) -> Any:
        """Inside a rule, a measure of this roll's one throw in this call. Elsewhere, the same as `only`."""
        if not isinstance(measure, str):
            if self._node.shows == HANDS:  # also where it is looped over
                raise _not_thrown(self)
            raise TypeError(say("a roll is indexed by a measure's name, not by {value}", value=repr(measure)))
        thrower = running.get()
        return self.only(measure) if thrower is None else thrower.look(self, measure)

    def __call__(self, /, **names: Any) -> "Roll":
        """Notation with names in it can be given their values."""
        if not callable(self._node):
            raise TypeError(
                say("{roll} is a roll, and cannot be called; inside a rule, use .throw()", roll=repr(self))
            )
        return self._node(**names)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return repr(self._node)

    def __bool__(self) -> bool:
        raise _not_thrown(self)

    def __hash__(self) -> int:
        if running.get():
            raise OddsmithError(
                say(
                    "{roll} is put into a set or a dict, or sought in one, before it is thrown, so it "
                    "equals no number. Write .throw() after it",
                    roll=repr(self),
                )
            )
        return object.__hash__(self)

    def __str__(self) -> str:
        return self._as_text()

    def __format__(self, specification: str) -> str:
        return format(self._as_text(), specification)

    def _as_text(self) -> str:
        """In a rule, the text of a die is easily taken for that of its face."""
        if running.get() and not sys._getframe(2).f_code.co_filename.startswith(_PACKAGE):
            raise OddsmithError(
                say(
                    "{roll} is made into text before it is thrown. Write .throw() after it for its face, "
                    "or repr(...) around it for its notation",
                    roll=brief(self),
                )
            )
        return repr(self)

    def __reduce__(self) -> Any:
        return Roll, (self._node,)

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("/"), _operator("/", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    __eq__, __ne__ = _operator("=="), _operator("!=")  # type: ignore[assignment]

    def __neg__(self) -> "Roll":
        return self * -1


def node_of(roll: Roll) -> Node:
    return roll._node


def unowned(value: Any) -> Any:
    """Any value, but for a roll one that belongs to no call."""
    if type(value) is not Roll or value._owner is None:
        return value
    twin = Roll(value._node)
    twin._owner = None
    return twin


def family_of(roll: Roll) -> list[Roll]:
    """The roll, and every roll object that it was made from."""
    found, seen = [roll], {id(roll)}
    for each in found:
        for operand in each._operands:
            if id(operand) not in seen:
                seen.add(id(operand))
                found.append(operand)
    return found


def d(sides: int | Iterable[Any] | Mapping[Any, int]) -> Roll:
    """A die with the faces 1 to `sides`, or with the faces listed, or with so many of each face.

    A face is a number, a word, an enum's member, a tuple of those, or symbols.

    `d(12)`, `d([0, 0, 1, 2])`, `d({1: 3, 6: 1})`, `d(["club", "joker"])`, `d([{}, {"hit": 1, "boon": 1}])`
    """
    if type(sides) is not int:
        if isinstance(sides, np.ndarray) and _vectorised():
            sides = common(sides)
        if not isinstance(sides, int | np.integer) or isinstance(sides, bool):
            return Roll(listed(sides))
    return Roll(numbered(int(sides)))


def whole_number(value: Any, what: Callable[[], str]) -> int:
    """The one count that `value` stands for, in this call or in all the cells being worked out.

    `what` names it in an error. Rules come here in every call, so the words are put together only then.
    """
    if type(value) is not int:
        if isinstance(value, Roll):
            raise _not_thrown(value)
        if _vectorised() and getattr(value, "ndim", 0) > 1:
            raise OddsmithError(
                say("{what} depends on other dice, which needs a rule without vectorized=True", what=what())
            )
        is_numpys = isinstance(value, np.generic) or _is_a_number_per_cell(value)
        value = common(value) if is_numpys else value
    if not isinstance(value, int | float) or value < 0 or value % 1:
        raise OddsmithError(
            say("{what} must be a whole number, 0 or more, not {value}", what=what(), value=quoted(value))
        )
    return int(value)


def _number_to_keep(count: Any) -> int:
    return whole_number(count, lambda: say("the number of faces to keep"))


def _cap(symbol: str, most: Any) -> int:
    return whole_number(most, lambda: say("the cap on '{symbol}'", symbol=symbol))


def _rank(rank: Any) -> int:
    is_number = isinstance(rank, int | float | np.integer)
    if (rank < 1 or rank % 1) if is_number else not isinstance(rank, Roll | np.ndarray):
        raise OddsmithError(
            say(
                "ranks are whole numbers from 1, the highest, as in .ranks(1, 3); not {rank}",
                rank=quoted(rank),
            )
        )
    return whole_number(rank, lambda: say("a rank"))


def pool(count: int | Iterable[Roll], die: Roll | None = None) -> Roll:
    """Several dice at once. A throw gives a tuple of their faces, ascending.

    `pool(5, d(10))` has five like dice, and `pool([d(12), d(8), d(8)])` the dice listed. A die may be any
    roll. A pool or a deal in the list adds all that it holds.

    >>> round(pool([d(12), d(8), d(8)]).highest(2).exact()["value"].mean, 2)
    12.75
    """
    if die is None and isinstance(count, Iterable) and not isinstance(count, str | Mapping):
        return Roll(pooled(*_dice_in(count)))
    if not isinstance(die, Roll):
        raise OddsmithError(
            say(
                "a pool takes a number and a die, as in pool(5, d(10)), or a list of dice, as in "
                "pool([d(12), d(8)]), not {value}",
                value=quoted(count if die is None else die),
            )
        )
    if isinstance(count, Roll):
        raise OddsmithError(
            say(
                "{first} has not been rolled yet, so it is no number of dice. Inside a rule, throw it first. "
                "For these two dice, write pool([{first}, {second}])",
                first=brief(count),
                second=brief(die),
            )
        )
    size = whole_number(count, lambda: say("the number of dice in a pool"))
    return Roll(dice_pool(size, die._node))


def _dice_in(given: Iterable[Any]) -> list[Node]:
    dice = list(itertools.islice(given, MAX_DICE + 1))
    if not dice:
        raise OddsmithError(say("the list of a pool's dice is empty. For no dice, write pool(0, d(6))"))
    checked_count(len(dice))
    for place, die in enumerate(dice, 1):
        if not isinstance(die, Roll):
            raise OddsmithError(
                say(
                    "item {place} of the pool's list is {value}, and no die. Write dice such as d(8) or "
                    "roll('2d6')",
                    place=place,
                    value=quoted(die),
                )
            )
    return [die._node for die in dice]
