"""The chance of every order of striking."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from oddsmith.combat.battle import SIDES, Battle
from oddsmith.combat.exact.branching import Work
from oddsmith.combat.tables.library import Tables
from oddsmith.engine.chance.outcomes import Array

# What a fighter's initiative can be, and the chances.
Totals = tuple[Array, Array]
NO_ROLL: Totals = np.zeros(1), np.ones(1)


def count_orders(battle: Battle) -> int:
    return 1 if battle.fixed_order else math.factorial(min(len(battle.fighters), 30))


def all_orders(battle: Battle) -> Array:
    """One per row."""
    return np.array(
        [battle.fixed_order] if battle.fixed_order else [*itertools.permutations(range(len(battle.fighters)))]
    )


def totals_of(tables: Tables, entry: int) -> Totals:
    outcomes = tables.hook("roll_initiative").outcomes
    each = outcomes.every(np.array([entry]))[1]
    return outcomes.results.array[each], outcomes.chances.array[each]


def chances_of(orders: Array, totals: Sequence[Totals], battle: Battle, tables: Tables, work: Work) -> Array:
    """An order comes about when the totals never rise along it.

    A run of k equal totals then falls into place with chance 1/k!. `runs[k - 1]` holds the chance so far
    by the last total, for a run of k.
    """
    if battle.fixed_order:
        return np.ones(1)
    owners = np.repeat(np.arange(len(totals)), [len(values) for values, _ in totals])
    yields = np.array([tables.system.ties not in ("random", SIDES[each.side]) for each in battle.fighters])
    ranks = np.unique(-tables.ranked(np.concatenate([values for values, _ in totals])), return_inverse=True)[
        1
    ]
    distinct, ranks = np.unique(2 * ranks + yields[owners], return_inverse=True)
    work.budget.spend("combinations", len(orders) * len(distinct))
    work.spend("operations", len(totals) ** 2 * (len(orders) * len(distinct) + 100_000))
    chances = np.zeros((len(totals), len(distinct)))
    np.add.at(chances, (owners, ranks), np.concatenate([weights for _, weights in totals]))
    runs = [chances[orders[:, 0]]]
    for fighters in orders.T[1:]:
        higher = np.zeros_like(runs[0])
        higher[:, 1:] = np.cumsum(sum(runs), axis=1)[:, :-1]
        runs = [chances[fighters] * each for each in (higher, *(run / k for k, run in enumerate(runs, 2)))]
    return np.asarray(np.sum(runs, axis=(0, 2)))
