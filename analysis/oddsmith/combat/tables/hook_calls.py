"""Calling one hook for many cases: for every way that its dice can fall, or with one throw for each case.

The engine's `Kernel` does the calling, so this file translates. A case, which is a row of codes, becomes the
kernel's *leaves*: one for each field of each operand, and one more for each operand, in which it notes the
fields that were used. The leaves after the call become changes to the codes.
"""

import traceback
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from oddsmith.combat.field_use import only_adds_to_lp, only_set_by
from oddsmith.combat.fields import MAX_FIELD
from oddsmith.combat.referee import kept, result_of
from oddsmith.combat.roles import Returns
from oddsmith.combat.system import GIVEN
from oddsmith.combat.tables.codes import NONE
from oddsmith.combat.tables.hook_context import FIGHTER, POWER, THE_SCENE, HookContext
from oddsmith.combat.tables.hook_outcomes import HookOutcomes, joined
from oddsmith.combat.tables.refusals import BadChange, NoDice, explained, never_returns
from oddsmith.combat.tables.successors import SETS
from oddsmith.combat.tables.wrappers import called, called_with_links
from oddsmith.engine.calls.call import Call
from oddsmith.engine.calls.cases import Cases, Form, Rows, parts_of, value_of
from oddsmith.engine.calls.endings import Parts
from oddsmith.engine.calls.freezing import Atoms, ObjectKind, Shape
from oddsmith.engine.calls.job import Job
from oddsmith.engine.calls.keys import attributes_of, is_immutable
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.results import Batch, Results
from oddsmith.engine.calls.sources import Odds
from oddsmith.engine.calls.watching import READ
from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.outcomes import Array, distinct_rows
from oddsmith.engine.rolls import Roll, unowned
from oddsmith.engine.rules.kernel import Kernel
from oddsmith.engine.rules.pacing import SlowerThanPlainPlay
from oddsmith.engine.worlds.lowering import program_for
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say

_SHARE_FOR_A_TABLE = 1.0  # of plain calls' work. A fight makes many calls, and loses it just once.
_CASES_TO_VET = 16
_NOT_SET = 17 - MAX_FIELD  # a number that no one would set
# These are asked of a state, where the rest of the fight is not at hand.
_BY_STATE_ALONE = ("prepare", "out", "roll_initiative", "measures")


def _shape_of(context: HookContext, kind: str) -> Shape:
    """Returns the shape of an operand: an instance with a leaf for each field, and one for its note."""
    if kind == POWER:
        return None
    attributes = (*context.names[kind], READ)
    return (ObjectKind(context.classes[kind], attributes), *[None] * len(attributes))


class HookCalls:
    """Calls one hook for rows of codes. With `on_self`, the hook's ally is the fighter itself.

    `operands` has the kind of each: the hook's `own` fighters, then one fighter for each of their `links`,
    and last the scene or the power. Operand i has the places from `starts[i]` to `starts[i + 1]` in a case.
    """

    def __init__(self, context: HookContext, name: str, on_self: bool = False) -> None:
        self.context, self.name, self.function = context, name, context.system.hooks[name]
        self.role = context.system.roles[name]
        self._has_result = self.role.returns not in (Returns.NOTHING, Returns.MEASURES)
        others = [kind if kind in (THE_SCENE, POWER) else FIGHTER for kind in self.role.takes]
        self.own, self.on_self = 1 + others[on_self:].count(FIGHTER), on_self
        self.names_a_link = context.system.names_a_link(name)
        self.links = context.system.links if self.names_a_link and name not in _BY_STATE_ALONE else []
        fighters = [FIGHTER] * self.own * (1 + len(self.links))
        self.operands = [*fighters, *(kind for kind in others if kind != FIGHTER)]
        self.starts = np.cumsum([0, *(len(context.names[kind]) for kind in self.operands)]).tolist()
        self._columns = [(kind, name) for kind in self.operands for name in context.names[kind]]
        shapes = [_shape_of(context, kind) for kind in self.operands]
        same_as_the_first = [0] if on_self else []
        self._shape = (tuple, shapes[0], *same_as_the_first, *shapes[1:])
        # For each leaf of the operands: its place in a case, or None for an operand's note of what was used.
        self._places: list[int | None] = []
        for kind, span in zip(self.operands, self.spans, strict=True):
            self._places += span if kind == POWER else [*span, None]
        self._only_set, self._only_added_to = self._places_only_set(), self._places_only_added_to()
        self._atoms, self._odds = Atoms(), dict[Budget, Odds]()

    @cached_property
    def spans(self) -> list[range]:
        """The places of each operand in a case."""
        return [range(start, end) for start, end in pairwise(self.starts)]

    def _places_only_set(self) -> list[int]:
        """Returns the foe's fields that an attack sets and never reads. They need not tell cases apart."""
        if not self.role.is_against_a_foe or self.role.is_question or self.names_a_link:
            return []
        fields = only_set_by(self.context.system, self.name)
        return [self.starts[1] + self.context.place_of[field] for field in fields]

    def _places_only_added_to(self) -> list[int]:
        """Returns the fighters' LP if the hook only adds to them, since one row then serves any LP."""
        if self.role.is_question or self.names_a_link or self.name == "prepare":
            return []
        if not only_adds_to_lp(self.context.system, self.name):
            return []
        return [start + self.context.place_of["lp"] for start in self.starts[: self.own]]

    def places_named(self) -> set[int]:
        """Returns the places that a hook without links is likely to read, going by its source."""
        operands = [0] * self.on_self + list(range(len(self.operands)))  # for each parameter
        places = set()
        for operand, names in zip(operands, self.context.mentions.of_hook[self.name], strict=False):
            places |= {place for place in self.spans[operand] if self._columns[place][1] in names}
        return places.difference(self._only_set, self._only_added_to)

    @cached_property
    def _kernel(self) -> Kernel:
        """The engine's kernel for this hook. It vets a user's code, which `audit.py` audits later."""
        context = self.context
        keywords = {name: context.settings[name] for name in context.system.keywords[self.name]}
        fixed: dict[str, Any] = {"hook": self.function, "keywords": keywords, "has_result": self._has_result}
        function: Callable[..., Any] = called
        if self.names_a_link:
            function, held = called_with_links, self.own * len(self.links)
            fixed |= {"links": tuple(context.system.links), "own": self.own + self.on_self, "held": held}
        job = Job(function, context.scope, self._finish, self._atoms, fixed, is_state=self._is_regular)
        references = None if context.system.is_built_in else context.references
        return Kernel(job, references, None, is_repeated=True, may_change_outside=False)

    @property
    def takes_shortcuts(self) -> bool:
        """Whether many cases cost little more than one."""
        return (
            self._kernel.takes_shortcuts
            and program_for(self.function.__code__, self.function.__globals__) is not None
        )

    def listed(self, cases: Array, budget: Budget) -> HookOutcomes:
        """Returns every outcome of each case, with its chance. The budget is for this one listing."""
        if budget not in self._odds:
            has_no_dice = self.role.is_question or self.name == "prepare"
            self._odds[budget] = (NoDice if has_no_dice else Odds)(self.context.scope, budget)
        odds = self._odds[budget]
        odds.work = 0
        return self._found(cases, lambda given: self._kernel.odds(odds, given))

    def thrown(self, cases: Array, play: PlainPlay) -> HookOutcomes:
        """Calls the hook once for each case, with real dice. Each case gets one outcome."""
        return self._found(cases, lambda given: self._kernel.trials(play, given))

    def thrown_together(self, cases: Array, play: PlainPlay) -> HookOutcomes | None:
        """As `thrown`, over a table of worlds. None if that cannot be, or plain calls are quicker."""

        def run(given: Cases) -> Results:
            work = partial(self._kernel.trials_by_table, play, given, _SHARE_FOR_A_TABLE)
            if (found := self._kernel.guarded(work, given)) is None:
                raise SlowerThanPlainPlay
            return found

        try:
            return self._found(cases, run) if self.takes_shortcuts else None
        except SlowerThanPlainPlay:
            return None

    def guarded(self, work: Callable[[], HookOutcomes], cases: Array) -> HookOutcomes:
        """Does work that calls the hook for these cases, and refuses a hook that remembers its calls."""
        try:
            return self._kernel.guarded(work, self._as_arguments(cases[:_CASES_TO_VET]))
        except Exception as error:
            raise explained(error, self.context, self.name, self._fighters_in(error, cases[0])) from None

    def _found(self, cases: Array, run: Callable[[Cases], Results]) -> HookOutcomes:
        """Runs the kernel on the cases. An error comes out with the user's line in it."""
        if self._only_set:
            cases = cases.copy()
            cases[:, self._only_set] = _NOT_SET
        given = self._as_arguments(cases)
        try:
            batches = run(given).as_batches()
            if sum(batch.weights.sum() for batch in batches) < len(cases) * (1 - 1e-9):
                raise never_returns()
            return joined([self._outcomes(batch, cases, given) for batch in batches])
        except Exception as error:
            raise explained(error, self.context, self.name, self._fighters_in(error, cases[0])) from None

    # From codes to values.

    def _as_arguments(self, cases: Array) -> Cases:
        """Returns the cases as the kernel takes them, with a column and a type for each leaf."""
        types, columns, by_place = [], [], np.ascontiguousarray(cases.T)
        lows, highs = by_place.min(axis=1).tolist(), by_place.max(axis=1).tolist()
        for place in self._places:
            kind: type = int
            numbers = np.zeros(len(cases), np.int64) if place is None else by_place[place]
            if place is not None:
                operand, name = self._columns[place]
                declared = self.context.system.fields[name].type if operand == FIGHTER else None
                declared = int if place in self._only_set else declared
                if declared is bool and 0 <= lows[place] <= highs[place] <= 1:
                    kind, numbers = bool, numbers.astype(bool)
                elif declared is bool or highs[place] >= NONE:
                    is_constant = lows[place] == highs[place]
                    numbers = self._as_atoms(numbers[:1] if is_constant else numbers, declared)
                    kind, numbers = object, numbers.repeat(len(cases)) if is_constant else numbers
            types.append(kind)
            columns.append(numbers)
        return Cases(("operands",), Form((tuple, self._shape), tuple(types)), Rows(columns, len(cases)))

    def _as_atoms(self, codes: Array, declared: type | None) -> Array:
        """Translates our codes into the kernel's numbers for the same values."""
        listed, numbers = codes.tolist(), {}
        for code in dict.fromkeys(listed):
            numbers[code] = self._atoms.code(self._as_one_leaf(self.context.codes.value(code, declared)))
        return np.fromiter(map(numbers.__getitem__, listed), np.int64, len(listed))

    def _as_one_leaf(self, value: Any) -> Any:
        """Returns the value, marked so that the kernel does not take a tuple apart."""
        if isinstance(value, tuple):
            value = self.context.codes.value(self.context.codes.of(value))
            self._atoms.outside[id(value)] = value
        return value

    # From values to codes.

    def _is_regular(self, shape: Shape, atoms: Iterable[Any]) -> bool:
        """Tells whether the operands have just their fields, and the result is one value or a flat tuple."""
        _, result, operands, *more = shape
        is_plain = result is None or (result[0] is tuple and result.count(None) == len(result) - 1)
        return bool(is_plain and operands == self._shape and not more)

    def _finish(self, call: Call, returned: Any) -> Parts:
        """Returns a plain call's result and operands as regular leaves, or refuses what the hook did."""
        result, operands, *_ = returned
        result = call.value_of(result) if isinstance(result, Roll) else result
        if not is_immutable(result) or self.role.returns is Returns.ANY_TRUTH:
            result = result_of(self.role, result)
        if call.unresolved_reason:
            raise never_returns()
        form, numbers = parts_of((result, operands), self._atoms)
        if form.shape[2] != self._shape:
            for kind, operand in zip(self.operands, operands[self.on_self :], strict=True):
                if kind != POWER:
                    self._make_regular(kind, operand)
            form, numbers = parts_of((result, operands), self._atoms)
        if not self._is_regular(form.shape, ()):
            self.context.codes.of(result)  # which refuses it
            raise OddsmithError(say("a hook cannot delete a field"))
        return form, numbers

    def _make_regular(self, kind: str, operand: Any) -> None:
        """Turns each of the operand's attributes into one leaf. One that is no field is refused."""
        for name, value in attributes_of(operand).items():
            is_a_field = name in self.context.names[kind]
            if isinstance(value, tuple):
                is_one_leaf = id(value) in self._atoms.outside
            else:
                is_one_leaf = type(value) is not Roll and is_immutable(value)
            if name == READ or (is_a_field and is_one_leaf):
                continue
            value = unowned(value) if is_a_field and type(value) is Roll else self._kept(kind, name, value)
            object.__setattr__(operand, name, self._as_one_leaf(value))

    def _kept(self, kind: str, name: str, value: Any) -> Any:
        """Returns what a hook has set an attribute to, as the field keeps it; or raises BadChange."""
        try:
            if kind == THE_SCENE:
                raise OddsmithError(
                    say("the scene cannot be changed, so keep '{name}' in a field of the fighter", name=name)
                )
            field = self.context.system.fields.get(name)
            if field and field.is_a_link and type(value) is int:  # a place; the fighter itself was checked
                kept(self.context.system, self.name, name, None)
                return value
            return unowned(kept(self.context.system, self.name, name, value))
        except OddsmithError as error:
            refusal = BadChange(str(error))
            refusal.name = name
            raise refusal from None

    def _outcomes(self, batch: Batch, cases: Array, given: Cases) -> HookOutcomes:
        """Translates a batch of the kernel's results. Its leaves are the result's and the operands'."""
        first = len(batch.leaves) - len(self._places)
        leaves, types = batch.leaves[first:], batch.form.types[first:]
        read, blind = self._used(leaves, types)
        places, changes = [], []
        for place in sorted(read):
            leaf = self._places.index(place)
            is_of_the_same_type = types[leaf] is given.form.types[leaf]
            old = given.numbers.columns[leaf]
            if is_of_the_same_type and np.array_equal(leaves[leaf], old.take(batch.origins)):
                continue
            before = cases[:, place].take(batch.origins)
            after = self._codes_after(place, leaves[leaf], types[leaf], before)
            change = np.where(after == before, 0, SETS + after) if place in self._only_set else after - before
            if change.any():
                places.append(place)
                changes.append(change)
        table = np.stack(changes, axis=1) if changes else np.zeros((len(blind), 0), np.int64)
        read.difference_update(self._only_set, self._only_added_to)
        return HookOutcomes(
            batch.origins, places, table, self._results(batch, first), blind, batch.weights, read
        )

    def _used(self, leaves: Sequence[Array], types: Sequence[type]) -> tuple[set[int], Array]:
        """Returns the places that any call has read or set, and which calls used the first operand alone."""
        notes = [leaf for leaf, place in enumerate(self._places) if place is None]
        used, blind = set[int](), np.ones(len(leaves[0]), bool)
        for operand, (kind, span) in enumerate(zip(self.operands, self.spans, strict=True)):
            # A power has no note, and that of a system with very many fields is too long for a number.
            if kind == POWER or types[notes[operand]] is object:
                bits, is_used = -1, np.True_
            else:
                note = leaves[notes[operand]]
                bits, is_used = int(np.bitwise_or.reduce(note)), note != 0
            used.update(place for bit, place in enumerate(span) if bits >> bit & 1)
            if operand:
                blind &= ~is_used
        return used, blind

    def _codes_after(self, place: int, numbers: Array, kind: type, before: Array) -> Array:
        """Returns the codes at one place after the calls, from that leaf. Each new value is checked."""
        operand, name = self._columns[place]
        if operand == POWER:
            return before
        declared = self.context.system.fields[name].type if operand == FIGHTER else None
        needs_no_check = kind is declared and name not in GIVEN and not self.role.is_question
        if needs_no_check and np.abs(numbers.astype(np.int64)).max() <= MAX_FIELD:
            return numbers.astype(np.int64)
        which, some = distinct_rows([numbers, before])
        found = []
        for number, old in zip(numbers[some].tolist(), before[some].tolist(), strict=True):
            value = self._atoms.values[number] if kind is object else number
            was = self.context.codes.value(old, declared)
            is_as_before = self._atoms.code(value) == self._atoms.code(was)
            found.append(
                old if is_as_before else self.context.code_in_a_field(self._kept(operand, name, value))
            )
        return np.take(found, which)

    def _results(self, batch: Batch, leaves: int) -> Array:
        """Returns each outcome's result as a number or a code, from the batch's first `leaves`."""
        if not self._has_result:
            return np.zeros(len(batch.weights))
        form = Form(batch.form.shape[1], batch.form.types[:leaves])
        which, some = distinct_rows([*batch.leaves[:leaves], np.zeros(len(batch.weights), bool)])
        found = []
        for row in some.tolist():
            returned = value_of(form, [leaf.item(row) for leaf in batch.leaves[:leaves]], self._atoms)
            found.append(self.context.coded_result(self.role, result_of(self.role, returned)))
        return np.array(found, float).take(which)

    def _fighters_in(self, error: Exception, case: Array) -> list[str]:
        """Returns the names of the fighters in the call that failed, or else of those in `case`."""
        places = [start + self.context.place_of["name"] for start in self.starts[: self.own]]
        names = [str(self.context.codes.value(int(case[place]))) for place in places]
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if frame.f_code is called.__code__:
                return [str(fighter.name) for fighter in frame.f_locals["operands"][: len(names)]]
        return names
