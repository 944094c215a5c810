"""Plain calls: one for each way that the dice can fall.

A tape holds what each throw shows. A call that throws past the end of its tape takes one outcome and goes
on, and the other outcomes wait, each with a tape of its own.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from oddsmith.engine.calls.blame import blamed
from oddsmith.engine.calls.call import Call, Interrupt, Negligible, Row
from oddsmith.engine.calls.choosing import Choices, Decided, Question, history, origin_of
from oddsmith.engine.calls.luck import Luck, Odds
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.calls.tables import Source
from oddsmith.engine.chance.outcomes import UNRESOLVED
from oddsmith.engine.dice.node import Node
from oddsmith.errors import OddsmithError
from oddsmith.text.language import count, say

Tape = tuple[tuple[Any, int], ...]  # each a Source, or a Decided
Inputs = Sequence[Sequence[Any]]
# From a row of each table of inputs to the function's arguments. It throws the dice among them.
Arguments = Callable[[Call, Inputs], dict[str, Any]]
# From what the function returned to something hashable.
Finish = Callable[[Call, Any], Any]
NEGLIGIBLE = 1e-22
MOST_ROLLS = 1000
_WANTS_ROLLS = re.compile(
    "'int' object (is not subscriptable|has no attribute '(only|exact|simulate|throw)')"
)

_FREE_THROWS = 4  # so many take about as long as the rest of a call


def too_many_rolls(function: Any) -> Exception:
    cause = say("one call makes more than {limit} rolls; write a loop as a @process", limit=count(MOST_ROLLS))
    return blamed(function, OddsmithError(cause), {})


def _as_numpy(row: Row) -> Row:
    return {name: np.asarray(value)[()] for name, value in row.items()}


class Inconsistent(Exception):
    """With the same arguments and the same throws, the function did something else."""


class PlainCalls(Call):
    def __init__(
        self, scope: Surroundings, function: Any, finish: Finish, as_numpy: bool, lists: Mapping[str, Any]
    ) -> None:
        self._lists = lists
        self._function, self._finish, self.vectorised = function, finish, as_numpy
        self._luck: Luck | None = None
        self._tape: Tape = ()
        self._waiting: list[tuple[Tape, float]] = []
        self._position, self._amount = 0, 1.0
        self.opening = 0  # how many throws went into the arguments
        self._has_begun = self._is_probing = False
        self.lost = 0.0
        self.choices, self.owner = Choices(1), 0  # where choices are noted, and the row that is being called
        super().__init__(scope)

    def row(self, node: Node) -> tuple[Node, Row]:
        if self._position == len(self._tape):
            self._branch(node)
        source, pick = self._tape[self._position]
        self._position += 1
        if type(source) is Decided:
            raise Interrupt(Inconsistent())
        row = source.mappings.get(pick) or source.mapping(pick)
        if UNRESOLVED in row:
            self.fate = max(self.fate, row[UNRESOLVED])
        return source.node, _as_numpy(row) if self.vectorised else row

    def face_in(self, source: Source, values: Sequence[Any]) -> Any:
        if self.vectorised:
            return super().face_in(source, [np.asarray(each)[()] for each in values])
        return values[0] if source.is_a_number else super().face_in(source, values)

    def decide(self, question: Question) -> int:
        if self._position == len(self._tape):
            self._ask(question)
        decided, pick = self._tape[self._position]
        self._position += 1
        if type(decided) is not Decided or decided.count != question.options:
            raise Interrupt(Inconsistent())
        return pick % question.options

    def _ask(self, question: Question) -> None:
        self._going_on()
        tape, choices = self._tape, self.choices
        if seen := question.seen:
            before = history([each for each, _ in tape], [pick for _, pick in tape])
            question = question._replace(seen=seen._replace(known=seen.known | before))
        choices.loose_edges.append((origin_of(tape, self.owner), choices.situations, self._amount))
        decided = choices.add(question, 1)
        self._waiting += [((*tape, (decided, option)), 1.0) for option in range(question.options - 1, 0, -1)]
        self._tape = (*tape, (decided, 0))
        self._amount = 1.0

    def _going_on(self) -> Luck:
        if self._luck is None:
            raise Interrupt(Inconsistent())
        if len(self._tape) >= MOST_ROLLS:
            raise Interrupt(too_many_rolls(self._function))
        if self._amount < NEGLIGIBLE and isinstance(self._luck, Odds):
            raise Negligible
        return self._luck

    def _branch(self, node: Node) -> None:
        luck = self._going_on()
        try:
            split = luck.ends if self._is_probing and isinstance(luck, Odds) else luck.split
            source, options = split(node, self._amount)
        except Exception as error:
            raise Interrupt(error) from None
        # The order decides which measure is met first: arguments go upwards, and later throws downwards.
        *others, (pick, self._amount) = options if self._has_begun else options[::-1]
        tape = self._tape
        self._waiting += [((*tape, (source, other)), amount) for other, amount in others]
        self._tape = (*tape, (source, pick))

    def _call(self, arguments: Arguments, inputs: Inputs) -> Any:
        self.begin()
        self._position, self._has_begun = 0, False
        given: dict[str, Any] = {}
        try:
            given = arguments(self, inputs)
            self.opening, self._has_begun = self._position, True
            result = self._finish(self, self._returned(given))
        except Interrupt as interrupt:
            raise interrupt.error from None
        except Exception as error:
            raise blamed(self._function, error, given) from None
        if self._position < len(self._tape):
            raise Inconsistent
        return result

    def _returned(self, given: dict[str, Any]) -> Any:
        try:
            return self._function(**given)
        except (TypeError, AttributeError) as error:
            if not self._lists or not _WANTS_ROLLS.search(str(error)):
                raise
        # It treats a list of dice as rolls, so it wants those and not their faces.
        return self._function(**{**given, **self._lists})

    def branches(
        self, luck: Luck, arguments: Arguments, inputs: Inputs, tape: Tape = (), amount: float = 1.0
    ) -> Iterator[tuple[Any, float, Tape]]:
        """Each way that a call can go on from `tape`: its result, its share of `amount`, and its throws."""
        waiting = [(tape, amount)]
        while waiting:
            self._luck, self._waiting = luck, waiting
            self._tape, self._amount = waiting.pop()
            throws = len(self._tape)
            luck.spend(throws / _FREE_THROWS if throws > _FREE_THROWS else 1, len(waiting))
            try:
                yield self._call(arguments, inputs), self._amount, self._tape
            except Negligible:
                self.lost += self._amount

    def first_tape(self, luck: Luck, arguments: Arguments, inputs: Inputs) -> Tape | None:
        """The throws of one call. None if it got lost in a far tail, before its last throw."""
        self._luck, self._waiting, self._tape, self._amount = luck, [], (), 1.0
        self._is_probing = True
        try:
            self._call(arguments, inputs)
        except Negligible:
            return None
        finally:
            self._is_probing = False
        return self._tape

    def again(self, arguments: Arguments, inputs: Inputs, tape: Tape) -> Any:
        """The result for throws that are all known."""
        self._luck, self._tape = None, tape
        return self._call(arguments, inputs)
