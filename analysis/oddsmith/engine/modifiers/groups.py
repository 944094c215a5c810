"""Whole rolls that are kept, dropped or counted as if each were a die."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from oddsmith.engine.chance.budget import TABLE_SIZE, Budget, SplitGrid
from oddsmith.engine.chance.outcomes import VALUE, Array, Outcomes
from oddsmith.engine.dice.arithmetic import Calculation, check_size, tidied
from oddsmith.engine.dice.node import BLOCK, Node
from oddsmith.engine.modifiers.steps import Keep, Scoring, window
from oddsmith.engine.modifiers.windows import Lot, window_total, window_work


class Group(Calculation):
    def __init__(self, members: Sequence[Node], keeps: Sequence[Keep], scorings: Sequence[Scoring]) -> None:
        super().__init__(members)
        self.scorings = tuple(scorings)
        self.start, self.stop = map(int, window(keeps, len(members)))
        self._has_whole_members = all(each.is_whole for each in members)

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self.terms))}}}[{self.start}:{self.stop}]{self.scorings or ''}"

    @property
    def is_whole(self) -> bool:
        return self._has_whole_members or any(each.how == "count" for each in self.scorings)

    def _scores(self, totals: Array) -> Array:
        scores = totals
        for scoring in self.scorings:
            scores = scoring(totals, scores)
        with self.blame():
            check_size(float(np.abs(scores).max(initial=0)) * (self.stop - self.start))
        return scores

    def calculated(self, values: list[Array]) -> Array:
        totals = np.sort(np.stack(np.broadcast_arrays(*(each * 1 for each in values))), axis=0)
        total = self._scores(totals[self.start : self.stop]).sum(axis=0)
        return np.asarray(total) if self.is_whole else tidied(total)

    def work_out(self, budget: Budget) -> Outcomes:
        odds = [self.odds_of(each, budget) for each in self.terms]
        if (math.prod(map(len, odds)) <= TABLE_SIZE and len(odds) < 16) or not self._has_whole_members:
            return self._combine(odds, budget)
        if (cells := max(each.cells for each in odds)) > 1:
            raise SplitGrid.singly(cells)
        counts, kinds = Counter(each.key for each in self.terms), []
        for key, each in {member.key: each for member, each in zip(self.terms, odds, strict=True)}.items():
            lot = Lot.of(each.columns[VALUE][:, 0], each.weights[:, 0])
            kinds.append((Lot(lot.faces, self._scores(lot.faces), lot.chances), counts[key]))
        budget.spend("operations", window_work(kinds, self.start, self.stop))
        total = window_total(kinds, self.start, self.stop, None, budget).outcomes()
        return Outcomes(total.columns, total.weights, sum(each.lost for each in odds))

    @property
    def batch(self) -> int:
        return min(super().batch, 8 * BLOCK // len(self.terms))

    @cached_property
    def key(self) -> Hashable:
        return "group", self.start, self.stop, self.scorings, *(each.key for each in self.terms)
