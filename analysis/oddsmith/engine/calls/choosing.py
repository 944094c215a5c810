"""`choose`, and the record of the situations in which it was asked.

A choice cuts a call in two. What came before it leads to a *situation*, and what follows starts afresh, with
all the probability, from each of that situation's options. So results start from an *origin*: a row of the
inputs or, numbered on after those, an option. Best play later decides which option of each situation counts.
"""

import dataclasses
import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from oddsmith.engine.calls.call import Call, Interrupt
from oddsmith.engine.calls.keys import key_of
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rolls import Roll, running
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import count, say

Option = TypeVar("Option")
MAX_OPTIONS = 10_000
_ENGINE = str(Path(__file__).parents[1])
_MOST_ITEMS, _DEEPEST_PART = 24, 3  # of a variable, for a strategy to speak of


class Opposed(Exception):
    """A rule that was being played by habit has an opponent, whose best play must be worked out."""


@dataclass(frozen=True)
class Play:
    """How choices are made.

    Those that are not made `by_habit` are recorded, if the rule is being `solved`. If they are `described`,
    so is what the player knows, for a strategy to tell.
    """

    by_habit: bool
    solved: bool
    described: bool = False


class PerSituation(np.ndarray[Any, Any]):
    """A variable's value in each of many situations."""


class Seen(NamedTuple):
    """A choice as a person would see it. What is `known` is by the names in the rule's code."""

    code: CodeType
    line: int
    options: tuple[Any, ...]
    habit: int
    known: dict[str, Any]


class ChoicePoint(NamedTuple):
    """One call of `choose`: how many options it has, who chooses, and for a strategy what is seen."""

    options: int
    opponent: bool
    seen: Seen | None


class Decided(NamedTuple):
    """Situations in which one question was asked. From `first` on, each has `count` origins: its options."""

    first: int
    count: int  # type: ignore[assignment]


class Choices:
    """The situations that were met, and the edges that lead to them.

    Situations come in `blocks`, each with one question. An edge is an origin, a situation and a chance. The
    table adds `edges` as three arrays, and plain calls add `loose_edges` one by one.
    """

    def __init__(self, inputs: int) -> None:
        self.inputs, self.origins, self.situations = inputs, inputs, 0
        self.blocks: list[tuple[ChoicePoint, int]] = []
        self.edges: list[tuple[Array, Array, Array]] = []
        self.loose_edges: list[tuple[int, int, float]] = []

    def add(self, question: ChoicePoint, situations: int) -> Decided:
        """Number some new situations, and an origin for each of their options."""
        self.blocks.append((question, situations))
        found = Decided(self.origins, question.options)
        self.origins += situations * question.options
        self.situations += situations
        return found

    def all_edges(self) -> list[tuple[Array, ...]]:
        loose = tuple(map(np.array, zip(*self.loose_edges, strict=True)))
        return [*self.edges, loose] if loose else [*self.edges]

    def option_counts(self) -> Array:
        """How many options each situation has."""
        options = np.array([question.options for question, _ in self.blocks], np.intp)
        return options.repeat([size for _, size in self.blocks])

    def rows(self) -> Array:
        """For each origin, the row of the inputs that it came from."""
        before = np.zeros(self.situations, np.intp)
        for origins, situations, _ in self.all_edges():
            before[situations] = origins
        rows = np.concatenate([np.arange(self.inputs), before.repeat(self.option_counts())])
        while rows.max() >= self.inputs:  # an option that came from an option goes back further
            rows = rows[rows]
        return rows


def origin_of(tape: Sequence[tuple[Any, int]], row: int) -> int:
    """The origin of a call with this tape: the option of its last choice, or else its row."""
    for entry, pick in reversed(tape):
        if type(entry) is Decided:
            return int(entry.first + pick)
    return row


def choose(options: Iterable[Option], habit: Option | None = None, opponent: bool = False) -> Option:
    """Ask the player for one of some options, inside a rule that has an aim.

    The player knows the state and every die thrown so far, and no later one. The odds are those of best play
    for the aim, which the rule names with `maximise` or `minimise`.

    Parameters
    ----------
    options : iterable
        Up to 10,000 numbers, words, rolls or other values. Of equally good ones, the first
        is taken.
    habit : optional
        The option that is taken with `play="habit"`. Without it, the first is.
    opponent : bool, default False
        Whether the choice is made against the aim. An opponent always plays as well as possible.

    Returns
    -------
    object
        The option that was chosen.

    Examples
    --------
    >>> from oddsmith import choose, d, rule
    >>> @rule(maximise="face")
    ... def second_chance():
    ...     face = d(6).throw()
    ...     if choose(["keep", "reroll"]) == "reroll":
    ...         face = d(6).throw()
    ...     return {"face": face}
    >>> round(second_chance().exact()["face"].mean, 2)
    4.25
    """
    listed, usual, is_opposed = offered(options, habit, opponent)
    if len(listed) == 1:
        return listed[0]
    call: Any = running.get()
    seen = _seen(sys._getframe(1), listed, usual) if call.play.described else None
    try:
        return listed[call.decide(ChoicePoint(len(listed), is_opposed, seen))]  # type: ignore[no-any-return]
    except BaseException as error:
        call.note_break(error)
        raise


def offered(
    options: Iterable[Option], habit: Option | None = None, opponent: bool = False
) -> tuple[tuple[Option, ...], int, bool]:
    """Check a call of `choose`.

    Returns the open options, the habit's place among them, and whether an opponent chooses.
    """
    call = running.get()
    if call is None:
        raise OddsmithError(say("choose() works only while a rule runs"))
    if not isinstance(call, Call) or call.play is None:
        raise OddsmithError(
            say(
                "choose() needs to know what the player wants. Say so in the rule that it is in, as "
                'in @rule(maximise="win") or @process(..., minimise="score"); a part of such a rule '
                "is a plain function"
            )
        )
    listed = _listed(options)
    usual = 0 if habit is None else _place_of(habit, listed)
    if usual is None:
        raise OddsmithError(
            say(
                "the habit {habit} is none of the options, {options}",
                habit=quoted(habit),
                options=quoted(listed),
            )
        )
    if len(listed) == 1 or (call.play.by_habit and not opponent):
        return (listed[usual],), 0, False
    if not call.play.solved:
        call.note_break(interrupt := Interrupt(Opposed()))
        raise interrupt
    return tuple(listed), usual, bool(opponent)


def _listed(options: Iterable[Option]) -> list[Option]:
    if type(options) is list and 0 < len(options) <= MAX_OPTIONS:
        return options
    if isinstance(options, str | Roll) or not isinstance(options, Iterable):
        raise OddsmithError(
            say(
                'choose() takes a list of options, as in ["keep", "spend"], not {value}',
                value=quoted(options),
            )
        )
    listed = list(islice(options, MAX_OPTIONS + 1))
    if not listed:
        raise OddsmithError(say("choose() was given no options"))
    if len(listed) > MAX_OPTIONS:
        raise OddsmithError(
            say("choose() was given more than the limit of {limit} options", limit=count(MAX_OPTIONS))
        )
    # The order of a set of words differs from one run to the next, and ties go to the first.
    if isinstance(options, set | frozenset):
        listed.sort(key=lambda option: (0, option) if isinstance(option, int | float) else (1, repr(option)))
    return listed


def _place_of(habit: Any, options: Sequence[Any]) -> int | None:
    for place, option in enumerate(options):
        has_a_roll = isinstance(habit, Roll) or isinstance(option, Roll)
        is_habit = key_of(habit) == key_of(option) if has_a_roll else habit == option
        if is_habit:
            return place
    return None


def label_of(option: Any) -> Any:
    """The number or the word by which a strategy names an option."""
    if isinstance(option, Enum):
        return option.name
    if isinstance(option, np.generic):
        return option.item()
    return option if isinstance(option, str | int | float) else getattr(option, "__name__", repr(option))


def _seen(frame: FrameType, options: Sequence[Any], habit: int) -> Seen:
    """A choice as the player sees it, from the frames of the user's functions that are running."""
    functions = []
    caller: FrameType | None = frame
    while caller and not caller.f_code.co_filename.startswith(_ENGINE):
        functions.append((caller.f_code.co_name, dict(caller.f_locals)))
        caller = caller.f_back
    return Seen(frame.f_code, frame.f_lineno, tuple(map(label_of, options)), habit, known_in(functions))


def known_in(functions: Iterable[tuple[str, Mapping[str, Any]]]) -> dict[str, Any]:
    """The numbers and words in the variables of some functions, by the names that the rule has for them.

    The innermost function comes first. A name that is taken already gets its function's in front.
    """
    known: dict[str, Any] = {}
    for function, variables in functions:
        for name, value in variables.items():
            if name.isidentifier():
                for part, found in _parts(name, value):
                    if known.setdefault(part, found) is not found:
                        known[f"{function}.{part}"] = found
    return known


def _parts(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The numbers and words in a value, each with the name by which the rule would get at it."""
    if isinstance(value, int | float | str | PerSituation):
        yield name, value
        return
    inner: dict[str, Any] = {}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        inner = {f".{field.name}": getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, Mapping):
        inner = {f".{key}": item for key, item in islice(value.items(), _MOST_ITEMS)}
    elif isinstance(value, tuple | list):
        names = [f".{field}" for field in getattr(value, "_fields", ())]
        inner = dict(zip(names or [f"[{at}]" for at in range(_MOST_ITEMS)], value, strict=False))
    elif isinstance(value, set | frozenset):
        yield name, ", ".join(sorted(map(str, value))) or "-"
    elif isinstance(value, Enum | np.generic) or _is_a_value(value):
        yield name, label_of(value)
    if depth < _DEEPEST_PART:
        for key, part in inner.items():
            yield from _parts(name + key, part, depth + 1)


def _is_a_value(value: Any) -> bool:
    """Whether it is equal by what it holds, as a deck is, and no mere object, such as a roll
    or an iterator.
    """
    if not isinstance(value, Hashable) or callable(value):
        return False
    return any("__eq__" in vars(base) for base in type(value).__mro__[:-1])


def scored_so_far(scores: Mapping[str, Any] | None) -> dict[str, Any]:
    """What the step has scored before a choice.

    That is part of each option's worth, and so tells situations apart.
    """
    return {f"<{name} scored": amount for name, amount in (scores or {}).items()}


def history(tape: Sequence[tuple[Any, int]]) -> dict[str, Any]:
    """The throws and choices so far, for situations that no variable tells apart. "<" marks their names."""
    found: dict[str, Any] = {}
    throws = choices = 0
    for entry, pick in tape:
        if isinstance(entry, Decided):
            choices += 1
            found[f"<choice {choices}"] = pick + 1
            continue
        throws += 1
        for name, column in entry.columns.items():
            label = f"<throw {throws} {name}" if len(entry.columns) > 1 else f"<throw {throws}"
            found[label] = column[pick]
    return found
