"""giants.py and tactics.py once more, as a careful programmer would play them in plain Python."""

import random
from dataclasses import dataclass


def die(sides):
    return int(random.random() * sides) + 1


def dice_in(notation):
    """The count, the sides and the bonus."""
    dice, _, bonus = str(notation).partition("+")
    count, _, sides = dice.partition("d")
    return (int(count), int(sides), int(bonus or 0)) if sides else (0, 0, int(count))


def thrown(dice):
    count, sides, total = dice
    for _ in range(count):
        total += die(sides)
    return total


def rows_of(roster):
    return [row for row in roster.to_dict("records") for _ in range(row.get("count", 1))]


def share_won(make, take_turn, sides, rolls_initiative, trials):
    random.seed(1)
    wins = 0
    for _ in range(trials):
        ours, theirs = ([make(*values) for values in side] for side in sides)
        turns = [(me, ours, theirs) for me in ours] + [(me, theirs, ours) for me in theirs]
        if rolls_initiative:
            random.shuffle(turns)  # all throw the same die
        is_on = True
        while is_on:
            for me, allies, enemies in turns:
                if me.lp > 0:
                    targets = [foe for foe in enemies if foe.lp > 0]
                    if not (is_on := bool(targets)):
                        break
                    take_turn(me, allies, targets)
        wins += any(fighter.lp > 0 for fighter in ours)
    return wins / trials


@dataclass(slots=True)
class Hero:
    lp: int
    full_lp: int
    ac: int
    to_hit: int
    potions: int
    damage: tuple
    heal: tuple
    poison: tuple
    poisoned: int = 0
    burning: int = 0
    stunned: bool = False
    prone: bool = False


def heros_turn(me, allies, foes):
    if me.poisoned:
        me.lp, me.poisoned = me.lp - die(4), me.poisoned - 1
    if me.burning:
        me.lp, me.burning = me.lp - die(6), me.burning - 1
    was_stunned, me.stunned, me.prone = me.stunned, False, False
    if me.lp <= 0 or was_stunned:
        return
    if me.potions and (hurt := [ally for ally in allies if 0 < ally.lp <= ally.full_lp // 2]):
        ally = max(hurt, key=lambda ally: ally.full_lp - ally.lp)
        me.potions, ally.lp = me.potions - 1, min(ally.full_lp, ally.lp + thrown(me.heal))
        return
    foe, face = max(foes, key=lambda foe: 10 * foe.prone - foe.lp), die(20)
    if face + me.to_hit + 2 * foe.prone >= foe.ac:
        foe.lp -= thrown(me.damage) + thrown(me.poison)
        if face >= 16:
            foe.poisoned, foe.prone = 3, foe.prone or face >= 18
            foe.burning, foe.stunned = 2 if face == 19 else foe.burning, foe.stunned or face == 20


def giants(rosters, trials):
    def values(row):
        numbers = (row[name] for name in ("lp", "lp", "ac", "to_hit", "potions"))
        return *numbers, *(dice_in(row[name]) for name in ("damage", "heal", "poison"))

    return share_won(Hero, heros_turn, [list(map(values, rows_of(side))) for side in rosters], True, trials)


@dataclass(slots=True)
class Delver:
    lp: int
    full_lp: int
    skill: int
    stamina: int
    blow: tuple
    actions: list
    blessed: int = 0
    stunned: int = 0


def takes(me, action, allies, foes):
    """Whether that action, which costs stamina, was open."""
    if action == "mend" and (hurt := [ally for ally in allies if 0 < ally.lp <= ally.full_lp // 2]):
        ally = min(hurt, key=lambda ally: ally.lp)
        ally.lp = min(ally.full_lp, ally.lp + 2)
    elif action == "bless" and (unblessed := [ally for ally in allies if ally.lp > 0 and not ally.blessed]):
        for ally in unblessed:
            ally.blessed = 2
    elif action == "bash" and (awake := [foe for foe in foes if not foe.stunned]):
        if die(6) + me.skill + (2 if me.blessed else 0) >= 7:
            awake[0].lp, awake[0].stunned = awake[0].lp - 1, 1
    elif action == "whirl":
        power = die(2)
        for foe in foes:
            foe.lp -= power
    else:
        return False
    return True


def delvers_turn(me, allies, foes):
    if me.stunned:
        me.stunned -= 1
    elif me.stamina and any(takes(me, action, allies, foes) for action in me.actions):
        me.stamina -= 1
    elif die(6) + me.skill + (2 if me.blessed else 0) >= 6:
        foes[0].lp -= thrown(me.blow)
    if me.blessed:
        me.blessed -= 1


def delvers(rosters, trials):
    """Every list ends with slash."""

    def values(row):
        numbers = (row[name] for name in ("lp", "lp", "skill", "stamina"))
        return *numbers, dice_in(row["blow"]), row["actions"].split(" > ")[:-1]

    sides = [list(map(values, rows_of(side))) for side in rosters]
    return share_won(Delver, delvers_turn, sides, False, trials)
