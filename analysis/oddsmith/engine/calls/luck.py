"""The two ways of answering a throw: with all that it can show, or with what the dice happen to show."""

import math
import sys
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.random import Generator

from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.calls.tables import Cells, Source
from oddsmith.engine.chance.budget import Budget, SplitGrid, split_up
from oddsmith.engine.chance.outcomes import Array, Outcomes, Sample, column, stacked, stretched
from oddsmith.engine.dice.deferred import Deferred
from oddsmith.engine.dice.node import HANDS, Node, portions
from oddsmith.errors import OddsmithError, TooLargeError
from oddsmith.text.language import say

Options = Sequence[tuple[int, float]]
_DEEPEST = 80
_FRAMES_PER_RULE = 30
_FEW_TRIALS = 64
_depth: ContextVar[int] = ContextVar("depth", default=0)


@contextmanager
def _within(node: Node) -> Iterator[None]:
    """Rules within rules are worked out from inside their callers, so the stack has to grow with them."""
    token, limit = _depth.set(_depth.get() + 1), sys.getrecursionlimit()
    if is_deep := _depth.get() > 10:
        sys.setrecursionlimit(limit + _FRAMES_PER_RULE)
    try:
        yield
    finally:
        _depth.reset(token)
        if is_deep:
            sys.setrecursionlimit(limit)


class Odds:
    """It also keeps count of the work, in plain calls or what takes as long."""

    def __init__(self, scope: Surroundings, budget: Budget, most_work: float = math.inf) -> None:
        """`most_work` is a lower limit for this function alone, and not for the rules that it throws."""
        self.scope, self.budget = scope, budget
        self._own_budget = budget.with_calls(int(min(most_work, budget.calls)))
        self.work, self.is_spent, self._hands = 0.0, False, 0
        self.lost = 0.0  # in far tails of the rolls
        self._sources: dict[Hashable, Source] = {}

    def spend(self, work: float, foreseen: float = 0) -> None:
        self.work += work
        if self.work + foreseen - self._hands > self._own_budget.calls:
            self.is_spent = True
            self._own_budget.spend("calls", self.work + foreseen)

    def _odds(self, node: Node) -> Outcomes:
        if node.rules and _depth.get() >= _DEEPEST // 2:
            raise TooLargeError(say("a rule that keeps calling itself can only be simulated"))
        with _within(node):
            odds = node.odds(self.budget)
        self.lost = max(self.lost, odds.lost)
        return odds

    def source(self, node: Node) -> Source:
        if (found := self._sources.get(node.key)) is None:
            self.spend(20)
            twin = self.scope.adopted(node)
            odds = self._odds(twin)
            if odds.cells > 1:
                raise SplitGrid.singly(odds.cells)
            if twin.shows == HANDS:  # a function of a hand gets one call for each, on top of the budget
                self._hands = max(self._hands, min(len(odds), 2 * self._own_budget.calls))
            found = self._sources[node.key] = Source(twin, odds.columns, odds.probabilities[:, 0])
        return found

    def split(self, node: Node, amount: float) -> tuple[Source, Options]:
        """A share of probability, shared out among the node's outcomes."""
        source = self.source(node)
        self.spend(1, source.size)
        return source, [(pick, amount * chance) for pick, chance in source.options]

    def ends(self, node: Node, amount: float) -> tuple[Source, Options]:
        """The first and the last of those shares, for a call that will not come back for the others."""
        source = self.source(node)
        self.spend(1, source.size)
        assert source.chances is not None
        return source, [(pick, amount * source.chances.item(pick)) for pick in (0, source.size - 1)]

    def per_case(self, roll: Deferred, cases: Sequence[Array]) -> tuple[Source, Array] | None:
        """The outcomes for each case of its stand-ins, one case after the other, and how many each has.

        None if the cases do not all have the same measures.
        """
        tables, owners, waiting = [], [], [np.arange(len(cases[0]))]
        while waiting:
            cells = waiting.pop()
            self.spend(100)
            values = [each[cells].view(Cells) if len(cells) > 1 else each.item(cells[0]) for each in cases]
            try:
                node = self.scope.adopted(roll.built(iter(values)))
                odds = self._odds(node)
            except (SplitGrid, TooLargeError) as error:
                if len(cells) == 1 or self.is_spent:
                    raise
                waiting += split_up(cells, error)
                continue
            shape = len(odds), len(cells)
            chances = stretched(odds.probabilities, shape).T
            places, rows = np.nonzero(chances)
            columns = {
                name: stretched(each, shape)[rows, places, None] for name, each in odds.columns.items()
            }
            tables.append(Outcomes(columns, chances[places, rows, None]))
            owners.append(cells[places])
        kinds = {tuple((name, each.dtype.kind) for name, each in table.columns.items()) for table in tables}
        if len(kinds) > 1:
            return None
        found, owner = stacked(tables), np.concatenate(owners)
        found = found.only(np.argsort(owner, kind="stable"))
        return Source(node, found.columns, found.weights[:, 0]), np.bincount(owner)


class NoThrows(Odds):
    """For finding out whether a function's arguments alone settle its result."""

    def _odds(self, node: Node) -> Outcomes:
        self.is_spent = True
        raise TooLargeError


class Dice:
    def __init__(self, scope: Surroundings, rng: Generator) -> None:
        self.scope, self.rng = scope, rng
        self.lost = 0.0
        # Per node: throws that were made ahead, and how many were used before them.
        self._ahead: dict[Hashable, tuple[Source, list[int], int]] = {}

    def spend(self, work: float, foreseen: float = 0) -> None:
        """A simulation has no budget."""

    def sample(self, node: Node, trials: int) -> tuple[Source, Array]:
        node = self.scope.adopted(node)
        if node.rules and _depth.get() >= _DEEPEST:
            raise OddsmithError(
                say("rules call each other more than {limit} deep; write it as a @process", limit=_DEEPEST)
            )
        with _within(node):
            if trials <= node.batch:
                drawn = node.sample(trials, self.rng)
            else:
                drawn = _joined([node.sample(size, self.rng) for size in portions(trials, node.batch)])
        return Source(node, drawn.columns), drawn.index

    def split(self, node: Node, amount: float) -> tuple[Source, Options]:
        """Some trials, shared out by what each of them throws."""
        trials = int(amount)
        if trials > _FEW_TRIALS:
            source, index = self.sample(node, trials)
            counts = np.bincount(index)
            seen = np.flatnonzero(counts)
            return source, list(zip(seen.tolist(), counts[seen].tolist(), strict=True))
        ahead = self._ahead.get(node.key)
        if ahead is None or len(ahead[1]) < trials:
            used = ahead[2] if ahead else 0
            # A rule that calls itself must be thrown barely more often than is needed, or it would never end.
            size = max(trials, min(used // 8, 4096) if node.rules else min(max(used, 128), 4096))
            source, index = self.sample(node, size)
            ahead = self._ahead[node.key] = source, index.tolist(), used + size
        source, picks, _ = ahead
        if trials == 1:
            return source, ((picks.pop(), 1),)
        return source, sorted(Counter([picks.pop() for _ in range(trials)]).items())

    def per_case(self, roll: Deferred, cases: Sequence[Array], case_of: Array) -> tuple[Source, Array]:
        """A throw for each trial, with the values that its stand-ins have in that trial's case."""
        samples = []
        for case, trials in enumerate(np.bincount(case_of).tolist()):
            source, index = self.sample(roll.built(iter([each.item(case) for each in cases])), trials)
            columns = dict(zip(source.names, map(column, source.columns), strict=True))
            samples.append(Sample(index, columns))
        drawn = _joined(samples)
        picks = np.empty(len(case_of), np.intp)
        picks[np.argsort(case_of, kind="stable")] = drawn.index
        return Source(source.node, drawn.columns), picks


def _joined(samples: Sequence[Sample]) -> Sample:
    starts = np.cumsum([0, *(each.size for each in samples)])
    index = np.concatenate([each.index + start for each, start in zip(samples, starts, strict=False)])
    rows = stacked([Outcomes(each.columns, np.ones((each.size, 1))) for each in samples])
    return Sample(index, rows.columns)


Luck = Odds | Dice
