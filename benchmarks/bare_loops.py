"""Rules as people first write them, against a bare loop: the same function, called 100,000 times."""

import math
import random
import re
from functools import partial
from pathlib import Path

from oddsmith import sweep
from oddsmith.inputs.house_rules import load_house_file
from timing import duration, in_turns, require, verdict

EXAMPLES = Path(__file__).parents[1] / "tests" / "data" / "examples"
HEADER = ["Rule", "Method", "oddsmith", "A bare loop", "Ratio", "Target", ""]
TRIALS = 100_000
EXACT = ["volley", "volley_by_phases", "ones_cancel", "cancel", "unfair", "helper_in_a_loop", "duel"]
SIMULATED = [
    ("as_played.py", "two_colours"),
    *(("too_many_ways.py", name) for name in ("longest_streak", "from_a_generator", "last_one_standing")),
]


class Die:
    def __init__(self, sides):
        self.sides = sides

    def throw(self):
        return random.randint(1, self.sides)


class Pool:
    def __init__(self, count, die):
        self.count, self.die = count, die

    def throw(self):
        return tuple(sorted([self.die.throw() for _ in range(self.count)]))


class BestThreeOfFour:
    """The only notation in the examples."""

    def __init__(self, notation):
        assert notation == "4d6kh3"

    def throw(self):
        return sum(sorted([random.randint(1, 6) for _ in range(4)])[1:])


def bare_functions(file):
    """The file's rules with no oddsmith behind them."""
    namespace = {"d": Die, "pool": Pool, "roll": BestThreeOfFour, "rule": lambda function: function}
    exec(re.sub(r"from oddsmith import .*", "", (EXAMPLES / file).read_text(encoding="utf-8")), namespace)
    return namespace


def bare_loop(function, trials):
    """The first measure's mean, and its standard error."""
    random.seed(1)
    results = [function() for _ in range(trials)]
    values = [next(iter(result.values())) if isinstance(result, dict) else result for result in results]
    mean = sum(values) / trials
    return mean, math.sqrt((sum(value * value for value in values) / trials - mean**2 + 1 / trials) / trials)


def by_default(file, name, trials):
    """Loading the file anew makes the work on its source count, too."""
    row = sweep(getattr(load_house_file(EXAMPLES / file), name), trials=trials, seed=1).iloc[0]
    return row["value"], row["method"]


def rows(options):
    trials, few = (1000, 200) if options.tiny else (TRIALS, TRIALS // 5)
    cases = [*(("as_played.py", name, 3) for name in EXACT), *((*case, 0.5) for case in SIMULATED)]
    by_default("as_played.py", "duel", trials)  # imports are no part of it
    for file, name, target in cases[:1] if options.tiny else cases:
        calls = [partial(by_default, file, name, trials), partial(bare_loop, bare_functions(file)[name], few)]
        ours, theirs = in_turns(calls, options.seconds)
        (value, method), (mean, error) = ours.answer, theirs.answer
        require(abs(value - mean) < 6 * error and (method == "exact" or target < 1), name)
        loop = theirs.seconds * trials / few
        ratio = loop / ours.seconds
        times = duration(ours.seconds), duration(loop)
        yield [f"`{name}`", method, *times, f"{ratio:.1f}×", f"{target}×", verdict(ratio >= target)]
