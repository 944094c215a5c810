"""Where one question takes many fights, "auto" works out only the small ones exactly."""

import pandas as pd
import pytest

from oddsmith import Fighter, advise, d, encounter, fight, solve


class Brawler(Fighter):
    def strike(self, foe):
        foe.lp = max(foe.lp - d(4).throw() + 1, 0)


def sides(ours, theirs, lp=4):
    return [pd.DataFrame([{"name": n, "count": c, "lp": lp}]) for n, c in (("Hero", ours), ("Thug", theirs))]


def test_advice_on_a_small_fight_is_exact():
    assert set(advise(*sides(2, 2), rules=Brawler, trials=100).to_frame()["method"]) == {"exact"}


def test_advice_on_a_middling_fight_is_simulated_though_the_fight_is_exact():
    alone = fight(*sides(3, 3), rules=Brawler)
    advice = advise(*sides(3, 3), rules=Brawler, trials=2000, seed=1)
    assert alone.method == "exact" and set(advice.to_frame()["method"]) == {"simulate"}
    assert advice.win == pytest.approx(0.5, abs=0.04)  # the sides are alike


def test_solving_a_middling_fight_simulates_values_that_are_clearly_apart():
    party, foes = sides(3, 3)
    found = solve(encounter(party, foes, rules=Brawler), {"Thug.lp": range(3, 7)}, 0.5, trials=2000, seed=1)
    assert found.solution == {"Thug.lp": 4} and set(found.table["method"]) == {"simulate"}
