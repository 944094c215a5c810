"""Entaria as a combat system. Our rulebook has no chapter on combat, so much of this is assumed."""

from typing import Annotated, Any, Self

from oddsmith import Column, Fighter, Number, Roll, rule
from oddsmith.games.entaria.constants import GameDice
from oddsmith.games.entaria.contests import opposed, two_opposed
from oddsmith.games.entaria.terms import DefenderRolls, JokerRerolls

EW = Annotated[int, Number(range(1, 13), low=-100, high=100)]
_ASSUMED = (
    "LP, damage, armour and initiative come from the roster, and 0 LP is out.",
    "Armour is taken off the damage, and an aimed hit ignores it.",
    "A Joker repeats a lost defence.",
)


@rule
def aimed_again(
    attack: int,
    dodge: int,
    attacker_die: int,
    second_die: int,
    *,
    dice: GameDice,
    defender_rolls: DefenderRolls,
) -> Any:
    """An aimed attack whose two dice stay as they fell, against a new defence."""
    kept = {"defender_die": dice.throw()} if defender_rolls == "once" else {}
    return all(
        opposed(attack, dodge, attacker_die=die, **kept).throw()["success"]
        for die in (attacker_die, second_die)
    )


class Adventurer(Fighter, name="entaria", assumes=_ASSUMED):
    """An opposed roll of ranged or melee against dodge, with aimed attacks, armour and Jokers."""

    melee: Annotated[EW, Column("NK", instead=["ranged"])]
    ranged: Annotated[EW, Column("FK", instead=["melee"])]
    dodge: Annotated[EW, Column("AW", "Ausw")]
    damage: Roll
    armour: Annotated[int, Number(range(5), low=0)] = 0
    initiative: Annotated[int, Number(range(7), low=-100, high=100)] = 0
    aimed: Annotated[bool, Column("gezielter Angriff", "zielt")] = False
    jokers: Annotated[int, Number(range(4), low=0, high=20)] = 0

    dice: GameDice
    joker_rerolls: JokerRerolls

    def roll_initiative(self) -> Any:
        return self.dice.throw() + self.initiative

    def strike(self, foe: Self) -> None:
        attack = self._attack_on(foe)
        hit = attack.throw()
        while hit and foe.jokers > 0:
            foe.jokers -= 1
            hit = attack.throw()
        if hit:
            damage = self.damage.throw() - (0 if self.aimed else foe.armour)
            foe.lp = max(0, foe.lp - max(0, damage))

    def _attack_on(self, foe: Self) -> Roll:
        """Whether it hits, with the better of its two EWs. Throwing this anew is what a Joker repeats."""
        attack = max(each for each in (self.melee, self.ranged) if each is not None)
        if foe.jokers == 0 or self.joker_rerolls == "both":
            return (two_opposed if self.aimed else opposed)(attack, foe.dodge).only("success")
        if self.aimed:
            return aimed_again(attack, foe.dodge, self.dice.throw(), self.dice.throw())
        return opposed(attack, foe.dodge, attacker_die=self.dice.throw()).only("success")
