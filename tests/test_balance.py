import pytest

from oddsmith import (
    Done,
    OddsmithError,
    best_buy,
    compare,
    d,
    encounter,
    process,
    rank_readings,
    review,
    rule,
    solve,
    verify,
)
from oddsmith.games import action_scenes, entaria, storypath
from support import ROOT, ROSTERS

SKILLS = {"skill": range(1, 13)}


@rule(usual=SKILLS)
def sound(skill, die=d(20)):
    return {"success": die + skill >= 15, "damage": die + 2 * skill - 20}


@rule(usual=SKILLS)
def capped(skill, die=d(20)):
    return {"success": die + min(skill, 8) >= 15}


@rule(usual=SKILLS)
def dipping(skill, die=d(20)):
    return {"success": die + skill - 2 * (skill >= 6) >= 15}


@rule(usual=SKILLS)
def leaping(skill, die=d(40)):
    return {"success": die + skill + 12 * (skill >= 6) >= 35}


@rule(usual=SKILLS)
def hopeless(skill, die=d(20)):
    return {"success": die + skill >= 15, "triumph": die + skill >= 23, "miracle": die > 20}


@rule(usual={"bet": range(11)})
def lottery(bet, die=d(10)):
    return {"profit": bet / 10 if die == 10 or die > bet else -1}


@rule(usual={"bet": range(11)}, chosen="bet", gains="profit")
def fair_lottery(bet, die=d(10)):
    return {"profit": 1 - 1 / (bet + 1) if die > 5 else 0}


@process(start=0, usual={"lock": range(1, 8)})
def picking(state, lock, die=d(6)):
    return Done() if die >= lock else state


@rule(bought=("might", "wit"))
def uneven(might=3, wit=3, weight=3, die=d(40)):
    return {"success": die + weight * might + wit >= 30}


def kinds(*arguments, **options):
    return {each.kind for each in review(*arguments, **options)}


@pytest.mark.parametrize(
    ("flawed", "kind", "where"),
    [
        (capped, "dead_zone", {"skill": [8, 12]}),
        (dipping, "reversal", {"skill": [5, 6]}),
        (leaping, "cliff", {"skill": [5, 6]}),
        (hopeless, "impossible", {"skill": [1, 2]}),
        (hopeless, "impossible", {}),
        (lottery, "unbounded", {"bet": [91, None]}),
        (picking, "endless", {"lock": [7, 7]}),
        (uneven, "lopsided", {"might": [3, 4], "wit": [3, 4]}),
    ],
)
def test_a_planted_flaw_is_found_where_it_is(flawed, kind, where):
    assert (kind, where) in [(each.kind, each.where) for each in review(flawed)]


def test_a_sound_rule_gets_no_findings():
    assert kinds(sound) == kinds(uneven, weight=1) == set()
    assert "unbounded" not in kinds(fair_lottery)
    assert "endless" not in kinds(picking, lock=range(1, 7))
    assert kinds("10 / 1 + n * n + d6", n=range(12)) == set()


@pytest.mark.parametrize("trials", [30, 1000, 50_000])
def test_simulation_noise_never_makes_a_finding(trials):
    for seed in range(25):
        assert kinds([sound, uneven], weight=1, method="simulate", trials=trials, seed=seed) == set()


@pytest.mark.parametrize(
    ("flawed", "kind"),
    [(capped, "dead_zone"), (dipping, "reversal"), (leaping, "cliff"), (uneven, "lopsided")],
)
def test_a_simulation_still_finds_a_clear_flaw(flawed, kind):
    assert kind in kinds(flawed, method="simulate", trials=1_000_000, seed=1)


def found_in(cli, game):
    return [
        (each["kind"], each["rule"].partition(".")[2], each["measure"], each["where"])
        for each in cli(f"review {game} --format json").json["findings"]
    ]


def test_entarias_flaws_come_out_of_the_command_and_an_inherited_one_only_once(cli):
    found = found_in(cli, "entaria")
    assert ("dead_zone", "check", "success", {"attribute + wm": [11, 18]}) in found
    assert ("dead_zone", "check", "success", {"attribute + wm": [-5, 1]}) in found
    assert ("unbounded", "gamble", "profit", {"risk": [221, None], "intelligence": 7}) in found
    assert found[0][:2] == ("never_pays", "gamble") and "grapple" in [
        name for kind, name, _, _ in found if kind == "endless"
    ]
    assert not {"joker", "series", "fear", "panic", "swim", "endurance"} & {
        name
        for kind, name, _, where in found
        if kind == "dead_zone" and not isinstance(where.get("minutes"), list)
    }


def test_the_other_games_flaws_come_out_of_the_command(cli):
    assert ("reversal", "pool", "botch", {"dice": [1, 2]}) in found_in(cli, "storypath")
    found = review(action_scenes)
    assert ("impossible", "action_scenes.health_save", "negated", {"constitution": [1, 4]}) in [
        (each.kind, each.rule, each.measure, each.where) for each in found
    ]
    (finding,) = (each for each in found if each.rule == "action_scenes.duel")
    assert all(part in finding.message for part in ("Dexterity", "attack and reflex", "constitution", "55%"))


def test_two_sides_whose_parameters_multiply_past_the_limit_are_refused():
    with pytest.raises(OddsmithError, match="limited to 10,000,000 cells, not 25,000,000"):
        compare("d6 + a", "d6 + b", a=range(5000), b=range(5000))


def test_a_review_that_is_too_large_says_what_to_narrow():
    with pytest.raises(OddsmithError, match=r"narrow attacker \(5,000 values\)"):
        review(entaria.opposed, attacker=range(5000), defender=range(100))


def test_readings_are_ranked_by_their_largest_change():
    ranked = rank_readings(entaria.opposed)
    first = ranked.iloc[0]
    assert list(ranked["reading"]) == ["threshold", "naturals"]
    odds = [
        entaria.opposed(**first["where"], threshold=each).exact()["success"].mean
        for each in ("none", "required")
    ]
    assert first["largest_change"] == pytest.approx(odds[0] - odds[1]) == pytest.approx(55 / 144)
    assert len(sizes := rank_readings([storypath.pool, entaria.jump])["largest_change"]) > 2
    assert sizes.is_monotonic_decreasing


def test_two_rules_or_two_settings_side_by_side():
    frame = compare(entaria.check, entaria.two_rolls, attribute=[6, 7]).set_index(["variant", "attribute"])[
        "value"
    ]
    assert frame["difference", 7] == pytest.approx((7 / 12) ** 2 - 7 / 12)
    frame = compare(entaria.check, versus={"wm": 2}, attribute=7, wm=0)
    assert list(frame["variant"]) == ["wm=0", "wm=2", "difference"] and frame["value"][2] == pytest.approx(
        2 / 12
    )
    sampled = compare(entaria.check(7), "d20 >= 11", method="simulate", seed=1).iloc[2]
    assert sampled["low"] < 0.5 - 7 / 12 < sampled["high"]


def test_solve_finds_the_nearest_value_with_its_neighbours():
    found = solve(entaria.check, {"wm": range(-12, 13)}, 0.75, attribute=7)
    assert (found.solution, found.value, found.reached, found.clear) == ({"wm": 2}, 0.75, True, True)
    assert [each["wm"] for each in found.neighbours] == [1, 3]


def test_solve_says_when_a_target_is_out_of_reach():
    found = solve(entaria.check, {"wm": range(-12, 13)}, 0.99, attribute=7)
    assert (found.solution, found.reached) == ({"wm": 4}, False) and "out of reach" in found.message


def test_what_two_rolls_and_a_joker_are_worth_in_wm():
    assert [
        solve(entaria.check, "wm", goal(7), attribute=7).solution["wm"]
        for goal in (entaria.two_rolls, entaria.joker)
    ] == [-3, 3]


def test_solve_adds_trials_until_the_answer_is_clear_or_says_that_it_is_too_close():
    how = {"attribute": 7, "method": "simulate", "trials": 1000, "seed": 1}
    found = solve(entaria.check, "wm", 0.715, **how)
    assert found.solution == {"wm": 2} and found.clear and found.table["trials"].max() > 1000
    halfway = solve(entaria.check, "wm", 8.5 / 12, **how)
    assert not halfway.clear and "too close to call" in halfway.message


def test_tuning_a_boss_and_the_best_buy_and_going_prone(cli):
    assert solve(encounter(ROSTERS / "party.csv", ROSTERS / "boss.csv"), "Oger_lp", 0.7).solution == {
        "Oger.lp": 15
    }
    assert best_buy(action_scenes.duel).solution == {"reflex": 4}
    found = cli(
        "solve --for ranged=0..100 --target 0 --format json", f"{ROOT}/examples/house.py:going_prone"
    ).json
    close, far = 0.882351 - 0.6100776, 0.6100776 - 0.130042926
    assert found["solution"] == {"ranged": round(100 * close / (close + far))}


@pytest.fixture
def targets(tmp_path):
    def write(body, head="format = 1\n"):
        (tmp_path / "balance.toml").write_text(f'{head}[[target]]\nname = "Mine"\n{body}', encoding="utf-8")
        return tmp_path / "balance.toml"

    return write


CHECK = 'rule = "entaria.check"\nparameters = { attribute = "5..6" }\n'


@pytest.mark.parametrize(
    ("bounds", "method", "status"),
    [
        ("max = 0.5", "exact", "met"),
        ("below = 0.5", "exact", "missed"),
        ('min = "45%"', "exact", "missed"),
        ("max = 0.5", "simulate", "undecided"),
        ("max = 0.6", "simulate", "met"),
    ],
)
def test_only_a_target_that_is_met_passes(cli, targets, bounds, method, status):
    path = targets(CHECK + bounds)
    assert [each.status for each in verify(path, method=method)] == [status]
    ran = cli(f"verify --method {method}", path)
    assert (
        ran.status == (status != "met") and ran.out.startswith(f"{status.upper()}: Mine.") and "%" in ran.out
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (CHECK + "mni = 0.5", r"unknown key 'mni'. Did you mean 'min'"),
        (CHECK.replace("check", "chek") + "min = 0", "unknown rule"),
        (CHECK + 'measure = "sucess"\nmin = 0', "unknown measure"),
        (CHECK.replace("attribute", "atribute") + "min = 0", "unknown parameter"),
        (CHECK, "needs a bound"),
        (CHECK + "min = 75", "from 0 to 1"),
        (CHECK + 'min = "much"', "min: "),
    ],
)
def test_a_bad_target_names_the_file_and_the_entry(targets, body, message):
    with pytest.raises(OddsmithError, match=rf"balance.toml, target 1 \('Mine'\): .*{message}"):
        verify(targets(body))


@pytest.mark.parametrize(("head", "message"), [("", "format = 1"), ("format = 2\n", "reads format 1")])
def test_a_targets_file_needs_a_format_that_we_know(targets, head, message):
    with pytest.raises(OddsmithError, match=message):
        verify(targets(CHECK + "min = 0", head))


def test_two_rules_that_mean_different_things_by_one_name_are_not_matched_up(cli):
    ran = cli("compare action_scenes.strike storypath.pool dice=5")
    assert (ran.status, ran.err) == (
        2,
        "oddsmith: dice is a number on one side only, so the two cannot share its values\n",
    )
