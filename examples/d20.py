"""A d20 combat system: attacks with advantage, a healer, a blessing, a fireball and a dragon's breath.

oddsmith fight examples/rosters/d20-heroes.csv examples/rosters/d20-dragon.csv --rules examples/d20.py
"""

from oddsmith import Fighter, Roll, Rounds, action, constant, d, roll


class Adventurer(Fighter, actions="heal > bless > breathe > fireball if foes >= 3 > attack"):
    ac: int
    to_hit: int
    damage: Roll
    save: int = 0
    initiative: int = 0
    attacks: int = 1
    trip_dc: int = 0  # whoever it hits must save against this, or fall prone
    venom_dc: int = 0  # the same, or be poisoned until it saves again
    prayers: int = 0  # for healing and blessing
    fireballs: int = 0
    breath: Roll | None = None
    prone: bool = False
    blessed: Rounds = 0

    _poison_dc: int = 0
    _out_of_breath: bool = False

    area_dc = constant(14, "What a save against a fireball or a breath must reach.")

    def bonus(self):
        return d(4).throw() if self.blessed else 0

    def saves(self, dc):
        return d(20).throw() + self.save + self.bonus() >= dc

    def hurt(self, damage):
        self.lp = max(0, self.lp - damage)

    def roll_initiative(self):
        return d(20).throw() + self.initiative

    def start_turn(self, scene):
        """Poison hurts, and then ends on a save. A breath comes back on a 5 or 6."""
        self.prone = False
        if self._poison_dc:
            self.hurt(d(4).throw())
            if self.saves(self._poison_dc):
                self._poison_dc = 0
        if self._out_of_breath:
            self._out_of_breath = d(6).throw() < 5

    @action(on="ally", cost={"prayers": 1}, fallen=True, when=lambda self, ally: 3 * ally.lp <= ally.full_lp)
    def heal(self, ally):
        """It also gets the fallen back on their feet."""
        ally.lp = min(ally.full_lp, ally.lp + roll("2d8+3").throw())

    @action(on="allies", cost={"prayers": 1}, when=lambda self, ally: not self.blessed)
    def bless(self, ally):
        ally.blessed = 4

    @action(
        on="foes",
        when=lambda self: self.breath is not None and not self._out_of_breath,
        power=lambda self: self.breath.throw(),
    )
    def breathe(self, foe, power):
        self._out_of_breath = True
        foe.hurt(power // 2 if foe.saves(self.area_dc) else power)

    @action(on="foes", cost={"fireballs": 1}, power=lambda self: roll("4d6").throw())
    def fireball(self, foe, power):
        foe.hurt(power // 2 if foe.saves(self.area_dc) else power)

    @action(on="foe", times=lambda self: self.attacks)
    def attack(self, foe):
        """With advantage against the prone. A 20 throws the damage twice, and a 1 misses."""
        face = roll("2d20kh1" if foe.prone else "1d20").throw()
        if face == 20 or (face > 1 and face + self.to_hit + self.bonus() >= foe.ac):
            foe.hurt((self.damage + self.damage if face == 20 else self.damage).throw())
            if self.trip_dc and not foe.saves(self.trip_dc):
                foe.prone = True
            if self.venom_dc and not foe.saves(self.venom_dc):
                foe._poison_dc = self.venom_dc
