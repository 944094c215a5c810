"""Working out many throws of one rule together, where they differ only in the numbers that it is given.

A sweep of a rule that throws `check(attribute, wm)` meets hundreds of those. One by one they take a hundred
times as long as they do as the cells of one grid, which is how a sweep of `check` itself would take them.
A throw may have cells already, as my strike and the foe's have in a sweep of duels. Those go side by side.
"""

from collections.abc import Hashable, Sequence
from copy import copy
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from oddsmith.engine.calls.cases import Cells
from oddsmith.engine.calls.endings import RETURNED
from oddsmith.engine.calls.keys import key_of
from oddsmith.engine.chance.budget import Budget, SplitGrid, split_up
from oddsmith.engine.chance.outcomes import UNRESOLVED, Array, Outcomes, stretched
from oddsmith.engine.dice.composite import Measure
from oddsmith.engine.dice.node import Node
from oddsmith.engine.dice.summaries import Repeated
from oddsmith.engine.rolls import Roll, node_of
from oddsmith.errors import TooLargeError

_FEWEST = 3  # fewer cells are as quick one by one
_WIDEST = 500  # a node with more cells gains nothing from sharing its set-up


def work_out_together(nodes: Sequence[Node], budget: Budget, in_a_grid: bool = False) -> None:
    """Work out the odds of like nodes as the cells of one, and leave with each node its own.

    Those that have no like ones find their odds alone, when they are thrown. Only `in_a_grid` may they have
    cells of their own.
    """
    families: dict[Hashable, list[Node]] = {}
    for node in nodes:
        if node.rules and not node._known_odds and (family := _family_of(node, in_a_grid)):
            families.setdefault(family, []).append(node)
    for alike in families.values():
        waiting = [np.arange(len(alike))]
        while waiting:
            places = waiting.pop()
            members = [alike[place] for place in places.tolist()]
            widths = list(map(_cells_of, members))
            if len(members) < 2 or sum(widths) < _FEWEST:
                continue
            try:
                odds = (whole := _as_one(members, widths)).cases(budget)
            except SplitGrid as split:
                waiting += split_up(places, split) if max(widths) == 1 else []
            except TooLargeError:
                return
            else:
                for member, own in zip(members, _one_by_one(odds, widths), strict=True):
                    member._known_odds[budget] = own
                    if RETURNED in own.columns:  # it numbers what was returned in any of the cells
                        member._returned = whole._returned  # type: ignore[attr-defined]


def _numbers_of(node: Any) -> dict[str, Any]:
    """What a rule's node was given that may differ between cells."""
    given = node.given.items()
    return {
        name: value
        for name, value in given
        if type(value) in (int, float, Cells) and node.rule.parameter(name).takes_cells
    }


def _cells_of(node: Any) -> int:
    return _cells_of(node.source) if type(node) in (Measure, Repeated) else int(node.cells)


def _type_of(numbers: Any) -> type:
    if type(numbers) is not Cells:
        return type(numbers)
    return {"i": int, "f": float}.get(numbers.dtype.kind, bool)


def _may_have_cells_within(node: Any) -> bool:
    """Whether it is handed a roll of another rule, which may stand for many cells as well."""
    handed = *node.given.values(), *(setting.value for setting in node.outer.ruleset)
    dice = (die for value in handed for die in (value if type(value) in (tuple, list) else [value]))
    return any(type(die) is Roll and node_of(die).rules for die in dice)


def _family_of(node: Any, in_a_grid: bool) -> Hashable | None:
    """A key that is equal for nodes that can be the cells of one. None for a node that cannot."""
    if type(node) in (Measure, Repeated):
        own = node.measure if type(node) is Measure else (node.hand.size, node.highest)
        return (inner := _family_of(node.source, in_a_grid)) and (own, inner)
    if not getattr(node, "takes_arrays", False) or node.holds_objects or node.has_steps or node.rule.aim:
        return None
    if node.cells > (_WIDEST if in_a_grid else 1) or (in_a_grid and _may_have_cells_within(node)):
        return None
    numbers = _numbers_of(node)
    others = [
        (name, _type_of(value) if name in numbers else key_of(value)) for name, value in node.given.items()
    ]
    return node.rule, node.outer.ruleset.key, node.is_inner, frozenset(others)


def _as_one(members: Sequence[Any], widths: Sequence[int]) -> Node:
    """A node that has the cells of all the members of a family, each of which has so many."""
    first = members[0]
    if type(first) in (Measure, Repeated):
        whole = copy(first)
        whole.source = _as_one([member.source for member in members], widths)
        return whole  # type: ignore[no-any-return]
    cells = {
        name: _side_by_side([member.given[name] for member in members], widths) for name in _numbers_of(first)
    }
    varying = {name: values.view(Cells) for name, values in cells.items() if values.min() < values.max()}
    if any(values.dtype == object for values in varying.values()):
        raise TooLargeError
    same = {name: values.item(0) for name, values in cells.items()}
    return type(first)(first.rule, {**first.given, **same, **varying}, first.outer, first.is_inner)  # type: ignore[no-any-return]


def _side_by_side(numbers: Sequence[Any], widths: Sequence[int]) -> Array:
    if max(widths) == 1 and Cells not in map(type, numbers):
        return np.array(numbers)
    return np.concatenate(
        [stretched(np.asarray(own), (width,)) for own, width in zip(numbers, widths, strict=True)]
    )


def _one_by_one(odds: Outcomes, widths: Sequence[int]) -> list[Outcomes]:
    """Each member's own odds, just as it would have found them alone."""
    found, is_shared, every = [], odds.shared, stretched(odds.weights, (len(odds), sum(widths)))
    for first, last in pairwise([0, *accumulate(widths)]):
        weights = every[:, first:last]
        rows = np.flatnonzero(weights if last - first == 1 else weights.any(axis=1))
        own = {
            name: (values if values.shape[1] == 1 else values[:, first:last]).take(rows, axis=0)
            for name, values in odds.columns.items()
        }
        if UNRESOLVED in own and not own[UNRESOLVED].any():
            del own[UNRESOLVED]
        alone = Outcomes(own, weights.take(rows, axis=0), odds.lost)
        found.append(alone if is_shared else alone.merged())
    return found
