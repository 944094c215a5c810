"""The rulebooks' options as actions, each held to its rule in the book; and examples/d20.py."""

import pandas as pd
import pytest

from oddsmith import OddsmithError, fight, replay
from oddsmith.games import storypath
from support import ROOT

EXAMPLES = ROOT / "examples"


def row(name, **columns):
    return pd.DataFrame([{"name": name, **columns}])


def adventurer(name, **columns):
    usual = {"lp": 1, "melee": 6, "dodge": 4, "damage": 1, "strength": 7, "constitution": 5}
    return row(name, **usual | columns)


def beats(ours, theirs):
    return sum(a + ours > b + theirs for a in range(1, 13) for b in range(1, 13)) / 144


def first_of_two(ours, theirs):
    """The chance of whoever goes first, when each needs one success."""
    return ours / (1 - (1 - ours) * (1 - theirs))


@pytest.mark.parametrize(
    ("actions", "chance"),
    [("strike", beats(6, 4)), ("aimed attack", beats(6, 4) ** 2), ("stun", beats(6, 4) * beats(7, 5))],
)
def test_an_adventurer_takes_a_foe_out_as_often_as_its_rolls_say(actions, chance):
    result = fight(adventurer("A", actions=actions), adventurer("B"), rules="entaria", order="party")
    assert result["win"].mean == pytest.approx(first_of_two(chance, beats(6, 4)))
    assert ("Whoever is stunned" in " ".join(str(result).split())) == (actions == "stun")


def test_no_one_in_a_battle_suit_is_stunned():
    sides = adventurer("A", actions="stun > strike"), adventurer("B", battle_suit="yes")
    assert {event["action"] for event in replay(*sides, rules="entaria", seed=1).events} == {None, "strike"}


def test_a_grappled_foe_is_hit_without_a_roll():
    party = pd.concat([adventurer("Holder", actions="grapple"), adventurer("Friend", melee=-99)])
    foe = adventurer("B", melee=99, damage=9, strength=6)  # who fells the holder, unless it is held at once
    result = fight(party, foe, rules="entaria", order="party")
    assert result["win"].mean == pytest.approx(beats(6, 4) * beats(7, 6))


def test_a_victim_tries_to_get_loose_in_each_round():
    holder = adventurer("Holder", melee=99, actions="grapple if round = 1")
    result = fight(holder, adventurer("B", melee=99, strength=6), rules="entaria", order="party")
    holds = beats(7, 6)
    assert result["rounds"].mean == pytest.approx(1 + holds / (1 - holds))


def test_stunning_names_the_column_that_it_lacks():
    with pytest.raises(OddsmithError, match="need the column 'constitution'"):
        fight(adventurer("A", actions="stun"), adventurer("B", constitution=None), rules="entaria")


def stands_after_one_round(party, foe):
    result = fight(party, foe, rules="storypath", order="party", tens="plain")
    return result.standing["party", "A"][1], result


def test_a_block_is_a_complication_on_the_next_attack():
    stands, result = stands_after_one_round(row("A", lp=1, athletics=6, actions="block"), row("B", pool=5))
    assert 1 - stands == pytest.approx(storypath.block(5, 6, tens="plain").exact()["success"].mean)
    assert "block_difficulty" in str(result)
    assert "block_difficulty" not in str(stands_after_one_round(row("A", lp=1), row("B"))[1])


@pytest.mark.parametrize("reach", ["close", "far"])
def test_going_prone_changes_defense(reach):
    party = row("A", lp=1, defense=2, actions="go_prone > strike")
    stands, _ = stands_after_one_round(party, row("B", pool=5, range=reach))
    assert 1 - stands == pytest.approx(storypath.attack(5, 2, "yes", reach, tens="plain").exact()["hit"].mean)


def test_standing_up_beside_an_enemy_may_cost_an_injury():
    party = row("A", lp=1, prone="yes", athletics=4, actions="stand_up > strike")
    stands, _ = stands_after_one_round(party, row("B", pool=0))
    assert 1 - stands == pytest.approx(storypath.stand_up(4, tens="plain").exact()["injured"].mean)


def test_standing_up_far_from_the_enemy_is_free():
    sides = row("A", lp=2, range="far", actions="stand_up > strike"), row("B", range="far")
    lying, upright = (fight(*sides, rules="storypath", order="party", A_prone=p) for p in ("yes", "no"))
    assert lying["win"].mean == pytest.approx(upright["win"].mean)


def test_the_d20_example_heals_blesses_breathes_again_and_shakes_off_poison():
    sides = [EXAMPLES / "rosters" / f"d20-{name}.csv" for name in ("heroes", "dragon")]
    fights = [
        replay(*sides, rules=str(EXAMPLES / "d20.py"), seed=seed, Snake_lp=60).events for seed in range(4)
    ]
    events = [event for told in fights for event in told]
    assert {event["action"] for event in events} == {None, "heal", "bless", "breathe", "fireball", "attack"}
    changes = {(change["field"], change["after"]) for event in events for change in event["changes"]}
    assert {("_out_of_breath", False), ("_poison_dc", 11), ("_poison_dc", 0), ("blessed", 0)} <= changes
