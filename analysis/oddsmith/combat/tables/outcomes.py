"""The distinct distributions that one hook has had, and drawing from them.

An outcome says by how much each fighter's codes change. So a strike may have the same distribution, or
*entry*, against a foe with 40 LP and one with 41. An entry's outcomes lie in an order that depends on their
contents alone, so that a seed has one result however the table was filled.

An outcome is drawn by a random *word* of 32 bits. Each outcome owns a share of the words, in proportion to
its chance, which ends at its *bound*. A guide table gives the outcome from the word's 8 high bits, and the
bounds are searched only where one of them falls among the words with those bits.
"""

from itertools import pairwise

import numpy as np

from oddsmith.combat.tables.hook_outcomes import HookOutcomes
from oddsmith.combat.tables.indexes import Growing, RowNumbers, at, indexes_of, runs
from oddsmith.engine.chance.outcomes import Array, distinct_rows
from oddsmith.errors import TooLargeError
from oddsmith.text.language import count, say

MAX_ENTRIES, MAX_OUTCOMES = 100_000, 2_000_000
WORDS = 1 << 32  # how many different random words there are
_GUIDE_BITS, _FEW_TO_SEARCH = 8, 100
_CHANCE_BITS = 44  # chances that agree in so many bits differ by rounding alone


class Entries:
    """The entries of one hook. Entry e has the `lengths[e]` outcomes from `starts[e]` on.

    By outcome, there are `chances`, `results`, and `change_of[fighter]`. The argument `changes` numbers the
    changes to a fighter, and `lp` is the place of the LP in one.
    """

    def __init__(self, changes: RowNumbers, fighters: int, lp: int) -> None:
        self._changes, self._lp, self._width = changes, lp, changes.rows.shape[1]
        self._known: dict[bytes, int] = {}
        self.starts, self.lengths = Growing(np.intp), Growing(np.intp)
        self.answers, self.blind = Growing(float), Growing(bool)  # of an entry's first outcome
        self.is_busy = Growing(bool)  # whether an entry may change anything
        self.chances, self.results = Growing(float), Growing(float)
        self.change_of = [Growing(np.intp) for _ in range(fighters)]
        self.changes = [False] * fighters  # whether any outcome changes that fighter
        # A random word of 32 bits picks the first outcome whose bound, less entry × 2³², is above it.
        self._bounds = Growing(np.int64)
        self._guide = Growing(np.int32, 1 << _GUIDE_BITS)

    def _described(self, found: HookOutcomes) -> Array:
        """Returns a row per outcome: the result's bits, each fighter's change, and whether it is blind."""
        columns = [found.results.view(np.int64)]
        for fighter in range(len(self.changes)):
            columns.append(self._changes_to(fighter, found))
        return np.stack([*columns, found.blind], axis=1)

    def _changes_to(self, fighter: int, found: HookOutcomes) -> Array:
        """Returns the number of the change that each outcome makes to one of the hook's fighters."""
        own = [column for column, place in enumerate(found.places) if place // self._width == fighter]
        if not own:
            return np.zeros(len(found.cases), np.int64)
        which, some = distinct_rows([found.changes[:, column] for column in own])
        changes = np.zeros((len(some), self._width), np.int64)
        changes[:, [found.places[column] % self._width for column in own]] = found.changes[some][:, own]
        return at(self._changes.number(changes), which)

    def _merged(self, found: HookOutcomes, cases: int) -> HookOutcomes:
        """Sorts the outcomes of so many cases by case, merges equal ones, and scales weights to chances."""
        if len(found.cases) == cases:  # no dice
            kept = found.cases.argsort()
            chances = np.ones(cases)
            blind = found.blind[kept]
        else:
            # The LP decide first, so that the same word means much the same luck under other values.
            is_lp = np.array(found.places, int) % self._width == self._lp
            results = np.unique(found.results, return_inverse=True)[1] if found.results.any() else found.cases
            keys = [found.cases, results, *-found.changes.T[is_lp][::-1], *found.changes.T[~is_lp][::-1]]
            which, kept = distinct_rows(keys)
            weights = np.bincount(which, found.weights)
            chances = weights / np.bincount(found.cases[kept], weights)[found.cases[kept]]
            blind = np.bincount(which, ~found.blind) == 0
        owners, changes, results = found.cases[kept], found.changes[kept], found.results[kept]
        return HookOutcomes(owners, found.places, changes, results, blind, chances, found.read)

    def add(self, found: HookOutcomes, cases: int) -> Array:
        """Takes in the outcomes of so many cases, and returns the entry of each case."""
        found = self._merged(found, cases)
        described, chances = self._described(found), found.weights
        fractions, exponents = np.frexp(chances)
        rounded = np.rint(fractions * 2.0**_CHANCE_BITS).astype(np.int64)
        contents = np.column_stack([described, rounded, exponents])
        lengths = np.bincount(found.cases)
        starts, known, before = np.cumsum(lengths) - lengths, self._known, len(self._known)
        if before + cases > MAX_ENTRIES or len(self.chances) + len(chances) > MAX_OUTCOMES:
            raise TooLargeError(
                say("it has more than the limit of {limit} different effects", limit=count(MAX_ENTRIES))
            )
        text, ends = contents.tobytes(), np.cumsum(lengths) * contents[0].nbytes
        keys = [text[start:end] for start, end in pairwise([0, *ends.tolist()])]
        entries = np.array([known.setdefault(key, len(known)) for key in keys])
        if len(known) > before:
            new = np.unique(entries, return_index=True)[1][before - len(known) :]
            rows = runs(starts[new], lengths[new])[1]
            self._append(lengths[new], described[rows], chances[rows])
        return entries

    def add_each(self, found: HookOutcomes) -> None:
        """Takes in the outcomes as one entry, without merging or sorting them."""
        chances = found.weights / found.weights.sum()
        self._append(np.array([len(chances)]), self._described(found), chances)

    def _append(self, lengths: Array, described: Array, chances: Array) -> None:
        """Stores new entries of these lengths, from the rows that `_described` gives."""
        starts = np.cumsum(lengths) - lengths
        results = np.ascontiguousarray(described[:, 0]).view(float)
        self.starts.add(starts + len(self.chances))
        self.lengths.add(lengths)
        self.answers.add(results[starts])
        self.blind.add(described[starts, -1])
        self.is_busy.add(np.logical_or.reduceat(described[:, 1:-1].any(axis=1), starts))
        self.chances.add(chances)
        self.results.add(results)
        for fighter, changes in enumerate(self.change_of):
            changes.add(described[:, 1 + fighter])
            self.changes[fighter] |= bool(described[:, 1 + fighter].any())

    def _extend_guide(self) -> None:
        """Adds a row of the guide for each new entry.

        By a word's high bits, a row has the outcome; or where that is still open, the complement (~) of the
        first outcome that it may be.
        """
        lengths, done = self.lengths.array[len(self._guide) :], len(self._bounds)
        entries = np.repeat(np.arange(len(self._guide), len(self.starts)), lengths)
        self._bounds.add(bounds_of(self.chances.array[done:], lengths) + entries * WORDS)
        # A cell of the guide goes to the outcome that owns its lowest word.
        ends = self._bounds.array[done:] - len(self._guide) * WORDS
        full_cells, rest = np.divmod(ends, WORDS >> _GUIDE_BITS)
        cells = np.diff(full_cells + (rest > 0), prepend=0)
        guide = np.arange(done, len(self._bounds), dtype=np.int32).repeat(cells)
        shared = full_cells[rest > 0]
        guide[shared] = ~guide[shared]
        self._guide.add(guide.reshape(-1, 1 << _GUIDE_BITS))

    def are_certain(self, entries: Array) -> bool:
        """Tells whether each of these entries has just one outcome."""
        lengths = self.lengths.array
        return len(self.chances) == len(lengths) or (lengths[entries[0]] == 1 == lengths.take(entries).max())

    def first_of(self, entries: Array) -> Array:
        """Returns the first outcome of each entry."""
        return entries if len(self.chances) == len(self.starts) else at(self.starts.array, entries)

    def draw(self, entries: Array, words: Array) -> Array:
        """Returns the outcome that each random word picks from its entry."""
        if len(self._guide) < len(self.starts):
            self._extend_guide()
        cells = entries << _GUIDE_BITS
        cells += words >> (32 - _GUIDE_BITS)
        outcomes: Array = at(self._guide.array, cells).astype(np.intp)
        unsettled = indexes_of(outcomes < 0)
        if 0 < len(unsettled) < _FEW_TO_SEARCH:
            wanted = entries.take(unsettled) * WORDS + words.take(unsettled)
            outcomes[unsettled] = self._bounds.array.searchsorted(wanted, side="right")
        elif len(unsettled):
            found, wanted = ~outcomes.take(unsettled), entries.take(unsettled) * WORDS + words.take(unsettled)
            found += self._bounds.array.take(found) <= wanted
            further = indexes_of(self._bounds.array.take(found) <= wanted)
            found[further] = self._bounds.array.searchsorted(wanted[further], side="right")
            outcomes[unsettled] = found
        return outcomes

    def every(self, entries: Array) -> tuple[Array, Array]:
        """Returns all outcomes of these entries: first which of `entries` each is of, then the outcomes."""
        return runs(self.starts.array.take(entries), self.lengths.array.take(entries))


def bounds_of(chances: Array, lengths: Array) -> Array:
    """Returns where each outcome's share of the words ends, for distributions laid end to end.

    >>> bounds_of(np.array([0.25, 0.75, 1.0]), lengths=np.array([2, 1])) / WORDS
    array([0.25, 1.  , 1.  ])
    """
    # Whole numbers add up without rounding, so a distribution's bounds do not depend on those before it.
    sums, lasts = np.cumsum(np.rint(chances * 2.0**56).astype(np.uint64)), np.cumsum(lengths) - 1
    sums -= np.repeat(np.append(np.uint64(0), sums[lasts[:-1]]), lengths)
    bounds = np.minimum((sums.astype(np.int64) + (1 << 23)) >> 24, WORDS)
    bounds[lasts] = WORDS
    return np.asarray(bounds)
