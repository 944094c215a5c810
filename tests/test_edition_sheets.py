"""Sheets follow their settings: an edition's, and those of a game of one's own."""

import re
import shutil

import pytest

from oddsmith import OddsmithError, RuleWarning, edition, report
from oddsmith.games import action_scenes, entaria, storypath
from pages import numbers_once, printed, recipe_in, text_of
from support import DATA

SECOND = DATA / "examples" / "second-edition.toml"
CHECK = "kind = 'table'\nrule = 'entaria.check'\n"


@pytest.fixture
def words(tmp_path):
    def made(source, pages=1, **options):
        report(source, tmp_path / "a.pdf", **options)
        text = text_of(tmp_path / "a.pdf")
        assert len(text) == pages
        return " ".join(" ".join(text).split())

    return made


@pytest.fixture
def recipe(tmp_path):
    return lambda body: recipe_in(tmp_path, body)


@numbers_once()
@pytest.mark.parametrize(("lang", "paper", "die"), [("en", "letter", "d20"), ("de", "a4", "W20")])
def test_a_d20_sheet_has_twenty_rows_and_no_word_of_a_d12(words, lang, paper, die):
    text = words("entaria", edition=SECOND, sheet=True, lang=lang, paper=paper)
    for attribute in range(1, 21):
        chances = (min(max(attribute + wm, 1), 19) / 20 for wm in range(-6, 7))
        assert f"{attribute} {' '.join(map(printed, chances))}" in text
    assert "Entaria: Second edition" in text and f"{die} + " in text
    assert not re.search(r"[dW]12|[a-z] 1[23]\b[ .][a-zA-Z]|defender's|verliert er|[{}]", text)


def test_a_d100_table_is_thinned_to_round_steps(words, recipe):
    body = f"{CHECK}parameters = {{ attribute = '1..{{target - 1}}', wm = '0..1' }}\nmost.attribute = 20"
    text = words(recipe(body), edition=edition(entaria, dice="d100", target=101))
    assert "45 45 46 50 50 51 55 55 56" in text


def test_the_other_games_sheets_follow_their_editions(words):
    text = words(edition(action_scenes, dice="2d6", full_damage="d4", reduce_at=9, lp=4), sheet=True)
    assert "A hit costs d4 LP. Roll 2d6 + constitution: the target for 1 LP is 9" in text
    assert "at 4 LP" in text and not re.search("d10|d12|6 LP", text.replace("foe has 6 LP", ""))
    text = words(edition(storypath, sides=6, target=5, tens="double"), sheet=True)
    assert "Each d6 at 5 or more is a success. A roll of 6 counts twice." in text and "d10" not in text
    assert f"1 {' '.join(printed(1 - (2 / 3) ** dice) for dice in range(1, 16))}" in text


def test_a_replaced_rule_has_its_own_words(words, tmp_path):
    (tmp_path / "under.py").write_text(
        "from oddsmith import d, rule\n@rule\ndef check(attribute, wm=0, die=d(12)):\n"
        "    '''Roll under.'''\n"
        "    return {'success': die <= attribute + wm, 'critical': die == 1, 'fumble': die == 12}"
    )
    text = words(edition(entaria, rules={"check": f"{tmp_path}/under.py:check"}), sheet=True)
    assert "A house rule. Roll under." in text and "reaches" not in text and "under.py:check" in text


def test_blanks_follow_a_sections_own_settings(words, recipe):
    body = (
        f"{CHECK}title = 'On {{dice}}'\ntext = '{{dice.lowest}} to {{dice.highest}}, {{target / 2}}; {{3}}'\n"
    )
    text = words(recipe(f"{body}parameters = {{ dice = '2d6', attribute = '{{target - 2}}..{{target}}' }}"))
    assert "On 2d6 2 to 12, 6.5; {3}" in text and re.search(r"11 97 .* 12 97 .* 13 97", text)


def test_sections_and_sentences_hold_only_when_they_say(words, recipe):
    text = "text = ['Always.', { text = 'Big.', when.dice = ['1W20', 'd100'] }, "
    text += "{ text = 'Small.', unless.dice = 'd20' }]"
    path = recipe(f"{CHECK}{text}\n[[section]]\nkind = 'text'\ntext = 'Harder.'\nunless.target = '1..13'")
    assert "Always. Small." in (book := words(path)) and "Harder" not in book
    assert "Always. Big." in (second := words(path, edition=SECOND)) and "Harder" in second


def test_a_recipe_can_name_its_edition(words, tmp_path):
    shutil.copy(SECOND, tmp_path)
    (tmp_path / "r.toml").write_text(
        f"format = 1\ntitle = 'On {{dice}}'\nedition = '{SECOND.name}'\n[[section]]\n{CHECK}"
    )
    assert "On d20: Second edition" in words(tmp_path / "r.toml")


def test_a_caption_that_spells_out_the_books_die_gives_way_with_a_warning(words, recipe):
    path = recipe(f"{CHECK}title = 'Check'\ntext = 'Roll a d12.'")
    assert "Roll a d12." in words(path)
    with pytest.warns(RuleWarning, match="write {dice} there"):
        assert "d12" not in words(path, edition=SECOND)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "parameters.attribute = '1..{tagret}'",
            "attribute: unknown setting 'tagret'. Did you mean 'target'",
        ),
        ("parameters.attribute = '1..{dice + 1}'", "write dice.highest"),
        ("parameters.attribute = '1..{dice.top}'", "unknown property 'top'"),
        ("parameters.attribute = '1..{target ** 9}'", "is no formula"),
        ("parameters.attribute = '1..{target / 0}'", "divides by zero"),
        ("parameters.attribute = '1..{target'", "is no range"),
        ("when.tagret = 13", "Did you mean 'target'"),
        ("parameters.attribute = '1..9'\nmost.atribute = 5", "Did you mean 'attribute'"),
    ],
)
def test_a_miswritten_blank_is_placed(recipe, tmp_path, line, message):
    with pytest.raises(OddsmithError, match=f"section 1: .*{re.escape(message)}"):
        report(recipe(CHECK + line), tmp_path / "a.pdf")


def test_an_edition_of_another_game_is_refused(cli):
    ran = cli(f"report storypath --edition {SECOND}")
    assert ran.status == 2 and "entaria" in ran.err


@pytest.mark.filterwarnings("default::oddsmith.RuleWarning")
def test_a_game_of_ones_own_gets_a_sheet_without_a_recipe(cli):
    ran = cli(f"report {DATA / 'iron_coast.py'}")
    sheet, *behind = (" ".join(page.split()) for page in text_of("iron_coast.pdf"))
    assert ran.status == 0 and "weapon has no usual values for kind" in " ".join(ran.err.split())
    assert "Constants: dice d20, target 15" in sheet and "Two checks against 15." in sheet
    assert f"12 {' '.join(printed(min(1, (18 + bonus) / 20)) for bonus in range(-3, 4))}" in sheet
    assert f"in % {' '.join(map(str, range(5, 101, 5)))}" in sheet  # a d100 needs more than 1 to 10
    assert "Left out, for want of values to show them at: Weapon." in sheet and "Findings" in " ".join(behind)


@pytest.mark.filterwarnings("default::oddsmith.RuleWarning")
def test_the_sheet_of_ones_own_game_follows_its_edition(cli, tmp_path):
    shutil.copy(DATA / "iron_coast.py", tmp_path)
    (tmp_path / "calm.toml").write_text(
        "format = 1\ngame = 'iron_coast.py'\nname = 'Calm seas'\nsettings = { dice = 'd10', target = 9 }"
    )
    assert cli("report iron_coast.py --edition calm.toml --sheet -o a.pdf").status == 0
    text = " ".join(text_of("a.pdf")[0].split())
    assert "Iron coast: Calm seas" in text and "Two checks against 9." in text and "d20" not in text
    assert f"in % {' '.join(printed(((2 + skill) / 10) ** 2) for skill in range(6))}" in text


DARE = """
from oddsmith import choose, constant, d, rule

@rule(usual={"skill": range(1, 6)}, maximise="loot")
def dare(skill, prize=constant(2), safe=constant(1)):
    if choose(["leave", "stay"]) == "leave":
        return {"loot": safe}
    return {"loot": prize if d(6).throw() <= skill else 0}
"""


def test_an_own_games_report_advises_and_says_nothing_twice_or_idly(cli, tmp_path):
    (tmp_path / "dare.py").write_text(DARE, encoding="utf-8")
    edition = "format = 1\nname = 'Rich'\ngame = 'dare.py'\n[settings]\nprize = 4\n"
    (tmp_path / "rich.toml").write_text(edition, encoding="utf-8")
    report(tmp_path / "rich.toml", tmp_path / "a.pdf")
    sheet, *behind = (" ".join(page.split()) for page in text_of(tmp_path / "a.pdf"))
    assert sheet.lower().count("prize") == 1 and "Other constants: safe 1." in sheet
    assert "Stay if skill ≥ 2" in sheet or "Leave if skill" in sheet
    assert "Open points" not in " ".join(behind)


def test_an_encounter_sheet_names_its_edition(cli, tmp_path):
    edition = "format = 1\nname = 'Grim'\ngame = 'action_scenes'\n[settings]\ndice = '2d6'\n"
    (tmp_path / "grim.toml").write_text(edition, encoding="utf-8")
    (tmp_path / "one.csv").write_text("name,attack,reflex,constitution,lp\nAda,3,3,3,2\n", encoding="utf-8")
    (tmp_path / "two.csv").write_text("name,attack,reflex,constitution,lp\nOrc,3,3,3,2\n", encoding="utf-8")
    assert cli("fight one.csv two.csv --edition grim.toml -o a.pdf").status == 0
    assert "Encounter: Grim" in (sheet := text_of("a.pdf")[0]) and "New in this edition – Dice: 2d6" in sheet
