"""One fight, as it is played at the table. Every quicker way must give the odds of this file.

Each fighter is an ordinary instance of the system's class, and Python calls its hooks in order.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from oddsmith.combat.battle import FOES, PARTY, SIDES, Battle, Member
from oddsmith.combat.fighter import Fighter, Scene
from oddsmith.combat.patience import IDLE_ROUNDS, MAX_ROUNDS
from oddsmith.combat.referee import Referee
from oddsmith.combat.targeting import AIM, score_key


@dataclass(eq=False)
class Character:
    """A member of a side as the fight goes on. `dealt` are the LP that it has taken from its enemies."""

    member: Member
    fighter: Fighter
    is_out: bool
    dealt: int = 0


def standing(characters: Sequence[Character]) -> list[Character]:
    return [character for character in characters if not character.is_out]


class PlainFights:
    """A party's fights in a row, or its only one. `rng` settles tied initiative and random targets."""

    def __init__(self, battles: Sequence[Battle], referee: Referee, rng: Generator) -> None:
        self.battles, self.referee, self._rng = battles, referee, rng
        self.number, self.round = 0, 0  # of the fight from 0, and of its round from 1
        self.party: list[Character] = []
        self.foes: list[Character] = []
        self.was_up: list[list[bool]] = []  # who stood before the first round, and after each
        self.first = 0  # the place of the fighter at the head of the order
        self._opening: Any = None

    def fights(self) -> Iterator[list[Character]]:
        """Play them until the party does not win one. It yields each fight's foes when that is over."""
        self.party = self.enter(self.battles[0].party)
        for number, battle in enumerate(self.battles):
            self.number, self.round, self._opening = number, 0, None
            if number:
                self._recover()
            self.foes = self.enter(battle.foes)
            self._fight(battle)
            yield self.foes
            if not self.is_won:
                return

    @property
    def is_on(self) -> bool:
        return bool(standing(self.party) and standing(self.foes))

    @property
    def is_won(self) -> bool:
        return bool(standing(self.party) and not standing(self.foes))

    # Calling hooks.

    def enter(self, members: Sequence[Member]) -> list[Character]:
        return [self.character(member) for member in members]

    def character(self, member: Member) -> Character:
        """As it starts. LP that are dice are thrown now."""
        values = member.values
        if member.thrown_lp:
            values = member.thrown_lp.values_for(self.referee.throw(member.thrown_lp.dice))
        fighter = self.referee.fighter(values)
        return Character(member, fighter, self._is_out(fighter))

    def _is_out(self, fighter: Fighter) -> bool:
        return bool(self.referee.call("out", fighter)) if self._has("out") else fighter.lp <= 0

    def _has(self, hook: str) -> bool:
        return hook in self.referee.system.hooks

    def do(self, hook: str, actor: Character, other: Character | None = None, *more: Any) -> Any:
        """Call a hook that may change its fighters, and see whether those that it has changed are out."""
        involved = [actor] if other is None else [actor, other]
        returned = self.referee.call(hook, *(character.fighter for character in involved), *more)
        changed = set(map(id, self.referee.changed))
        for character in involved:
            if id(character.fighter) in changed:
                character.is_out = self._is_out(character.fighter)
        return returned

    def _sides_of(self, actor: Character) -> tuple[list[Character], list[Character]]:
        """Its allies, and its enemies."""
        return (self.party, self.foes) if actor.member.side == PARTY else (self.foes, self.party)

    def _in_scene(self, hook: str, actor: Character) -> Any:
        allies, enemies = self._sides_of(actor)
        scene = Scene()
        scene.round, scene.opening = self.round, self._opening
        scene.allies, scene.allies_out = len(allies), len(allies) - len(standing(allies))
        scene.foes, scene.foes_out = len(enemies), len(enemies) - len(standing(enemies))
        return self.do(hook, actor, None, scene)

    def _can_act(self, actor: Character) -> bool:
        return not actor.is_out and self.is_on

    def _for_everyone(self, hook: str) -> None:
        for actor in self.party + self.foes:
            if self._has(hook) and self._can_act(actor):
                self._in_scene(hook, actor)

    # The course of a fight.

    def _fight(self, battle: Battle) -> None:
        """It is given up when neither side's LP have reached a new low for long."""
        if self._has("open_fight"):
            self._opening = self._in_scene("open_fight", self.party[0])
        self._for_everyone("start_fight")
        order = self._order(battle)
        self.first = (self.party + self.foes).index(order[0])
        lowest_lp, last_progress, self.was_up = dict[int, int](), 0, []
        while True:
            self.was_up.append([not character.is_out for character in self.party + self.foes])
            for side, characters in ((PARTY, self.party), (FOES, self.foes)):
                lp = sum(max(character.fighter.lp, 0) for character in characters)
                if side not in lowest_lp or lp < lowest_lp[side]:
                    lowest_lp[side], last_progress = lp, self.round
            if not self.is_on or self.round >= min(MAX_ROUNDS, last_progress + IDLE_ROUNDS):
                return
            self.round += 1
            self._for_everyone("start_round")
            for actor in order:
                if self._can_act(actor):
                    self._turn(battle, actor)

    def _order(self, battle: Battle) -> list[Character]:
        everyone = self.party + self.foes
        if battle.fixed_order:
            return [everyone[place] for place in battle.fixed_order]

        def initiative(actor: Character) -> tuple[Any, bool, float]:
            total = self.do("roll_initiative", actor) if self._has("roll_initiative") else 0
            wins_ties = self.referee.system.ties == SIDES[actor.member.side]
            return score_key(total), wins_ties, self._rng.random()

        return sorted(everyone, key=initiative, reverse=True)

    def _turn(self, battle: Battle, actor: Character) -> None:
        if self._has("start_turn"):
            self._in_scene("start_turn", actor)
        if not self._can_act(actor) or (self._has("acts") and not self._in_scene("acts", actor)):
            return
        if not self._can_act(actor) or self._helps(actor, "need", "aid"):
            return
        power = self._in_scene("unleash", actor) if self._has("unleash") else None
        if power is not None and power is not False:
            for foe in standing(self._sides_of(actor)[1]):
                self._attack("blast", actor, foe, power)
        elif self._can_act(actor):
            for _ in range(int(self.do("strikes", actor)) if self._has("strikes") else 1):
                if self._can_act(actor):
                    self._attack("strike", actor, self._target(battle, actor))

    def _helps(self, actor: Character, asks: str, does: str) -> bool:
        """Help the ally in most need, if there is any need."""
        if not self._has(asks):
            return False
        allies = self._sides_of(actor)[0]
        needs = [self.referee.call(asks, actor.fighter, ally.fighter) for ally in allies]
        if max(needs) <= 0:
            return False
        self.do(does, actor, allies[needs.index(max(needs))])
        return True

    def _target(self, battle: Battle, actor: Character) -> Character:
        """Of equally good targets, it is the first in the roster."""
        (allies, enemies), policy = self._sides_of(actor), battle.policies[actor.member.side]
        targets = standing([enemies[place] for place in policy.ranking])
        if len(enemies) == 1 or policy.name == "focus":
            return targets[0]
        if policy.name == "random":
            return targets[self._rng.integers(len(targets))]
        if policy.name == "weakest":
            return min(targets, key=lambda foe: foe.fighter.lp)
        if policy.name == AIM:
            return max(targets, key=lambda foe: score_key(self.referee.call(AIM, actor.fighter, foe.fighter)))
        place = allies.index(actor)  # paired
        return (standing(enemies[place : place + 1]) or targets)[0]

    def _attack(self, hook: str, actor: Character, foe: Character, *power: Any) -> None:
        before = max(foe.fighter.lp, 0)
        self.do(hook, actor, foe, *power)
        actor.dealt += max(before - max(foe.fighter.lp, 0), 0)

    def _recover(self) -> None:
        """Between two fights."""
        for medic in self.party:
            if not medic.is_out:
                self._helps(medic, "need_care", "tend")
        for character in self.party if self._has("rest") else ():
            self.do("rest", character)
