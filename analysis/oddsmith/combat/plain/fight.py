"""One fight, as it is played at the table. Every quicker way must give the odds of this file.

Each fighter is an ordinary instance of the system's class, and Python calls its hooks in order.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from operator import attrgetter
from typing import Any

from numpy.random import Generator

from oddsmith.combat.actions import TENDING, Action
from oddsmith.combat.battle import FOES, PARTY, SIDES, Battle, Member, Move
from oddsmith.combat.fighter import Fighter, Scene
from oddsmith.combat.plans import Proviso
from oddsmith.combat.referee import Referee
from oddsmith.combat.roles import Returns
from oddsmith.combat.stalls import IDLE_ROUNDS, MAX_ROUNDS
from oddsmith.combat.tactics import BEST
from oddsmith.combat.targeting import AIM, Policy, score_key

Uses = Counter[tuple[Member, str]]  # how often each fighter has taken each action
_IS_OUT = attrgetter("is_out")


@dataclass(eq=False)
class Character:
    """A member of a side as the fight goes on. `dealt` are the LP that it has taken from its enemies."""

    member: Member
    fighter: Fighter
    is_out: bool
    dealt: int = 0


def standing(characters: Sequence[Character]) -> list[Character]:
    return list(filterfalse(_IS_OUT, characters))


class PlainFights:
    """Plays a party's fights in a row, or its only one. `rng` settles tied initiative and random targets."""

    def __init__(self, battles: Sequence[Battle], referee: Referee, rng: Generator) -> None:
        self.battles, self.referee, self._rng = battles, referee, rng
        self.number, self.round = 0, 0  # of the fight from 0, and of its round from 1
        self.party: list[Character] = []
        self.foes: list[Character] = []
        self.was_up: list[list[bool]] = []  # who stood before the first round, and after each
        self.first = 0  # the place of the fighter at the head of the order
        self.used: list[Uses] = []  # for each fight so far
        self._opening: Any = None

    def fights(self) -> Iterator[list[Character]]:
        """Plays the fights until the party does not win one. Yields each fight's foes when that is over."""
        self.party = self.enter(self.battles[0].party)
        for number, battle in enumerate(self.battles):
            self.number, self.round, self._opening = number, 0, None
            if number:
                self._recover()
            self.foes = self.enter(battle.foes)
            self.used.append(Counter())
            self._fight(battle)
            yield self.foes
            if not self.is_won:
                return

    @property
    def is_on(self) -> bool:
        return not (all(map(_IS_OUT, self.party)) or all(map(_IS_OUT, self.foes)))

    @property
    def is_won(self) -> bool:
        return bool(standing(self.party) and not standing(self.foes))

    # Calling hooks.

    def enter(self, members: Sequence[Member]) -> list[Character]:
        return [self.character(member) for member in members]

    def character(self, member: Member) -> Character:
        """Returns a fighter as it starts. LP that are dice are thrown now."""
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
        """Calls a hook that may change fighters, and asks those that it has changed whether they are out."""
        fighters = [actor.fighter] if other is None else [actor.fighter, other.fighter]
        returned = self.referee.call(hook, *fighters, *more)
        if changed := set(map(id, self.referee.changed)):
            for character in self.party + self.foes if self.referee.system.links else (actor, other):
                if character and id(character.fighter) in changed:
                    character.is_out = self._is_out(character.fighter)
        return returned

    def lower(self, actor: Character, amounts: Mapping[str, int]) -> None:
        """Takes amounts from the actor's fields: a cost, or a round of each condition."""
        if amounts:
            fields = vars(actor.fighter)
            self.referee.assign(actor.fighter, {name: fields[name] - amounts[name] for name in amounts})
            actor.is_out = self._is_out(actor.fighter)

    def _sides_of(self, actor: Character) -> tuple[list[Character], list[Character]]:
        """Returns the actor's allies, and its enemies."""
        return (self.party, self.foes) if actor.member.side == PARTY else (self.foes, self.party)

    def _in_scene(self, hook: str, actor: Character) -> Any:
        """Calls a hook that takes the scene."""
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
        """Plays one fight. It is given up when neither side's LP have reached a new low for long."""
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
        """Returns everyone in the order of their turns."""
        everyone = self.party + self.foes
        if battle.fixed_order:
            return [everyone[place] for place in battle.fixed_order]

        def initiative(actor: Character) -> tuple[Any, bool, float]:
            total = self.do("roll_initiative", actor) if self._has("roll_initiative") else 0
            wins_ties = self.referee.system.ties == SIDES[actor.member.side]
            return score_key(total), wins_ties, self._rng.random()

        return sorted(everyone, key=initiative, reverse=True)

    # A turn.

    def _turn(self, battle: Battle, actor: Character) -> None:
        """Plays one fighter's turn: its start, its action, and the countdown of its conditions."""
        if self._has("start_turn"):
            self._in_scene("start_turn", actor)
        if self._can_act(actor) and (not self._has("acts") or self._in_scene("acts", actor)):
            moves = battle.lists[battle.list_of[(self.party + self.foes).index(actor)]]
            if battle.tactics[actor.member.side] == BEST:  # plain play does not know it, so it takes any
                moves = [moves[place] for place in self._rng.permutation(len(moves))]
            self.act(battle, actor, moves)
        fields = vars(actor.fighter)
        self.lower(actor, {name: 1 for name in self.referee.system.countdowns if (fields[name] or 0) > 0})

    def act(self, battle: Battle, actor: Character, moves: Sequence[Move]) -> Move | None:
        """Makes the first of the moves that is open, and returns it. With none, the actor passes."""
        for move in moves:
            if self._can_act(actor) and self.tries(battle, actor, move):
                self.used[-1][actor.member, move.action.name] += 1
                return move
        return None

    def tries(self, battle: Battle, actor: Character, move: Move) -> bool:
        """Makes the move if it is open, and tells whether it was made."""
        if (move.demands and self.unmet(actor, move)) or not (targets := self._targets(actor, move)):
            return False
        return self.performs(battle, actor, move, targets)

    def unmet(self, actor: Character, move: Move) -> Proviso | None:
        """Returns a cost that the actor cannot pay or a proviso that does not hold, if there is one."""
        return next((proviso for proviso in move.demands if not self._meets(proviso, actor)), None)

    def _meets(self, proviso: Proviso, character: Character) -> bool:
        allies, enemies = self._sides_of(character)
        counts = {"allies": len(standing(allies)), "foes": len(standing(enemies)), "round": self.round}
        fields = vars(character.fighter)
        value = (counts if proviso.is_a_count else fields)[proviso.subject]
        return value is not None and proviso.holds(value, fields["full_lp"])

    def _side_for(self, action: Action, actor: Character) -> list[Character]:
        return self._sides_of(actor)[action.is_against_foes]

    def _ask(self, hook: str, actor: Character, target: Character) -> Any:
        if self.referee.system.roles[hook].takes:
            return self.referee.call(hook, actor.fighter, target.fighter)
        return self.referee.call(hook, actor.fighter)

    def _targets(self, actor: Character, move: Move) -> list[Character]:
        """Returns all who can be targets of the move, in roster order."""
        action = move.action
        targets = [actor] if action.on == "self" else self._side_for(action, actor)
        if not action.fallen:
            targets = standing(targets)
        if action.when:
            targets = [target for target in targets if self._ask(action.when, actor, target) > 0]
        wanted = targets
        for wish in move.wishes:
            wanted = [target for target in wanted if self._meets(wish, target)]
        return targets if wanted and action.reaches_all else wanted

    # An action.

    def performs(self, battle: Battle, actor: Character, move: Move, targets: list[Character]) -> bool:
        """Pays for the move, and does it as often as is due. Returns False if `unleash` calls it off."""
        action, power = move.action, []
        self.lower(actor, action.cost)
        for made in range(int(self.do(action.times, actor)) if action.times else 1):
            if action.times and not self._can_act(actor):
                break
            if made and not (targets := self._targets(actor, move)):
                break
            reached = [self._pick(battle, actor, move, targets)] if action.picks_a_target else targets
            if action.power and not made:
                role = self.referee.system.roles[action.power]
                power = [self._in_scene(action.power, actor) if role.takes else self.do(action.power, actor)]
                if role.returns is Returns.VALUE_OR_NONE and power[0] is None:
                    return False
            for target in reached:
                self._do_to(action, actor, target, power)
        return True

    def _pick(self, battle: Battle, actor: Character, move: Move, targets: list[Character]) -> Character:
        """Returns the actor's target. Of equally good targets, it is the first in the roster."""
        action, side = move.action, self._side_for(move.action, actor)
        policy: Policy | None = move.policy
        if policy is None and action.is_against_foes:
            policy = battle.policies[actor.member.side]
        if len(side) == 1:
            return targets[0]
        if policy is None and action.goes_by_need and (need := action.when):
            return max(targets, key=lambda ally: self._ask(need, actor, ally))
        if policy is None or policy.name == "weakest":
            return min(targets, key=lambda target: target.fighter.lp)
        if policy.name in ("random", BEST):
            return targets[self._rng.integers(len(targets))]
        if policy.name == AIM:
            return max(targets, key=lambda foe: score_key(self._ask(AIM, actor, foe)))
        places = list(policy.ranking)
        if policy.name == "paired":
            places.insert(0, self._sides_of(actor)[0].index(actor))
        return next(side[place] for place in places if place < len(side) and side[place] in targets)

    def _do_to(self, action: Action, actor: Character, target: Character, power: list[Any]) -> None:
        before = max(target.fighter.lp, 0)
        self.do(action.does, actor, None if action.on == "self" else target, *power)
        if action.is_against_foes:
            actor.dealt += max(before - max(target.fighter.lp, 0), 0)

    def _recover(self) -> None:
        """Tends and rests the party between two fights. The last foes are gone, so no field holds them."""
        for character in self.party:
            fields = vars(character.fighter)
            links = (link.name for link in self.referee.system.links if fields[link.name] is not None)
            if gone := [name for name in links if not fields[name].in_party]:
                self.referee.assign(character.fighter, dict.fromkeys(gone))
                character.is_out = self._is_out(character.fighter)
        for medic in self.party:
            if not medic.is_out and self._has("need_care"):
                tending = Move(TENDING)
                if patients := self._targets(medic, tending):
                    self.do("tend", medic, self._pick(self.battles[0], medic, tending, patients))
        for character in self.party if self._has("rest") else ():
            self.do("rest", character)
