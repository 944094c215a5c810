"""Plain play defines a fight. It audits the hooks' tables, and takes over where they fail."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest

from brawlers import Brawler, pair, played_plainly
from oddsmith import Fighter, OddsmithError, RuleWarning, advise, d, encounter, fight, replay, sweep
from oddsmith.combat import audit
from oddsmith.combat.tables.hook_calls import HookCalls
from oddsmith.fights import read_encounter
from oddsmith.inputs.house_rules import load_house_file
from oddsmith.text.language import speaking
from support import DATA, ROOT, assert_simulation_fits, side

EXAMPLE_ROSTERS = ROOT / "examples" / "rosters"
SKIRMISHER = load_house_file(DATA / "examples" / "skirmish.py").Skirmisher


class Archer(Fighter):
    """Half of its shots hit, unless the foe has cover."""

    cover: int = 0

    def strike(self, foe):
        foe.lp -= d(20).throw() > 10 + foe.cover


def break_tables(monkeypatch, fault):
    listed = HookCalls.listed
    monkeypatch.setattr(HookCalls, "listed", lambda *given: fault(listed(*given)))


def loaded(found):
    """Every outcome is still possible, but hits are five times as likely as they should be."""
    return replace(found, weights=found.weights * np.where(found.changes.any(axis=1), 5, 1))


def doubled(found):
    return replace(found, changes=2 * found.changes)


def blind_to_cover(found):
    """As if the hook had read no field, so that the first foe's odds serve for all."""
    return replace(found, read=set())


@pytest.mark.parametrize("fault", [loaded, doubled])
def test_a_broken_table_is_caught_and_the_fight_is_played_plainly(monkeypatch, fault):
    right = fight(*pair(2), rules=Archer, order="party")
    break_tables(monkeypatch, fault)
    with pytest.warns(RuleWarning, match=r"audit.py, line \d+: the odds .* strike\(\) do not agree"):
        found = fight(*pair(2), rules=Archer, order="party", trials=2000, seed=1)
    assert found.method == "simulate" and "played call by call" in " ".join(str(found).split())
    assert_simulation_fits(found, right)
    with speaking("de"):
        assert "Aufruf für Aufruf" in " ".join(str(found).split())


def test_without_the_audit_the_broken_table_would_have_been_believed(monkeypatch):
    break_tables(monkeypatch, loaded)
    monkeypatch.setattr(audit, "misfit", lambda *_: None)
    assert fight(*pair(1), rules=Archer, order="party")["win"].mean == pytest.approx(6 / 7)


def test_exact_odds_are_refused_when_the_tables_fail(monkeypatch):
    break_tables(monkeypatch, doubled)
    with pytest.raises(OddsmithError, match=r"strike\(\) do not agree.*can only be simulated"):
        fight(*pair(), rules=Archer, method="exact")


def test_a_table_that_fails_in_a_later_cell_of_a_sweep_is_used_for_none(monkeypatch):
    break_tables(monkeypatch, blind_to_cover)
    with pytest.warns(RuleWarning, match="do not agree"):
        found = sweep(
            encounter(*pair(1), rules=Archer),
            Orc_cover=[0, 5, 10],
            order="party",
            measure="win",
            trials=1500,
            seed=1,
        )
    assert set(found["method"]) == {"simulate"}
    assert found["value"].tolist() == pytest.approx([2 / 3, 0.4, 0], abs=0.05)


def test_advice_is_played_plainly_too(monkeypatch):
    break_tables(monkeypatch, doubled)
    advice = advise(*pair(2), rules=Archer, order="party", trials=400, seed=1)
    assert advice.win == pytest.approx(16 / 27, abs=0.09) and "call by call" in " ".join(str(advice).split())


@pytest.mark.parametrize("source", [random.Random().random, itertools.count().__next__])
def test_a_system_that_plays_differently_on_the_same_dice_is_refused(source):
    hidden = iter(source, None)  # an iterator hides where its numbers come from

    class Moody(Fighter):
        def strike(self, foe):
            foe.lp -= int(next(hidden) * 7) % 5 > 1

    with pytest.raises(OddsmithError, match=r"audit.py, line \d+"):
        fight(*pair(), rules=Moody, trials=100)


def test_the_audit_itself_refuses_what_is_left_over_from_another_fight(monkeypatch):
    class Tired(Brawler):
        def strike(self, foe):
            foe.lp -= d(2).throw()

    node = read_encounter(*pair(), rules=Tired).converted_and_bound({})
    battles, blows = node.battles, itertools.count()
    with node.tables() as tables:
        assert audit.misfit(tables, battles) is None
        monkeypatch.setitem(tables.system.hooks, "strike", lambda self, foe: setattr(foe, "lp", -next(blows)))
        with pytest.raises(OddsmithError, match="does something else when a fight is played again"):
            audit.misfit(tables, battles)


OPTIONS = side(2, damage="1d4", rerolls=1, heals=1, medicine=3, body=3, flees_at=0.5, attacks=2, armour=1)
BUILT_IN = [
    (
        "action_scenes",
        [ROOT / "examples" / f"{name}.csv" for name in ("party", "boss", "foes")],
        {"rest": "short"},
    ),
    ("action_scenes.options", [OPTIONS] * 3, {"targeting": "random"}),
    ("entaria", [EXAMPLE_ROSTERS / f"entaria-{name}.csv" for name in ("party", "foes")], {}),
    (
        "storypath",
        [EXAMPLE_ROSTERS / f"storypath-{name}.csv" for name in ("party", "foes")],
        {"ambush": "foes", "penalties": "dice"},
    ),
]


@pytest.mark.parametrize(("rules", "rosters", "settings"), BUILT_IN, ids=[case[0] for case in BUILT_IN])
def test_the_built_in_systems_pass_a_long_audit(rules, rosters, settings):
    node = read_encounter(*rosters, rules=rules).converted_and_bound(settings)
    battles = node.battles
    with node.tables() as tables:
        assert tables.system.is_built_in
        assert audit.misfit(tables, battles, calls_with_dice=1000) is None


def test_plain_play_gives_the_skirmishers_exact_odds():
    rosters = DATA / "examples" / "two-heroes.csv", DATA / "examples" / "two-rats.csv"
    fights = encounter(*rosters, rules=SKIRMISHER)(order="party")
    plainly, exact = played_plainly(fights, 1500), fights.exact()
    assert list(plainly) == list(exact)
    assert_simulation_fits(plainly, exact)


def test_plain_play_gives_up_on_a_fight_that_gets_nowhere():
    class Harmless(Fighter):
        def strike(self, foe):
            pass

    with pytest.warns(UserWarning, match="not followed to an end"):
        assert played_plainly(encounter(*pair(), rules=Harmless)(), 3)["win"].interval == (0, 1)
    told = replay(*pair(), rules=Harmless, seed=1)
    assert told.winner is None and told.events[-1]["round"] == 256
