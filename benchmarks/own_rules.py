"""Users' own rules, as they stand in the examples, against icepool and against loops in plain Python."""

import math
import random
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

import icepool
import numpy as np

from oddsmith import OddsmithError, sweep
from oddsmith.inputs.house_rules import load_house_file
from timing import duration, in_turns, require, verdict

EXAMPLES = Path(__file__).parents[1] / "tests" / "data" / "examples"
OWN, HANDS = (load_house_file(EXAMPLES / name) for name in ("own_rules.py", "hands.py"))
HEADER = ["Workload", "oddsmith", "Against", "Its time", "Ratio", "Target", ""]


def opposed_by_icepool(ews, wms):
    d12 = icepool.d12
    return [float((d12 + (a + wm) > d12 + b).probability(True)) for a, b, wm in product(ews, ews, wms)]


def chase_by_hand(goal):
    def sums(*sides):
        return Counter(map(sum, product(*(range(1, each + 1) for each in sides)))).items()

    moves = [(x, y, m * n / (36 * 32)) for x, m in sums(6, 6) for y, n in sums(4, 8)]
    going, caught = {(0, 0): 1.0}, 0
    while going:
        before, going = going, Counter()
        for (hunter, prey), chance in before.items():
            for x, y, share in moves:
                if hunter + x >= goal or prey + y >= goal:
                    caught += chance * share * (hunter + x >= prey + y)
                else:
                    going[hunter + x, prey + y] += chance * share
    return caught


def die(sides):
    return int(random.random() * sides) + 1


def gunfight_by_hand(trials, size, lp):
    random.seed(1)
    wins = 0
    for _ in range(trials):
        health, turn = [lp] * (2 * size), 0
        while any(health[0::2]) and any(health[1::2]):
            if health[turn]:
                target = next(each for each in range(1 - turn % 2, 2 * size, 2) if health[each] > 0)
                if die(12) + 7 > die(12) + 6:
                    health[target] = max(0, health[target] - die(6))
            turn = (turn + 1) % (2 * size)
        wins += any(health[0::2])
    return wins / trials


def workloads(tiny):
    """Name, our call, the rival's name and call, how many times its time counts, the target, and a check."""
    ews, wms, goal = range(1, 4 if tiny else 21), range(-6, 7), 12 if tiny else 50
    trials, few = (500, 500) if tiny else (100_000, 10_000)

    def contest():
        return sweep(OWN.contest, attacker=ews, defender=ews, wm=wms)["value"].to_numpy()

    def contests_agree(ours, theirs):
        """They differ where the 12 that always wins would have lost, so only a large lead compares."""
        leads = np.array([a + wm - b for a, b, wm in product(ews, ews, wms)])
        return np.allclose(ours[leads >= 0], np.array(theirs)[leads >= 0])

    rival = partial(opposed_by_icepool, ews, wms)
    yield f"`contest`, {len(ews) ** 2 * 13:,} cells", contest, "icepool", rival, 1, 60, contests_agree
    grid = {"attacks": range(1, 5), "to_hit": range(len(ews)), "ac": range(10, 10 + len(ews))}
    cells = list(product(*grid.values()))
    step = len(cells) // 20 + 1
    yield (
        f"`flurry`, {len(cells):,} cells",
        lambda: sweep(OWN.flurry, measure="kills", **grid)["value"].to_numpy(),
        "a call for each cell",
        lambda: [OWN.flurry(*cell).exact()["kills"].mean for cell in cells[::step]],
        len(cells) / len(cells[::step]),
        None,
        lambda ours, theirs: np.allclose(ours[::step], theirs),
    )
    chase = lambda: OWN.chase(goal).exact()["caught"].mean  # noqa: E731
    yield "`chase`, exact", chase, "a plain loop", partial(chase_by_hand, goal), 1, 8, math.isclose

    def gunfight(size, lp):
        return OWN.gunfight(size, lp).simulate(trials, seed=1)["win"].mean

    for size, lp, target in [(2, 3, 3)] if tiny else [(3, 10, 20), (4, 60, None)]:
        yield (
            f"`gunfight`, {size} a side with {lp} LP, {trials:,} trials",
            partial(gunfight, size, lp),
            "a plain loop",
            partial(gunfight_by_hand, few // (1 if target else 10), size, lp),
            trials / few * (1 if target else 10),
            target,
            lambda ours, theirs, n=few // (1 if target else 10): abs(ours - theirs) < 3.5 / math.sqrt(n),
        )


def by_method(method, rule, settings):
    """Whether the method gives an answer."""
    try:
        return len(sweep(rule, method=method, seed=1, **settings)) > 0
    except OddsmithError:
        return False


def auto_rows(options):
    """`auto` may cost twice as much as the cheaper method, which is a ratio of 0.5."""
    cases = [
        ("chase", OWN.chase, {"goal": 12 if options.tiny else 50}),
        ("gunfight", OWN.gunfight, {"size": 3, "lp": 10}),
        ("gunfight", OWN.gunfight, {"size": 4, "lp": 20}),
        ("widest_set", HANDS.widest_set, {}),
    ]
    for name, rule, settings in cases[: 1 if options.tiny else None]:
        methods = ["auto", "exact", "simulate"]
        by_method("simulate", OWN.chase, {"goal": 5})  # imports are no part of it
        calls = [partial(by_method, method, rule, settings) for method in methods]
        auto, *others = in_turns(calls, options.seconds)
        require(auto.answer, name)
        seconds, method = min(
            (each.seconds, m) for each, m in zip(others, methods[1:], strict=True) if each.answer
        )
        label = " ".join([f"`auto`: `{name}`", *(f"{key}={each}" for key, each in settings.items())])
        ratio = seconds / auto.seconds
        yield [
            label,
            duration(auto.seconds),
            f"`{method}`",
            duration(seconds),
            f"{ratio:.1f}×",
            "0.5×",
            verdict(ratio >= 0.5),
        ]


def rows(options):
    yield from rival_rows(options)
    yield from auto_rows(options)


def rival_rows(options):
    for name, call, against, rival, times, target, agree in workloads(options.tiny):
        call()  # imports are no part of it
        ours, theirs = in_turns([call, rival], options.seconds)
        require(agree(ours.answer, theirs.answer), name)
        ratio = theirs.seconds * times / ours.seconds
        goal = [f"{target}×", verdict(ratio >= target)] if target else ["", ""]
        yield [
            name,
            duration(ours.seconds),
            against,
            duration(theirs.seconds * times),
            f"{ratio:.1f}×",
            *goal,
        ]
