"""Fights as one would play them at the table, one at a time, with nothing of oddsmith's.

Write a system's rules on `PlainFighter`, with `self.die(20)` for a d20, and hand rows of values to `played`.
"""

import math
import random
from types import SimpleNamespace

import numpy as np

MOST_ROUNDS = 2000


class PlainFighter:
    """It has a hook only where the default of doing nothing will not do."""

    def __init__(self, dice, in_party, **values):
        vars(self).update(values, dice=dice, in_party=in_party, full_lp=values.get("lp"))
        ask(self, "prepare")
        self.full_lp = self.full_lp or self.lp

    def die(self, sides):
        return int(self.dice.random() * sides) + 1

    def _by_rule(self, function, *given):
        """Throwing a rule is calling it."""
        return function(*given)

    def out(self):
        return self.lp <= 0


def ask(fighter, hook, *given, default=None):
    found = getattr(fighter, hook, None)
    return found(*given) if callable(found) else default


def standing(fighters):
    return [each for each in fighters if not each.out()]


def stands(fighters):
    return not (fighters[0].out() and all(each.out() for each in fighters[1:]))


def helped(me, allies, asks, does):
    if not hasattr(me, asks):
        return False
    needs = [ask(me, asks, ally) or 0 for ally in allies]
    if max(needs) > 0:
        ask(me, does, allies[needs.index(max(needs))])
    return max(needs) > 0


class Fight:
    def __init__(self, party, foes, dice, order, targeting, ties):
        self.party, self.foes, self.dice, self.targeting = party, foes, dice, targeting
        self.round, self.opening = 0, None
        if hasattr(party[0], "open_fight"):
            self.opening = party[0].open_fight(self.scene(party[0]))
        self.for_all("start_fight")
        self.order = foes + party if order == "foes" else party + foes
        if order == "roll":
            yields = {"party": foes, "foes": party}.get(ties, [])
            self.order.sort(key=lambda e: (-ask(e, "roll_initiative", default=0), e in yields, dice.random()))

    def sides(self, me):
        return (self.party, self.foes) if me.in_party else (self.foes, self.party)

    def is_on(self):
        return stands(self.party) and stands(self.foes)

    def scene(self, me):
        allies, foes = self.sides(me)
        return SimpleNamespace(
            round=self.round,
            opening=self.opening,
            allies=len(allies),
            allies_out=len(allies) - len(standing(allies)),
            foes=len(foes),
            foes_out=len(foes) - len(standing(foes)),
        )

    def for_all(self, hook):
        for each in self.party + self.foes if hasattr(self.party[0], hook) else ():
            if self.can_act(each):
                ask(each, hook, self.scene(each))

    def can_act(self, me):
        return not me.out() and self.is_on()

    def target(self, me):
        allies, foes = self.sides(me)
        policy, up = self.targeting[not me.in_party], standing(foes)
        if policy == "random":
            return self.dice.choice(up)
        if policy == "paired":
            return (standing(foes[allies.index(me) :][:1]) + up)[0]
        if policy == "aim":
            return max(up, key=me.aim)
        if policy == "weakest":
            return min(up, key=lambda each: each.lp)
        names = policy.split(">")
        return min(up, key=lambda each: names.index(each.name) if each.name in names else len(names))

    def attack(self, me, hook, foe, *more):
        before = max(foe.lp, 0)
        ask(me, hook, foe, *more)
        me.dealt += max(before - max(foe.lp, 0), 0)

    def turn(self, me):
        allies, foes = self.sides(me)
        if hasattr(me, "start_turn"):
            me.start_turn(self.scene(me))
            if not self.can_act(me):
                return
        if hasattr(me, "acts") and not (me.acts(self.scene(me)) and self.can_act(me)):
            return
        if helped(me, allies, "need", "aid"):
            return
        if power := hasattr(me, "unleash") and me.unleash(self.scene(me)):
            for foe in standing(foes):
                self.attack(me, "blast", foe, power)
        elif self.can_act(me):
            for _ in range(ask(me, "strikes", default=1)):
                if self.can_act(me):
                    self.attack(me, "strike", self.target(me))

    def play(self):
        while self.is_on():
            assert self.round < MOST_ROUNDS
            self.round += 1
            self.for_all("start_round")
            for each in self.order:
                if self.can_act(each):
                    self.turn(each)


def _evening(party, fights, dice, settings):
    """The measures after the last of the fights, and each character's."""
    won, rounds = True, 0
    everyone = party + [foe for foes in fights for foe in foes]
    for each in everyone:
        each.dealt = 0
    for number, foes in enumerate(fights):
        if won and number:
            for medic in party:
                if not medic.out():
                    helped(medic, party, "need_care", "tend")
            for each in party:
                ask(each, "rest")
        if won:
            fight = Fight(party, foes, dice, *settings)
            fight.play()
        rounds, won = fight.round * won, won and bool(standing(party))
    characters = [
        {**ask(each, "measures", default={}), "out": each.out(), "lp_left": each.lp * (not each.out())}
        for each in everyone
    ]
    found = {"win": won, "rounds": rounds}
    for name in characters[0]:
        values = [each[name] for each in characters[: len(party)]]
        found[name if name == "lp_left" else f"party_{name}"] = (any if type(values[0]) is bool else sum)(
            values
        )
    for place, (each, fighter) in enumerate(zip(characters, everyone, strict=True)):
        found |= {(place, name): value for name, value in (each | {"dealt": fighter.dealt}).items()}
    return found


def played(rules, party, *foes, trials, seed=1, order="roll", targeting=("focus", "focus"), ties="random"):
    """Each measure's values, trial by trial. A character's are under (its place, the measure).

    Rosters are lists of dicts, and `targeting` is the party's and the foes'.
    """
    dice = random.Random(seed)

    def side(rows, in_party):
        return [rules(dice, in_party, **row) for row in rows for _ in range(row.get("count", 1))]

    evenings = [
        _evening(side(party, True), [side(each, False) for each in foes], dice, (order, targeting, ties))
        for _ in range(trials)
    ]
    return {name: [each[name] for each in evenings] for name in evenings[0]}


def assert_fits(result, plain):
    """Every measure and every character's, within five standard errors."""
    characters = result.characters
    for name, trials in plain.items():
        values = np.array(trials, float)
        ours = result[name].mean if isinstance(name, str) else characters[name[1]][name[0]]
        noise = values.std() * math.sqrt(1 / len(values) + 1 / (result.trials or math.inf))
        slack = 8 * max(1, np.ptp(values)) / len(values)  # a rare outcome may be missing altogether
        assert abs(values.mean() - ours) <= 5 * noise + slack, name
