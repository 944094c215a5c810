"""The audit: holding an answer that was found in a quicker way against some hundred plain plays.

Each play must be possible in the answer, and together they must fit it, measure by measure. It is the net
under the faults of the engine that nobody has found yet.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddsmith.engine.calls.choosing import Choices
from oddsmith.engine.calls.endings import Parts
from oddsmith.engine.calls.results import Batch, Results, one_per_form
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.calls.vetting import RandomPlayer
from oddsmith.engine.chance import randomness
from oddsmith.engine.chance.fit import fits
from oddsmith.engine.chance.outcomes import Array, Sample, column

_PLAYS, _LEAST_PLAYS = 256, 48  # for the first answer, and for any
_THROWS = 15_000  # in all the plays of the first
_MOST_FORMS = 8  # kinds of result that each earn plays of their own


class Mismatch(Exception):
    """The answer is not that of plain play."""


class Audit:
    """Checks the answers for one rule. It keeps the evidence of all, such as the steps of one process."""

    def __init__(self) -> None:
        self.rng = randomness.generator(0, "audit", 0)
        self._player: RandomPlayer | None = None
        self._answers, self._forms = 0, set[Any]()
        self._evidence: defaultdict[int, list[tuple[Array, Array]]] = defaultdict(list)

    def player(self, scope: Surroundings) -> RandomPlayer:
        """The player for the plain plays.

        It is the same for all answers, so that it need not find its dice anew.
        """
        self._player = self._player or RandomPlayer(scope, self.rng)
        return self._player

    def cases_to_play(
        self, answer: Results, size: int, throws: float, is_sample: bool, is_main: bool
    ) -> Array | None:
        """Which of the answer's `size` cases to play, each with about so many `throws`.

        Of many answers, the first gets most plays, as does one that `is_main`. The second, the fourth and so
        on get a few, as does any with a new kind of result, and the others none.
        """
        self._answers += 1
        new = [batch for batch in answer.as_batches() if batch.form not in self._forms]
        is_power_of_two = self._answers.bit_count() == 1
        if not is_main and not is_power_of_two and not (new and len(self._forms) < _MOST_FORMS):
            return None
        self._forms.update(batch.form for batch in new)
        count = int(min(_THROWS / (1 + throws), _PLAYS)) if self._answers == 1 or is_main else 0
        cases = self.rng.integers(size, size=max(count, _LEAST_PLAYS))
        if new and not is_sample and not answer.choices.situations:  # half of them can have the new result
            cases[::2] = self.rng.choice(new[-1].origins, len(cases[::2]))
        return cases

    def check(self, answer: Results, cases: Array, plays: Sequence[Parts], is_sample: bool = False) -> None:
        """Raise `Mismatch` unless the plays fit the answer. `cases` has the case of each play.

        A choice in a play is made at random. Against a sample, all cases count as one, and the plays are
        added to it. The test is then of whether they could have been drawn from the two together.
        """
        played = Results()
        for case, (form, numbers) in enumerate(plays):
            played.rows[case, form, numbers] += 1
        ours = played.as_batches()
        if is_sample:
            cases, theirs = np.zeros(len(plays), np.intp), [*answer.as_batches(), *ours]
            theirs = [
                Batch(part.form, np.zeros(len(part.weights), np.intp), part.leaves, part.weights)
                for part in theirs
            ]
        else:
            distinct, cases = np.unique(cases, return_inverse=True)
            theirs = _from_cases(answer, distinct)
        theirs = list(one_per_form(theirs))
        places = {batch.form: place for place, batch in enumerate(theirs)}
        if any(batch.form not in places for batch in ours):
            raise Mismatch
        every = [*theirs, *ours]
        owners = np.concatenate([*(part.origins for part in theirs), *(cases[part.origins] for part in ours)])
        forms = np.concatenate([np.full(len(batch.weights), places[batch.form]) for batch in every])
        weights = np.concatenate([batch.weights for batch in theirs])
        leaves = [_leaf(every, place) for place in range(max(len(batch.leaves) for batch in every))]
        # First all numbers together, which shows whether a play is possible; then each by itself.
        for test, columns in enumerate([leaves, *([leaf] for leaf in leaves if len(leaves) > 1)]):
            self._evidence[test].append(_places(owners, [forms, *columns], weights))
            if not fits(*map(np.concatenate, zip(*self._evidence[test], strict=True))):
                raise Mismatch


def _leaf(batches: Sequence[Batch], place: int) -> Array:
    """The numbers at this place in all batches, one after the other. A batch with fewer has 0."""
    return np.concatenate(
        [
            batch.leaves[place] if place < len(batch.leaves) else np.zeros(len(batch.weights), bool)
            for batch in batches
        ]
    )


def _places(owners: Array, columns: Sequence[Array], weights: Array) -> tuple[Array, Array]:
    """Where each play lies in its case's distribution: the chance of all lower results, and of its own.

    The rows that have `weights` are the answer's, and those after them are the plays.
    """
    rows = Sample.of({str(place): column(values) for place, values in enumerate([owners, *columns])})
    chances = np.bincount(rows.index[: len(weights)], weights, rows.size)
    of_owner = rows.columns["0"][:, 0]
    totals = np.bincount(of_owner, chances)
    below = chances.cumsum() - chances - (totals.cumsum() - totals)[of_owner]
    played = rows.index[len(weights) :]
    scale = np.maximum(totals[of_owner[played]], 1e-300)
    return below[played] / scale, chances[played] / scale


def _from_cases(answer: Results, cases: Array) -> list[Batch]:
    """The results of those cases, with their places among them as origins. Choices are made at random."""
    if answer.choices.situations:
        reach = _at_random(answer.choices, cases)
        found = []
        for batch in answer.as_batches():
            rows = reach[:, batch.origins].tocoo()
            part = batch.only(rows.col)
            found.append(Batch(part.form, rows.row.astype(np.intp), part.leaves, part.weights * rows.data))
        return found
    places = np.full(answer.choices.origins, -1)
    places[cases] = np.arange(len(cases))
    parts = (batch.only((places.take(batch.origins) >= 0).nonzero()[0]) for batch in answer.as_batches())
    return [Batch(part.form, places.take(part.origins), part.leaves, part.weights) for part in parts]


def _at_random(choices: Choices, cases: Array) -> Any:
    """For each of the cases, its chance of coming to each origin if all options are equally likely."""
    from scipy.sparse import csr_array

    origins, situations, chances = map(np.concatenate, zip(*choices.all_edges(), strict=True))
    counts, size = choices.option_counts(), choices.origins
    to_situations = csr_array((chances, (origins, situations)), (size, len(counts)))
    options = np.arange(len(counts)).repeat(counts), np.arange(choices.inputs, size)
    to_options = csr_array(((1 / counts).repeat(counts), options), (len(counts), size))
    total = reach = csr_array((np.ones(len(cases)), (np.arange(len(cases)), cases)), (len(cases), size))
    while reach.nnz:  # situations lead to each other only forwards
        reach = reach @ to_situations @ to_options
        total = total + reach
    return total.tocsc()
