import json
import math
from pathlib import Path

import numpy as np
import pandas as pd

from oddsmith.inputs.rosters import read_roster
from oddsmith.inputs.systems import find_system

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
ROSTERS = DATA / "rosters"
REFERENCE = json.loads((DATA / "values.json").read_text(encoding="utf-8"))


def odds(result, measure="value"):
    found = result[measure]
    return dict(zip(found.outcomes.tolist(), found.probabilities.tolist(), strict=True))


def assert_same_odds(ours, theirs, tolerance=1e-11):
    gaps = {key: abs(ours.get(key, 0) - float(theirs.get(key, 0))) for key in {*ours, *theirs}}
    assert max(gaps.values()) < tolerance, gaps


def assert_simulation_fits(simulated, exact):
    """Every measure's mean within five standard errors, and its whole distribution by Kolmogorov's test."""
    assert set(simulated) <= set(exact)
    for name in simulated:
        ours, truth = simulated[name], exact[name]
        assert ours.is_event == truth.is_event
        if math.isfinite(truth.mean):
            assert (
                abs(ours.mean - truth.mean)
                <= (5 * truth.std + 1e-6) / math.sqrt(ours.trials) + 3 / ours.trials
            ), name
        below = np.append(0, truth.probabilities.cumsum())[
            truth.outcomes.searchsorted(ours.outcomes, "right")
        ]
        gap = np.abs(ours.probabilities.cumsum() - below).max()
        assert gap < 2.7 / math.sqrt(ours.trials), name


def rows_of(source):
    """A roster of action scenes, with every column of every row."""
    system = find_system(None)
    defaults = {name: each.default for name, each in system.columns.items()}
    entries = read_roster(source, system).entries
    return [{**defaults, **each.values, "name": each.name, "count": each.count} for each in entries]


def side(count=1, **values):
    return pd.DataFrame([{"name": "x", "count": count, "attack": 3, "reflex": 3, "constitution": 3} | values])
