"""One measure's outcomes and probabilities, with how they were obtained."""

import math
from typing import TYPE_CHECKING

import numpy as np

from oddsmith.engine.chance.intervals import chance_intervals, mean_interval
from oddsmith.engine.chance.outcomes import ALMOST_ONE, ROUNDING, VALUE, Array, Outcomes, column
from oddsmith.engine.results.histograms import histogram
from oddsmith.engine.results.provenance import Obtained, Provenance
from oddsmith.errors import OddsmithError
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing

if TYPE_CHECKING:
    import pandas as pd


class Distribution(Obtained):
    """The outcomes of one measure and their probabilities. An event has the outcomes False and True."""

    def __init__(self, measure: str, table: Outcomes, provenance: Provenance) -> None:
        self.measure, self._table, self._provenance = measure, table, provenance

    @property
    def outcomes(self) -> Array:
        """The outcomes that can happen, or that were seen, in ascending order."""
        return self._table.columns[VALUE][:, 0].copy()

    @property
    def probabilities(self) -> Array:
        return self._table.probabilities[:, 0]

    @property
    def is_event(self) -> bool:
        return bool(self._table.columns[VALUE].dtype == bool)

    @property
    def mean(self) -> float:
        """The mean of a quantity, or the probability of an event."""
        return self._mean_of(self.outcomes)

    @property
    def std(self) -> float:
        mean = self.mean
        return math.inf if math.isinf(mean) else math.sqrt(self._mean_of((self.outcomes - mean) ** 2))

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of `mean`. An exact result gives `mean` twice."""
        return self._estimate(self.outcomes)[1:]

    @property
    def median(self) -> float:
        return self.quantile(0.5)

    def quantile(self, share: float) -> float:
        """The lowest outcome that is not exceeded in at least `share` of all cases."""
        if not 0 <= share <= 1:
            raise OddsmithError(
                say("a quantile's share must be from 0 to 1, not {share}", share=language.word(share))
            )
        place = np.searchsorted(np.cumsum(self.probabilities)[:-1], share * (1 - ROUNDING))
        return self.outcomes[-1 if share == 1 else place].item()  # type: ignore[no-any-return]

    def probability(self, outcome: float) -> float:
        return self._mean_of(self.outcomes == outcome)

    def at_least(self, outcome: float) -> float:
        return self._mean_of(self.outcomes >= outcome)

    def at_most(self, outcome: float) -> float:
        return self._mean_of(self.outcomes <= outcome)

    def to_frame(self) -> "pd.DataFrame":
        """One row per outcome: `probability` with its `low` and `high`, `at_least` and `at_most`."""
        import pandas as pd

        frame = pd.DataFrame(self._columns())
        frame.attrs = {"rule": self._provenance.rule, "readings": self.readings, "seed": self.seed}
        return frame.assign(method=self.method, trials=self.trials or 0, unresolved=self.unresolved)

    def _chances(self) -> dict[str, Array]:
        chances = self.probabilities
        low, high = chance_intervals(chances, self.trials) if self.trials else (chances, chances)
        return {"outcome": self.outcomes, "probability": chances, "low": low, "high": high}

    def _columns(self) -> dict[str, Array]:
        at_least = np.minimum(np.cumsum(self.probabilities[::-1])[::-1], ALMOST_ONE)
        at_most = np.minimum(np.cumsum(self.probabilities), ALMOST_ONE)
        at_least[0] = at_most[-1] = 1
        return self._chances() | {"at_least": at_least, "at_most": at_most}

    def _mean_of(self, values: Array) -> float:
        return float(self._table.mean(column(values))[0])

    def _between(self, first: float, last: float) -> tuple[float, float, float]:
        """The chance of a range of outcomes, and its interval. A histogram asks for many, of millions."""
        outcomes, weights = self._table.columns[VALUE][:, 0], self._table.weights
        start, stop = outcomes.searchsorted(first), outcomes.searchsorted(last, "right")
        sides = [weights[:start].sum() + weights[stop:].sum(), weights[start:stop].sum()]
        event = Outcomes({VALUE: column([False, True])}, column(sides))
        return Distribution(self.measure, event, self._provenance)._estimate(event.columns[VALUE])

    def _estimate(self, values: Array) -> tuple[float, float, float]:
        if self.trials is None:
            return (self._mean_of(values),) * 3
        return mean_interval(Outcomes({VALUE: column(values)}, self._table.weights))

    def _summary(self, digits: int = 2) -> str:
        mean = language.estimate(self.mean, *self.interval, self.is_event, digits)
        if self.trials and math.isfinite(self.mean):
            mean += f" ({language.interval(*self.interval, self.is_event)})"
        if self.is_event:
            return mean
        spread, median = language.number(self.std), language.word(self.median)
        return say("mean {mean}, spread {spread}, median {median}", mean=mean, spread=spread, median=median)

    def _listing(self) -> Listing:
        return histogram(self)
