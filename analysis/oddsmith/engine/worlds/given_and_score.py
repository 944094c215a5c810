"""`given` and `score` in a table of worlds.

A condition splits the table, and the worlds in which it fails are set aside. A step's scores are one more
variable, in the first frame. Both need the table to see the call. Where Python makes it within a larger step,
the helper around it is stepped into, or else the function is played plainly.
"""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import Any

from oddsmith.engine.calls.call import Excluded, Unscored
from oddsmith.engine.calls.conditions import checked_condition
from oddsmith.engine.calls.freezing import ObjectKind, Shape
from oddsmith.engine.calls.scoring import added
from oddsmith.engine.worlds.arithmetic import type_in_table
from oddsmith.engine.worlds.branches import BranchTaken
from oddsmith.engine.worlds.evaluation import Evaluator, Run, Throws
from oddsmith.engine.worlds.machine import Machine, Returns
from oddsmith.engine.worlds.steps import GiveUp
from oddsmith.engine.worlds.table import Flattened, Value, WorldColumn, WorldTable

SCORES = "<scores>"  # a variable of the first frame: a dict, once anything has been scored


class ConditionAwareEvaluator(Evaluator):
    """An evaluator that hands a step back to the table if Python comes to `given` or `score` in it."""

    def taken(
        self, table: WorldTable, flat: Flattened, shape: Shape, run: Run, step: Hashable, may_throw: bool
    ) -> list[BranchTaken]:
        try:
            return super().taken(table, flat, shape, run, step, may_throw)
        except (Excluded, Unscored):
            raise (GiveUp if may_throw else Throws) from None


def split_by_condition(
    machine: Machine, table: WorldTable, condition: Value
) -> tuple[list[WorldTable], list[WorldTable]]:
    """The worlds in which the condition holds, and those in which it fails."""
    table.held = [condition]
    holding: list[WorldTable] = []
    failing: list[WorldTable] = []
    for part, truth in machine.computed(table, _holds if type_in_table(condition) is object else bool):
        part.held = ()
        for worlds, holds in part.split_by(truth) if type(truth) is WorldColumn else [(part, truth)]:
            (holding if holds else failing).append(worlds)
    return holding, failing


def _holds(condition: Any) -> bool:
    return bool(checked_condition(condition))


def scores_in(table: WorldTable) -> Sequence[Value]:
    """What the worlds have scored in this step: a name, its amount, the next name, and so on."""
    return table.heap[table.frames[0][SCORES]].parts if SCORES in table.frames[0] else ()


@cache
def _adding(names: tuple[str, ...]) -> Any:
    """The operation that adds amounts of these names.

    It is cached, since outcomes are remembered by operation.
    """
    return lambda scores, *amounts: added(scores, **dict(zip(names, amounts, strict=True)))


def scored(machine: Machine, table: WorldTable, amounts: Mapping[str, Value]) -> Returns:
    """Take the step `score(**amounts)` in all worlds."""
    table.held = [table.frames[0].pop(SCORES, None) or table.new(ObjectKind(dict), ()), *amounts.values()]
    results = machine.evaluator.computed(table, _adding(tuple(amounts)))
    for part, scores in results:
        part.frames[0][SCORES] = scores
    return [(part, None) for part, _ in results]
