"""The small steps that a function is lowered to. They form one list, with jumps to labels.

    if face >= 4:                <1> = ge(face, 4)
        hits += 1                jump to L unless <1>
                                 hits = iadd(hits, 1)
                             L:

A step reads *operands*: variables by their names, constants and globals. The names of the variables that the
lowering brings in start with "<".
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NamedTuple, TypeAlias

RESULT = "<result>"


class GiveUp(BaseException):
    """A table of worlds is not known to do this as Python does. No handler of the user's may catch it."""


class OrderMatters(BaseException):
    """Some throws were taken for a pool, but their order may tell after all. The table starts afresh."""


class Literal(NamedTuple):
    value: Any


class Global(NamedTuple):
    name: str


Operand: TypeAlias = str | Literal | Global

# How much a step can tell of a variable. All but WHOLE leave room to merge worlds.
Use: TypeAlias = Hashable
WHOLE = "whole"
LOOKUP = "lookup"  # takes or sets one item, which tells the order of a list, and not that of a dict
LENGTH, APPEND, FOLD, UNORDERED = "length", "append", "fold", "unordered"  # none sees the order of its items


class Key(NamedTuple):
    """A use that takes just this item, as in `scores[0]` or `result["hit"]`."""

    key: int | str


@dataclass(frozen=True)
class ComparedWith:
    """A use that only compares the variable with this number."""

    at: int


Uses: TypeAlias = dict[str, frozenset[Use]]


@dataclass(eq=False)
class CompiledPart:
    """A part of the function, compiled for Python to run. Its first operands are its closure's `cells`."""

    code: CodeType
    cells: int


@dataclass(eq=False, kw_only=True)
class Step:
    """What all steps have: their line in the source, the variable that they set, and those that they read."""

    line: int = 0
    target: str | None = None
    reads: Uses = field(default_factory=dict)
    # What `liveness.py` finds: the later uses of each variable before the step, and after it.
    before: Uses = field(default_factory=dict)
    after: Uses = field(default_factory=dict)
    sortable: Sequence[str] = ()  # the lists that may be sorted before it
    stores_in: str | None = None  # the dict that may be sorted after it
    cuts: Sequence[int] = ()  # all that the target will be compared with, if nothing else is done with it


@dataclass(eq=False)
class Label(Step):
    """Where ways meet."""


@dataclass(eq=False)
class Copy(Step):
    """`target = source`."""

    source: Operand


@dataclass(eq=False)
class RequireWhole(Step):
    """`source` is the total of a loop that may go in any order, which holds only for a whole number."""

    source: str


@dataclass(eq=False)
class Compute(Step):
    """`target = operation(*operands)`."""

    operation: Any
    operands: Sequence[Operand]


@dataclass(eq=False)
class Iterate(Compute):
    """The start of a loop, or a whole one that Python knows, such as `Counter(items)`.

    It may go in any order if `is_unordered`, and some variables do not tell. Those that are `bound` by the
    loop must not be read after it, nor the order of the list or the Counter that it `fills`.
    """

    is_unordered: bool = False
    bound: Sequence[str] = ()
    fills: str | None = None
    goes_in_any_order: bool = False  # as `liveness.py` finds


@dataclass(eq=False)
class ThrowRoll(Compute):
    """`target = operation(*operands).throw()`."""


@dataclass(eq=False)
class Unpack(Step):
    """`a, b, c = source`. With `are_optional`, each item is a tuple of one value, or of none to unbind it."""

    source: Operand
    targets: Sequence[str]
    starred: int | None = None
    are_optional: bool = False


@dataclass(eq=False)
class Invoke(Step):
    """`target = callee(...)`, or `callee.method(...)`. An argument's name is "", a keyword, "*" or "**"."""

    callee: Operand
    method: str | None
    names: tuple[str, ...]
    arguments: Sequence[Operand]


@dataclass(eq=False)
class Jump(Step):
    """Go on at the label. With a `condition`, only the worlds in which its truth is `when` do."""

    label: Label
    condition: Operand | None = None
    when: bool = True


@dataclass(eq=False)
class NextRound(Step):
    """Back to the head of a loop. After so many rounds, worlds with next to no probability are dropped."""

    label: Label
    rounds_before_pruning: int


@dataclass(eq=False)
class AllAtOnce(Compute):
    """The steps up to `label` as one, for Python to run. It is taken for few worlds, unless it throws."""

    label: Label


@dataclass(eq=False)
class Program:
    """A function as a list of steps. `places` has the place of each label in it."""

    steps: list[Step]
    has_loop: bool
    places: dict[Label, int]
