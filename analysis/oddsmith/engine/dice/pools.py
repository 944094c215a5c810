"""Pools of scoring, exploding dice."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.engine.chance.budget import MAX_DICE, TABLE_SIZE, Budget, common
from oddsmith.engine.chance.convolution import Spread
from oddsmith.engine.chance.outcomes import VALUE, Array, Outcomes, Sample, column, ranked, stacked
from oddsmith.engine.dice.adding import Adder
from oddsmith.engine.dice.composite import lookup_table
from oddsmith.engine.dice.die import Die
from oddsmith.engine.dice.node import BLOCK, Node
from oddsmith.errors import OddsmithError
from oddsmith.text import language
from oddsmith.text.language import say

# Explosions are followed until less than this is left of a whole pool.
TAIL = 1e-16


def checked_count(count: Any) -> int:
    count = common(count)
    if not 0 <= count <= MAX_DICE:
        raise OddsmithError(
            say(
                "a pool has from 0 dice to the limit of {limit}, not {count}",
                limit=language.count(MAX_DICE),
                count=count,
            )
        )
    return int(count)


def highest_of(weights: Array, count: int) -> Array:
    """P(highest = x) = F(x)ⁿ - F(x-1)ⁿ, written so that no two close numbers are subtracted."""
    at_most = np.cumsum(weights, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        chances = (at_most / at_most[-1]) ** count * -np.expm1(count * np.log1p(-weights / at_most))
    return np.asarray(np.nan_to_num(chances))


class Pool(Node):
    """The summed `scores` of `count` dice. If it explodes, each top face adds one more die."""

    def __init__(self, count: Any, die: Die, scores: Array, explodes: bool, label: str) -> None:
        self.count, self.die, self.scores = checked_count(count), die, scores.astype(np.int64)
        self.explodes, self.label = explodes, label
        if explodes and len(die.faces) == 1:
            raise OddsmithError(say("a die with only one face would explode for ever"))

    def __repr__(self) -> str:
        return self.label

    def _one_die(self, ways: Array, budget: Budget) -> Spread:
        """A die and all that it adds: m top faces with chance pᵐ, and then one other face."""
        if not self.explodes:
            return Spread.of(self.scores, ways, budget)
        total = self.die.ways.sum()
        again = ways[-1] / total
        depths = np.arange(math.ceil(math.log(TAIL / max(self.count, 1)) / math.log(again)))
        budget.spend("combinations", len(depths) * len(ways))
        values = self.scores[:-1] + depths[:, None] * self.scores[-1]
        chances = ways[:-1] / total * again ** depths[:, None]
        return Spread.of(values.ravel(), chances.ravel(), budget, again ** len(depths))

    def work_out(self, budget: Budget) -> Outcomes:
        return self._one_die(self.die.ways, budget).times(self.count, budget).outcomes()

    @cached_property
    def _field(self) -> int:
        """The bits that a count of dice takes."""
        return self.count.bit_length()

    @cached_property
    def _packed(self) -> Array:
        """One number per face, so that one sum keeps two totals: the score, and dice owed."""
        packed = self.scores << self._field
        packed[-1] += self.explodes
        # Half the width is a third faster. The chance that explosions add so many dice is below 1e-200.
        most_dice = 64 * self.count + 4096 if self.explodes else self.count
        return packed.astype(np.int32) if most_dice * int(np.abs(packed).max()) < 2**31 else packed

    @cached_property
    def _adder(self) -> Adder:
        return Adder(self.die, lambda _: self._packed)

    def _unpacked(self, totals: Array) -> dict[str, Array]:
        return {VALUE: column(totals >> self._field)}

    @cached_property
    def table(self) -> Sample | None:
        table = self.die.table
        if self.explodes or table is None or self.count > 16 or len(table.index) ** self.count > TABLE_SIZE:
            return None
        totals = np.zeros(1, np.int64)
        for _ in range(self.count):
            totals = np.add.outer(totals, self._packed[table.index]).ravel()
        # Listed by their sums, neighbouring combinations mostly agree, which makes lookups quick.
        return lookup_table(np.argsort(totals), self._unpacked(totals))

    def _totals(self, trials: int, rng: Generator) -> Array:
        totals = self._adder.draw(self.count, trials, rng)
        owed = (1 << self._field) - 1
        owing = np.flatnonzero(totals & owed > 0) if self.explodes else totals[:0]
        while len(owing):  # one more die for each trial that is owed any
            grown = totals.take(owing) + self._adder.singles(len(owing), rng) - 1
            totals[owing] = grown
            owing = owing.compress(grown & owed > 0)
        return totals

    def roll_out(self, trials: int, rng: Generator) -> Sample:
        return Sample.of(self._unpacked(self._totals(trials, rng)))

    def tally(self, trials: int, rng: Generator) -> Outcomes:
        if self.table is not None:
            return super().tally(trials, rng)
        batches = []
        for start in range(0, trials, self.batch):
            ranks, totals = ranked(self._totals(min(self.batch, trials - start), rng))
            batches.append(Sample(ranks, {VALUE: column(totals)}).tally())
        counted = stacked(batches)
        return Outcomes(self._unpacked(counted.columns[VALUE]), counted.weights).merged()

    @property
    def block(self) -> int:
        return super().block if self.table else max(self.batch, (1 << 23) // max(self.count, 8))

    @property
    def batch(self) -> int:
        return BLOCK // 2
