"""The list in a roster's column `actions`: what a fighter does, in its order of preference.

    whirl if foes >= 2 > bash at Troll > slash at Rat first

Each step names an action. `at` names the rows that it may be used on, the preferred one first; with `first`,
all others may be too, after those. `if` sets limits, joined by `and`: on how many `foes` or `allies` stand,
on a whole-number field of the fighter, such as `lp`, or on one of its target, such as `target.lp`.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown

HEAD_COUNTS = ("foes", "allies")
TARGET = "target."
MAX_STEPS = 50

_QUOTED = r'"(?:[^"]|"")*"'
_BETWEEN_STEPS = re.compile(rf"({_QUOTED})|>(?!=)")
_BETWEEN_NAMES = re.compile(rf"({_QUOTED})|,")
_BEFORE_LIMITS = re.compile(rf"({_QUOTED})| if ", re.IGNORECASE)
_BEFORE_NAMES = re.compile(" at ", re.IGNORECASE)
_LIMIT = re.compile(r"([\w.]+) ?(>=|<=|≥|≤) ?(-?[0-9]{1,9})")
_NEEDS_QUOTES = re.compile(r'[>,"]|(^| )(if|first)( |$)', re.IGNORECASE)


@dataclass(frozen=True)
class Limit:
    """`what` is one of HEAD_COUNTS or a field: the fighter's own, or with `of_target` its target's."""

    what: str
    at_least: bool
    number: int
    of_target: bool = False

    def holds(self, value: Any) -> Any:
        """For a number, or for each in an array."""
        return value >= self.number if self.at_least else value <= self.number

    def __str__(self) -> str:
        return f"{TARGET * self.of_target}{self.what} {'>=' if self.at_least else '<='} {self.number}"


@dataclass(frozen=True)
class Step:
    """An action, the rows that it is aimed `at`, whether `only` at those, and the `limits` on its use."""

    action: str
    at: tuple[str, ...] = ()
    only: bool = False
    limits: tuple[Limit, ...] = ()

    def ranking(self, rows: Sequence[str]) -> list[int]:
        """The places of those who may be its target, the preferred first. `rows` has each one's name."""
        order = {name.casefold(): rank for rank, name in enumerate(self.at)}
        ranks = [order.get(row.casefold(), len(order)) for row in rows]
        allowed = [place for place, rank in enumerate(ranks) if not self.only or rank < len(order)]
        return sorted(allowed, key=ranks.__getitem__)

    def __str__(self) -> str:
        text = self.action
        if self.at:
            text += f" at {', '.join(map(_written_name, self.at))}{'' if self.only else ' first'}"
        if self.limits:
            text += f" if {' and '.join(map(str, self.limits))}"
        return text


def written(steps: Iterable[Step]) -> str:
    """The text of a cell, which `parsed` reads back."""
    return " > ".join(map(str, steps))


def _written_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name


def _read_name(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, text) else text


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    """At each separator outside quotation marks. The pattern's one group is what stands inside them."""
    pieces, start = [], 0
    for found in separator.finditer(text):
        if not found[1]:
            pieces.append(text[start : found.start()].strip())
            start = found.end()
    return [*pieces, text[start:].strip()]


def _spelt(kind: str, word: str, names: Collection[str]) -> str:
    """The name as the system spells it. A space may stand for an underscore."""
    if word in names:
        return word
    for name in names:
        if name.casefold() == word.casefold().replace(" ", "_"):
            return name
    raise unknown(kind, word, names)


def _limit(text: str, numbers: Collection[str]) -> Limit:
    if not (found := _LIMIT.fullmatch(text)):
        raise OddsmithError(
            say(
                "{text} is no condition. Write one with >= or <=, as in 'foes >= 2' or 'target.lp <= 3'",
                text=quoted(text),
            )
        )
    known = [*HEAD_COUNTS, *numbers, *(TARGET + name for name in numbers)]
    what = _spelt("number", found[1], known)
    return Limit(what.removeprefix(TARGET), found[2] in (">=", "≥"), int(found[3]), what.startswith(TARGET))


def _step(text: str, actions: Collection[str], numbers: Collection[str]) -> Step:
    head, *conditions = _split(text, _BEFORE_LIMITS)
    parts = (part for condition in conditions for part in re.split("(?i) and ", condition))
    limits = tuple(_limit(part, numbers) for part in parts)
    # An action's own name may have the word in it, as `strike_at_once` has.
    names = sorted(actions, key=len, reverse=True)
    for name in names:
        if found := re.fullmatch(rf"(?i){name.replace('_', '[_ ]')}(?: at (.+?)( first)?)?", head):
            rows = tuple(map(_read_name, _split(found[1], _BETWEEN_NAMES))) if found[1] else ()
            return Step(head if head in actions else name, rows, bool(rows) and not found[2], limits)
    raise unknown("action", _BEFORE_NAMES.split(head)[0], actions)


def parsed(text: str, actions: Collection[str], numbers: Collection[str]) -> tuple[Step, ...]:
    """The steps of a cell. `actions` are the system's, and `numbers` its whole-number fields."""
    pieces = [piece for piece in _split(" ".join(text.split()), _BETWEEN_STEPS) if piece]
    if len(pieces) > MAX_STEPS:
        raise OddsmithError(say("a list of actions is limited to {limit} steps", limit=MAX_STEPS))
    return tuple(_step(piece, actions, numbers) for piece in pieces)
