"""What `advise` and `replay` tell of a fight."""

import itertools
import re

import pandas as pd
import pytest

from oddsmith import Fighter, OddsmithError, Roll, advise, d, fight, replay
from support import DATA, ROOT, side

EXAMPLES = DATA / "examples"
SKIRMISH = f"{EXAMPLES / 'skirmish.py'}:Skirmisher"
HEROES = (EXAMPLES / "heroes.csv", EXAMPLES / "monsters.csv")


class Brawler(Fighter):
    skill: int
    damage: Roll = 1

    def strike(self, foe):
        if d(6).throw() <= self.skill:
            foe.lp = max(0, foe.lp - self.damage.throw())


def roster(*rows):
    return pd.DataFrame(rows, columns=["name", "count", "lp", "skill"])


PARTY = roster(("Ann", 1, 2, 4), ("Guard", 2, 1, 2))
FOES = roster(("Wall", 1, 3, 1), ("Guard", 1, 1, 5))  # a name on both sides must not mix them up


def win(party=PARTY, foes=FOES, **settings):
    return fight(party, foes, rules=Brawler, order="foes", method="exact", **settings)["win"].mean


def truths():
    """Each answer, from a fight of rosters that were changed by hand."""
    fewer = win(PARTY.assign(count=[1, 1]))
    found = {"": win(), "Ann": win(PARTY[1:]), "Guard 1": fewer, "Guard 2": fewer}
    found |= {"Wall>Guard": win(), "Guard>Wall": win(party_targeting="Guard")}
    for column in ("lp", "skill"):
        found[f"party.{column}"] = win(PARTY.assign(**{column: PARTY[column] + 1}))
        found[f"foes.{column}"] = win(foes=FOES.assign(**{column: FOES[column] + 1}))
    return found | {"party.damage": win(party_damage=2), "foes.damage": win(foes_damage=2)}


def test_exact_advice_is_what_the_changed_rosters_give():
    advice, truth = advise(PARTY, FOES, rules=Brawler, order="foes"), truths()
    frame = advice.to_frame()
    assert set(frame["method"]) == {"exact"}
    assert dict(zip(frame["answer"], frame["win"], strict=True)) == pytest.approx(truth)
    assert advice.without == pytest.approx({name: truth[name] for name in ("Ann", "Guard 1", "Guard 2")})
    assert advice.targets == ["Guard", "Wall"]
    assert advice.weights["skill"] == pytest.approx(truth["party.skill"] - truth[""])


def test_simulated_advice_covers_the_truth_and_the_same_dice_narrow_its_changes():
    truth = truths()
    frame = advise(
        PARTY, FOES, rules=Brawler, order="foes", method="simulate", trials=5000, seed=2
    ).to_frame()
    for row in frame[1:].itertuples():
        assert abs(row.win - truth[row.answer]) <= row.high - row.low
        assert abs(row.change - (truth[row.answer] - truth[""])) <= row.change_high - row.change_low
    now, row = frame.iloc[0], frame.set_index("answer").loc["party.skill"]
    apart = ((row.high - row.low) ** 2 + (now.high - now.low) ** 2) ** 0.5
    assert row.change_high - row.change_low < 0.8 * apart


def test_a_point_is_added_to_what_the_settings_and_the_system_make_of_a_row():
    advice = advise(PARTY, FOES, rules=Brawler, order="foes", party_lp=2, Ann_lp=3)
    assert advice.weights["lp"] == pytest.approx(win(party_lp=3, Ann_lp=4) - win(party_lp=2, Ann_lp=3))
    hero, mook = pd.DataFrame([{"name": "A", "hard_armour": 1, "pool": 1}]), pd.DataFrame([{"name": "B"}])
    how = {"rules": "storypath", "order": "party", "tens": "plain"}
    boxes = [fight(hero, mook, **how, A_stamina=stamina)["win"].mean for stamina in (1, 3)]
    assert advise(hero, mook, **how).weights["lp"] == pytest.approx(boxes[1] - boxes[0])


def test_a_lone_character_cannot_be_spared():
    assert advise(PARTY[:1], FOES, rules=Brawler, order="party").without == {"Ann": 0}


def test_among_many_kinds_of_foe_the_dangerous_come_first_and_the_search_is_owned_up_to():
    foes = roster(*((f"K{skill}", 1, 1, skill) for skill in (1, 0, 6, 0, 3, -1)))
    advice = advise(roster(("Ann", 1, 9, 5)), foes, rules=Brawler, order="party")
    assert advice.targets[:3] == ["K6", "K3", "K1"]
    assert "orders that were tried" in " ".join(str(advice).split())


def test_advice_does_not_depend_on_the_workers():
    from concurrent.futures import ThreadPoolExecutor

    how = {"rules": Brawler, "method": "simulate", "trials": 500, "seed": 1}
    with ThreadPoolExecutor(2) as executor:
        assert (
            advise(PARTY, FOES, **how, executor=executor)
            .to_frame()
            .equals(advise(PARTY, FOES, **how).to_frame())
        )


def test_too_many_kinds_or_several_values_are_refused():
    with pytest.raises(OddsmithError, match="limited to 30 kinds"):
        advise(PARTY, roster(*((f"K{n}", 1, 1, 1) for n in range(31))), rules=Brawler)
    with pytest.raises(OddsmithError, match="takes one value"):
        advise(PARTY, FOES, rules=Brawler, party_lp=[1, 2])


def test_the_command_adds_its_advice_to_the_fights_json(cli):
    small = EXAMPLES / "two-heroes.csv", EXAMPLES / "two-rats.csv"
    found = cli(
        "fight --advise order=party --trials 300 --method simulate --format json --rules", SKIRMISH, *small
    ).json
    assert {"summary", "characters"} <= set(found)
    advice = found["advice"]
    assert (list(advice["without"]), advice["targets"]) == (["Squire", "Novice"], ["Rat"])
    assert {"lp", "ac", "to_hit", "damage", "attacks"} <= set(advice["weights"])
    assert all(row["low"] <= row["win"] <= row["high"] for row in advice["intervals"])


@pytest.mark.parametrize("seed", range(3))
def test_a_replays_dice_explain_each_wound_and_its_wounds_the_winner(seed):
    told = replay(*HEROES, rules=SKIRMISH, seed=seed)
    rows = pd.concat(map(pd.read_csv, HEROES)).astype(object).fillna(0).set_index("name")
    left = {}
    for event in told.events:
        wounds = [each for each in event["changes"] if each["field"] == "lp"]
        for each in wounds:
            assert each["before"] == left.get(each["name"], rows.lp[each["name"].split()[0]])
            left[each["name"]] = each["after"]
        if event["hook"] == "strike":
            ours, theirs = (rows.loc[event[who].split()[0]] for who in ("actor", "other"))
            face, *damage = (each["shows"] for each in event["dice"])
            assert bool(wounds) == (face == 20 or face + ours.to_hit >= theirs.ac)
            for each in wounds:
                assert each["after"] == max(0, each["before"] - max(1, sum(damage) - theirs.armour))
    assert (told.winner == "foes") == all(left.get(name, 1) <= 0 for name in rows.index[:4])


def test_a_seed_tells_the_same_fight_in_both_languages_and_another_seed_another(cli):
    english, german, other = (
        cli(f"fight --replay {options} --rules", SKIRMISH, *HEROES).out
        for options in ("--seed 1", "--seed 1 --lang de", "--seed 2")
    )
    assert re.search(r"Knight strikes Spider 1: d20 → \d+", english) and "Round 2" in english
    assert "Runde 2" in german and not re.search("strikes|Round|is out|seed", german)
    assert (
        re.findall(r"→\s+(\d+)", english)
        == re.findall(r"→\s+(\d+)", german)
        != re.findall(r"→\s+(\d+)", other)
    )


def test_a_replay_tells_area_spells_lost_turns_and_fights_in_a_row():
    def hooks(name, rules, times=1, **settings):
        party, foes = (ROOT / "examples" / "rosters" / f"{name}-{who}.csv" for who in ("party", "foes"))
        return replay(party, *[foes] * times, rules=rules, seed=1, **settings).events

    events = hooks("d20", ROOT / "examples" / "d20.py", 2, party_lp=200)
    assert [each["hook"] for each in events].count("fireball.power") == 1
    assert [fight for fight, _ in itertools.groupby(each["fight"] for each in events)] == [1, 2]
    lost = [
        each
        for each in hooks("storypath", "storypath", ambush="party", ambush_dice=60)
        if each["hook"] == "acts"
    ]
    assert lost and {each["round"] for each in lost} == {1}


def test_a_replay_of_a_fight_that_cannot_end_stops_and_says_so():
    told = replay(roster(("A", 1, 1, 0)), roster(("B", 1, 1, 0)), rules=Brawler, seed=1)
    assert told.winner is None and "has not ended" in str(told)


@pytest.mark.parametrize("seed", range(3))
def test_a_replay_shows_the_dice_inside_the_rules_that_a_hook_calls(seed):
    events = replay(side(attack=4, constitution=2), side(attack=4, constitution=2), seed=seed).events
    throws = [each["dice"][0] for each in events if each["hook"] == "strike"]
    for throw in throws:
        attack, reflex, save = (each["shows"] for each in throw["within"])
        hit = attack + 4 > reflex + 3
        assert throw["shows"] == {"hit": hit, "damage": hit * (1 if save + 2 >= 11 else 3)}
    assert len(throws) > 2
