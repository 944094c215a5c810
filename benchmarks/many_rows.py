"""Builds and tables of encounters, against calling `fight` for each of their fights."""

import itertools
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from oddsmith import builds, encounters, fight
from timing import best_of, duration, require, verdict

PARTY = Path(__file__).parents[1] / "examples" / "party.csv"
HEADER = ["Workload", "Ours", "By `fight` calls", "Ratio", "Target", ""]
CHANCES, LP_BY_LEVEL = (0.95, 0.75, 0.5), (4, 6, 8, 10, 12)


def characters(number, **columns):
    """So many different ones, drawn from all combinations of the columns' values."""
    every = pd.DataFrame(itertools.product(*columns.values()), columns=list(columns))
    drawn = every.sample(number, random_state=1).reset_index(drop=True)
    return drawn.assign(name=[f"Fighter {row}" for row in range(number)])


def all_against_all(roster):
    return builds(roster).matrix


def pair_by_pair(roster, pairs):
    return [fight(roster.iloc[[ours]], roster.iloc[[theirs]])["win"].mean for ours, theirs in pairs]


def whole_table(bestiary):
    return encounters(PARTY, bestiary, party_lp=LP_BY_LEVEL, win=CHANCES, seed=1).grid


def count_by_fights(monster, lp, chance):
    """It doubles the count until that is too many, and then halves the gap."""
    enough, too_many = 0, None
    while too_many is None or too_many - enough > 1:
        count = max(1, 2 * enough) if too_many is None else (enough + too_many) // 2
        if fight(PARTY, monster.assign(count=count), party_lp=lp, seed=1)["win"].mean >= chance:
            enough = count
        else:
            too_many = count
    return enough


def counts_by_fights(bestiary, cells):
    return [count_by_fights(bestiary.iloc[[row]], lp, chance) for row, lp, chance in cells]


def row_of(label, ours, sample, scale, target):
    ratio = sample.seconds * scale / ours.seconds
    theirs = duration(sample.seconds * scale)
    return [label, duration(ours.seconds), theirs, f"{ratio:.0f}×", f"{target}×", verdict(ratio >= target)]


def rows(options):
    rng = np.random.default_rng(1)
    size, monsters, sampled = (12, 1, 1) if options.tiny else (500, 300, 30)
    roster = characters(size, body=range(1, 9), dexterity=range(1, 9), constitution=range(1, 9))
    pairs = [rng.choice(size, 2, replace=False).tolist() for _ in range(sampled)]
    ours = best_of(partial(all_against_all, roster), options.seconds)
    sample = best_of(partial(pair_by_pair, roster, pairs), options.seconds)
    chances = [ours.answer.loc[f"Fighter {row}", f"Fighter {column}"] for row, column in pairs]
    require(np.allclose(chances, sample.answer), "builds")
    yield row_of(f"`builds`: {size} builds, all pairs", ours, sample, size * (size - 1) / 2 / sampled, 100)

    scores = range(1, 6)
    bestiary = characters(monsters, attack=scores, reflex=scores, constitution=scores, lp=(3, 6, 9, 15))
    every = list(itertools.product(range(monsters), LP_BY_LEVEL, CHANCES))
    cells = [every[place] for place in rng.choice(len(every), sampled, replace=False)]
    ours = best_of(partial(whole_table, bestiary), 0)
    sample = best_of(partial(counts_by_fights, bestiary, cells), 0)
    counts = [ours.answer.loc[f"Fighter {row}", (lp, chance)] for row, lp, chance in cells]
    require(np.abs(np.subtract(counts, sample.answer)).max() <= 1, "encounters")
    label = f"`encounters`: {monsters} monsters, 5 levels, 3 chances"
    yield row_of(label, ours, sample, len(every) / sampled, 10)
