"""Stepping from many states of a process before they are found, where its state counts down.

Armies, life points and arrows only fall. Each step then finds a few new states, and a table of worlds takes
as long for a few as for some hundred. So the step is taken at once from all the states below those that wait,
which are a *guess*. Only the results of those that can be reached are kept, and only those are audited.

From (20, 20), a battle comes to (20, 18), (19, 19) and (18, 20). The guess is all pairs from 1 to 20. About
half of them can be reached, and one run of the table serves in place of twenty.
"""

import ast
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.results import Batch
from oddsmith.engine.calls.source_code import nodes_in, tree_of
from oddsmith.engine.chance.graph import Leaves
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rules.constants import assume
from oddsmith.engine.rules.definition import rules_among

_MOST_STATES = 5000
_FEWEST_STEPS = 4  # that a guess must be likely to spare


class Guess(NamedTuple):
    """States of one form, with those that wait first; and about how many steps it takes to come to all."""

    states: list[Leaves]
    steps: float


def may_be_guessed(references: References) -> bool:
    """Whether a step from a state that cannot be reached leaves no trace, and is sure to end.

    Other rules and `assume` would leave their notes. The table can break off the loops of the step itself,
    but not those of a helper that Python runs.
    """
    if rules_among(references.ours) or any(value is assume for value in references.ours):
        return False
    for place, helper in enumerate(references.helpers):
        if (tree := tree_of(helper.__code__)) is None:
            return False
        kinds = [type(node) for node in nodes_in(tree)]
        if ast.While in kinds and (place or ast.FunctionDef in kinds or ast.Try in kinds):
            return False
    return True


def guess_from(
    explored: Sequence[Leaves], waiting: Sequence[Leaves], types: Sequence[type], depth: int
) -> Guess | None:
    """The states that may lie ahead, after so many steps. None if a number rises, or if it would not pay."""
    options: list[Sequence[int]] = []
    fallen = left = 0.0
    for place, kind in enumerate(types):
        start, now = explored[0][place], [state[place] for state in waiting]
        seen = sorted({*now, *(state[place] for state in explored)})
        if kind is int and seen[-1] > max(start, 1):
            return None
        if kind is not int or seen[0] == start or start <= 1:
            options.append(seen)
            continue
        stride = math.gcd(*[start - number for number in seen])
        options.append(range(max(now), min(seen[0], 1) - 1, -stride))  # 0 may be what ends it
        mean = sum(now) / len(now)
        fallen, left = fallen + start - mean, left + mean
    if fallen <= 0 or (steps := depth * left / fallen) < _FEWEST_STEPS:
        return None
    if math.prod([len(values[: _MOST_STATES + 1]) for values in options]) > _MOST_STATES:
        return None
    known = {*explored, *waiting}
    return Guess([*waiting, *itertools.filterfalse(known.__contains__, itertools.product(*options))], steps)


def reached(
    batches: Sequence[Batch], targets: Sequence[Array], waiting: int, size: int
) -> tuple[list[int], int]:
    """The states of a guess that the first, `waiting` ones come to, the nearest first; and in how many steps.

    `targets` has for each batch where its rows lead. Numbers from 0 up to the guess's `size` are its states.
    """
    onto: list[list[int]] = [[] for _ in range(size)]
    for batch, ends in zip(batches, targets, strict=True):
        inside = (ends >= 0) & (ends < size)
        for source, target in zip(batch.origins[inside].tolist(), ends[inside].tolist(), strict=True):
            onto[source].append(target)
    order, depths = list(range(waiting)), dict.fromkeys(range(waiting), 0)
    for source in order:
        for target in onto[source]:
            if target not in depths:
                depths[target] = depths[source] + 1
                order.append(target)
    return order, depths[order[-1]]


def of_those(batches: Sequence[Batch], kept: Sequence[int], size: int) -> list[Batch]:
    """The results of the states that are kept, with their places among those as origins."""
    places = np.full(size, -1)
    places[kept] = np.arange(len(kept))
    renumbered = (replace(batch, origins=places.take(batch.origins)) for batch in batches)
    found = (batch.only(np.flatnonzero(batch.origins >= 0)) for batch in renumbered)
    return [batch for batch in found if len(batch.weights)]
