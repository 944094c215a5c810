"""A hook with too many outcomes for a table gets real dice, and gives the odds that its table would."""

from unittest import mock

import pandas as pd
import pytest

from oddsmith import Fighter, OddsmithError, action, d, fight
from oddsmith.combat.simulated.real_dice import RealDice

PARTY = pd.DataFrame([{"name": "Ann", "lp": 5, "charges": 1}, {"name": "Bo", "lp": 4, "charges": 0}])
FOES = pd.DataFrame([{"name": "Orc", "lp": 6, "charges": 1}])


class Mage(Fighter):
    charges: int = 0
    mood: str = "calm"

    def coin(self):
        return d(2).throw()

    def acts(self, scene):
        return scene.allies_out == 0 or self.coin() == 1

    @action(on="ally", when=lambda self, ally: ally.lp == 1, cost={"charges": 1})
    def mend(self, ally):
        ally.lp += self.coin()
        self.mood = "proud"

    @action(on="foes", power=lambda self: self.coin())
    def burn(self, foe, power):
        foe.lp -= power + (self.mood == "proud") - (self.coin() == 1)


class ByColumns(Mage):
    def coin(self):
        return 1 + (d(999).throw() * d(998).throw() * d(997).throw() * 2 + d(2).throw()) % 2


class OneByOne(Mage):
    def coin(self):
        return 1 + int("".join(map(str, (d(10).throw() for _ in range(7))))) % 2


@pytest.mark.parametrize("rules", [ByColumns, OneByOne])
def test_hooks_without_a_table_give_the_odds_of_their_twins_with_one(rules):
    exact, trials = fight(PARTY, FOES, rules=Mage, order="foes", method="exact"), 1500
    with (
        mock.patch.object(
            RealDice, "_one_by_one", autospec=True, side_effect=RealDice._one_by_one
        ) as plainly,
    ):
        found = fight(PARTY, FOES, rules=rules, order="foes", method="simulate", trials=trials, seed=2)
    assert {call.args[1].name for call in plainly.call_args_list} >= {"acts", "mend", "burn.power"}
    assert "call by call" not in str(found)
    for measure in ("win", "rounds", "lp_left"):
        error = 4.5 * exact[measure].std / trials**0.5
        assert found[measure].mean == pytest.approx(exact[measure].mean, abs=error)


def test_a_hook_without_a_table_may_not_remember_its_calls():
    seen = []

    class Counting(OneByOne):
        def burn(self, foe, power):
            if self.coin() == 1 and foe.lp == 2:
                seen.append(foe.lp)
            foe.lp -= 1 + len(seen) % 2

    with pytest.raises(OddsmithError, match=r"'seen' is changed by a hook"):
        fight(PARTY, FOES, rules=Counting, method="simulate", trials=200, seed=1)
