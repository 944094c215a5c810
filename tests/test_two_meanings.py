"""Notation with two likely meanings gets no figure anywhere, and what is assumed of the rest is told."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import OddsmithError, roll, rule, sweep, table
from oddsmith.errors import NotationError
from oddsmith.games import action_scenes
from oddsmith.text.language import speaking

# Each line, and its spellings with their means.
DOUBTFUL = [
    (None, "6d10>8", {"6d10cs>=8": 1.8, "(6d10) > 8": 1 - 28e-6}),
    (None, "6d10 > 8", {"6d10cs>=8": 1.8, "(6d10) > 8": 1 - 28e-6}),
    (None, "2d6=6", {"2d6cs=6": 1 / 3, "(2d6) == 6": 5 / 36}),
    (None, "d6!>2", {"d6x>=2": 21, "(d6!) > 2": 4 / 6}),
    (None, "d6!=6", {"d6x=6": 4.2, "(d6) != 6": 5 / 6}),
    (None, "d6!!>5", {"d6xx>=5": 5.25, "(d6!!) > 5": 1 / 6}),
    (None, "2d6!kh1>=8", {"2d6!!kh1>=8": 0.258488, "2d6xkh1>=8": 0}),
    (None, "2d6x2", {"2d6*2": 14, "2d6x=2": 8.4}),
    (None, "1W10x10 + 1", {"1W10*10 + 1": 56, "1W10x=10 + 1": 64 / 9}),
    (None, "8d6 d4", {"8d6 + d4": 30.5, "8d6dl4": 19.222277}),
    (None, "2d6ro<2", {"2d6ro<=2": 25 / 3, "2d6ro<=1": 47 / 6}),
    (None, "1d20cs>19 + 5", {"1d20 + 5": 15.5, "1d20cs>=20 + 5": 5.05}),
    (None, "1d4/1d4/1d8", {"1d4+1d4+1d8": 9.5, "1d4/(1d4)/(1d8)": 25 / 128}),
    (None, "1d6+1/1d6+1", {"1d6+1+1d6+1": 9, "1d6+1/(1d6)+1": 4.5 + 1 / 6}),
    (None, "d66", {"d6*10 + d6": 38.5, "d(66)": 33.5}),
    (None, "2d6d8", {"2d6 + d8": 11.5}),
    ("foundry", "6d10>8", {"6d10cs>=8": 1.8, "(6d10) > 8": 1 - 28e-6}),
    ("foundry", "3d6x10", {"3d6*10": 105}),
    ("roll20", "6d10 >8", {"6d10>8": 1.8, "(6d10) >= 8": 1 - 7e-6}),
    ("roll20", "3d6>=10", {"(3d6) >= 10": 0.625}),
    ("roll20", "6d10cs>8", {"6d10>8": 1.8, "6d10": 33}),
]


@pytest.mark.parametrize(("dialect", "text", "spellings"), DOUBTFUL, ids=[case[1] for case in DOUBTFUL])
def test_a_doubtful_line_is_refused_with_a_spelling_for_each_meaning(dialect, text, spellings):
    for lang in ("en", "de"):
        with speaking(lang), pytest.raises(NotationError) as caught:
            roll(text, dialect=dialect)
        assert all(f" {spelling}" in caught.value.reason for spelling in spellings)
    means = [roll(spelling, dialect=dialect).exact()["value"].mean for spelling in spellings]
    assert means == pytest.approx(list(spellings.values()), abs=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "mean"),
    [("d20>10", 0.5), ("2d20kh>10", 0.75), ("2d6>7", 15 / 36), ("2d6 > 5", 26 / 36), ("1d6/2", 1.5),
     ("2d6ro<3", 25 / 3), ("floor(6/d6)", 14 / 6), ("6 ÷ d6", 14 / 6), ("2d6×2", 14)],
)  # fmt: skip
def test_a_line_with_one_likely_meaning_gets_its_figure_and_no_caution(text, mean):
    result = roll(text).exact()
    assert result["value"].mean == pytest.approx(mean)
    assert "Caution" not in str(result)


PARTS = ["", "", "!", "!!", "x2", "kh2", " d2", "ro<2", ">3", "=4", "!=4", "/1d4", "/1", " + 1"]


@given(st.sampled_from(["d6", "4d6", "3W8"]), st.lists(st.sampled_from(PARTS), max_size=2).map("".join))
def test_following_the_advice_comes_to_an_end(dice, rest):
    def follow(text, steps_left):
        try:
            roll(text)
        except NotationError as error:
            offered = re.findall(r"write ([0-9d(].*?)(?: if they|\.(?: |$))", error.reason)
            assert text not in offered
            assert steps_left or not offered
            for spelling in offered:
                follow(spelling, steps_left - 1)

    follow(dice + rest, 3)


def test_a_doubtful_line_is_refused_wherever_it_stands(cli):
    @rule
    def attack():
        return roll("2d6x2").throw()

    for ask in (attack().exact, lambda: sweep("2d6x2 + n", n=1), lambda: action_scenes.strike(dice="2d6x2")):
        with pytest.raises(OddsmithError, match=r"2d6\*2"):
            ask()
    Path("party.csv").write_text("name,attack,reflex,constitution\nAda,3,3,3\n")
    Path("book.toml").write_text('format = 1\ntitle = "Dice"\n[[section]]\nkind = "table"\nrule = "2d6x2"\n')
    for line in (
        "odds 2d6x2 -o odds.pdf",
        "table action_scenes.strike full_damage=2d6x2",
        "fight party.csv party.csv full_damage=2d6x2",
        "report book.toml -o book.pdf",
    ):
        ran = cli(line)
        assert (ran.status, ran.out) == (2, ""), line
        assert "2d6*2" in ran.err, line
    assert not list(Path().glob("*.pdf"))


def test_a_table_says_how_the_dice_of_a_setting_were_read_unless_they_are_plain():
    def notes(**settings):
        return " ".join(str(table(sweep(action_scenes.strike, **settings))).split())

    assert "1d6/2 is read as: a die with 6 sides divided by 2 (rounded down)" in notes(full_damage="1d6/2")
    assert "2d10kh1 is read as" in notes(dice=["2d10kh1", "d12"])
    assert "is read as" not in notes(dice=["2d6+1", "d12"])


def test_a_page_says_how_its_notation_was_read(cli):
    Path("book.toml").write_text(
        'format = 1\ntitle = "Dice"\n[[section]]\nkind = "table"\nrule = "d6 / n"\n'
        'parameters = { n = "1..3" }\n'
    )
    assert cli("report book.toml -o book.html").status == 0
    assert "divided by n (rounded down)" in Path("book.html").read_text(encoding="utf-8")
