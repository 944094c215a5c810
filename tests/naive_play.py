"""Best play the slow and plain way, to test against. It shares nothing with oddsmith.

A step is a function of a state, `throw(sides)` and `pick(options, opponent)`. It returns a tuple, the next
state, or a number, the payoff. A step that takes a fourth argument calls it with what it gains on the way.
"""

from collections import Counter
from typing import NamedTuple


class _Leaf(NamedTuple):
    result: object
    gained: float


class _Asks(Exception):
    pass


def _tree(step, state, answers=()):
    given = iter(answers)

    def answer(kind, options):
        for each in given:
            return each
        raise _Asks(kind, options)

    gains = []
    try:
        result = step(
            state,
            lambda sides: answer("mean", range(1, sides + 1)),
            lambda options, opponent=False: answer("opponent" if opponent else "player", options),
            *[gains.append] * (step.__code__.co_argcount == 4),
        )
        return _Leaf(result, sum(gains))
    except _Asks as asked:
        kind, options = asked.args
    return [kind, [_tree(step, state, (*answers, each)) for each in options]]


def _states_in(tree):
    if isinstance(tree, list):
        return {state for branch in tree[1] for state in _states_in(branch)}
    return {tree.result} if isinstance(tree.result, tuple) else set()


def best_value(step, start, maximise=True):
    """By value iteration, so the game must end whatever is chosen."""
    trees, waiting = {}, [start]
    while waiting:
        if (state := waiting.pop()) not in trees:
            trees[state] = _tree(step, state)
            waiting += _states_in(trees[state])
    values = dict.fromkeys(trees, 0.0)
    ways = {
        "mean": lambda worths: sum(worths) / len(worths),
        "player": max if maximise else min,
        "opponent": min if maximise else max,
    }

    def worth(tree):
        if isinstance(tree, list):
            return ways[tree[0]]([worth(branch) for branch in tree[1]])
        return tree.gained + (values[tree.result] if isinstance(tree.result, tuple) else tree.result)

    change = 1.0
    while change > 1e-13:
        change = 0.0
        for state, tree in reversed(trees.items()):
            before, values[state] = values[state], worth(tree)
            change = max(change, abs(values[state] - before))
    return values[start]


def _leaves(tree, chance=1.0):
    if isinstance(tree, list):
        return [leaf for branch in tree[1] for leaf in _leaves(branch, chance / len(tree[1]))]
    return [(tree, chance)]


def endings(step, start):
    """For a game without choices: the chance of each total of its gains and its payoff."""
    going, found, leaves = Counter({(start, 0): 1.0}), Counter(), {}
    while going.total() > 1e-14:
        going, before = Counter(), going
        for (state, total), reach in before.items():
            if state not in leaves:
                leaves[state] = Counter()
                for leaf, chance in _leaves(_tree(step, state)):
                    leaves[state][leaf] += chance
            for (result, gained), chance in leaves[state].items():
                if isinstance(result, tuple):
                    going[result, total + gained] += reach * chance
                else:
                    found[total + gained + result] += reach * chance
    return found
