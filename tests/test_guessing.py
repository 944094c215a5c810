"""What is worked out ahead, or for a whole grid at once, changes no answer and raises no error."""

import itertools
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import Fighter, d, fight, rule, sweep
from oddsmith.combat.system import system_of
from oddsmith.combat.tables.foresight import Foresight
from oddsmith.combat.tables.mentions import Mentions
from oddsmith.engine.worlds.grids import axes_of
from ways import over_worlds


@given(st.lists(st.integers(2, 4), min_size=1, max_size=4), st.booleans(), st.randoms(use_true_random=False))
def test_the_axes_of_some_cases_give_those_cases_again(sizes, is_spoilt, random):
    cases = np.array(list(itertools.product(*(random.sample(range(9), size) for size in sizes))))
    if is_spoilt:
        cases[random.randrange(len(cases)), random.randrange(len(sizes))] = 9
    columns = [*cases.T, cases[:, 0] * 2]
    axes = axes_of(columns, len(cases))
    assert is_spoilt or [axis.size for axis in axes] == sizes[::-1]
    assert sorted(place for axis in axes for place in axis.along) == list(range(len(columns)))
    for size, stride, along in axes:
        first_alike = np.arange(len(cases)) // stride % size * stride
        assert all((columns[place] == columns[place][first_alike]).all() for place in along)


@rule
def wounds(armour=1, hit=3, lp=5):
    damage = 0
    for _ in range(2):
        face = d(4).throw()
        if face >= hit:
            damage += max(face - armour, 0)
    return {"left": max(lp - damage, 0) if lp > 2 else damage}


def test_a_sweep_over_a_grid_has_the_odds_of_each_cell():
    grid = {"armour": [0, 2, 3], "hit": [2, 4], "lp": [1, 3, 6]}
    with over_worlds():
        found = sweep(wounds, **grid)
    assert len(found) == 18
    for cell in found.itertuples():
        throws = itertools.product(range(1, 5), repeat=2)
        damages = [sum(max(face - cell.armour, 0) for face in faces if face >= cell.hit) for faces in throws]
        left = [max(cell.lp - damage, 0) if cell.lp > 2 else damage for damage in damages]
        assert cell.value == pytest.approx(np.mean(left), abs=1e-12)


def require(condition):
    if not condition:
        raise ValueError("no fight gets here")


class Fussy(Fighter):
    """Each hook fails in states that no fight gets into."""

    potions: int = 0
    cursed: bool = False

    def out(self):
        require(self.lp % 2 == 0)
        return self.lp <= 0

    def need(self, ally):
        require(ally.lp % 2 == 0 and self.potions != 1)
        return self.potions > 0 and 0 < ally.lp < 8

    def aid(self, ally):
        self.potions -= 2
        ally.lp += 2 * d(2).throw()

    def strike(self, foe):
        require(foe.lp <= foe.full_lp and not (foe.cursed and not foe.in_party))
        foe.lp = max(0, foe.lp - 2 * d(6).throw() - 2 * foe.cursed)
        foe.cursed = foe.in_party


class Careless(Fussy):
    def out(self):
        return self.lp <= 0

    def need(self, ally):
        return self.potions > 0 and 0 < ally.lp < 8


@pytest.mark.parametrize("rules", [Fussy, Careless])
@pytest.mark.parametrize("method", ["exact", "simulate"])
def test_a_fight_is_the_same_with_and_without_guesses(rules, method):
    party = pd.DataFrame([{"name": "Ann", "lp": 14, "potions": 2}, {"name": "Bo", "lp": 12, "potions": 0}])
    foes = pd.DataFrame([{"name": "Ogre", "lp": 40}])
    effort = {"trials": 500, "seed": 3} if method == "simulate" else {}

    def means():
        result = fight(party, foes, rules=rules, order="party", method=method, **effort)
        return [result[measure].mean for measure in ("win", "rounds", "lp_left")]

    with_guesses = means()
    with (
        mock.patch.object(Foresight, "likely", return_value=None),
        mock.patch("oddsmith.combat.tables.system_tables.with_any_lp", return_value=None),
    ):
        assert means() == pytest.approx(with_guesses, abs=1e-12)
    assert 0.05 < with_guesses[0] < 0.99


def test_a_hook_names_fields_through_the_methods_that_it_calls():
    class Medic(Fussy):
        @property
        def is_hurt(self):
            return self.lp < self.full_lp and not self.out()

        def need(self, ally):
            return self.potions and ally.is_hurt

    mentions = Mentions(system_of(Medic))
    assert mentions.of_hook["need"] == [{"potions"}, {"is_hurt", "out", "lp", "full_lp"}]
    assert mentions.assigned == {"lp", "potions", "cursed"}


def test_many_conditions_are_not_guessed_in_all_their_combinations(tmp_path):
    names = [f"_curse_{number}" for number in range(40)]
    lines = ["from oddsmith import Fighter, d", "class Cursed(Fighter):"]
    lines += [f"    {name}: bool = False" for name in names]
    lines += ["    def strike(self, foe):", "        foe.lp -= d(2).throw()"]
    lines += [f"        foe.{name} = foe.{name} or foe.lp < 2" for name in names]
    (tmp_path / "cursed.py").write_text("\n".join(lines))
    sides = [pd.DataFrame([{"name": name, "lp": 3, "count": 2}]) for name in ("Ann", "Orc")]

    class Plain(Fighter):
        def strike(self, foe):
            foe.lp -= d(2).throw()

    cursed, plain = (fight(*sides, rules=rules, order="party") for rules in (tmp_path / "cursed.py", Plain))
    assert cursed["win"].mean == pytest.approx(plain["win"].mean, abs=1e-12)
