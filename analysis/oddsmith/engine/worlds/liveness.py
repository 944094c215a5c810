"""What later steps can still tell of each variable. The less that is, the more worlds become one.

This is the compiler's liveness analysis, going backwards until nothing changes, but it keeps how a variable
is used and not only that it is:

- One that is never read again is dropped.
- A list whose order is never looked at may be sorted, so that its throws are a pool. So may a dict.
- Of a throw that is only indexed by constants, the other items are dropped.
- A number that is only compared with constants may be replaced by the lowest that compares alike.
"""

import operator
from collections.abc import Collection, Iterable

from oddsmith.engine.worlds import primitives
from oddsmith.engine.worlds.steps import (
    APPEND,
    FOLD,
    LENGTH,
    LOOKUP,
    RESULT,
    UNORDERED,
    WHOLE,
    AllAtOnce,
    ComparedWith,
    Compute,
    Copy,
    Invoke,
    Iterate,
    Jump,
    Key,
    NextRound,
    Step,
    Unpack,
    Use,
    Uses,
)

_WHOLLY: frozenset[Use] = frozenset([WHOLE])


def is_unordered(uses: Iterable[Use], is_mapping: bool = False) -> bool:
    """Whether none of these uses of a list, or of a mapping, can tell the order of its items."""
    if is_mapping:
        return WHOLE not in uses
    return not any(use in (WHOLE, LOOKUP) or type(use) is Key for use in uses)


def analyse(steps: list[Step], kept: Collection[str]) -> None:
    """Fill in each step's `before`, `after`, `sortable`, `stores_in`, `cuts` and `goes_in_any_order`.

    The variables that are `kept` count as read at every call, since any may be a choice that a strategy tells
    of.
    """
    has_changed = True
    while has_changed:
        has_changed, following = False, {RESULT: _WHOLLY}
        for step in reversed(steps):
            before = _before(step, following, kept)
            has_changed |= before != step.before
            following = step.before = before
    for step in steps:
        step.sortable = [name for name in step.reads if _is_worth_sorting(step, name)]
        if isinstance(step, Compute) and step.operation is operator.setitem:
            owner = step.operands[0]
            if isinstance(owner, str) and is_unordered(step.after.get(owner, _WHOLLY), is_mapping=True):
                step.stores_in = owner
        if isinstance(step, Iterate):
            step.goes_in_any_order = _may_go_in_any_order(step)
        later = step.after.get(step.target or "", ())
        if isinstance(step, Copy) and step.target and step.target.isidentifier():
            are_cuts = all(type(use) is ComparedWith for use in later)
            step.cuts = sorted(use.at for use in later) if are_cuts else ()  # type: ignore[attr-defined]


def _before(step: Step, following: Uses, kept: Collection[str]) -> Uses:
    """The uses of each variable from this step on, given those from the `following` step on."""
    step.after = following
    if isinstance(step, NextRound) or (isinstance(step, Jump) and step.condition is None):
        step.after = step.label.before
    elif isinstance(step, Jump):
        step.after = _joined(following, step.label.before)
    elif isinstance(step, AllAtOnce):  # it reads no more than the steps that it stands for
        step.after = step.label.before
        return _joined(following, dict.fromkeys(step.reads, frozenset([LENGTH])))
    written = step.targets if isinstance(step, Unpack) else [step.target]
    left, reads = {name: uses for name, uses in step.after.items() if name not in written}, step.reads
    if isinstance(step, Copy) and isinstance(step.source, str):
        reads = {step.source: step.after.get(step.target or "", frozenset([LENGTH]))}
    elif isinstance(step, Iterate) and _may_go_in_any_order(step):
        reads = dict.fromkeys(reads, frozenset([UNORDERED]))
    elif isinstance(step, Invoke):
        if step.method == "sort" and reads.get(str(step.callee)) == frozenset([UNORDERED]):
            left.pop(str(step.callee), None)
        if kept:
            step.after = _joined(step.after, dict.fromkeys(kept, _WHOLLY))
            left = _joined(left, dict.fromkeys(kept, _WHOLLY))
    return _joined(left, reads)


def _may_go_in_any_order(step: Iterate) -> bool:
    fills_a_mapping = step.operation is primitives.counted
    fills_in_any_order = is_unordered(step.after.get(step.fills or "", ()), fills_a_mapping)
    return step.is_unordered and fills_in_any_order and step.after.keys().isdisjoint(step.bound)


def _joined(first: Uses, second: Uses) -> Uses:
    found = dict(first)
    for name, uses in second.items():
        found[name] = found.get(name, uses) | uses
    return found


def _is_worth_sorting(step: Step, name: str) -> bool:
    """Whether to sort the list before this step.

    One that is only added up, and then forgotten, is quicker added up one item after the other.
    """
    if not is_unordered(step.before[name]) or isinstance(step, AllAtOnce):
        return False
    uses = step.reads[name]
    return (
        isinstance(step, Iterate)
        or UNORDERED in uses
        or APPEND in uses
        or (FOLD in uses and name in step.after)
    )
