"""Editions as files, and on the command line."""

import json
import shutil

import pytest

from oddsmith import OddsmithError, edition, verify
from oddsmith.games import entaria
from oddsmith.inputs.edition_files import edition_text
from oddsmith.inputs.names import game_names, rules_by_name
from support import DATA

HEAD = 'format = 1\ngame = "entaria"\n'
TARGETS = """format = 1
{top}
[[target]]
name = "check"
rule = "entaria.check"
parameters = {{ attribute = 7 }}
min = 0
{own}
[[target]]
name = "another game"
rule = "action_scenes.strike"
measure = "hit"
min = 0
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATA / "examples" / "second-edition.toml", "second.toml")
    for name in ("edition.toml", "edition-rules.py", "party.csv", "foes.csv"):
        shutil.copy(DATA / "format-1" / name, name)
    return tmp_path


def chance(roll, measure="success"):
    return roll.exact()[measure].mean


def test_a_saved_edition_opens_whole():
    saved = edition(DATA / "format-1" / "edition.toml")
    assert (saved.name, saved.game) == ("Überarbeitung", "entaria")
    assert chance(saved.check(7)) == pytest.approx(21 / 36)
    assert chance(saved.check(12)) == 1
    assert chance(saved.gamble(12, 1), "profit") == pytest.approx(0.1 * 35 / 36 - 1 / 36)
    assert chance(saved.opposed(7, 7)) == pytest.approx((1296 + 146) / 2 / 1296)
    assert chance(saved.haggle(7, 7)) == pytest.approx((1296 - 146) / 2 / 1296)
    assert chance(saved.climb(7, metres=10, constitution=3), "critical") == pytest.approx(15 / 36 / 2)
    assert chance(saved.situation("Klettern").rule(7, metres=10, constitution=3, impact=0), "damage") == (
        pytest.approx(15 / 36 * 2)
    )


def test_an_edition_that_is_written_elsewhere_reads_the_same(folder):
    (folder / "sub").mkdir()
    saved = edition("edition.toml", name='A "new" one\n')
    for explained in (False, True):
        (path := folder / "sub" / "copy.toml").write_text(edition_text(saved, path, explained), "utf-8")
        copy = edition(path)
        assert copy.name == saved.name and saved.settings.items() <= copy.settings.items()
        assert copy.replaced == {"fall": "../edition-rules.py:fall"}


@pytest.mark.parametrize("game", [*game_names(), "edition-rules.py"])
def test_the_file_to_edit_has_every_constant_and_reading_and_changes_nothing(cli, game):
    assert cli(f"edition {game} -o mine.toml --lang de").status == 0
    mine, book = edition("mine.toml"), rules_by_name(edition(game))
    for short, rule in rules_by_name(mine).items():
        assert {*rule.constants, *rule.readings} - {"play"} <= set(mine.settings)
        assert str(rule.__signature__) == str(book[short].__signature__)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "[settings]\ntaget = 21", "mine.toml: unknown setting 'taget'. Did you mean 'target'"),
        (HEAD + "[settings]\nfull_damage = 2", "never reads 'full_damage', a setting of action_scenes"),
        (HEAD + "[settings]\ntarget = [13, 14]", "target takes one value"),
        (HEAD + "[settings]\ntarget = 13.5", "target must be a whole number"),
        (HEAD + '[settings]\ndice = "d20+"', "dice: "),
        (HEAD + "[setting]\ntarget = 21", "Did you mean 'settings'"),
        (HEAD + "target = 21", "'target' belongs under \\[settings\\]"),
        (HEAD + '[rules]\nfal = "edition-rules.py:fall"', "Did you mean 'fall'"),
        (HEAD + '[rules]\ncheck = "edition-rules.py:fall"', "needs 'metres', which is no parameter"),
        (
            HEAD + '[settings]\nfall_dice = "d8"\n[rules]\nfall = "edition-rules.py"',
            "rules that did are replaced",
        ),
        ('format = 1\ngame = "entarya"', "Did you mean 'entaria'"),
        ('format = 2\ngame = "entaria"', "has format 2"),
    ],
)
def test_a_fault_in_the_file_is_named(folder, text, message):
    (folder / "mine.toml").write_text(text)
    with pytest.raises(OddsmithError, match=message):
        edition("mine.toml")


def test_a_rules_setting_needs_no_quotation_marks(folder):
    (folder / "mine.toml").write_text(HEAD + '[settings]\nhaggle.tie = "defender"')
    assert (
        chance(edition("mine.toml").haggle(7, 7)) == chance(entaria.haggle(7, 7, tie="defender")) == 66 / 144
    )


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("table entaria.check attribute=7", "35.00%"),
        ("table entaria.check attribute=7 target=13", "75.00%"),
        ("table entaria.Schleichen dexterity=7 detect=7", "52.50%"),
        ("solve entaria.check attribute=7 --for wm --target 50%", "WM 3 "),
        ("review entaria.check", "dice=d20"),
        ("rules entaria.check", "target=21 (in the book 13)"),
        ('odds "d20+7>=target"', "35.00%"),
        ("recipe entaria", 'edition = "second.toml"'),
        ("edition entaria", 'dice = "d20"'),
    ],
)
def test_a_command_takes_an_edition(cli, command, shown):
    assert shown in cli(f"{command} --edition second.toml").out


def test_an_edition_of_another_game_is_refused(cli):
    fight = "fight party.csv foes.csv --rules action_scenes"
    for command in ("table storypath.pool", fight, "review action_scenes"):
        assert "does not build on entaria" in cli(f"{command} --edition second.toml").err


def test_a_fight_takes_an_editions_constants_and_its_own_settings(cli):
    cli(
        "edition action_scenes full_damage=9 reduce_at=99 negate_at=99 overflow=carries order=party -o a.toml"
    )
    assert f"{0.45 / (1 - 0.55**2):.1%}" in cli("fight party.csv foes.csv --edition a.toml").out


def test_rules_lists_the_constants(cli):
    (check,) = json.loads(cli("rules entaria.check --format json").out)["rules"]
    assert {name: each["value"] for name, each in check["constants"].items()} == {"dice": "d12", "target": 13}


@pytest.mark.parametrize(
    ("top", "own", "given", "value"),
    [
        ('edition = "second.toml"', "", None, 7 / 20),
        ("", "", "second.toml", 7 / 20),
        ('edition = "edition.toml"', "", "second.toml", 7 / 20),
        ('edition = "second.toml"', 'edition = "edition.toml"', None, 21 / 36),
    ],
)
def test_targets_are_checked_under_an_edition_of_their_game(folder, top, own, given, value):
    (folder / "targets.toml").write_text(TARGETS.format(top=top, own=own))
    assert [each.value for each in verify("targets.toml", edition=given)] == pytest.approx([value, 0.45])
