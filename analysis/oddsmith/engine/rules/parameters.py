"""What a rule's parameters may be.

Each has a *kind*, which checks and converts a value, and knows the *usual* ones. A rule attaches one with
`Annotated`, or it follows from the default. Readings, constants and shared dice are *of the game*: set once,
they hold in every rule that is called.
"""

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
    """The kind that takes anything at all, as an unannotated parameter without a default does."""

    usual: Sequence[Any] = ()
    clues: Clues | None = field(default=None, kw_only=True, repr=False)  # to what a typed `no` means

    @property
    def shared_as(self) -> Hashable | None:
        """Not None if the value comes from the ruleset, and holds in the rules that are called as well.

        Parameters of one name share a value only if this is equal, too.
        """
        return None

    def convert(self, name: str, value: Any) -> Any:
        """Check a value as it was given or typed for the parameter `name`, and return it in
        its proper type.
        """
        if isinstance(value, TypedWord) and self.clues:
            return self.clues.meaning(value)
        return value.item() if isinstance(value, np.generic) else value

    def argument(self, value: Any) -> Any:
        """What the function gets for a converted value."""
        return value

    def described(self) -> str:
        """What it takes, in words for the user."""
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
        """Stands in for every operator, so that a constant which is used as a number says what to write."""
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
    """The kind of a parameter that is a number.

    Parameters
    ----------
    usual : sequence, optional
        The values that come up in play, which are swept when the parameter is left out.
    low, high : number, optional
        The limits. Any other value is refused.
    whole : bool or None, default True
        False if it may have a fraction. With None it arrives just as it was given.
    positive : bool, default False
        Whether it must be above 0.
    words : dict, optional
        Names that may be typed for some values, such as `{"hard": -4}`.
    bands : dict, optional
        Names for ranges of values, which tables show beside them.

    Examples
    --------
    >>> from typing import Annotated
    >>> from oddsmith import Number, d, rule
    >>> @rule
    ... def climb(modifier: Annotated[int, Number(range(-4, 5), words={"hard": -4})]):
    ...     return {"success": d(20).throw() + modifier >= 11}
    >>> round(climb("hard").exact()["success"].mean, 2)
    0.3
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
        if type(value) is int and self.whole is not False and self.allows(value):
            return value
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
        """As `convert`, for an array with a value for each cell."""
        plain = np.asarray(values)
        is_whole = plain.size and plain.dtype == np.int64
        if is_whole and self.allows(int(plain.min())) and self.allows(int(plain.max())):
            return values.astype(float) if self.whole is False else values
        allowed = self.allows(values)
        if not np.all(allowed):
            raise self._refusal(name, values[~allowed][0])
        if self.whole is None:
            return values
        return values.astype(np.int64 if self.whole else float, copy=False)

    def allows(self, value: Any) -> Any:
        allowed = (value >= self.low) & (value <= self.high) & ((value > 0) | (not self.positive))
        if type(value) is int or getattr(value, "dtype", None) == np.int64:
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
    """The kind of a parameter that is one of some options.

    Parameters
    ----------
    usual : sequence
        The options. They may be typed in any case, and are swept when the parameter is left out.

    Examples
    --------
    >>> from typing import Annotated
    >>> from oddsmith import Choice, d, rule
    >>> @rule
    ... def shot(reach: Annotated[str, Choice(("close", "far"))]):
    ...     return {"hit": d(10).throw() > (3 if reach == "close" else 7)}
    >>> round(shot("far").exact()["hit"].mean, 2)
    0.3
    """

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
    """The kind of a parameter that settles a point which the rulebook leaves open.

    Every result names its readings, and one that is set holds in all the rules that are called.

    Parameters
    ----------
    usual : sequence
        The options. The first is the default.
    meaning : str, optional
        A sentence that says what is open.
    assumed : str, optional
        What the default assumes, if the rulebook does not back it.
    notation : tuple of str, optional
        If given, any dice expression in these names is an option, too.

    Examples
    --------
    >>> from typing import Annotated
    >>> from oddsmith import Reading, d, rule
    >>> Tie = Annotated[str, Reading(("defender", "attacker"), "Who wins a tie.")]
    >>> @rule
    ... def clash(*, tie: Tie):
    ...     lead = d(4).throw() - d(4).throw()
    ...     return {"win": lead > 0 or (lead == 0 and tie == "attacker")}
    >>> clash().exact()["win"].mean, clash(tie="attacker").exact()["win"].mean
    (0.375, 0.625)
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
    """The value as notation, once it is known to have no names but those allowed."""
    try:
        formula = Formula(str(value))
        if strangers := [used for used in formula.names if used not in allowed]:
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
    """The kind of a parameter that is a roll, a pinned face, or a list of them.

    A parameter whose default is a roll has this kind already.

    Parameters
    ----------
    usual : sequence, optional
        Other dice that are worth trying.
    thrown : bool, default True
        Whether the rule gets the faces. If not, it gets the rolls, and throws them itself.
    shared : bool, default False
        Whether it can be swapped from any rule that builds on this one.
    throw_of : tuple, optional
        The name and the declaration of a constant. Until it is swapped, it is a throw of that.

    Examples
    --------
    >>> from typing import Annotated
    >>> from oddsmith import Dice, Roll, d, rule
    >>> @rule
    ... def twice(weapon: Annotated[Roll, Dice(thrown=False)] = d(6)):
    ...     return weapon.throw() + weapon.throw()
    >>> round(twice(weapon="d8").exact()["value"].mean, 2)
    9.0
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
            return tuple(self.convert(name, die) for die in value)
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
    """One thing that can be set on a rule: its name, its kind, its default and its usual values."""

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
        """Whether it is a reading or a constant, as against what describes a character or a situation."""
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
        """The parameter with the values that are usual under these settings of its game."""
        usual_under = getattr(self.kind, "usual_under", None)
        return replace(self, usual=tuple(usual_under(settings))) if usual_under and settings else self

    def converted(self, value: Any) -> Any:
        return None if value is None and self.default is None else self.kind.convert(self.name, value)

    def is_default(self, value: Any) -> bool:
        """Whether the value prints as the default does. Rolls cannot be compared in any other way."""
        return repr(value) == repr(self.default)


def throws_among(parameters: Mapping[str, Parameter]) -> dict[str, str]:
    """The dice that are a throw of a constant, and that constant's name."""
    kinds = {name: parameter.kind for name, parameter in parameters.items()}
    return {
        name: kind.throw_of[0] for name, kind in kinds.items() if isinstance(kind, Dice) and kind.throw_of
    }
