"""Each combat system once more, as a slow loop over dictionaries. It shares no code with oddsmith."""

import csv
import random
import re
from functools import cache

import numpy as np


def cell(text):
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    return int(text[:-1]) / 100 if text.endswith("%") else text


@cache
def dice_in(notation):
    return [int(each or 0) for each in re.fullmatch(r"(\d+)d(\d+)(\+\d+)?", notation).groups()]


class Table:
    """The turn order and the targets. A game adds `prepare`, `initiative` and `turn`."""

    party_wins_ties = False

    def __init__(self, party, foes, order="roll", **settings):
        self.rows, self.order, self.random = [], order, random.Random(5)
        vars(self).update(settings)
        for side, path in enumerate([party, *foes]):
            with path.open(encoding="utf-8") as file:
                rows = [{k: cell(v) for k, v in row.items() if v} for row in csv.DictReader(file)]
            self.rows.append([row | {"foe": side > 0} for row in rows for _ in range(row.get("count", 1))])

    def die(self, sides):
        return int(self.random.random() * sides) + 1

    def thrown(self, notation):
        if isinstance(notation, int):
            return notation
        count, sides, bonus = dice_in(notation)
        return sum([self.die(sides) for _ in range(count)]) + bonus

    def lined_up(self, rows):
        fighters = [dict(row) for row in rows]
        for each in fighters:
            self.prepare(each)
            each["full"] = each["lp"]
        return fighters

    def prepare(self, fighter):
        pass

    def is_up(self, fighter):
        return fighter["lp"] > 0

    def standing(self, side):
        return [each for each in side if self.is_up(each)]

    def before_fight(self, party, foes):
        pass

    def before_round(self, fighters):
        pass

    def between_fights(self, party):
        pass

    def fight(self, party, foes):
        self.before_fight(party, foes)
        order = foes + party if self.order == "foes" else party + foes
        if self.order == "roll":
            order.sort(
                key=lambda f: (-self.initiative(f), self.party_wins_ties and f["foe"], self.random.random())
            )
        self.round = 0
        while self.standing(party) and self.standing(foes):
            self.round += 1
            self.before_round(order)
            for each in order:
                ours, theirs = (foes, party) if each["foe"] else (party, foes)
                if self.is_up(each) and self.standing(theirs):
                    self.turn(each, ours, theirs)

    def once(self):
        party, won = self.lined_up(self.rows[0]), True
        for number, rows in enumerate(self.rows[1:]):
            self.round = 0
            if won:
                if number:
                    self.between_fights(party)
                self.fight(party, self.lined_up(rows))
                won = bool(self.standing(party))
        left = self.standing(party)
        return {
            "win": won,
            "rounds": self.round,
            "party_out": len(left) < len(party),
            "lp_left": sum(each["lp"] for each in left),
        }

    def means(self, trials):
        """Each measure's mean and standard deviation."""
        fights = [self.once() for _ in range(trials)]
        columns = {name: [float(each[name]) for each in fights] for name in fights[0]}
        return {name: (np.mean(v), np.std(v)) for name, v in columns.items()}


class Options(Table):
    sides, attacker_wins_ties, negate_at, full_damage = 10, False, 15, 3

    def prepare(self, fighter):
        fighter.update(gone=False, rerolls=fighter.get("rerolls", 0), heals=fighter.get("heals", 0))

    def is_up(self, fighter):
        return not fighter["gone"]

    def initiative(self, fighter):
        return self.die(self.sides) + fighter.get("initiative", 0)

    def hits(self, me, foe):
        lead = self.die(self.sides) + me["attack"] - self.die(self.sides) - foe["reflex"]
        return lead > 0 or (lead == 0 and self.attacker_wins_ties)

    def turn(self, me, ours, theirs):
        if sum(each["gone"] for each in ours) >= me.get("flees_at", 2) * len(ours):
            me["gone"] = True
            return
        patients = [each for each in self.standing(ours) if 0 < each["lp"] <= each["full"] / 2]
        if patients and me["heals"]:
            me["heals"] -= 1
            patient, total = (
                min(patients, key=lambda p: p["lp"] - p["full"]),
                self.die(self.sides) + me["medicine"],
            )
            patient["lp"] = min(patient["full"], patient["lp"] + sum(total >= n for n in (7, 9, 11, 13, 15)))
            return
        for _ in range(me.get("attacks", 1)):
            for foe in self.standing(theirs)[:1]:
                hit = self.hits(me, foe)
                while not hit and me["rerolls"]:
                    me["rerolls"] -= 1
                    hit = self.hits(me, foe)
                if hit and (save := self.die(self.sides) + foe["constitution"]) < self.negate_at:
                    wound = 1 if save >= 11 else self.thrown(me.get("damage", self.full_damage))
                    foe["gone"] = foe["lp"] == 0
                    foe["lp"] = max(0, foe["lp"] - max(1, wound - foe.get("armour", 0)))


class Entaria(Table):
    sides, threshold, joker_repeats_both, defender_keeps_die = 12, -100, False, False

    def initiative(self, fighter):
        return self.die(self.sides) + fighter.get("initiative", 0)

    def dice(self, count):
        return [self.die(self.sides) for _ in range(count)]

    def turn(self, me, ours, theirs):
        foe, aimed = self.standing(theirs)[0], "aimed" in me
        value, count = max(me.get("melee", 0), me.get("ranged", 0)), 1 + aimed
        mine = self.dice(count)
        while True:
            defence = self.dice(1) * count if self.defender_keeps_die else self.dice(count)
            for a, b in zip(mine, defence, strict=True):
                if a + value <= b + foe["dodge"] or a + value < self.threshold:
                    return
            if not foe.get("jokers"):
                break
            foe["jokers"] -= 1
            if self.joker_repeats_both:
                mine = self.dice(count)
        foe["lp"] -= max(0, self.thrown(me["damage"]) - (0 if aimed else foe.get("armour", 0)))


class Storypath(Table):
    party_wins_ties, target, tens_again, ambush, penalties, critical_cost = True, 8, True, None, None, 4

    ambush_dice, prone = 6, None

    def successes(self, dice):
        found = 0
        while dice > 0:
            face = int(self.random.random() * 10) + 1
            found += face >= self.target
            dice -= face < 10 or not self.tens_again
        return found

    def prepare(self, fighter):
        if fighter["foe"]:
            fighter["boxes"] = [0] * (fighter.get("health", 1) - 1)
        else:
            bruised = 1 + (fighter["stamina"] >= 3) + (fighter["stamina"] >= 5)
            fighter["boxes"] = [0] * fighter.get("hard armour", 0) + [1] * bruised + [2, 4]
        fighter["lp"] = len(fighter["boxes"]) + 1

    def before_fight(self, party, foes):
        for each in party + foes:
            each["rolled"], each["late"] = self.successes(each.get("initiative", 3)), False
        if self.ambush:
            hidden, unaware = map(self.standing, (party, foes) if self.ambush == "party" else (foes, party))
            ours = sum(self.successes(self.ambush_dice) for _ in hidden) // len(hidden)
            theirs = sum(self.successes(6) for _ in unaware) // len(unaware)
            for each in unaware:
                each["late"] = each["rolled"] < ours - theirs

    def initiative(self, fighter):
        return fighter["rolled"]

    def before_round(self, fighters):
        for each in fighters:
            each["guard"] = each.get("defense") or max(1, self.successes(each.get("resilience", 0)))

    def turn(self, me, ours, theirs):
        if me["late"] and self.round == 1:
            return
        foe, penalty = self.standing(theirs)[0], max([0, *me["boxes"][: me["full"] - me["lp"]]])
        rolled = self.successes(me.get("pool", 5) - penalty * (self.penalties == "dice"))
        needed = foe["guard"] + penalty * (self.penalties == "difficulty")
        if foe["name"] == self.prone:
            needed += 2 if me.get("range") == "far" else -1
        spare = rolled + me.get("enhancement", 0) - needed - foe.get("armour", 0)
        if rolled and spare >= 0:
            foe["lp"] -= 1 + (spare >= self.critical_cost)


class D20(Table):
    def initiative(self, fighter):
        return self.die(20) + fighter["initiative"]

    def turn(self, me, ours, theirs):
        me["prone"] = False
        if me.get("fireballs") and len(self.standing(theirs)) > 2:
            me["fireballs"], damage = me["fireballs"] - 1, self.thrown("4d6")
            for foe in self.standing(theirs):
                foe["lp"] -= damage if self.die(20) + foe["save"] < 14 else damage // 2
            return
        for _ in range(me.get("attacks", 1)):
            for foe in self.standing(theirs)[:1]:
                face = max(self.die(20), self.die(20)) if foe.get("prone") else self.die(20)
                if face != 1 and (face == 20 or face + me["to_hit"] >= foe["ac"]):
                    foe["lp"] -= sum(self.thrown(me["damage"]) for _ in range(1 + (face == 20)))
                    if self.die(20) + foe["save"] < me.get("trip_dc", -100):
                        foe["prone"] = True
