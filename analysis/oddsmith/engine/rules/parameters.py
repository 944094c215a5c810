"""What a rule's parameters may be. A rule attaches a kind with `Annotated`."""

import inspect
import math
import numbers
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.engine.calls.cases import Cells
from oddsmith.engine.chance.budget import MAX_NUMBER
from oddsmith.engine.dice.die import Fixed
from oddsmith.engine.notation import Formula, closed
from oddsmith.engine.rolls import Roll
from oddsmith.engine.rules.typed_words import Clues, TypedWord
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import count, say, word
from oddsmith.text.spelling import nearest, unknown

REQUIRED: Any = inspect.Parameter.empty


@dataclass(frozen=True, eq=False)
class Kind:
    """Anything at all: what an unannotated parameter without a default takes."""

    usual: Sequence[Any] = ()
    clues: Clues | None = field(default=None, kw_only=True, repr=False)  # to what a typed `no` means

    @property
    def shared_as(self) -> Hashable | None:
        """Not None if its value comes from the ruleset, and holds in the rules that are called as well."""
        return None

    def convert(self, name: str, value: Any) -> Any:
        if isinstance(value, TypedWord) and self.clues:
            return self.clues.meaning(value)
        return value.item() if isinstance(value, np.generic) else value

    def argument(self, value: Any) -> Any:
        """What the function gets for a converted value."""
        return value

    def described(self) -> str:
        return say("any value")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Constant(Kind):
    """A number or dice that the rulebook fixes. `constant` makes one."""

    book: Any
    meaning: str = ""
    entries: Mapping[Any, "Constant"] = field(default_factory=dict)  # of a table, each a constant of its own

    @cached_property
    def shared_as(self) -> Hashable:
        return "constant", repr(self.book)

    def is_book(self, value: Any) -> bool:
        return bool(value == self.book)

    def __repr__(self) -> str:
        return f"constant({self.book!r})"

    def _misused(self, *_: Any) -> Any:
        raise OddsmithError(
            say(
                "{constant} has a value only as the default of a rule's parameter. Write def "
                "check(skill, *, target=TARGET), and use target",
                constant=repr(self),
            )
        )

    def __eq__(self, other: object) -> bool:
        return self._misused() if isinstance(other, numbers.Number) else self is other

    __hash__ = object.__hash__
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __index__ = _misused
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = throw = _misused
    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = _misused


@dataclass(frozen=True, eq=False)
class Number(Kind):
    """A parameter that is a number: `level: Annotated[int, Number(range(1, 21), low=1)]`.

    usual:     the values that come up in play, which are swept when it is left out.
    low, high: the limits. Any other value is refused.
    whole:     False if it may have a fraction. With None it arrives just as it was given.
    positive:  it must be above 0.
    words:     names that may be typed for some values, such as {"hard": -4}.
    bands:     names for ranges of values, which tables show beside them.
    """

    low: float = -MAX_NUMBER
    high: float = MAX_NUMBER
    whole: bool | None = True
    positive: bool = False
    words: Mapping[str, int] = field(default_factory=dict)
    bands: Mapping[str, range] = field(default_factory=dict)
    # What the table calls the sum of this and the value that it modifies.
    sum_name: str = ""
    # From an edition's settings to the usual values there, if they depend on it, as attributes do on the die.
    usual_under: Callable[[Mapping[str, Any]], Sequence[Any]] | None = None

    def convert(self, name: str, value: Any) -> Any:
        if isinstance(value, Cells):
            return self.convert_all(name, value)
        if isinstance(value, str) and value.casefold() in self.words:
            return self.words[value.casefold()]
        if not isinstance(value, numbers.Real | np.bool_) or not self.allows(value):
            raise self._refusal(name, value)
        if self.whole is None:
            return super().convert(name, value)
        number: Any = value
        return int(number) if self.whole else float(number)

    def convert_all(self, name: str, values: Any) -> Any:
        allowed = self.allows(values)
        if not np.all(allowed):
            raise self._refusal(name, values[~allowed][0])
        if self.whole is None:
            return values
        return values.astype(np.int64 if self.whole else float, copy=False)

    def allows(self, value: Any) -> Any:
        allowed = (value >= self.low) & (value <= self.high) & ((value > 0) | (not self.positive))
        if type(value) is int:
            return allowed
        return allowed & (value % 1 == 0) if self.whole and np.all(allowed) else allowed

    def _refusal(self, name: str, value: Any) -> OddsmithError:
        if isinstance(value, Iterable) and not isinstance(value, str):
            return OddsmithError(say("{name} takes one value here; use sweep() for several", name=name))
        limits = self._range(show_limit=isinstance(value, numbers.Real) and abs(float(value)) > MAX_NUMBER)
        refusal = say(
            "{name} must be {allowed}, not {value}.", name=name, allowed=limits, value=quoted(value)
        )
        if close := nearest(value, self.words):
            refusal += " " + say("Did you mean '{name}'?", name=close)
        return OddsmithError(refusal)

    def described(self) -> str:
        return self._range(show_limit=False)

    def _range(self, show_limit: bool) -> str:
        text = say("a whole number") if self.whole else say("a number")
        if self.high < MAX_NUMBER or show_limit:
            low, high = _bound(self.low), _bound(self.high)
            if self.high >= 10_000:
                high = say("the limit of {number}", number=high)
            if self.positive:
                text = say("{kind} above 0, up to {high}", kind=text, high=high)
            else:
                text = say("{kind} from {low} to {high}", kind=text, low=low, high=high)
        elif self.positive:
            text = say("{kind} above 0", kind=text)
        elif self.low > -MAX_NUMBER:
            text = say("{kind} of {low} or more", kind=text, low=word(float(self.low)))
        if not self.words:
            return text
        return say("{kind} or one of {words}", kind=text, words=", ".join(self.words))


def _bound(limit: float) -> str:
    return count(int(limit)) if limit % 1 == 0 else word(float(limit))


@dataclass(frozen=True, eq=False)
class Choice(Kind):
    """A parameter that is one of some options: `reach: Annotated[str, Choice(("close", "far"))]`."""

    def convert(self, name: str, value: Any) -> Any:
        spelt = {str(option).casefold(): option for option in self.usual}
        if "yes" in spelt or "true" in spelt:
            yes, no = ("yes", "no") if "yes" in spelt else (True, False)
            spelt = {"yes": yes, "true": yes, "no": no, "false": no} | spelt
        if str(value).casefold() not in spelt:
            raise unknown("value", value, self.usual, name)
        return spelt[str(value).casefold()]

    def described(self) -> str:
        return ", ".join(map(str, self.usual))


@dataclass(frozen=True, eq=False)
class Reading(Choice):
    """A point that the rulebook leaves open. The first option is the default.

    `assumed` says what the default assumes, if the rulebook does not back it. With `notation`, any dice
    expression in those names is an option, too.
    """

    meaning: str = ""
    assumed: str = ""
    notation: tuple[str, ...] | None = None

    @property
    def shared_as(self) -> Hashable:
        return tuple(self.usual)

    def assumption(self, value: Any) -> str:
        return self.assumed if str(value) == str(self.usual[0]) else ""

    def convert(self, name: str, value: Any) -> Any:
        if self.notation is None or str(value).casefold() in self.usual:
            return super().convert(name, value)
        return value if isinstance(value, Roll) else _checked_notation(name, value, self.notation, self.usual)

    def described(self) -> str:
        options = super().described()
        return options if self.notation is None else say("{options}, or any dice notation", options=options)


def _checked_notation(name: str, value: Any, allowed: Sequence[str], usual: Sequence[str] = ()) -> str:
    try:
        formula = Formula(str(value))
        if strangers := [each for each in formula.names if each not in allowed]:
            what = "value" if str(value).isalpha() else "name"
            if not usual and not allowed:
                raise OddsmithError(
                    say("{value} is no number and no dice, such as 2d6+1", value=quoted(value))
                )
            raise unknown(what, strangers[0], [*usual, *allowed])
        if not formula.names:
            formula.bind({})
    except OddsmithError as error:
        raise OddsmithError(f"{name}: {error}") from None
    return str(value)


@dataclass(frozen=True, eq=False)
class Dice(Kind):
    """A roll, a pinned face, or a list of them. The rule gets the faces or, if not `thrown`, the rolls.

    One that is `shared` can be swapped from any rule that builds on this one. Until it is, it is a throw of
    the constant whose name and declaration are in `throw_of`, if there is one.
    """

    thrown: bool = True
    shared: bool = False
    throw_of: tuple[str, Constant] | None = None

    @property
    def shared_as(self) -> Hashable | None:
        return "dice" if self.shared else None

    def argument(self, value: Any) -> Any:
        return value if self.thrown or isinstance(value, Roll) else Roll(Fixed(value))

    def convert(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            node = closed(_checked_notation(name, value, ()))
            assert node is not None
            return Roll(node)
        if type(value) in (list, tuple):
            return tuple(self.convert(name, each) for each in value)
        if isinstance(value, Roll | Mapping):
            return value
        if isinstance(value, bool | np.bool_):
            return bool(value)
        return _FACE.convert(name, value)

    def described(self) -> str:
        return say("dice notation, or a face")


_FACE = Number(low=-(10**18), high=10**18)
ANY_NUMBER = Number(low=-math.inf, high=math.inf, whole=None)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    default: Any = REQUIRED
    usual: Sequence[Any] = ()
    positional: bool = True
    passed: bool = True  # a constant that only stands behind a die is not handed to the function
    entry_of: tuple[str, Any] | None = None  # the table that the function gets it in, and its key there

    @property
    def required(self) -> bool:
        return self.default is REQUIRED

    @property
    def is_reading(self) -> bool:
        return isinstance(self.kind, Reading)

    @property
    def is_constant(self) -> bool:
        return isinstance(self.kind, Constant)

    @property
    def is_of_the_game(self) -> bool:
        """A reading or a constant, as against what describes a character or a situation."""
        return isinstance(self.kind, Reading | Constant)

    @property
    def is_dice(self) -> bool:
        return isinstance(self.kind, Dice)

    @property
    def takes_cells(self) -> bool:
        """Whether its values in many cells can be one array."""
        return self.kind.shared_as is None and (isinstance(self.kind, Number) or type(self.kind) is Kind)

    @property
    def is_list_of_dice(self) -> bool:
        return self.is_dice and isinstance(self.default, tuple)

    def under(self, settings: Mapping[str, Any]) -> "Parameter":
        """With the values that are usual under these settings of its game."""
        usual_under = getattr(self.kind, "usual_under", None)
        return replace(self, usual=tuple(usual_under(settings))) if usual_under and settings else self

    def converted(self, value: Any) -> Any:
        return None if value is None and self.default is None else self.kind.convert(self.name, value)

    def is_default(self, value: Any) -> bool:
        """By looks, since rolls do not compare."""
        return repr(value) == repr(self.default)


def throws_among(parameters: Mapping[str, Parameter]) -> dict[str, str]:
    """The dice that are a throw of a constant, and that constant's name."""
    kinds = {name: each.kind for name, each in parameters.items()}
    return {
        name: kind.throw_of[0] for name, kind in kinds.items() if isinstance(kind, Dice) and kind.throw_of
    }
