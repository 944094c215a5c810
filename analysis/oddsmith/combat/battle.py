"""One fight's sides and settings, and what is left of them afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.combat.tables.library import Tables
from oddsmith.combat.targeting import Policy
from oddsmith.engine.chance.outcomes import Array

PARTY, FOES = 0, 1
SIDES = ("party", "foes")


@dataclass(frozen=True, eq=False)
class Member:
    """One fighter, with the fields that it starts with. It is the `number`th of the name `row`."""

    name: str
    row: str
    number: int
    side: int
    values: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Battle:
    """Fighters are numbered through both sides, the party first. `policies` are by the side that strikes."""

    party: Sequence[Member]
    foes: Sequence[Member]
    order: str
    policies: tuple[Policy, Policy]

    @cached_property
    def fighters(self) -> list[Member]:
        return [*self.party, *self.foes]

    @cached_property
    def sides(self) -> tuple[range, range]:
        return range(len(self.party)), range(len(self.party), len(self.fighters))

    def side_of(self, fighter: int) -> int:
        return self.fighters[fighter].side

    @cached_property
    def fixed_order(self) -> list[int] | None:
        party, foes = self.sides
        return {"party": [*party, *foes], "foes": [*foes, *party]}.get(self.order)

    @cached_property
    def opposite(self) -> Array:
        """Each fighter's enemy in the same roster place, or -1."""
        opposite, pairs = np.full(len(self.fighters), -1), np.array([*zip(*self.sides, strict=False)])
        opposite[pairs] = pairs[:, ::-1]
        return opposite

    def fates(self, up: Array) -> tuple[Array, Array, Array]:
        """Per column of all fighters: whether the party has won, has lost, or neither."""
        ours, theirs = (np.asarray(up[each.start : each.stop].any(axis=0)) for each in self.sides)
        return ours & ~theirs, ~ours, ours & theirs

    def fresh(self, tables: Tables, side: int) -> "Condition":
        members = (self.party, self.foes)[side]
        coded = {id(each.values): each.values for each in members}  # namesakes share theirs
        states = tables.number(np.array([tables.cast.coded(each) for each in coded.values()], np.int64))
        state_of = dict(zip(coded, states.tolist(), strict=True))
        return Condition(np.array([[state_of[id(each.values)]] for each in members], np.intp), np.ones(1))


@dataclass(frozen=True)
class Condition:
    """A side in many columns: each fighter's state, and as its weight a probability or a count of trials.

    `trials` has their numbers, where single trials are followed.
    """

    states: Array
    weights: Array
    trials: Array | None = None

    @classmethod
    def joined(cls, parts: Sequence["Condition"]) -> "Condition":
        return cls(
            np.hstack([each.states for each in parts]), np.concatenate([each.weights for each in parts])
        )

    def take(self, columns: Array) -> "Condition":
        trials = None if self.trials is None else self.trials[columns]
        return Condition(self.states.take(columns, axis=1), self.weights[columns], trials)

    def weighted(self, weights: Array) -> "Condition":
        possible = np.flatnonzero(weights)
        return Condition(self.states[:, possible], weights[possible].astype(float))

    @property
    def weight(self) -> float:
        return float(self.weights.sum())


@dataclass(frozen=True)
class Aftermath:
    """How one fight went. All weights are on the scale of those that the party came with.

    `ended[t]` is the weight that ended in round t, and `standing[t, fighter]` that with the fighter not out
    after t rounds. Per fighter, `dealt` has amounts of LP and their weights; or if exact, the weighted sum.
    """

    won: Condition
    lost: Condition
    unfinished: Condition
    foes: Condition
    ended: Array
    standing: Array
    dealt: Sequence[tuple[Array, Array]] | Array
    cut_off: float = 0.0
    tail: float = 0.0
    rounds: Array | None = None  # by the trial's number, where single trials are followed
