"""One hook's table: from the states that it is given to the distribution of what it does.

States that agree in every field which the hook has ever read are one class, and the table is by classes.
When a call reads a further field, the classes are drawn anew.
"""

from collections.abc import Sequence

import numpy as np

from oddsmith.combat.actions import shown
from oddsmith.combat.tables.cast import FIGHTER
from oddsmith.combat.tables.foresight import Foresight
from oddsmith.combat.tables.found import Found
from oddsmith.combat.tables.hook_calls import HookCalls
from oddsmith.combat.tables.indexes import MISSING, Growing, PairIndex, Rows, at
from oddsmith.combat.tables.outcomes import Entries
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.outcomes import Array
from oddsmith.errors import TooLargeError

_MANY, _AT_ONCE = 2000, 2048
_MOST_GUESSES, _MOST_GUESSED_OUTCOMES = 4096, 12_000
_CASES_TO_KEEP, _MOST_CASES = 20_000, 1_000_000


class Unlisted(TooLargeError):
    """A hook's dice can fall in too many ways to list them."""

    def __init__(self, message: str, hook: str = "") -> None:
        super().__init__(message)
        self.hook = hook


class _Classes:
    def __init__(self, states: Rows, read: list[int]) -> None:
        self._states, self._read = states, read
        self._classes, self._of_state = Rows(len(read)), Growing(np.intp)

    def __len__(self) -> int:
        return len(self._classes)

    def of_rows(self, rows: Array) -> Array:
        return self._classes.number(rows[:, self._read])

    def of(self, states: Array) -> Array:
        if len(self._of_state) < len(self._states):
            self._of_state.add(self.of_rows(self._states.rows[len(self._of_state) :]))
        return at(self._of_state.array, states)


class Hook:
    """`states` number the rows of each operand."""

    def __init__(self, calls: HookCalls, states: Sequence[Rows], changes: Rows, budget: Budget) -> None:
        self.calls, self.name, self._states, self._budget = calls, calls.name, states, budget
        self._changes, self._lp = changes, calls.cast.place_of["lp"]
        self.outcomes = self._no_entries()
        self._read: set[int] = set()
        self._filled: list[tuple[Array, Array]] = []  # to put in again under new classes
        self._cases = 0
        self._foresight = None if calls.links else Foresight(calls, states, changes)
        self._outcomes_listed = 0
        self._unlisted: dict[bytes, Unlisted] = {}
        self._by_states = PairIndex()
        self._classify()

    def _no_entries(self) -> Entries:
        return Entries(self._changes, self.calls.operands.count(FIGHTER), self._lp)

    @property
    def is_unlisted(self) -> bool:
        """Whether some case has had too many outcomes to list."""
        return bool(self._unlisted)

    def reads(self, operand: int, place: int) -> bool:
        return bool(self.calls.starts[operand] + place in self._read)

    def _classify(self) -> None:
        starts = self.calls.starts
        self.classes = [
            _Classes(states, [place - start for place in sorted(self._read) if start <= place < end])
            for states, start, end in zip(self._states, starts, starts[1:], strict=False)
        ]
        self._index, self._rest = PairIndex(), Rows(max(len(self.classes) - 1, 2))

    def _key(self, classes: Sequence[Array]) -> tuple[Array, Array | int]:
        first, second, width = classes[0], classes[1] if len(classes) > 1 else 0, len(self.classes[-1])
        if len(classes) > 3:
            second, width = self._rest.number(np.stack(classes[1:], axis=1)), len(self._rest)
        elif len(classes) > 2:  # the last has few values
            pairs, which = np.unique(classes[1] << 32 | classes[2], return_inverse=True)
            second = self._rest.number(np.stack(np.divmod(pairs, 1 << 32), axis=1)).take(which)
            width = len(self._rest)
        self._index.fit(len(self.classes[0]), width if len(classes) > 1 else 1)
        return first, second

    def _key_of_cases(self, cases: Array) -> tuple[Array, Array | int]:
        starts = zip(self.classes, self.calls.starts, strict=False)
        return self._key([classes.of_rows(cases[:, start:]) for classes, start in starts])

    def _cases_of(self, states: Sequence[Array], places: Array | slice) -> Array:
        return np.hstack([rows.rows[each[places]] for rows, each in zip(self._states, states, strict=True)])

    def entries(self, *states: Array) -> Array:
        """For one state of each operand in each place. Where no one is held, the links' may be left out."""
        if len(states) < len(self._states):
            own = states[: self.calls.own]
            states = (*own, *(fighter for fighter in own for _ in self.calls.links), *states[len(own) :])
        sizes = len(self._states[0]), len(self._states[-1]) if len(states) > 1 else 1
        if len(states) > 2 or len(states[0]) < _MANY or sizes[0] * sizes[1] > len(states[0]):
            return self._entries(*states)
        self._by_states.fit(*sizes)  # which spares looking up the classes
        second = states[1] if len(states) > 1 else 0
        return self._by_states.lookup(
            states[0], second, lambda gaps: self._entries(*(s[gaps] for s in states))
        )

    def _entries(self, *states: Array) -> Array:
        if self._cases > _MOST_CASES:  # forget them, to keep memory bounded
            self._cases, self._outcomes_listed, self._filled = 0, 0, []
            self._classify()
        while True:
            key = self._key([classes.of(each) for classes, each in zip(self.classes, states, strict=True)])
            found = self._index.get(*key)
            if not len(found) or found.min() != MISSING:
                return found
            self._fill(self._cases_of(states, self._index.gaps(*key, found)))

    def answers(self, *states: Array) -> Array:
        """What a hook without dice returns."""
        entries = self.entries(*states)
        return at(self.outcomes.answers.array, entries)

    def _fill(self, cases: Array) -> None:
        if (more := self._ahead(cases)) is not None:
            try:
                return self._enter(more, self.calls.listed(more, self._budget))
            except Exception:  # perhaps in a case that never comes about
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
        """The cases, and others that are likely to come, as far as the table lacks them."""
        if not (self._foresight and self._cases and self.calls.takes_shortcuts):
            return None
        outcomes_per_case = self._outcomes_listed / self._cases
        most = min(_MOST_GUESSES, int(_MOST_GUESSED_OUTCOMES / outcomes_per_case))
        more = self._foresight.everyone(self._read, most)
        more = self._foresight.near(cases, self._read) if more is None else more
        if not len(more) or len(cases) + len(more) > _MOST_GUESSES:
            return None
        more = np.vstack([more, cases])
        key = self._key_of_cases(more)
        return np.asarray(more[self._index.gaps(*key, self._index.get(*key))])

    def _enter(self, cases: Array, found: Found) -> None:
        filled = [(cases, self.outcomes.add(found, cases))]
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

    def thrown(self, states: Sequence[Array], dice: PlainPlay) -> tuple[Entries, Array]:
        """With no table: the hook is called with dice for each place. The outcomes, and each place's."""
        cases = self._cases_of(states, slice(None))
        found = self.calls.thrown(cases, dice)
        # The kernel reports equal cases together, so their outcomes are dealt out among them.
        alike = Rows(cases.shape[1]).number(cases)
        rows = dice.rng.permutation(np.repeat(np.arange(len(found.cases)), found.weights.astype(np.intp)))
        picks = np.empty(len(cases), np.intp)
        picks[np.argsort(alike, kind="stable")] = rows[np.argsort(alike[found.cases[rows]], kind="stable")]
        outcomes = self._no_entries()
        outcomes.add_each(found, cases)
        return outcomes, picks
