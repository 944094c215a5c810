"""One choice of a rule, and the ways of telling it shortly: a table, a map, and a rule of thumb."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddsmith.balance.strategies import conditions
from oddsmith.balance.strategies.conditions import Line
from oddsmith.balance.strategies.maps import Map, deciding, map_of
from oddsmith.balance.strategies.situations import Places, Situations
from oddsmith.engine.rules.solving import Solved

# A rule of thumb has at most so many cases. It loses at most this share of what the best single option
# loses, or else of the aim.
_CASES, _OF_THE_GAIN, _OF_THE_AIM = 4, 0.25, 0.002
_OF_ANY_USE, _ROUNDING = 0.7, 1e-11


@dataclass(frozen=True)
class Thumb:
    """`loss` is worked out by playing the rule throughout, with every other choice at its best."""

    found: Situations
    lines: Sequence[Line]
    loss: float
    is_near: bool = True

    @property
    def text(self) -> str:
        return conditions.sentence(self.found, self.lines)


class Decision:
    """One `choose` in a rule's code, for one side."""

    def __init__(self, found: Situations, places: Places | None, cells: Sequence[Solved]) -> None:
        self.situations, self._places, self._cells = found, places, cells

    @cached_property
    def _told(self) -> tuple[list[Line] | None, list[str]]:
        return conditions.short_table(self.situations)

    @property
    def lines(self) -> list[Line] | None:
        """The short table, if there is one that is right everywhere."""
        return self._told[0]

    @cached_property
    def variables(self) -> list[str]:
        """Those that the best option depends on, the most telling first."""
        return deciding(self.situations, self._told[1])

    @property
    def map(self) -> Map | None:
        return map_of(self.situations, self.variables) if self.variables else None

    def _loss(self, lines: Sequence[Line]) -> float:
        places, options = self._places, np.zeros(len(self.situations), np.intp)
        assert places is not None
        for line in lines:
            options[line.rows] = line.option
        taken = places.positions[np.arange(len(places.rows)), options[places.rows]]
        losses = [
            solved.value - solved.value_if(places.places[own], taken[own])
            for cell, solved in enumerate(self._cells)
            if (own := places.cells == cell).any()
        ]
        return self.situations.sign * sum(losses) / len(self._cells)

    @cached_property
    def thumb(self) -> Thumb | None:
        """The shortest rule that is nearly as good as best play. Or else a simple one that does some good."""
        found, scale = self.situations, abs(float(np.mean([each.value for each in self._cells])))
        if self.lines and sum(len(each.conditions) for each in self.lines) <= 1:
            return Thumb(found, self.lines, 0.0)
        if self._places is None or found.opponent or not np.isfinite(scale):
            return None
        rough = list(conditions.rough_rules(found, _CASES))
        allowed = max(_OF_THE_GAIN * rough[0][1], _OF_THE_AIM * scale)
        near = [lines for lines, about in rough if about <= allowed]
        simple, _ = rough[min(1, len(rough) - 1)]  # of two cases, if there is such a one
        for lines in [*near, simple]:
            if any(np.isnan(found.worths[each.rows, each.option]).any() for each in lines):
                continue  # it names an option that is not on offer
            loss = self._loss(lines)
            if loss >= -_ROUNDING * (1 + scale):  # or else it gains by never ending
                thumb = Thumb(found, lines, loss if loss > _ROUNDING * scale else 0.0, loss <= 1.5 * allowed)
                return thumb if thumb.is_near or thumb.loss < _OF_ANY_USE * rough[0][1] else None
        return None
