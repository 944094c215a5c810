"""One hook's table: from the states that the hook is given to the distribution of what it does.

States that agree in every field which the hook has read so far are one *class*, and the table is by classes.
A strike that reads only `foe.armour` thus has one row for all foes with the same armour. When a call reads a
further field, the classes are drawn anew.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from oddsmith.combat.actions import shown
from oddsmith.combat.tables.foresight import Foresight
from oddsmith.combat.tables.hook_calls import HookCalls
from oddsmith.combat.tables.hook_context import FIGHTER
from oddsmith.combat.tables.hook_outcomes import HookOutcomes
from oddsmith.combat.tables.indexes import MISSING, Growing, PairIndex, RowNumbers, at, has_gaps
from oddsmith.combat.tables.outcomes import Entries
from oddsmith.combat.tables.successors import WithoutLP
from oddsmith.engine.chance.budget import AFFORDABLE, Budget
from oddsmith.engine.chance.outcomes import Array
from oddsmith.errors import OddsmithError, TooLargeError

_AT_ONCE = 2048  # cases in one listing
# One step may guess as many outcomes as have been listed so far, within these bounds.
_LEAST_GUESSED_OUTCOMES, _MOST_GUESSED_OUTCOMES = 16_000, 50_000
_FEW_OUTCOMES = 30  # so many are listed by plain calls in any case
# A hook's first guess takes a case to have so many outcomes, and is soon given up if it has far more.
_USUAL_OUTCOMES, _FIRST_GUESS = 10.0, replace(AFFORDABLE, calls=3000, combinations=150_000)
_CASES_TO_KEEP = 20_000  # so that they need no second listing when the classes are drawn anew
_MOST_CASES = 1_000_000  # with more, the table is emptied


class Unlisted(TooLargeError):
    """A hook's dice can fall in too many ways to list them."""

    def __init__(self, message: str, hook: str = "") -> None:
        super().__init__(message)
        self.hook = hook


class _Classes:
    """Sorts one operand's `states` into classes, by their codes at the places that are `read`."""

    def __init__(self, states: RowNumbers, read: list[int]) -> None:
        self._states, self._read = states, np.array(read, np.intp)
        self._classes, self._of_state = RowNumbers(len(read)), Growing(np.intp)

    def __len__(self) -> int:
        return len(self._classes)

    @property
    def is_single(self) -> bool:
        """Whether the hook has read nothing of this operand, so that all its states are one class."""
        return not len(self._read)

    def of_rows(self, rows: Array, start: int = 0) -> Array:
        """Returns the class of each row of codes, in which the operand's places begin at `start`."""
        return self._classes.number(rows.take(self._read + start, axis=1))

    def of(self, states: Array) -> Array:
        """Returns the class of each state."""
        if (done := len(self._of_state.array)) < len(self._states.rows):
            self._of_state.add(self.of_rows(self._states.rows[done:]))
        return at(self._of_state.array, states)


class Hook:
    """The table of one hook, which fills itself as it is asked. Its entries are in `outcomes`.

    `states` numbers the rows of each operand, and `changes` those of the changes. `fighters` has the
    fighters' states apart from their LP, for guessing cases. `budget` is that of one listing.
    """

    def __init__(
        self,
        calls: HookCalls,
        states: Sequence[RowNumbers],
        fighters: WithoutLP,
        changes: RowNumbers,
        budget: Budget,
    ) -> None:
        self.calls, self.name, self._states, self._budget = calls, calls.name, states, budget
        self._changes, self._lp = changes, calls.context.place_of["lp"]
        self.outcomes = self.no_entries()
        self._read: set[int] = set()
        self._filled: list[tuple[Array, Array]] = []  # to put in again under new classes
        self._cases = 0
        self._foresight = None if calls.links else Foresight(calls, states, fighters, changes)
        self._outcomes_listed = 0
        self._unlisted: dict[bytes, Unlisted] = {}
        self._classify()

    def no_entries(self) -> Entries:
        """Returns an empty store for this hook's outcomes."""
        return Entries(self._changes, self.calls.operands.count(FIGHTER), self._lp)

    @property
    def is_unlisted(self) -> bool:
        """Whether some case has had too many outcomes to list."""
        return bool(self._unlisted)

    def reads(self, operand: int, place: int) -> bool:
        """Tells whether any call so far has read that place of that operand."""
        return bool(self.calls.starts[operand] + place in self._read)

    def _classify(self) -> None:
        """Draws the classes by the places that have been read, and empties the index."""
        self.classes = []
        for states, span in zip(self._states, self.calls.spans, strict=True):
            self.classes.append(
                _Classes(states, [place - span.start for place in span if place in self._read])
            )
        self._index, self._rest = PairIndex(), RowNumbers(max(len(self.classes) - 1, 2))
        self._pairs = PairIndex()  # a quicker way to the numbers of `_rest`, for three operands

    def _key(self, classes: Sequence[Array]) -> tuple[Array, Array | int]:
        """Returns keys of the index: the first operand's class, and one number for those of all others."""
        second: Array | int
        if len(classes) == 1:
            second, width = 0, 1
        elif len(classes) == 2:
            second, width = classes[1], len(self.classes[1])
        elif len(classes) == 3:  # the last has few values, so there are few pairs to number
            second = self._numbered_pairs(classes[1], classes[2])
            width = len(self._rest)
        else:
            second, width = self._rest.number(np.stack(classes[1:], axis=1)), len(self._rest)
        self._index.fit(len(self.classes[0]), width)
        return classes[0], second

    def _numbered_pairs(self, second: Array, third: Array) -> Array:
        """Returns one number for each pair of classes of the second and the third operand."""

        def number(gaps: Array) -> Array:
            return self._rest.number(np.stack([second[gaps], third[gaps]], axis=1))

        self._pairs.fit(len(self.classes[1]), len(self.classes[2]))
        return self._pairs.lookup(second, third, number)

    def _key_of_states(self, states: Sequence[Array]) -> tuple[Array, Array | int]:
        if len(states) == 2 and self.classes[1].is_single:
            first = self.classes[0].of(states[0])
            self._index.fit(len(self.classes[0]), 1)
            return first, 0
        return self._key([classes.of(its) for classes, its in zip(self.classes, states, strict=True)])

    def _key_of_cases(self, cases: Array) -> tuple[Array, Array | int]:
        starts = zip(self.classes, self.calls.starts, strict=False)
        return self._key([classes.of_rows(cases, start) for classes, start in starts])

    def cases_of(self, states: Sequence[Array], places: Array | slice = slice(None)) -> Array:
        """Returns as rows of codes the calls at these indexes, of calls that are given by states."""
        return np.hstack(
            [rows.rows[numbers[places]] for rows, numbers in zip(self._states, states, strict=True)]
        )

    def entries(self, *states: Array) -> Array:
        """Returns the entry of each call. `states` has an array for each operand, with a state for each call.

        Where no field holds a fighter, the operands for the links may be left out.
        """
        if len(states) < len(self._states):
            own = states[: self.calls.own]
            states = (*own, *(fighter for fighter in own for _ in self.calls.links), *states[len(own) :])
        if self._cases > _MOST_CASES:  # forget them, to keep memory bounded
            self._cases, self._outcomes_listed, self._filled = 0, 0, []
            self._classify()
        while True:
            key = self._key_of_states(states)
            found = self._index.get(*key)
            if not has_gaps(found):
                return found
            self._fill(self.cases_of(states, self._index.gaps(*key, found)))

    def entries_about(self, own: Array, others: Array, is_asked: Array) -> Array:
        """Returns the entries for one fighter and each of several others, for a hook without links.

        `own` has a state for each column, and `others` and `is_asked` a row for each of the others. Only the
        pairs that are asked about are worked out, so elsewhere an entry may be MISSING.
        """
        own_classes, other_classes = self.classes[0].of(own), self.classes[1].of(others)
        self._index.fit(len(self.classes[0]), len(self.classes[1]))
        found = self._index.get(np.broadcast_to(own_classes, others.shape), other_classes)
        is_missing = (found == MISSING) & is_asked
        if is_missing.any():
            rows, columns = np.nonzero(is_missing)
            found[rows, columns] = self.entries(own[columns], others[rows, columns])
        return found

    def has_entries_for(self, cases: Array) -> Array:
        """Tells for each case, as a row of codes, whether the table has it already."""
        return np.asarray(self._index.get(*self._key_of_cases(cases)) != MISSING)

    def answers(self, *states: Array) -> Array:
        """Returns the result of each call, for a hook without dice."""
        entries = self.entries(*states)
        return at(self.outcomes.answers.array, entries)

    def _fill(self, cases: Array) -> None:
        """Lists the outcomes of these cases, with likely others if it can, and enters them.

        Cases that are too many for the budget are divided. A single case that is too large raises Unlisted.
        """
        if (more := self._ahead(cases)) is not None:
            try:
                return self._enter(more, self._listed_ahead(more))
            except Exception as error:  # perhaps in a case that never comes about
                if self._cases or not isinstance(error, TooLargeError):
                    self._foresight = None
        waiting = [cases[start : start + _AT_ONCE] for start in range(0, len(cases), _AT_ONCE)]
        while waiting:
            cases = waiting.pop()
            if known := self._unlisted.get(cases[0].tobytes()):
                raise known
            try:
                self._enter(cases, self.calls.listed(cases, self._budget))
            except TooLargeError as error:
                if len(cases) == 1:
                    self._unlisted[cases[0].tobytes()] = Unlisted(f"{shown(self.name)}(): {error}", self.name)
                    waiting.append(cases)
                else:
                    waiting += [*np.array_split(cases[1:], min(4, len(cases) - 1)), cases[:1]]

    def _ahead(self, cases: Array) -> Array | None:
        """Returns the cases and others that are likely to come, as far as the table lacks them."""
        if not self._foresight:
            return None
        outcomes_per_case = 1 if self.calls.role.is_question else _USUAL_OUTCOMES
        outcomes_per_case = self._outcomes_listed / self._cases if self._cases else outcomes_per_case
        outcomes = min(max(self._outcomes_listed, _LEAST_GUESSED_OUTCOMES), _MOST_GUESSED_OUTCOMES)
        lacking = self._foresight.likely(cases, self._read, int(outcomes / outcomes_per_case), self._cases)
        if lacking is None:
            return None
        if self._cases:
            lacking = lacking[~self.has_entries_for(lacking)]
        is_cheap = len(lacking) * outcomes_per_case <= _FEW_OUTCOMES or self.calls.takes_shortcuts
        return lacking if is_cheap else None

    def _listed_ahead(self, cases: Array) -> HookOutcomes:
        """Lists guessed cases; as part of a grid if the hook may throw dice, since that is quicker."""
        assert self._foresight
        budget = self._budget if self._cases else _FIRST_GUESS
        if not self.calls.role.is_question and (found := self._foresight.in_a_grid(cases)):
            grid, places = found
            with suppress(OddsmithError):  # perhaps in LP that are above the fighter's full ones
                return self.calls.listed(grid, budget).of_cases(places, len(grid))
        return self.calls.listed(cases, budget)

    def _enter(self, cases: Array, found: HookOutcomes) -> None:
        """Puts the outcomes of these cases into the table."""
        filled = [(cases, self.outcomes.add(found, len(cases)))]
        self._cases += len(cases)
        self._outcomes_listed += len(found.cases)
        if not found.read <= self._read:
            self._read |= found.read
            self._classify()
            filled += self._filled
        if self._cases < _CASES_TO_KEEP:
            self._filled.append(filled[0])
        for cases, entries in filled:
            self._index.put(*self._key_of_cases(cases), entries)
