"""What a fight makes of its rosters: thrown LP, odd names, settings without effect, and fights in a row."""

import functools

import pandas as pd
import pytest

from brawlers import Brawler, pair, played_plainly
from oddsmith import Fighter, OddsmithError, advise, d, encounter, fight, replay, sweep
from support import assert_simulation_fits


def table(*rows):
    return pd.DataFrame([{"name": name, "lp": lp} for name, lp in rows])


class Steady(Fighter):
    """The party deals 1 LP a strike, and its foes nothing."""

    def strike(self, foe):
        foe.lp -= self.in_party


@pytest.mark.parametrize("method", ["exact", "simulate"])
def test_each_fighter_throws_its_own_lp(method):
    found = fight(*pair(), rules=Steady, Orc_count=2, Orc_lp="1d4-1", method=method, seed=1)
    # Each has 1, 1, 2 or 3 LP.
    chances = {2: 4 / 16, 3: 4 / 16, 4: 5 / 16, 5: 2 / 16, 6: 1 / 16}
    rounds = found["rounds"]
    assert {n: rounds.probability(n) for n in chances} == pytest.approx(
        chances, abs=0.006 if found.trials else 1e-12
    )
    assert "thrown for each fighter" in " ".join(str(found).split())


def test_prepare_and_full_lp_get_the_throw_and_the_party_throws_once_for_a_row():
    class Doubled(Steady):
        def prepare(self):
            self.lp *= 2

        def measures(self):
            return {"gain": self.lp - self.full_lp}

    fights = encounter(table(("Ann", 1)), table(("Orc", 1)), table(("Elf", 1)), rules=Doubled)
    row = fights(Ann_lp="1d3", Elf_lp="1d2")
    exact = row.exact()
    assert exact["lp_left"].outcomes.tolist() == [2, 4, 6] and exact["party_gain"].mean == pytest.approx(2)
    assert exact["rounds"].outcomes.tolist() == [2, 4]
    assert_simulation_fits(row.simulate(3000, seed=1), exact)
    assert_simulation_fits(played_plainly(row, 300), exact)


def test_thrown_lp_are_advised_on_replayed_and_kept_within_their_limit():
    assert advise(*pair(), rules=Brawler, Ann_lp="1d4").weights["lp"] > 0.1
    told = replay(*pair(), rules=Steady, Orc_lp="2d6", seed=2).events
    assert told[0]["dice"][0]["shows"] == told[-1]["round"]
    with pytest.raises(OddsmithError, match="'Orc' needs from 1 to 10,000 LP, not 12000"):
        fight(*pair(), rules=Steady, Orc_lp="2d6*1000")


def test_a_name_on_both_sides_needs_its_side():
    guards = functools.partial(fight, table(("Guard", 2)), table(("Guard", 3), ("foes", 1)), rules=Steady)
    with pytest.raises(OddsmithError, match=r"both sides.*'foes.Guard.lp' or 'party.Guard.lp'"):
        guards(Guard_lp=20)
    found = guards(**{"foes.Guard.lp": 20})
    assert (found["rounds"].mean, found["lp_left"].mean) == pytest.approx((21, 2))
    assert guards(party_guard_lp=7)["lp_left"].mean == 7
    assert guards(**{"foes.foes.lp": 5})["rounds"].mean == pytest.approx(8)
    assert fight(*pair(), rules=Steady, **{"foes.Orc.lp": 5})["rounds"].mean == pytest.approx(5)


@pytest.mark.parametrize(
    ("order", "first"),
    [
        ("A>B>C, the D", "A>B"),
        ("c,  the d>a>b", "C, the D"),
        (["A", "B"], "A"),
        ("B>A", "B"),
        ("E=F: +1", "E=F: +1"),
    ],
)
def test_an_order_of_targets_may_have_any_names(order, first):
    foes = table(*((name, 1) for name in ("A", "B", "A>B", "C, the D", "E=F: +1")))
    told = replay(table(("Ann", 1)), foes, rules=Steady, order="party", party_targeting=order, seed=1)
    assert told.events[0]["other"] == first


def test_a_setting_that_prepare_overwrites_is_refused():
    class Levelled(Brawler):
        lp: int = 1
        level: int = 1
        guard: int = 0

        def prepare(self):
            self.lp, self.guard = 3 * self.level, min(self.guard, 2)

    fights = encounter(pd.DataFrame({"name": ["Ann"]}), pd.DataFrame({"name": ["Orc"]}), rules=Levelled)
    with pytest.raises(OddsmithError, match=r"party.lp would change nothing.*'lp' in prepare\(\)"):
        sweep(fights, party_lp=[1, 100])
    assert sweep(fights, party_level=[1, 2], party_guard=100, measure="win")["value"].is_unique


def test_the_characters_of_fights_in_a_row_are_those_of_all_the_fights():
    class Fencer(Fighter):
        def strike(self, foe):
            foe.lp -= d(2).throw() - 1

    row = encounter(table(("Ann", 1)), table(("Orc", 1)), table(("Elf", 1)), rules=Fencer)(order="party")
    # She wins each fight that she gets to in two cases of three.
    expected = {"dealt": [2 / 3 + 4 / 9, 1 / 3, 2 / 9], "out": [5 / 9, 2 / 3, 4 / 9]}
    for found, slack in (
        (row.exact(), 1e-9),
        (row.simulate(20_000, seed=1), 0.03),
        (played_plainly(row, 1500), 0.1),
    ):
        characters = found.characters
        assert characters["name"].tolist() == ["Ann", "Orc", "Elf"]
        assert characters["fight"].tolist()[1:] == [1, 2] and "foes, fight 2" in str(found)
        for name, values in expected.items():
            assert characters[name].tolist() == pytest.approx(values, abs=slack)


def test_a_fight_that_the_party_never_gets_to_leaves_its_foes_as_they_start():
    class Doomed(Fighter):
        def strike(self, foe):
            foe.lp -= not self.in_party

    found = fight(*pair(), table(("Elf", 1)), rules=Doomed, Elf_lp="1d4")
    assert found["win"].mean == 0 and found.characters["lp_left"].tolist() == pytest.approx([0, 3, 2.5])
