"""What advice and a review say of the party's actions."""

import json

import pytest

from oddsmith import Fighter, OddsmithError, advise, d, encounter, fight, review
from planned_fights import DELVERS, DELVING, LURKERS, Duellist, delvers, duellists, roster

BEAR = duellists("Bear,1,3,0,0,0,jab")


def kinds(findings):
    return {finding.parameter: (finding.kind, finding.almost) for finding in findings}


def test_a_review_finds_the_actions_that_best_play_can_do_without(cli):
    ran = cli("review --format json --rules", DELVING, DELVERS, LURKERS, "order=party")
    found = json.loads(ran.out)
    without = {name: worth["without"] for name, worth in found["actions"].items()}
    best = 0.8779338843
    expected = {"slash": 0, "whirl": 0.7830386582, "bless": 0.8413463885, "bash": best, "mend": best}
    assert found["tactics"] == "best" and without == pytest.approx(expected, abs=1e-8)
    never = [finding for finding in found["findings"] if finding["kind"] == "never_pays"]
    assert [(finding["parameter"], finding["almost"]) for finding in never] == [
        ("bash", False),
        ("mend", False),
    ]
    assert "“bash” is never worth using" in never[0]["message"]


def test_advice_counts_uses_and_takes_each_action_away():
    """Ada goes first, so she throws her one dart in every fight."""
    ada, settings = duellists("Ada,1,3,0,1,0,dart > jab"), {"rules": Duellist, "order": "party"}
    exact = advise(ada, BEAR, **settings)
    plain = fight(duellists("Ada,1,3,0,1,0,jab"), BEAR, **settings)
    assert exact.actions["dart"] == pytest.approx({"used": 1, "without": plain["win"].mean})
    simulated = advise(ada, BEAR, method="simulate", trials=4000, seed=1, **settings).to_frame()
    jab = simulated[simulated.question == "actions"].set_index("answer").loc["jab"]
    assert jab.used_low < jab.used < jab.used_high
    assert jab.used == pytest.approx(exact.actions["jab"]["used"], abs=jab.used_high - jab.used_low)
    assert advise(duellists("Ada,1,3,0,1,0,jab"), BEAR, **settings).actions == {}


def test_under_good_tactics_the_party_plans_again_without_an_action():

    ada = duellists("Ada,1,3,0,1,1,drink > dart > jab")
    advice = advise(ada, BEAR, rules=Duellist, order="party", party_tactics="good")
    lacking = fight(
        duellists("Ada,1,3,0,1,1,drink > jab"), BEAR, rules=Duellist, order="party", party_tactics="best"
    )
    assert advice.actions["dart"]["without"] == pytest.approx(lacking["win"].mean, abs=0.005)
    assert advice.targets == []


def test_an_action_that_beats_the_other_everywhere_is_always_the_best():
    """With aim 4 a haymaker cannot miss. Ada has no dart to throw."""
    rule = encounter(
        duellists("Ada,1,2,4,0,0,jab > haymaker > dart"), duellists("Bear,1,6,0,0,0,jab"), rules=Duellist
    )
    found = review(rule, order="foes")
    assert kinds(found) == {
        "haymaker": ("always_pays", False),
        "jab": ("never_pays", False),
        "dart": ("impossible", False),
    }
    assert "times a fight" in repr(found)
    assert "ist immer am besten" in repr(review(rule, order="foes", lang="de"))


def test_a_simulated_review_claims_only_what_stands_clear_of_the_noise():
    rule = encounter(duellists("Ada,1,3,0,1,0,dart > jab"), BEAR, rules=Duellist)
    assert not review(rule, party_tactics="listed", method="simulate", trials=20, seed=1)


def test_a_foregone_fight_shows_no_action_to_be_worthless():
    rule = encounter(
        delvers("Knight,1,3,5,1d2,1,slash > whirl"), delvers("Rat,1,1,0,1,0,slash"), rules=DELVING
    )
    found = review(rule, order="party")
    assert "never_pays" not in repr(kinds(found)) and "too one-sided" in repr(found)


class Hasty(Fighter):
    actions: int = 1

    def strikes(self):
        return self.actions

    def strike(self, foe):
        foe.lp -= d(2).throw() - 1

    def need(self, ally):
        return 0

    def aid(self, ally):
        ally.lp += 1


def test_a_field_called_actions_is_not_taken_for_a_list():
    sides = roster("name,lp,actions", "Ada,2,2"), roster("name,lp,actions", "Bear,3,1")
    advice = advise(*sides, rules=Hasty)
    assert advice.actions == {} and advice.weights["actions"] > 0
    with pytest.raises(OddsmithError, match="rename your field"):
        fight(*sides, rules=Hasty, party_tactics="good")
