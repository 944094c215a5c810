"""The exact total of dice that go through any steps, without listing the dice.

The pool is held as a mixture of tables. A table says how many independent dice of each `Lot` lie there:
after exploding on 9 and 10, say, n dice that show 1 to 8 and m that show 9 or 10. The last keeping and
dropping is a window on each table. The steps after it treat every die alone, so that each kept die is worth
a distribution of its own.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from typing import TypeAlias

import numpy as np

from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.convolution import NOTHING, Spread, mixture
from oddsmith.engine.dice.pools import TAIL
from oddsmith.engine.modifiers.steps import Again, Clamp, Handful, Keep, Scoring, Step, rescored, window
from oddsmith.engine.modifiers.windows import LOOP, NEGLIGIBLE, Lot, binomial, window_total, window_work

# Pairs of a lot's number and how many such dice there are, and the chance of each such table.
Table: TypeAlias = tuple[tuple[int, int], ...]
Tables: TypeAlias = dict[Table, float]
_RARE = TAIL * 1e-5


def total_of(handfuls: Sequence[Handful], shared: Sequence[Step], budget: Budget) -> Spread:
    """The total after each handful's own steps, and then those that all the dice share."""
    work = _Work(budget)
    if len(handfuls) == 1:
        tables, shared = work.thrown(handfuls[0]), [*handfuls[0].steps, *shared]
    else:
        tables = reduce(work.joined, (work.after(work.thrown(each), each.steps) for each in handfuls))
    early, keeps, late = _phases(shared)
    total = work.total(work.after(tables, early), keeps, late)
    return Spread(total.low, total.weights, work.lost)


def _phases(steps: Sequence[Step]) -> tuple[list[Step], list[Keep], Sequence[Step]]:
    """The steps before the last window, those that make it, and those that treat each die alone."""
    together = [isinstance(each, Keep) or getattr(each, "most", None) is not None for each in steps]
    stop = max((place + 1 for place, is_joint in enumerate(together) if is_joint), default=0)
    start = max((place + 1 for place in range(stop) if isinstance(steps[place], Again)), default=0)
    keeps = [each for each in steps[start:stop] if isinstance(each, Keep)]
    others = [each for each in steps[start:stop] if not isinstance(each, Keep)]
    return [*steps[:start], *others], keeps, steps[stop:]


def _parts(lot: Lot, met: np.ndarray) -> tuple[float, Lot | None, Lot | None]:
    """The chance of the faces marked, the lot given one of them, and the lot given another."""
    hit, miss = (lot.given(side) if side.any() else None for side in (met, ~met))
    return (float(lot.chances[met].sum()) if miss else 1.0), hit, miss


def _new_die(step: Again) -> tuple[float, Lot | None, Lot | None]:
    lot = Lot.of(step.die.faces - step.penalty, step.die.ways)
    return _parts(lot, step.when(lot.faces + step.penalty))


def _blend(parts: Iterable[tuple[float, Lot | None]]) -> Lot:
    found = [(chance, lot) for chance, lot in parts if lot and chance > 0]
    faces = np.concatenate([lot.faces for _, lot in found])
    scores = np.concatenate([lot.scores for _, lot in found])
    _, first, index = np.unique((faces << 32) + scores, return_index=True, return_inverse=True)
    chances = np.bincount(index, np.concatenate([chance * lot.chances for chance, lot in found]))
    return Lot(faces[first], scores[first], chances)


def _changed(lot: Lot, step: Again | Scoring | Clamp) -> Lot:
    """One die after a step that leaves it one die."""
    if not isinstance(step, Again):
        return Lot(*rescored(step, lot.faces, lot.scores), lot.chances)
    chance, _, stays = _parts(lot, step.when(lot.faces))
    new = Lot.of(step.die.faces, step.die.ways) if step.once else _new_die(step)[2]
    return _blend([(1 - chance, stays), (chance, new)])


def _table(pairs: Iterable[tuple[int, int]]) -> Table:
    counts: Counter[int] = Counter()
    for lot, count in pairs:
        counts[lot] += count
    return tuple(sorted((+counts).items()))


class _Work:
    def __init__(self, budget: Budget) -> None:
        self.lost = 0.0
        self._budget, self._spent = budget, 0.0
        self._lots: list[Lot] = []
        self._numbers: dict[bytes, int] = {}

    def _spend(self, operations: float) -> None:
        self._spent += operations
        self._budget.spend("operations", self._spent)

    def _number(self, lot: Lot | None) -> int:
        """Equal lots get one number, so that equal tables merge."""
        if lot is None:
            return -1
        self._spend(LOOP + 300 * len(lot.faces))
        key = lot.faces.tobytes() + lot.scores.tobytes() + np.log(lot.chances).round(12).tobytes()
        if key not in self._numbers:
            self._numbers[key] = len(self._lots)
            self._lots.append(lot)
        return self._numbers[key]

    def _merged(self, found: Iterable[tuple[Iterable[tuple[int, int]], float]]) -> Tables:
        tables: Tables = defaultdict(float)
        for pairs, chance in found:
            self._spend(6 * LOOP)
            if chance > _RARE:
                tables[_table(pairs)] += chance
            else:
                self.lost += chance
        return tables

    def thrown(self, handful: Handful) -> Tables:
        lot = Lot.of(handful.die.faces, handful.die.ways)
        if handful.compounds:
            sums = self._worth(lot, [handful.compounds])
            lot = Lot.of(np.arange(len(sums)) + sums.low, sums.weights[:, 0])
        return {_table([(self._number(lot), handful.count)]): 1.0}

    def joined(self, left: Tables, right: Tables) -> Tables:
        self._budget.spend("operations", 6 * LOOP * len(left) * len(right))
        return self._merged((one + other, p * q) for one, p in left.items() for other, q in right.items())

    def after(self, tables: Tables, steps: Sequence[Step]) -> Tables:
        for step in steps:
            if isinstance(step, Keep):
                tables = self._merged(self._kept(tables, step))
            elif isinstance(step, Again) and (step.most is not None or not step.replaces):
                tables = self._merged(self._grown(tables, step))
            else:
                lots = {lot for table in tables for lot, _ in table}
                new = {lot: self._number(_changed(self._lots[lot], step)) for lot in lots}
                tables = self._merged(([(new[n], c) for n, c in each], p) for each, p in tables.items())
        return tables

    def _grown(self, tables: Tables, step: Again) -> Iterator[tuple[Table, float]]:
        """Split every lot by the condition, and add the new dice."""

        @cache
        def split(number: int) -> tuple[float, int, int]:
            chance, hit, miss = _parts(self._lots[number], step.when(self._lots[number].faces))
            return chance, self._number(hit), self._number(miss)

        again, new_hit, new_miss = _new_die(step)
        hit_lot, miss_lot = self._number(new_hit), self._number(new_miss)
        any_lot = self._number(_blend([(again, new_hit), (1 - again, new_miss)]))

        @cache
        def brought(matches: int) -> list[tuple[Table, float]]:
            if step.once:
                return [(((any_lot, matches if step.most is None else min(matches, step.most)),), 1.0)]
            ends = self._chains(matches, again, step.most)
            return [(((hit_lot, hits), (miss_lot, misses)), chance) for hits, misses, chance in ends]

        for table, chance in tables.items():
            splits = [binomial(count, split(lot)[0]) for lot, count in table]
            typical = brought(sum(each[len(each) // 2][0] for each in splits))
            self._budget.spend("operations", 6 * LOOP * math.prod(map(len, splits)) * len(typical))
            for choice in itertools.product(*splits):
                self._spend(LOOP)
                if (share := chance * math.prod(each for _, each in choice)) <= _RARE:
                    self.lost += share
                    continue
                old: list[tuple[int, int]] = []
                for (lot, count), (hits, _) in zip(table, choice, strict=True):
                    old += [(split(lot)[1], hits), (split(lot)[2], count - hits)]
                for new, likely in brought(sum(hits for hits, _ in choice)):
                    # A limited reroll comes first, so the dice that it takes away are all of one lot.
                    gone = [(hit_lot, -sum(count for _, count in new))] if step.replaces else []
                    yield (*old, *new, *gone), share * likely

    def _chains(self, matches: int, again: float, most: int | None) -> Iterator[tuple[int, int, float]]:
        """Of the dice that `matches` bring: how many meet the condition, how many do not, and the chance."""
        if not matches or (most is None and not again):
            yield 0, matches, 1.0
            return
        # A negative binomial: the chains end with the last of `matches` misses, unless the limit is reached.
        below_the_limit: Iterable[int] = itertools.count()
        if most is not None:
            below_the_limit = range(most - matches) if again < 1 else ()
        for hits in below_the_limit:
            self._spend(LOOP)
            ways = math.lgamma(matches + hits) - math.lgamma(matches) - math.lgamma(hits + 1)
            chance = math.exp(ways + matches * math.log1p(-again) + hits * math.log(again or NEGLIGIBLE))
            yield hits, matches, chance
            if chance < _RARE and again * (matches + hits) < hits + 1:
                self.lost = max(self.lost, TAIL)
                break
        if most == 0:
            yield 0, 0, 1.0
        elif most is not None:  # the limit is reached if the dice before the last had too few misses
            for hits, chance in binomial(most - 1, again):
                if most - 1 - hits < matches:
                    yield hits + 1, most - 1 - hits, chance * again
                    yield hits, most - hits, chance * (1 - again)

    def _kept(self, tables: Tables, keep: Keep) -> Iterator[tuple[Iterable[tuple[int, int]], float]]:
        """Keeping with more dice still to come, for which the faces have to be listed."""

        @cache
        def hands(number: int, count: int) -> list[tuple[tuple[tuple[int, int], ...], float]]:
            lot, found = self._lots[number], []
            places = np.arange(len(lot.faces))
            dice = [(int(lot.faces[each]), self._number(lot.given(places[[each]]))) for each in places]
            logs = np.log(lot.chances).tolist()
            for hand in itertools.combinations_with_replacement(range(len(dice)), count):
                log = sum(n * logs[each] - math.lgamma(n + 1) for each, n in Counter(hand).items())
                found.append((tuple(dice[each] for each in hand), math.exp(log + math.lgamma(count + 1))))
            return found

        for table in tables:
            ways = math.prod(math.comb(len(self._lots[lot].faces) + n - 1, n) for lot, n in table)
            self._spend(min(ways, 10**30) * (3 + sum(count for _, count in table)) * LOOP / 2)
        for table, chance in tables.items():
            start, stop = window([keep], sum(count for _, count in table))
            for choice in itertools.product(*(hands(*each) for each in table)):
                dice = sorted(die for hand, _ in choice for die in hand)[start:stop]
                yield [(lot, 1) for _, lot in dice], chance * math.prod(each for _, each in choice)

    def total(self, tables: Tables, keeps: Sequence[Keep], late: Sequence[Step]) -> Spread:
        budget = self._budget

        @cache
        def one_die(lot: int) -> Spread:
            return self._worth(self._lots[lot], late)

        @cache
        def summed(lot: int, count: int) -> Spread:
            self._spend(one_die(lot).cost_of(count))
            return one_die(lot).times(count, budget)

        @cache
        def worth(face: int, score: int) -> Spread:
            return self._worth(Lot(np.array([face]), np.array([score]), np.ones(1)), late)

        if not keeps:
            sums = [(p, reduce(self._plus, itertools.starmap(summed, t), NOTHING)) for t, p in tables.items()]
            return mixture(sums, budget)
        if not any(isinstance(step, Again) for step in late):
            tables, late = self.after(tables, late), ()
        cases = []
        for table, chance in tables.items():
            kinds = [(self._lots[lot], count) for lot, count in table]
            start, stop = map(int, window(keeps, sum(count for _, count in table)))
            convolutions = stop - start if late else 0
            self._spend(window_work(kinds, start, stop) * (1 + convolutions))
            cases.append((chance, kinds, start, stop))
        parts = [
            (chance, window_total(kinds, start, stop, worth if late else None, budget))
            for chance, kinds, start, stop in cases
        ]
        return mixture(parts, budget)

    def _plus(self, left: Spread, right: Spread) -> Spread:
        self._spend(5 * LOOP + min(len(left) * len(right) / 4, 300 * (len(left) + len(right))))
        return left.plus(right, self._budget)

    def _worth(self, lot: Lot, steps: Sequence[Step]) -> Spread:
        """The total of one die and all that it brings, under steps that treat each die alone."""
        self._spend(5 * LOOP + 300 * len(lot.faces))
        if not steps:
            return Spread.of(lot.scores, lot.chances, self._budget)
        step, rest = steps[0], steps[1:]
        assert not isinstance(step, Keep)
        if not isinstance(step, Again) or step.replaces:
            return self._worth(_changed(lot, step), rest)
        chance, hit, miss = _parts(lot, step.when(lot.faces))
        parts = [(1 - chance, self._worth(miss, rest))] if miss else []
        if hit:
            parts.append((chance, self._plus(self._worth(hit, rest), self._chain(step, rest))))
        return mixture(parts, self._budget)

    def _chain(self, step: Again, rest: Sequence[Step]) -> Spread:
        """What an explosion brings: m dice that explode, with chance pᵐ(1 - p), and one that does not."""
        again, hit, miss = _new_die(step)
        if step.once or not hit:
            return self._worth(_blend([(again, hit), (1 - again, miss)]), rest)
        assert miss is not None
        total, power = self._worth(miss, rest), self._worth(hit, rest)
        self._budget.spend("combinations", (abs(power.low) + len(power)) * math.log(_RARE) / math.log(again))
        while True:  # each round doubles the depth that is covered
            total = mixture([(1, total), (again, self._plus(total, power))], self._budget)
            again **= 2
            if again < _RARE:
                self.lost = max(self.lost, TAIL)
                return total
            power = self._plus(power, power)
