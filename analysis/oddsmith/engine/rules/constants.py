"""Named constants: the numbers and dice that a rulebook fixes, and that an edition may change."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from oddsmith.engine.chance.budget import MAX_NUMBER
from oddsmith.engine.rolls import Roll, running
from oddsmith.engine.rules.parameters import Constant, Dice, Number
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import say


@dataclass(frozen=True, eq=False, repr=False)
class _NumberConstant(Constant, Number):
    pass


@dataclass(frozen=True, eq=False, repr=False)
class _DiceConstant(Constant, Dice):
    def convert(self, name: str, value: Any) -> Any:
        if isinstance(value, list | tuple | dict | bool):
            raise OddsmithError(
                say(
                    "{name} must be dice notation, or a whole number, not {value}",
                    name=name,
                    value=quoted(value),
                )
            )
        return super().convert(name, value)

    def described(self) -> str:
        return say("dice notation, or a whole number")

    def is_book(self, value: Any) -> bool:
        return spelling(value) == spelling(self.book)


def spelling(dice: Any) -> str:
    """The same for d12, 1d12 and 1W12."""
    return re.sub(r"\b1?[dw](?=[\d{])", "d", repr(dice).casefold().replace(", ", ","))


def constant(
    book: float | str | Roll | Mapping[Any, float | str | Roll],
    meaning: str = "",
    *,
    usual: Iterable[Any] | None = None,
    low: float = -MAX_NUMBER,
    high: float = MAX_NUMBER,
) -> Any:
    """A number or dice that the rulebook fixes. A rule reads it through a parameter, which gives it its name.

        TARGET = constant(15, "What a check must reach.")

        @rule
        def check(skill, *, dice=constant("d20"), target=TARGET):
            return dice.throw() + skill >= target

    It can then be set on every rule that builds on `check`, and in an edition. Dice arrive unthrown.

    book:      the rulebook's value. A whole number stays whole; write 2.0 if it may become 2.5.
               A table such as {"torch": 20} for the parameter `sight` makes the constant `sight_torch`.
    usual:     the values that `solve` tries first; some around `book`, unless told.
    low, high: the limits of a number.
    """
    usual = None if usual is None else tuple(usual)
    if isinstance(book, Mapping) and book:
        entries = {
            key: constant(each, meaning, usual=usual, low=low, high=high) for key, each in book.items()
        }
        return Constant(book=book, meaning=meaning, entries=entries)
    if isinstance(book, str | Roll):
        dice = Dice().convert("constant(...)", book)
        return _DiceConstant(tuple(usual or ()), thrown=False, book=dice, meaning=meaning)
    if not isinstance(book, int | float) or isinstance(book, bool) or not math.isfinite(book):
        raise OddsmithError(
            say("a constant is a number, a roll or dice notation, not {value}", value=quoted(book))
        )
    whole = isinstance(book, int)
    if usual is None:
        usual = (each for each in _around(book) if low <= each <= high)
    kind = _NumberConstant(tuple(usual), low, high, whole, book=book, meaning=meaning)
    kind.convert("constant(...)", book)
    return kind


def _around(book: float) -> Iterable[float]:
    if isinstance(book, float):
        return dict.fromkeys(round((book or 1) * quarters / 4, 12) for quarters in range(1, 9))
    reach = min(max(3, abs(book) // 2), 50)
    return range(book - reach, book + reach + 1)


def assume(sentence: str) -> None:
    """Inside a rule: what only this branch assumes. The result repeats it, as it does those of `assumes`.

    if mounted:
        assume("A rider uses the horse's speed.")
    """
    if caller := running.get():
        caller.scope.run.usage.assumptions[sentence] = None
