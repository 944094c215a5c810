"""Checks around each step that Python takes, for what its copies of the operands could give away.

Python is given a copy of each list, object and tuple, and what it returns is copied back. That holds unless:

- `is` compares two tuples. Equal ones are one value in the table, and two copies in Python.
- The order of a set of numbers is looked at. It goes by all that the set once held, which a copy has lost.
- A set or a dict has a key whose hash may have changed. A copy would file it anew.
- A cache hands out an object that is equal only to itself, since each call would then get another copy.
- The step changes what is outside the function. That is one for all worlds, and so would be changed for all.
"""

import operator
from collections.abc import Sequence
from functools import partial
from types import BuiltinFunctionType
from typing import Any

from oddsmith.engine.calls.freezing import MAPPINGS
from oddsmith.engine.calls.job import Job
from oddsmith.engine.calls.keys import has_identity
from oddsmith.engine.worlds import primitives
from oddsmith.engine.worlds.arithmetic import type_in_table
from oddsmith.engine.worlds.hazards import Hazards
from oddsmith.engine.worlds.mappings import keys_among
from oddsmith.engine.worlds.objects import class_of
from oddsmith.engine.worlds.steps import GiveUp
from oddsmith.engine.worlds.table import Flattened, HeapObject, Items, WorldColumn, WorldTable

_ITEMS_PER_CHECK = 200  # so many items from outside are compared in about the time of one step
_ON_SETS = ("and", "or", "xor", "sub")
_SEE_NO_ORDER = {
    *(getattr(operator, f"__{prefix}{name}__") for name in _ON_SETS for prefix in ("", "i")),
    *(operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge, operator.not_),
    *(len, bool, sum, min, max, any, all, sorted, primitives.sorted_list, primitives.is_in),
    primitives.fixed_size,
}
_METHODS_THAT_SEE_NO_ORDER = {name for name in vars(set) if not name.startswith("_")} - {"pop"}


class NotByCopies(BaseException):
    """Python cannot take this step on copies. The table may yet take it in smaller ones."""


class Safeguards:
    """Watches the steps that Python takes for one job, whose code has those `hazards`."""

    def __init__(self, job: Job, hazards: Hazards) -> None:
        self._compares_identity, self.outside = hazards.compare_identity, job.outside
        self._has_caches = bool(job.outside and job.outside.has_caches)
        self._cases_per_check = 1 + (job.outside.size if job.outside else 0) // _ITEMS_PER_CHECK
        self._unchecked, self._has_gaps = 0, False

    def check_operands(self, table: WorldTable, flat: Flattened, operation: Any, has_steps: bool) -> None:
        """Raise `NotByCopies` if the operation might tell the copies from the values.

        Where it `has_steps` that the table could take instead, a slighter doubt is enough.
        """
        if self._compares_identity and type(operation) is not BuiltinFunctionType:
            copies = len(flat.tuples) + (sum(map(_may_be_copied, flat.leaves)) if has_steps else 0)
            if copies > 1:
                raise NotByCopies
        boxes = list(map(table.heap.__getitem__, flat.refs))
        if len(boxes) > 1 and any(_has_a_changing_key(table, box) for box in boxes):
            raise NotByCopies
        may_see_it = table.atoms.has_lost_an_order and not _sees_no_order(table, operation)
        if may_see_it and any(len(box.parts) > 1 and _is_a_set_of_numbers(box) for box in boxes):
            raise NotByCopies

    def note_change(self, table: WorldTable, before: HeapObject, after: HeapObject) -> None:
        """A set that has shrunk has gaps, which decide where its next items go. A copy has none."""
        if len(after.parts) < len(before.parts):
            self._has_gaps = self._has_gaps or _is_a_set_of_numbers(before)
        elif len(after.parts) > len(before.parts) and self._has_gaps and _is_a_set_of_numbers(after):
            table.atoms.has_lost_an_order = True

    def check_case(self, new_objects: Sequence[Any]) -> None:
        """After Python has taken one case of a step, and has returned or stored these objects."""
        for made in new_objects if self._has_caches else ():
            if self._compares_identity or has_identity(type(made)):
                raise NotByCopies
        self._unchecked += 1
        if self._unchecked >= self._cases_per_check:
            self.require_no_change()

    def require_no_change(self) -> None:
        """Give up if anything outside the function has changed, and put that back."""
        self._unchecked = 0
        if self.outside and not self.outside.is_intact():
            self.outside.restore()
            raise GiveUp


def _may_be_copied(leaf: Any) -> bool:
    """Whether it may be a number of which Python can have two that are equal."""
    if type(leaf) is WorldColumn:
        return leaf.type is object or leaf.bound not in primitives.SHARED_NUMBERS
    return type(leaf) is float or (type(leaf) is int and leaf not in primitives.SHARED_NUMBERS)


def _has_a_changing_key(table: WorldTable, box: HeapObject) -> bool:
    """Whether it is a set or a dict with a key that can change, and whose hash goes by what it holds."""
    if box.kind.cls is not set and box.kind.cls not in MAPPINGS:
        return False
    for ref in table.flat(box.parts if box.kind.cls is set else keys_among(box.parts)).refs:
        cls: Any = table.heap[ref].kind.cls
        is_frozen = hasattr(cls, "__dataclass_params__") and cls.__dataclass_params__.frozen
        if cls.__hash__ not in (object.__hash__, None) and not is_frozen:
            return True
    return False


def _is_a_set_of_numbers(box: HeapObject) -> bool:
    """Whether it is a set whose order is the same in every run of Python, as one of words is not."""
    first = box.parts[0] if box.kind.cls is set and box.parts else None
    return type_in_table(first) is not object or isinstance(first, Items | float)


def _sees_no_order(table: WorldTable, operation: Any) -> bool:
    if type(operation) is partial and operation.func is primitives.called:
        return operation.args[0] in _METHODS_THAT_SEE_NO_ORDER and class_of(table, table.held[0]) is set
    return operation in _SEE_NO_ORDER
