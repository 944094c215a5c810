"""A small game with classes and levels, for builds and tables of encounters."""

from oddsmith import Fighter, Roll, d


class Character(Fighter):
    """Everything grows with the level: LP by the class's own amount, and the attack by a half."""

    armour: int
    damage: Roll
    level: int = 1
    to_hit: int = 0
    lp: int
    lp_per_level: int = 0
    levels_per_damage: int = 4  # one more damage for every so many levels
    initiative: int = 0

    def prepare(self):
        self.lp = self.full_lp = self.lp + self.lp_per_level * (self.level - 1)

    def roll_initiative(self):
        return d(20).throw() + self.initiative

    def strike(self, foe):
        if d(20).throw() + self.to_hit + self.level // 2 >= foe.armour:
            foe.lp = max(0, foe.lp - self.damage.throw() - self.level // self.levels_per_damage)
