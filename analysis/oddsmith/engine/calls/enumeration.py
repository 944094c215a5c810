"""Plain play, once for each way that the dice can fall.

A *tape* holds what each throw shows. A call that throws past the end of its tape takes one outcome and goes
on, and the other outcomes wait, each with a tape of its own. So a rule that throws a d6, and on a 6 another,
is called 11 times: once for each leaf of its tree of throws.
"""

import math
import random
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from oddsmith.engine.calls.call import (
    MOST_THROWS,
    Call,
    Excluded,
    Interrupt,
    active,
    hidden_condition,
    too_many_throws,
)
from oddsmith.engine.calls.choosing import ChoicePoint, Choices, Decided, history, origin_of, scored_so_far
from oddsmith.engine.calls.error_location import RuleError
from oddsmith.engine.calls.freezing import Unfreezable
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.sources import Odds, Source, Unfinished
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rolls import running

Tape = tuple[tuple[Any, int], ...]  # each a Source or a Decided, and the row that it gave
STRIDE = 7919  # a prime, so that its multiples are spread over any number of cases
_FREE_THROWS = 4  # so many take about as long as the rest of a call


class Negligible(BaseException):
    """The call has gone where there is next to no probability, and may never end."""


class _ThrownAgain(BaseException):
    """The condition of a rule that was thrown has failed. The other ways have this one's chance already."""


class Inconsistent(Exception):
    """With the same arguments and the same throws, the function did something else."""


class TooManyWays(BaseException):
    """There are more than an enumeration was allowed, so another way of working is quicker."""


class Enumeration(Call):
    """Answers throws from a tape, and keeps the tapes that wait.

    Choices are noted in `choices`, as reached from the case `owner`. `made` counts the calls, of which there
    may be at most `most`. `lost` is the chance of the ways that were dropped as negligible.
    """

    def __init__(self, odds: Odds, most: float = math.inf) -> None:
        self.odds, self.lost, self.made, self._most = odds, 0.0, 0, most
        self.choices, self.owner = Choices(1), 0
        self.tape: Tape = ()
        self.scout: random.Random | None = None  # if it is set, it picks one way, and the others are left
        self._waiting: list[tuple[Tape, float]] = []
        self._position, self._chance = 0, 1.0
        self._has_odds: dict[Hashable, bool] = {}
        super().__init__(odds.scope)

    def ways(self, play: Callable[[], Any], whole: float = 1.0) -> Iterator[tuple[Any, float]]:
        """Call `play` for each way, and yield its result with its share of the `whole` since
        the last choice.
        """
        self._waiting = [((), whole)]
        waiting = self._waiting
        while waiting:
            self.tape, self._chance = waiting.pop()
            self.odds.spend(max(1, len(self.tape) / _FREE_THROWS), len(waiting))
            self.begin()
            self._position, self.made = 0, self.made + 1
            try:
                result = play()
            except Negligible:
                self.lost += self._chance
                continue
            except _ThrownAgain:
                continue
            if self._position < len(self.tape):
                raise Inconsistent
            yield result, self._chance

    @property
    def calls_left(self) -> float:
        return min(self._most - self.made, self.odds.left)

    def calls(self, node: Node) -> bool:
        """A rule that can change nothing of its caller's is worked out once, and then thrown like a die."""
        if not node.is_callable:
            return False
        if node.holds_objects or node.rules[0] in active.get():
            return True
        if node.key not in self._has_odds:
            try:
                self.odds.source(node, self.scope)
                self._has_odds[node.key] = True
            except (RuleError, Unfreezable):  # as when what it returns is no measure
                self._has_odds[node.key] = False
            except Exception as error:
                raise Interrupt(error) from None
        return not self._has_odds[node.key]

    def _called(self, node: Node) -> Any:
        """Call an inner rule.

        To throw again until its condition holds is to share the chance among the ways in which it does.
        """
        if node.may_exclude and self._position == len(self.tape) and not self.scout:  # else that is done
            try:
                self._chance /= self._chance_that_it_holds(node)
            except Exception as error:
                raise Interrupt(error) from None
        try:
            return self._called_once(node)
        except Excluded:
            if not node.may_exclude:
                raise hidden_condition(node) from None
            raise _ThrownAgain from None

    def _chance_that_it_holds(self, node: Node) -> float:
        """Go through an inner rule's ways once, to see in what share of them its conditions hold."""
        trial, restore = Enumeration(self.odds, self._most - self.made), node.restorer()
        trial.scope, trial.is_trusted = self.scope, self.is_trusted

        def holds() -> bool:
            try:
                trial._called_once(node)
            except Excluded:
                return False
            finally:
                restore()
            return True

        token = running.set(trial)
        try:
            held = sum(chance for does_hold, chance in trial.ways(holds, self._chance) if does_hold)
        finally:
            running.reset(token)
        self.made += trial.made
        if not held:
            is_negligible = trial.lost > self.odds.budget.tail**0.5 * self._chance
            raise Negligible if is_negligible else node.never_holds()
        return held / self._chance

    def draw(self, node: Node) -> Any:
        if self._position == len(self.tape):
            self._branch(node)
        source, pick = self.tape[self._position]
        self._position += 1
        if type(source) is Decided or not (node is source.node or node.rules or node.key == source.node.key):
            raise Interrupt(Inconsistent())
        face = source.face(pick)
        if type(face) is Unfinished:
            self.unresolved_reason = max(self.unresolved_reason, face.unresolved_reason)
            return face.face
        return face

    def _branch(self, node: Node) -> None:
        """At the end of the tape: add one outcome of the node to it, and let the others wait."""
        self._require_a_way_on()
        try:
            source, shares = self._shares(node)
        except Exception as error:
            raise Interrupt(error) from None
        *others, (pick, self._chance) = shares[::-1] if self.upwards else shares
        self._waiting += [((*self.tape, (source, other)), share) for other, share in others]
        self.tape = (*self.tape, (source, pick))

    def _shares(self, node: Node) -> tuple[Source, Sequence[tuple[int, float]]]:
        """What the node can show, and how the chance so far is shared out among its rows."""
        source = self.odds.source(node, self.scope)
        assert source.chances is not None
        if self.scout:
            pick = self.scout.randrange(source.size)
            return source, [(pick, self._chance * source.chances.item(pick))]
        self.odds.spend(0, source.size)
        if self.made + len(self._waiting) + source.size > self._most:
            raise TooManyWays
        return source, list(enumerate((self._chance * source.chances).tolist()))

    def decide(self, question: ChoicePoint) -> int:
        if self._position == len(self.tape):
            self._ask(question)
        decided, pick = self.tape[self._position]
        self._position += 1
        if type(decided) is not Decided or decided.count != question.options:
            raise Interrupt(Inconsistent())
        return pick

    def _ask(self, question: ChoicePoint) -> None:
        """At the end of the tape: record a situation, take its first option, and let the others wait."""
        self._require_a_way_on()
        tape, choices = self.tape, self.choices
        if seen := question.seen:
            question = question._replace(
                seen=seen._replace(known=seen.known | history(tape) | scored_so_far(self.scores))
            )
        choices.loose_edges.append((origin_of(tape, self.owner), choices.situations, self._chance))
        if self.made + len(self._waiting) + question.options > self._most:
            raise TooManyWays
        decided = choices.add(question, 1)
        if self.scout:
            self.tape, self._chance = (*tape, (decided, self.scout.randrange(question.options))), 1.0
            return
        self._waiting += [((*tape, (decided, option)), 1.0) for option in range(question.options - 1, 0, -1)]
        self.tape, self._chance = (*tape, (decided, 0)), 1.0

    def _require_a_way_on(self) -> None:
        """Stop a call that has thrown too often, or has next to no probability left."""
        if len(self.tape) >= MOST_THROWS:
            raise too_many_throws()
        if self._chance < self.odds.budget.negligible:
            raise Negligible
        if len(self.tape) > _FREE_THROWS:  # long tapes are copied for every outcome
            try:
                self.odds.spend(len(self.tape) / 100)
            except Exception as error:
                raise Interrupt(error) from None


def estimated_ways(enumeration: Enumeration, play: Callable[[int], Any], probes: int = 16) -> float:
    """About how many ways there are. `play` makes one call, and is given the number of the probe.

    This is Knuth's estimate of the size of a tree: follow one way at random, and multiply the number of
    branches at each fork. The mean of that is the number of ways.
    """
    enumeration.scout = random.Random(0)
    total = 0.0
    for probe in range(probes):
        list(enumeration.ways(partial(play, probe * STRIDE)))
        branches = [entry.count if type(entry) is Decided else entry.size for entry, _ in enumeration.tape]
        total += math.prod(map(float, branches))
    return total / probes


class SharedTrials(Enumeration):
    """Trials that go together for as long as their dice agree. A chance is here a number of trials."""

    def __init__(self, odds: Odds, play: PlainPlay) -> None:
        super().__init__(odds)
        self._play = play

    def calls(self, node: Node) -> bool:
        return super().calls(node) if node.may_exclude else Call.calls(self, node)

    def _called(self, node: Node) -> Any:
        return Call._called(self, node)

    def _shares(self, node: Node) -> tuple[Source, Sequence[tuple[int, float]]]:
        source, picks = self._play.sample(self.scope.adopted(node), int(self._chance))
        counts = np.bincount(picks)
        return source, [(pick, counts.item(pick)) for pick in counts.nonzero()[0].tolist()]
