"""Tables of monsters as games print them: their cells, their headings, and what is said of both."""

import itertools
import json
from pathlib import Path

import pandas as pd
import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import Fighter, OddsmithError, Roll, d, fight
from oddsmith.inputs.rosters import RosterError, read_roster
from oddsmith.inputs.systems import find_system
from support import ROSTERS, odds, rows_of

PARTY = ROSTERS / "party.csv"
PLAIN = {"name": "Beast", "ac": 13, "hp": 9, "to_hit": 2, "attacks": 1, "damage": "1d6"}
KNIGHT = pd.DataFrame([{"name": "Knight", "lp": 14, "ac": 16, "to_hit": 2, "damage": "1d8+1"}])


class Delver(Fighter):
    ac: int
    to_hit: int
    damage: Roll
    attacks: int = 1

    def strikes(self):
        return self.attacks

    def strike(self, foe):
        if d(20).throw() + self.to_hit >= foe.ac:
            foe.lp -= self.damage.throw()


def beast(**cells):
    return pd.DataFrame([PLAIN | cells])


def roster(source):
    return read_roster(source, find_system(Delver))


def values(**cells):
    return roster(beast(**cells)).entries[0].values


def thrown(sides, plus=0):
    """The odds of a sum of dice, by listing every throw."""
    throws = [sum(faces) + plus for faces in itertools.product(*(range(1, side + 1) for side in sides))]
    return pytest.approx({total: throws.count(total) / len(throws) for total in set(throws)})


@pytest.mark.parametrize(
    ("cell", "sides", "plus"),
    [
        *((cell, [6], 0) for cell in ("1d6 bite", "1d6 (bite)", "1d6 or by weapon", "axe (d6)", "Biss: 1W6")),
        *((cell, [6], 0) for cell in ("1d6 + poison", "1d6 (3)", "1-6", "1d6*", "d6~Bite, immune to fire")),
        ("4 (1d6 + 1)", [6], 1),
        ("2–7", [6], 1),
        ("2-8", [4, 4], 0),
        ("2d4 + 2 piercing", [4, 4], 2),
        ("1W6+4 TP", [6], 4),
        ("7 (1d8 + 3) piercing damage plus 2 (1d4) fire damage", [8, 4], 3),
        ("sword +5 (1d8−1/19-20)", [8], -1),
        ("1d8 (1d10 two-handed)", [8], 0),
        ("1 point", [], 1),
        ("none", [], 0),
    ],
)
def test_damage_is_read_as_a_person_would(cell, sides, plus):
    assert odds(values(damage=cell)["damage"].exact()) == thrown(sides, plus)


@pytest.mark.parametrize(
    ("column", "cell", "number"),
    [
        ("attacks", "2 claws", 2),
        ("attacks", "2 claws/1 bite", 3),
        ("attacks", "1 butt or 1 kick", 1),
        ("attacks", "2 claws +5 (1d4)", 2),
        ("attacks", "None", 0),
        ("to_hit", "2 claws +5 (1d4)", 5),
        ("to_hit", "+4 to hit", 4),
        ("ac", "15 (natural armour)", 15),
        ("ac", "13*", 13),
        ("hp", "9 (2d8)", 9),
        ("hp", "2d8 (9)", 9),
        ("hp", "13 hp", 13),
    ],
)
def test_a_number_is_read_among_its_words(column, cell, number):
    assert values(**{column: cell})[column.replace("hp", "lp")] == number


@pytest.mark.parametrize(
    ("column", "cell", "spellings"),
    [
        ("damage", "1d4/1d4/1d8", ["3 attacks", "own column", "write 1d4+1d4+1d8", "write 1d4"]),
        ("damage", "1d4 claw, 1d4 claw", ["1d4 here and 2 as the number of attacks", "1d4+1d4"]),
        ("damage", "1-3/2-8", ["1d3+2d4"]),
        ("damage", "2d6x2", ["2d6 here and 2 as the number of attacks", "2d6*2"]),
        ("damage", "2 x 1d4+1", ["1d4+1 here and 2", "(1d4+1)*2"]),
        ("damage", "1d6 or 2d6", ["1d6 or 2d6; write the one"]),
        ("damage", "2 (1d8)", ["2 or 1d8"]),
        ("damage", "3-12", ["3d4 or 1d10+2"]),
        ("attacks", "2 claws or 1 bite", ["2 or 1"]),
        ("count", "2d4", ["how many there are"]),
    ],
)
def test_a_cell_with_two_meanings_is_refused_with_how_to_write_each(column, cell, spellings):
    with pytest.raises(RosterError) as caught:
        values(**{column: cell})
    ((line, found, reason),) = caught.value.faults
    assert (line, found) == (1, column)
    assert all(spelling in reason for spelling in spellings), reason


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *(("damage", cell) for cell in ("1d6 + Might", "1d6 Str", "1d6 per level", "1d6 (twice)", "two 1d6")),
        *(("damage", cell) for cell in ("by weapon", "1d6 1d8", "3d6 (+1d4 acid)", "1d6 exploding")),
        *(("attacks", cell) for cell in ("1 per head", "3/2", "1 or more")),
        *(("ac", cell) for cell in ("7 [12]", "1 000", "1O", "2 dozen")),
        ("hp", "2d8+Con"),
    ],
)
def test_words_that_may_change_a_figure_are_not_dropped(column, cell):
    with pytest.raises(RosterError, match=f"row 1, column '{column}'"):
        values(**{column: cell})


def test_like_attacks_are_one_damage_where_the_row_has_as_many():
    found = values(attacks="2 claws, 1 bite", damage="1d4 claw, 1d4 bite")
    assert (found["attacks"], odds(found["damage"].exact())) == (3, thrown([4]))


@given(
    st.sampled_from(list(PLAIN)[1:]),
    st.lists(st.sampled_from([*"12()/+-x,*~ ", "d6", " or ", " bite"]), max_size=7),
)
def test_any_prose_is_read_or_refused_with_its_place(column, pieces):
    try:
        values(**{column: "".join(pieces)})
    except RosterError as error:
        assert error.faults[0].line == 1


def test_words_around_the_dice_leave_the_fight_as_it_is_and_are_told():
    result = fight(KNIGHT, beast(damage="1d6 or by weapon", hp="9 (2d8)"), rules=Delver, order="party")
    assert result["win"].mean == pytest.approx(0.95544043, abs=1e-8)
    assert "foes: “1d6 or by weapon” is read as 1d6, “9 (2d8)” as 9." in " ".join(str(result).split())


def test_life_points_that_are_dice_are_thrown():
    result = fight(KNIGHT, beast(hp="2d8"), rules=Delver, order="party")
    assert result["win"].mean == pytest.approx(0.94924306, abs=1e-8)


def test_hit_dice_are_read_once_their_die_is_known(tmp_path):
    (path := tmp_path / "t.csv").write_text("Monster,AC,HD,Attack bonus,Damage\nOgre,14,2+1*,4,2d6\n")
    with pytest.raises(OddsmithError, match=r"(?s)of which die.*t.csv#lp=HD d8"):
        roster(path)
    assert odds(roster(f"{path}#lp=HD d8").entries[0].values["lp"].exact()) == thrown([8, 8], 1)
    path.write_text("Gegner;RK;TW (W6);Angriffsbonus;Schaden\nOger;14;2;4;2W6\nRatte;9;1 (3 TP);0;1\n")
    ogre, rat = roster(path).entries
    assert (odds(ogre.values["lp"].exact()), rat.values["lp"]) == (thrown([6, 6]), 3)


def ogre(**more):
    return pd.DataFrame([{"name": "Oger", "attack": 5, "reflex": 1, "constitution": 5} | more])


@pytest.mark.parametrize(
    "heading", ["health", "Wounds", "Wunden", "Gesundheit", "Lebensenergie", "Max. HP", "Vitalität"]
)
def test_life_points_go_by_any_games_word(heading):
    assert rows_of(ogre(**{heading: 30}))[0]["lp"] == 30


@pytest.mark.parametrize("heading", ["No. appearing", "Number Appearing", "# Appearing", "Stückzahl"])
def test_a_count_goes_by_any_games_word(heading):
    assert rows_of(ogre(**{heading: 3}))[0]["count"] == 3


def test_such_a_word_yields_to_a_plain_one_and_needs_numbers():
    assert rows_of(ogre(health=12, hp=30, Wounds=0))[0]["lp"] == 30
    assert rows_of(ogre(health="good"))[0]["lp"] == 6


@pytest.fixture
def unread_lp(cli):
    """An ogre whose life points have a heading that no game uses."""
    ogre(Zähigkeit=30).to_csv("ogre.csv", index=False)
    encounter = f'party = "{PARTY.as_posix()}"\nfoes = "ogre.csv"\n'
    Path("targets.toml").write_text(f'format = 1\n[[target]]\nname = "a"\n{encounter}min = 0.1\n')
    Path("recipe.toml").write_text(f'format = 1\ntitle = "T"\n[[section]]\nkind = "fight"\n{encounter}')


FIGHT = f"'{PARTY}' ogre.csv"
ASKED = [
    f"fight {FIGHT}",
    f"fight {FIGHT} --replay",
    f"fight {FIGHT} --advise --trials 200",
    f"table {FIGHT} party.lp=5,6",
    f"table {FIGHT} --distribution rounds",
    f"solve {FIGHT} --for party.lp=5..6 --target 50%",
    f"compare {FIGHT} --versus order=foes",
    "verify targets.toml",
    "tune targets.toml --vary party.lp=5..6",
]


def tells_of_the_ogre(text):
    text = " ".join(text.split())
    return "ogre.csv: columns not used: Zähigkeit." in text and "for Oger, so the default of 6" in text


@pytest.mark.parametrize("line", ASKED)
@pytest.mark.parametrize("form", ["text", "json"])
def test_every_answer_names_what_was_passed_over_and_a_default_lp(cli, unread_lp, line, form):
    ran = cli(f"{line} --format {form}")
    assert tells_of_the_ogre(ran.out if form == "text" else json.dumps(ran.json, ensure_ascii=False))


@pytest.mark.parametrize("line", [ASKED[0], ASKED[3], "report recipe.toml"])
def test_every_page_does_too(cli, unread_lp, line):
    assert cli(line, "-o", "page.pdf", *["--paper", "a4"]).status == 0
    assert tells_of_the_ogre(" ".join(page.extract_text() for page in pypdf.PdfReader("page.pdf").pages))


def test_lp_that_a_setting_gives_are_no_default(cli, unread_lp):
    assert "default" not in cli(f"fight {FIGHT} Oger.lp=9").out
    assert "keine LP angegeben" in " ".join(cli(f"fight {FIGHT} --lang de").out.split())


def test_a_column_that_only_the_optional_rules_use_is_pointed_to_them():
    system = find_system(None)
    told = read_roster(ogre(lp=9, Rüstung=1), system).assumptions(system.columns)
    assert told == [
        "roster: columns not used: Rüstung. To have Rüstung count, use --rules action_scenes.options."
    ]


def test_a_partys_sheet_says_what_its_roster_lacks(cli, unread_lp):
    assert cli("report action_scenes --sheet --party ogre.csv -o page.pdf").status == 0
    assert tells_of_the_ogre(pypdf.PdfReader("page.pdf").pages[0].extract_text())


def test_a_sheet_of_fights_in_a_row_lists_all_foes_and_says_what_is_of_the_last(cli):
    assert (
        cli(
            "fight -o row.pdf",
            PARTY,
            ROSTERS / "foes.csv",
            ROSTERS / "boss.csv",
            "--trials",
            100,
            "--method",
            "simulate",
        ).status
        == 0
    )
    text = " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader("row.pdf").pages).split())
    assert all(part in text for part in ("Schläger 1 (foes, fight 1)", "Oger (foes, fight 2)", "of fight 2."))


def test_a_default_lp_that_the_system_replaces_is_not_spoken_of():
    class Hardy(Delver):
        lp: int = 1

        def prepare(self):
            self.lp = self.ac

    assert "default" not in str(fight(KNIGHT, beast().drop(columns="hp"), rules=Hardy))
