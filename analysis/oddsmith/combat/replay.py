"""One fight, blow by blow: each hook is called plainly, and its dice and changes are noted."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.combat.arena import Fallen
from oddsmith.combat.battle import Battle, Condition, Member
from oddsmith.combat.board import Who
from oddsmith.combat.campaign import fights_of
from oddsmith.combat.encounters import FightNode
from oddsmith.combat.simulated.drawing import Drawing
from oddsmith.combat.simulated.engine import SimulatedEngine
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.library import Tables
from oddsmith.engine.chance import randomness
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rules.tracing import Throw, TracedDice


@dataclass
class Event:
    """One call of a hook. `round` is 0 before a fight, and `fight` counts from 1.

    `dice` has each throw, and `changes` each field before and after.
    `fell` and `rose` are those who have left the fight by it, or come back.
    """

    fight: int
    round: int
    hook: str
    actor: Member
    other: Member | None
    dice: list[Throw]
    returned: Any
    changes: list[tuple[Member, str, Any, Any]] = field(default_factory=list)
    fell: list[Member] = field(default_factory=list)
    rose: list[Member] = field(default_factory=list)


def _one(who: Who) -> int:
    return who if isinstance(who, int) else int(who[0])


class _Told(Drawing):
    events: list[Event]
    number: int

    def resolve(
        self, hook: Hook, columns: Array, states: list[Array], other: Who | None, step: Hashable
    ) -> Fallen:
        fell = Fallen(*hook.thrown(states, dice := TracedDice(self.tables.cast.scope, self.rng)), columns)
        actor, result = self.battle.fighters[_one(self.actor)], float(fell.results[0])
        returned = int(result) if result.is_integer() else result
        if hook.name in ("unleash", "open_fight"):
            returned = self.tables.cast.codes.value(int(result))
        to = actor if hook.name in ("aid", "tend") else None
        to = to if other is None else self.battle.fighters[_one(other)]
        self.events.append(Event(self.number, self.round, hook.name, actor, to, dice.thrown, returned))
        return fell

    def call(self, *arguments: Any, **named: Any) -> Fallen:
        states, up = self.states[:, 0].copy(), self.up[:, 0].copy()
        fell, event, tables = super().call(*arguments, **named), self.events[-1], self.tables
        for fighter in np.flatnonzero(states != self.states[:, 0]).tolist():
            member, both = self.battle.fighters[fighter], (states[fighter], self.states[fighter, 0])
            before, after = (tables.states.rows[each] for each in both)
            old, new = tables.cast.decoded(before), tables.cast.decoded(after)
            changed = [name for name, differs in zip(old, before != after, strict=True) if differs]
            event.changes += [(member, name, old[name], new[name]) for name in changed]
            if up[fighter] != self.up[fighter, 0]:
                (event.fell if up[fighter] else event.rose).append(member)
        return fell


class _Teller(SimulatedEngine):
    def __init__(self, node: FightNode, tables: Tables, rng: Generator) -> None:
        super().__init__(tables, 1, rng, set())
        self._battles, self.events = node.battles, list[Event]()

    def arena(self, battle: Battle, party: Condition) -> Drawing:
        arena = _Told(self.tables, battle, party, self.rng, self.unlisted)
        arena.events, arena.number = self.events, self._battles.index(battle) + 1
        return arena


def events(node: FightNode, seed: int) -> list[Event]:
    """Every call of a hook that may throw dice or change something, through all fights of the row."""
    rng, battles = randomness.generator(seed, "replay", 0), node.battles

    def told(tables: Tables, unlisted: set[str]) -> list[Event]:
        teller = _Teller(node, tables, rng)
        list(fights_of(battles, teller))
        return teller.events

    return node.played(rng, told)
