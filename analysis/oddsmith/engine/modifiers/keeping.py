"""Keeping the highest or lowest few dice of a pool in which at most the top face explodes.

An exploding pool is n dice that do not show the top face, and a negative binomial number that do.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.engine.chance.best_few import window_costs, window_sum
from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.convolution import FLOOR, Spread, mixture
from oddsmith.engine.chance.draws import Draw
from oddsmith.engine.chance.outcomes import VALUE, Array, Outcomes, Sample, column
from oddsmith.engine.dice.composite import every_throw, lookup_table
from oddsmith.engine.dice.node import BLOCK, Node
from oddsmith.engine.dice.pools import TAIL, Pool
from oddsmith.engine.modifiers.steps import Keep, window
from oddsmith.engine.modifiers.windows import LOOP


class Kept(Node):
    costly_parts = 1

    def __init__(self, pool: Pool, keep: Keep) -> None:
        self.pool, self.keep = pool, keep

    def __repr__(self) -> str:
        return repr(self.pool)

    def _window(self, tops: Any) -> tuple[Any, Any, Any]:
        """With `tops` exploded dice: the slice of the other dice, ascending, and how many tops are kept."""
        count = self.pool.count
        start, stop = window([self.keep], count + tops)
        kept_tops = np.maximum(stop, count) - np.maximum(start, count)
        return np.minimum(start, count), np.minimum(stop, count), kept_tops

    def _top_chances(self) -> list[float]:
        """The chance of each number of exploded dice."""
        count, ways = self.pool.count, self.pool.die.ways
        if not self.pool.explodes or not count:
            return [1.0]
        again = ways[-1] / ways.sum()
        logs = [count * math.log1p(-again)]
        while True:
            ratio = again * (count + len(logs) - 1) / len(logs)
            if ratio < 1 and math.exp(logs[-1]) * ratio / (1 - ratio) < TAIL:  # bounds all that is left
                return [math.exp(each) for each in logs]
            logs.append(logs[-1] + math.log(ratio))

    def work_out(self, budget: Budget) -> Outcomes:
        pool = self.pool
        ways, scores = pool.die.ways, pool.scores
        if pool.explodes:
            ways, scores = ways[:-1], scores[:-1]
        draw, chances = Draw(pool.count, ways, cards=False), np.array(self._top_chances())
        work = 4.0 * LOOP * len(chances)
        budget.spend("operations", work)
        starts, stops, kept_tops = (each.tolist() for each in self._window(np.arange(len(chances))))
        cases = [
            (chance, (start, stop), tops * int(pool.scores[-1]))
            for chance, start, stop, tops in zip(chances.tolist(), starts, stops, kept_tops, strict=True)
            if chance > FLOOR
        ]
        slices = {each for _, each, _ in cases}
        for each in slices:
            work += min(window_costs(draw, scores, *each, budget))
            budget.spend("operations", work)
        sums = {each: window_sum(draw, scores, *each, budget) for each in slices}
        lost = TAIL if pool.explodes else 0.0
        parts = [
            (chance, Spread(sums[each].low + bonus, sums[each].weights, sums[each].lost + lost))
            for chance, each, bonus in cases
        ]
        return mixture(parts, budget).outcomes()

    def _scored(self, faces: Array, tops: Array) -> Array:
        faces = np.sort(faces.astype(np.int32), axis=1)
        running = np.zeros((len(faces), self.pool.count + 1), np.int64)
        np.cumsum(np.take(self.pool.scores, faces), axis=1, out=running[:, 1:])
        start, stop, kept_tops = self._window(tops)
        trials = np.arange(len(faces))
        return column(running[trials, stop] - running[trials, start] + kept_tops * self.pool.scores[-1])

    @cached_property
    def table(self) -> Sample | None:
        if self.pool.explodes or (throws := every_throw(self.pool.die, self.pool.count)) is None:
            return None
        faces = throws.T
        return lookup_table(np.arange(len(faces)), {VALUE: self._scored(faces, np.zeros(len(faces), int))})

    def roll_out(self, trials: int, rng: Generator) -> Sample:
        pool, tops = self.pool, np.zeros(trials, np.int64)
        faces = pool.die.sample(trials * pool.count, rng).index
        top = len(pool.die.faces) - 1
        exploding = np.flatnonzero(faces == top) if pool.explodes else faces[:0]
        while len(exploding):
            tops += np.bincount(exploding // pool.count, minlength=trials)
            faces[exploding] = pool.die.sample(len(exploding), rng).index
            exploding = exploding[faces[exploding] == top]
        return Sample.of({VALUE: self._scored(faces.reshape(trials, pool.count), tops)})

    @property
    def batch(self) -> int:
        return min(BLOCK, 8 * BLOCK // max(self.pool.count, 1))
