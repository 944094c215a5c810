"""How a number was obtained."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from oddsmith.text.language import say, translated
from oddsmith.text.listings import Listing, Shown
from oddsmith.text.notes import (
    caution_notes,
    heading,
    infinite_notes,
    reading_notes,
    simulation_note,
    unresolved_notes,
)


@dataclass(frozen=True)
class Provenance:
    """How a number was obtained."""

    rule: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    readings: Mapping[str, Any] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    trials: int | None = None
    seed: int | None = None
    unresolved: float = 0.0
    cut_off: float = 0.0  # the part of `unresolved` that was given up, and might have ended
    infinite: tuple[str, ...] = ()  # the measures whose mean is infinite, though every case ends
    cautions: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    def simulated(self, trials: int, seed: int) -> "Provenance":
        return replace(self, trials=trials, seed=seed)

    @property
    def method(self) -> str:
        return "exact" if self.trials is None else "simulate"

    def notes(self) -> list[str]:
        method = (
            say("Exact.") if self.trials is None else simulation_note(self.trials, self.trials, self.seed)
        )
        return [
            method,
            *map(translated, self.remarks),
            *reading_notes(self.readings, self.assumptions),
            *unresolved_notes(self.unresolved, self.cut_off),
            *infinite_notes(self.infinite),
            *caution_notes(self.cautions),
        ]


class Obtained(Shown):
    """The account that a result gives of itself."""

    _provenance: Provenance

    @property
    def method(self) -> str:
        """Either "exact" or "simulate"."""
        return self._provenance.method

    @property
    def trials(self) -> int | None:
        return self._provenance.trials

    @property
    def seed(self) -> int | None:
        return self._provenance.seed

    @property
    def readings(self) -> dict[str, Any]:
        return dict(self._provenance.readings)

    @property
    def unresolved(self) -> float:
        """The probability that was not followed to an end. Below 1e-12 it is rounding."""
        return self._provenance.unresolved

    def _listing(self) -> Listing:
        raise NotImplementedError

    def _heading(self) -> str:
        return heading(self._provenance.rule, self._provenance.parameters)

    def _listings(self) -> list[Listing]:
        return [self._listing()]


def provenance_of(result: Obtained) -> Provenance:
    return result._provenance
