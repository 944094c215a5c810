"""Small fights in which the lists of actions are far from the best."""

import io
from pathlib import Path

import pandas as pd

from oddsmith import Fighter, Rounds, action, d

EXAMPLES = Path(__file__).parent / "data/examples"
DELVING = str(EXAMPLES / "tactics.py")
DELVERS, LURKERS = EXAMPLES / "delvers.csv", EXAMPLES / "lurkers.csv"


class Duellist(Fighter):
    aim: int = 0
    darts: int = 0
    potions: int = 0
    poisoned: Rounds = 0

    def start_turn(self, scene):
        if self.poisoned:
            self.lp -= 1

    @action(on="foe")
    def jab(self, foe):
        if d(6).throw() + self.aim >= 3:
            foe.lp -= 1

    @action(on="foe")
    def haymaker(self, foe):
        if d(6).throw() + self.aim >= 5:
            foe.lp = max(0, foe.lp - 3)

    @action(on="foe", cost={"darts": 1})
    def dart(self, foe):
        if d(6).throw() >= 3:
            foe.poisoned = 3

    @action(on="self", cost={"potions": 1})
    def drink(self):
        self.lp = min(self.full_lp, self.lp + 3)


def roster(header, *rows):
    return pd.read_csv(io.StringIO("\n".join([header, *rows])))


def delvers(*rows):
    return roster("name,count,lp,skill,blow,stamina,actions", *rows)


def duellists(*rows):
    return roster("name,count,lp,aim,darts,potions,actions", *rows)


# The rules, the party, the foes and who goes first.
FIGHTS = {
    "delvers": (DELVING, DELVERS, LURKERS, "party"),
    "a swarm": (
        DELVING,
        delvers("Knight,1,6,2,1d3,2,slash > bash > whirl > mend"),
        delvers("Wolf,1,3,1,1d2,0,slash", "Rat,2,1,1,1,0,slash"),
        "foes",
    ),
    "a potion in time": (
        Duellist,
        duellists("Ada,1,5,0,0,1,drink > jab > haymaker"),
        duellists("Bear,1,7,0,0,0,jab"),
        "roll",
    ),
    "poison for the big one": (
        Duellist,
        duellists("Ada,1,4,0,1,0,jab > dart > haymaker", "Bo,1,3,1,0,0,jab > haymaker"),
        duellists("Bear,1,6,0,0,0,jab", "Imp,1,1,1,0,0,haymaker"),
        "party",
    ),
}
