"""The search behind tactics=good, and what an answer says of a plan."""

import json
from functools import cache

import pytest

from oddsmith import OddsmithError, fight, progress
from oddsmith.combat.pairing import each_trial
from oddsmith.combat.planning import judging
from oddsmith.combat.planning.kinds import kinds_in, with_plans
from oddsmith.combat.planning.racing import raced
from oddsmith.combat.planning.words import in_words
from oddsmith.combat.system import system_of
from oddsmith.fights import one_fight, read_encounter
from oddsmith.text.language import speaking
from planned_fights import DELVERS, DELVING, FIGHTS, LURKERS, Duellist, delvers, duellists

ADA, BEAR = duellists("Ada,1,3,0,0,1,drink > jab"), duellists("Bear,1,3,0,0,0,jab")


@cache
def fought(name, **settings):
    rules, party, foes, order = FIGHTS[name]
    return fight(party, foes, rules=rules, order=order, method="exact", **settings)


def plan(system, text):
    return system.columns["actions"].kind.convert("actions", text)


@pytest.mark.parametrize("name", FIGHTS)
def test_a_good_plan_gains_three_quarters_of_what_best_play_gains(name):
    listed, good, best = (fought(name, party_tactics=how)["win"].mean for how in ("listed", "good", "best"))
    assert best > listed + 0.05
    assert listed + 0.75 * (best - listed) <= good <= best + 1e-9


def test_the_foes_plan_against_the_party():
    listed, good, best = (
        fight(BEAR, ADA, rules=Duellist, foes_tactics=how) for how in ("listed", "good", "best")
    )
    gained, most = (listed["win"].mean - other["win"].mean for other in (good, best))
    assert most > 0.05 and 0.75 * most <= gained <= most + 1e-9
    assert not good.plan.party and list(good.plan.foes) == ["Ada"]
    assert listed.plan is None


def test_a_roster_with_the_plan_in_it_fights_as_the_plan_did():
    good = fought("delvers", party_tactics="good")
    roster = good.plan.roster()
    assert fight(roster, LURKERS, rules=DELVING, order="party")["win"].mean == pytest.approx(good["win"].mean)
    assert [
        set(filter(cell.__contains__, ("mend", "bless", "bash", "whirl"))) for cell in roster.actions
    ] == [
        {"mend", "bless"},
        {"bash", "whirl"},
    ]
    assert "the party wins 70.2% (exact)" in repr(good.plan)


def test_the_command_says_the_plan_and_saves_it(cli, tmp_path):
    (tmp_path / "knight.csv").write_text(
        "name,lp,skill,blow,stamina,actions\nKnight,3,1,1d2,1,slash > whirl\n"
    )
    (tmp_path / "rats.csv").write_text("name,count,lp,skill,blow,actions\nRat,3,1,1,1,slash\n")
    said = cli("fight knight.csv rats.csv party.tactics=good --format json --rules", DELVING)
    (row,) = json.loads(said.out)["plan"]["rows"]
    assert (row["actions"], row["words"]) == ("whirl > slash", "Whirl. Otherwise slash.")
    assert cli("fight knight.csv rats.csv --plan party -o planned.csv --rules", DELVING).status == 0
    again = cli("fight planned.csv rats.csv --format json --rules", DELVING)
    assert json.loads(again.out)["summary"] == json.loads(said.out)["summary"]
    refused = cli("fight knight.csv rats.csv --plan party -o knight.csv --force --rules", DELVING)
    assert refused.status == 2 and "slash > whirl" in (tmp_path / "knight.csv").read_text()
    assert "Did you mean 'party'" in cli("fight knight.csv rats.csv --plan partx --rules", DELVING).err


def test_best_play_is_told_by_the_simple_plan_that_comes_nearest():
    best = fight(ADA, BEAR, rules=Duellist, party_tactics="best")
    simple = fight(best.plan.roster(), BEAR, rules=Duellist)["win"].mean
    assert "Ada: Drink, if you have at most 1 LP. Otherwise jab." in repr(best)
    assert f"With this plan, the party wins {simple:.1%} (exact)." in repr(best)
    with pytest.raises(OddsmithError, match="unknown side"):
        best.plan.roster("heroes")


def test_a_search_that_reaches_its_limit_says_so_and_shows_progress(monkeypatch):
    monkeypatch.setattr(judging, "MOST_WORK", 1_000_000)
    party, foes = delvers("Knight,8,4,2,1d3,1,slash > whirl"), delvers("Rat,16,9,2,1d2,0,slash")
    shares = []
    with progress.watching(lambda doing, share: shares.append(share) if "plan" in doing else None):
        good = fight(party, foes, rules=DELVING, party_tactics="good", method="simulate", trials=100, seed=1)
    assert good.plan.party["Knight"].startswith("whirl")
    assert "reached its limit" in repr(good.plan)
    assert shares == sorted(shares) and 0 < shares[-1] <= 1


@pytest.mark.parametrize("settings", [{"order": "party"}, {"order": "roll", "fights": 2}])
def test_plans_in_a_race_fare_trial_by_trial_as_each_does_alone(settings):
    node = one_fight(read_encounter(DELVERS, LURKERS, rules=DELVING), settings)
    system = node.rule.system
    priest, knight, *_ = kinds_in(system, node.rosters)
    lists = [
        ("mend > bless > slash", "bash > whirl > slash"),
        ("bless if round >= 2 > slash on Troll > mend", "whirl if foes >= 2 > slash on weakest > bash"),
        (
            "slash if target lp <= 2 > mend if lp >= 2 > bless > slash",
            "bash on Troll > slash on random > whirl",
        ),
    ]
    plans = [{priest: plan(system, first), knight: plan(system, second)} for first, second in lists]
    rivals = [node.with_rosters(with_plans(system, node.rosters, own)) for own in plans]
    for rival, together in zip(rivals, raced(rivals, 300, 7, most_rounds=100), strict=True):
        alone = each_trial(rival, 300, 7)
        assert {name: together[name].tolist() for name in alone} == {
            name: alone[name].tolist() for name in alone
        }


@pytest.mark.parametrize(
    ("text", "english", "german"),
    [
        (
            "haymaker if foes >= 2 and target lp >= 3 > jab on Imp then Bear > dart",
            "Haymaker, if at least 2 foes stand and the target has at least 3 LP. "
            "Otherwise jab on Imp first, then Bear. Do not use dart.",
            "Haymaker, wenn mindestens 2 Gegner stehen und das Ziel mindestens 3 LP hat. "
            "Sonst jab zuerst auf Imp, dann Bear. Verzichte auf dart.",
        ),
        (
            "dart on weakest if target poisoned <= 0 > drink if round <= 1",
            "Dart on whoever has the fewest LP, if the target is not “poisoned”. "
            "Otherwise drink, if it is round 1.",
            "Dart auf den mit den wenigsten LP, wenn das Ziel nicht „vergiftet“ ist. "
            "Sonst drink, wenn es Runde 1 ist.",
        ),
    ],
)
def test_a_plan_is_said_in_words(text, english, german):
    system = system_of(Duellist)
    assert in_words(system, plan(system, text)) == english
    with speaking("de"):
        assert in_words(system, plan(system, text)) == german


def test_a_system_that_is_played_plainly_gets_a_plan_too(monkeypatch):
    monkeypatch.setattr(judging, "MOST_WORK", 10_000_000)
    party, foes = delvers("Knight,1,3,1,1d2,1,slash > whirl"), delvers("Rat,3,1,1,1,0,slash")
    rule = read_encounter(party, foes, rules=DELVING)
    rule.audits.misfit = "Its tables do not fit."
    node = rule.converted_and_bound({"party.tactics": "good", "order": "party"})
    assert node.battles[0].party[0].plan == "whirl > slash"
