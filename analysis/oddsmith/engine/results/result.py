"""Result: every measure of one roll."""

import inspect
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from oddsmith.engine.chance.means import cut_off_in
from oddsmith.engine.chance.outcomes import ROUNDING, VALUE, Marginals, unresolved_in, visible
from oddsmith.engine.results.distribution import Distribution, distribution_of
from oddsmith.engine.results.provenance import Obtained, Provenance
from oddsmith.errors import OddsmithError, UnresolvedWarning
from oddsmith.text import language
from oddsmith.text.language import say, translated
from oddsmith.text.listings import Listing
from oddsmith.text.notes import unresolved_notes
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd


class UnknownMeasureError(OddsmithError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


def warn(message: str, category: type[Warning]) -> None:
    """The warning points at the caller's own line, however deep in the package it arose."""
    package, frame, level = str(Path(__file__).parents[2]), inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(translated(message), category, stacklevel=level)


def warn_of_unresolved(rule: str, unresolved: float, cut_off: float) -> None:
    for note in unresolved_notes(unresolved, cut_off):
        warn(f"{rule}: {note}", UnresolvedWarning)


def _with_an_infinite_mean(marginals: Marginals) -> tuple[str, ...]:
    outcomes = {name: marginals[name].columns[VALUE] for name in visible(marginals)}
    return tuple(
        name for name, values in outcomes.items() if values.dtype.kind == "f" and np.isinf(values).any()
    )


class Origin(Protocol):
    """What a result was obtained from, which has the measures together. The result has each alone."""

    def given(self, condition: Any) -> "Result": ...
    def trials_frame(self) -> "pd.DataFrame": ...


class Result(Obtained, Mapping[str, Distribution]):
    """A mapping from each measure to its distribution. The first is the headline."""

    _origin: Origin | None = None

    def __init__(self, marginals: Marginals, provenance: Provenance) -> None:
        unresolved, cut_off = unresolved_in(marginals)[0], cut_off_in(marginals)
        infinite = () if unresolved > ROUNDING else _with_an_infinite_mean(marginals)
        self._marginals, self._provenance = marginals, provenance
        if unresolved or infinite:
            self._provenance = replace(provenance, unresolved=unresolved, cut_off=cut_off, infinite=infinite)
            warn_of_unresolved(provenance.rule, unresolved, cut_off)

    def __getitem__(self, measure: str) -> Distribution:
        if measure not in list(self):
            raise UnknownMeasureError(str(unknown("measure", measure, self, self._provenance.rule)))
        return distribution_of(measure, self._marginals[measure], self._provenance)

    def __iter__(self) -> Iterator[str]:
        return iter(visible(self._marginals))

    def __len__(self) -> int:
        return len(visible(self._marginals))

    def given(self, condition: str) -> "Result":
        """The same result, of only those cases in which the condition holds.

        The condition is a measure, or a comparison of one with a number, a word or another measure. Join
        several with `not`, `and` and `or`. A simulation keeps those of its own trials in which it held.

        >>> roll("2d6").exact().given("value >= 10")["value"].mean
        10.666666666666666
        """
        return self._from_origin().given(condition)

    def trials_frame(self) -> "pd.DataFrame":
        """The trials that a simulation's figures came from: a row for each, and a column for each measure.

        A fight also has `first` and `first_side` for who went first, and each character's measures, as in
        `Ogre.dealt`. A measure that was None is missing. The limit is 1,000,000 trials.

        >>> roll("2d6").simulate(1000, seed=1).trials_frame().shape
        (1000, 1)
        """
        return self._from_origin().trials_frame()

    def _from_origin(self) -> Origin:
        if self._origin is None:
            raise OddsmithError(
                say(
                    "this result is a copy, which has each measure alone. Ask the original for .given(...) "
                    "or .trials_frame()"
                )
            )
        return self._origin

    def __getstate__(self) -> dict[str, Any]:
        """Without the rule, which may not be picklable."""
        return vars(self) | {"_origin": None}

    def _plotted(self) -> Sequence[Distribution]:
        """What stands for the result in a plot."""
        return [next(iter(self.values()))]

    def _listing(self) -> Listing:
        if list(self) == [VALUE]:
            return self[VALUE]._listing()
        rows = [[language.term(measure), distribution._summary()] for measure, distribution in self.items()]
        return Listing(self._heading(), ["", ""], rows, self._provenance.notes(), labels=2)


def plotted(result: Result) -> list[Distribution]:
    return list(result._plotted())
