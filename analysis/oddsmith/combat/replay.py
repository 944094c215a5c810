"""One fight, blow by blow: it is played plainly, and each hook's dice and changes are noted."""

from dataclasses import dataclass, field
from typing import Any

from numpy.random import Generator

from oddsmith.combat.battle import Battle, Member
from oddsmith.combat.encounters import FightNode
from oddsmith.combat.plain.fight import Character, PlainFights
from oddsmith.combat.referee import Referee
from oddsmith.combat.tables.cast import Cast
from oddsmith.engine.chance import randomness
from oddsmith.engine.rules.tracing import Throw, TracedPlay

THROW_LP = "throw_lp"  # in place of a hook's name, for LP that are dice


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


class _Tracer(Referee):
    """It collects the throws of all its calls in `thrown`."""

    def __init__(self, cast: Cast, rng: Generator) -> None:
        self._traced = TracedPlay(cast.scope, rng)
        super().__init__(cast.system, cast.settings, self._traced)
        self.thrown: list[Throw] = []

    def throw(self, *given: Any) -> Any:
        face = super().throw(*given)
        self.thrown += self._traced.thrown
        return face

    def call(self, hook: str, *given: Any) -> Any:
        returned = super().call(hook, *given)
        self.thrown += self._traced.thrown
        return returned


class _Told(PlainFights):
    referee: _Tracer

    def __init__(self, battles: list[Battle], cast: Cast, rng: Generator) -> None:
        super().__init__(battles, _Tracer(cast, rng), rng)
        self.events: list[Event] = []
        self._coded = cast.coded

    def _note(self, hook: str, actor: Member, other: Member | None, returned: Any) -> Event:
        self.events.append(
            Event(self.number + 1, self.round, hook, actor, other, self.referee.thrown, returned)
        )
        self.referee.thrown = []
        return self.events[-1]

    def character(self, member: Member) -> Character:
        character = super().character(member)
        if member.thrown_lp:
            self._note(THROW_LP, member, None, character.fighter.lp)
        return character

    def do(self, hook: str, actor: Character, other: Character | None = None, *more: Any) -> Any:
        involved = [character for character in self.party + self.foes if character in (actor, other)]
        before = [(self.referee.fields_of(character.fighter), character.is_out) for character in involved]
        returned = super().do(hook, actor, other, *more)
        event = self._note(hook, actor.member, other.member if other else None, returned)
        for character, (old, was_out) in zip(involved, before, strict=True):
            new = self.referee.fields_of(character.fighter)
            # Dice do not compare, so it goes by their codes.
            codes = zip(old, self._coded(old), self._coded(new), strict=True)
            event.changes += [
                (character.member, name, old[name], new[name]) for name, a, b in codes if a != b
            ]
            if was_out != character.is_out:
                (event.rose if was_out else event.fell).append(character.member)
        return returned


def events(node: FightNode, seed: int) -> list[Event]:
    """Every call of a hook that may throw dice or change something, through all fights of the row."""
    battles = node.battles_to_play()
    with node.tables() as tables:
        node.audit(tables)  # which refuses a system that has no one meaning
        told = _Told(battles, tables.cast, randomness.generator(seed, "replay", 0))
        list(told.fights())
    return told.events
