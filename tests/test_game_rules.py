"""Single rules of the built-in games, against the rulebooks and sums on paper."""

import math

import pytest

from oddsmith import OddsmithError, UnresolvedWarning, roll, sweep
from oddsmith.games import action_scenes, entaria, storypath


def mean(rule_roll, measure="success"):
    return rule_roll.exact()[measure].mean


def test_a_climbers_fall_can_be_critical():
    # Half of 20 m, + d6 − 4, is 10 or more on a 4, 5 or 6.
    assert mean(entaria.climb(7, metres=20, constitution=4), "critical") == pytest.approx(5 / 12 * 3 / 6)


@pytest.mark.parametrize(("max_lp", "healed"), [(None, 2), (9, 2), (6, 1), (5, 0), (3, 0)])
def test_first_aid_heals_no_further_than_full_lp(max_lp, healed):
    assert mean(entaria.first_aid(6, lp=5, max_lp=max_lp), "lp_healed") == healed / 2


def at_least(successes, dice):
    """The chance of that many dice at 8 or more, with plain tens."""
    return sum(math.comb(dice, n) * 0.3**n * 0.7 ** (dice - n) for n in range(successes, dice + 1))


def test_standing_up_in_a_mixed_action_pays_for_both_from_the_smaller_pool():
    mixed = storypath.stand_up(8, other_dice=5, other_difficulty=2, tens="plain")
    assert (mean(mixed, "stands"), mean(mixed, "injured")) == pytest.approx(
        (at_least(3, 5), 1 - at_least(4, 5))
    )
    assert mean(storypath.stand_up(8, other_dice=5, stand_difficulty=0), "stands") == 1


def test_a_blocker_in_a_mixed_action_has_fewer_successes_to_spare():
    blocked = storypath.block(6, 8, other_dice=4, tens="plain")
    assert mean(blocked, "complication") == pytest.approx(at_least(3, 4) + at_least(4, 4))


def test_a_block_that_is_rolled_alone_says_so():
    assert "rolled alone" in repr(storypath.block(6, 6).exact())
    assert "rolled alone" not in repr(storypath.block(6, 6, other_dice=6).exact())


@pytest.mark.parametrize(("defense", "least", "needed"), [(1, 0, 4), (1, 1, 5), (0, 1, 4), (3, 1, 6)])
def test_lying_prone_takes_defense_no_lower_than_its_floor(defense, least, needed):
    result = storypath.attack(7, defense, "yes", least_defense=least, tens="plain").exact()
    assert result["injuries"].probability(2) == pytest.approx(at_least(needed, 7))


@pytest.mark.parametrize(
    ("rolled", "other_faces", "other_throws"),
    [
        (entaria.check(7, die="d20"), True, False),
        (entaria.check(7, die="d20", dice="d20"), False, False),
        (entaria.fear(7, die="2d6"), False, False),
        (entaria.two_rolls(7, die="2d6"), False, True),
        (entaria.two_rolls(7, die="1d12"), False, False),
        (entaria.stun(7, 7, 7, 7, attacker_die=13), True, True),
        (entaria.opposed(7, 7, attacker_die=3, defender_die=4), False, False),
        (entaria.fall(7, 7, damage_die="d8"), False, False),
    ],
    ids=repr,
)
def test_a_swapped_die_says_what_it_leaves_alone(rolled, other_faces, other_throws):
    notes = " ".join(repr(rolled.exact()).split())
    assert ("a face that dice cannot" in notes, "other throws alone" in notes) == (other_faces, other_throws)


def test_a_save_that_can_never_succeed_leaves_its_victim_affected():
    with pytest.warns(UnresolvedWarning):
        assert mean(entaria.fear(3, die=5), "affected") == 1


def test_the_rulebooks_two_locks():
    assert mean(entaria.check(attribute=9, wm=2)) == 11 / 12
    assert mean(entaria.check(attribute=9, wm=-5)) == 4 / 12


def test_the_rulebooks_arm_wrestling():
    assert mean(entaria.opposed(9, 10, tie="reroll", attacker_die=7, defender_die=3)) == 1
    assert mean(entaria.opposed(9, 10, tie="reroll")) == pytest.approx(55 / 133)


def test_a_twelve_saves_even_against_a_twelve():
    assert mean(entaria.save(18, 1, attacker_die=12, defender_die=12), "saved") == 1


@pytest.mark.parametrize(
    ("attribute", "success"), [(200, 11 / 12), (-200, 1 / 12), (127, 11 / 12), (10**9, 11 / 12)]
)
def test_extreme_attributes_give_the_right_answer(attribute, success):
    assert mean(entaria.check(attribute)) == success
    assert entaria.check(attribute).simulate(50_000, seed=1)["success"].mean == pytest.approx(
        success, abs=0.01
    )


def test_swapped_dice_reach_the_rules_that_a_rule_builds_on():
    assert mean(entaria.fear(6, die=roll("2d6")), "affected") == pytest.approx(15 / 36)
    assert mean(entaria.sneak(7, 7, guards=2, defender_die=1)) == pytest.approx(11 / 12)


def test_decimal_steps_are_counted_as_on_paper():
    assert mean(entaria.jump(7, metres=0.7, direction="high")) == mean(entaria.check(7, -1))
    assert mean(entaria.jump(7, metres=3, run_up="yes")) == 1
    assert mean(entaria.fall(100, 0, gravity=1.15, damage_die=1), "damage") == 116


def test_sight_and_a_points_roll_in_notation():
    assert mean(entaria.sight("torch", enhanced="yes"), "metres") == 30
    assert mean(action_scenes.treat(2, lp=1, max_lp=20, points_roll="1d4+medicine"), "lp_healed") == 4.5


@pytest.mark.parametrize("lp", [127, 128, 300])
def test_a_takedown_of_many_lp_takes_as_long_as_its_damage_says(lp):
    """With one point a strike, each LP costs a strike, and so does the critical state."""
    assert action_scenes.takedown(lp=lp, attack=9, dice="4", constitution=7).exact()["attacks"].mean == lp + 1


@pytest.mark.parametrize("dice", [1000, 6000, 10_000])
def test_a_large_pool_is_exact_and_leaves_less_than_rounding(dice):
    result = storypath.pool(dice).exact()
    assert result["successes"].mean == pytest.approx(dice / 3, abs=1e-9)
    assert 0 < result.unresolved < 1e-12


def test_a_duration_has_its_whole_distribution():
    rounds = entaria.fear(7).exact()["rounds"]
    assert [rounds.probability(n) for n in range(4)] == pytest.approx(
        [(5 / 12) ** n * 7 / 12 for n in range(4)]
    )


@pytest.mark.parametrize("method", ["exact", "simulate"])
@pytest.mark.parametrize(
    ("rule", "values", "endless"),
    [
        (entaria.grapple, {"melee": 7, "dodge": 7, "strength": 20, "victim_strength": 1}, 66 / 144),
        (action_scenes.duel, {"reflex": 30, "foe_reflex": 30}, 1),
        (action_scenes.duel, {"constitution": 14, "foe_constitution": 14}, 1),
        (entaria.interrogate, {"charisma": 20, "resistance": 1}, 1),
    ],
)
def test_what_cannot_end_says_so(rule, values, endless, method):
    with pytest.warns(UnresolvedWarning, match="never ends"):
        frame = sweep(rule, **values, method=method, seed=1).set_index("measure")
    assert frame["unresolved"].tolist() == pytest.approx([endless] * len(frame), abs=0.01)
    assert frame["value"].get("rounds", frame["value"].get("hours")) == math.inf
    assert not frame.isna().any().any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: storypath.pool(-1), "from 0 to the limit of 10,000"),
        (lambda: entaria.fall(5, 3, gravity=0), "above 0"),
        (lambda: action_scenes.stabilise(3, body=9), "from 1 to 5"),
        (lambda: entaria.check(7.5), "whole number"),
        (lambda: entaria.check(float("nan")), "whole number"),
        (lambda: entaria.check(7, "hrad"), "Did you mean 'hard'"),
        (lambda: entaria.check([1, 2]), "use sweep"),
        (lambda: entaria.check(), "needs a value for attribute"),
        (lambda: action_scenes.strike(dice="2d"), "dice: .*character"),
    ],
)
def test_a_bad_value_gives_the_valid_range(call, message):
    with pytest.raises(OddsmithError, match=message):
        call()


@pytest.mark.parametrize("name", ["Schleichen", "sneak", "STEHLEN", "Hide"])
def test_a_situation_is_found_by_either_name(name):
    found = entaria.situation(name)
    assert (found.rule, found.attribute, found.against) == (entaria.sneak, "dexterity", "detect")


def test_the_table_of_situations():
    assert len(entaria.situations()) == 49
    assert [each.german for each in entaria.situations() if each.literacy] == ["Datensuche", "Kryptographie"]
    assert entaria.situation("Glueckspiel").rule is entaria.gamble
    with pytest.raises(OddsmithError, match="could be"):
        entaria.situation("Erste Hilfe")
