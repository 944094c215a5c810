"""Notation as people type it into Foundry and Roll20, and what an answer says of it."""

import pickle
from pathlib import Path

import icepool
import pytest
from icepool import d4, d6, d8, d10, d12, d20, d100
from matplotlib.figure import Figure
from matplotlib.text import Text

from oddsmith import OddsmithError, plot_distribution, roll, rule, sweep, table
from oddsmith.text.language import speaking
from support import assert_same_odds, assert_simulation_fits, odds

ADVANTAGE, DISADVANTAGE, STAT = d20.highest(2), d20.lowest(2), d6.highest(4, 3)
FATE = icepool.Die([-1, 0, 1])


def ace(die, faces=None):
    return die.explode(faces, depth=25)


def successes(die, meets, again=()):
    return icepool.Die(
        [int(meets(face)) + (icepool.Again if face in again else 0) for face in die],
        again_depth=25,
        again_end=0,
    )


FOUNDRY = {
    "/r 1d20 + 5": lambda: d20 + 5,
    "/roll 2d20kh + 7 # Longsword attack": lambda: ADVANTAGE + 7,
    "/gmr 2d20kl": lambda: DISADVANTAGE,
    "[[/r 1d8 + 3]]": lambda: d8 + 3,
    "2d6[slashing] + 1d8[fire] + 4[str]": lambda: 2 @ d6 + d8 + 4,
    "(2d6 + 4)[slashing]": lambda: 2 @ d6 + 4,
    "1d20 + -1": lambda: d20 - 1,
    "4d6kh3": lambda: STAT,
    "4d6dl": lambda: STAT,
    "4d6d": lambda: STAT,
    "4D6K3": lambda: STAT,
    "3d20kh": lambda: d20.highest(3),
    "3d20dhdl": lambda: d20.middle(3),
    "4d6r1kh3": lambda: d6.reroll([1], depth=1).highest(4, 3),
    "4d6rr1kh3": lambda: d6.reroll([1], depth="inf").highest(4, 3),
    "2d6r<=2 + 4": lambda: 2 @ d6.reroll([1, 2], depth=1) + 4,
    "2d6r<3": lambda: 2 @ d6.reroll([1, 2], depth=1),
    "1d20r": lambda: d20.reroll([1], depth=1),
    "1d20r1=1": lambda: d20.reroll([1], depth=1),
    "2d20r1=1kh": lambda: icepool.map(
        lambda a, b, c: max(c, a, b) if 1 in (a, b) else max(a, b), d20, d20, d20
    ),
    "1d20min10 + 9": lambda: d20.clip(10, None) + 9,
    "2d20kh1min10": lambda: ADVANTAGE.clip(10, None),
    "8d6min2": lambda: 8 @ d6.clip(2, None),
    "4d10max8": lambda: 4 @ d10.clip(None, 8),
    "3d6x": lambda: 3 @ ace(d6),
    "1d10x10": lambda: ace(d10),
    "2d10x>8": lambda: 2 @ ace(d10, [9, 10]),
    "5d10xo": lambda: 5 @ d10.explode(depth=1),
    "1d6x2=6": lambda: d6.explode(depth=2),
    "{1d8x, 1d6x}kh + 1": lambda: icepool.highest(ace(d8), ace(d6)) + 1,
    "{1d20, 10}kh + 5": lambda: d20.clip(10, None) + 5,
    "{4d6, 3d8, 2d10}kl": lambda: icepool.lowest(4 @ d6, 3 @ d8, 2 @ d10),
    "{1d8, 1d10, 1d6, 1d6}kh2": lambda: icepool.highest(d8, d10, d6, d6, keep=2),
    "{4d6kh3, 4d6kh3, 4d6kh3, 4d6kh3, 4d6kh3, 4d6kh3}cs>=15": lambda: 6 @ (STAT >= 15),
    "{4d6kh3, 4d6kh3, 4d6kh3, 4d6kh3, 4d6kh3, 4d6kh3, 4d6kh3}dl": lambda: STAT.highest(7, 6),
    "{3d6}cs>10": lambda: 3 @ d6 > 10,
    "10d6cs>4": lambda: 10 @ (d6 > 4),
    "8d6cs6": lambda: 8 @ (d6 == 6),
    "8d6cs=6": lambda: 8 @ (d6 == 6),
    "1d100cs<=45": lambda: d100 <= 45,
    "6d6cf1": lambda: 6 @ (d6 == 1),
    "5d10cs>=6df=1": lambda: 5 @ d10.map(lambda x: (x >= 6) - (x == 1)),
    "4d6cs>3df": lambda: 4 @ d6.map(lambda x: 1 if x > 3 else -1),
    "3d6sf<3": lambda: 3 @ d6.map(lambda x: -x if x < 3 else x),
    "7d10x10cs>=8": lambda: 7 @ successes(d10, lambda x: x >= 8, [10]),
    "3d6even": lambda: 3 @ (d6 % 2 == 0),
    "3d6odd": lambda: 3 @ (d6 % 2),
    "3d6ms>10": lambda: 3 @ d6 - 10,
    "3d6ms<=12": lambda: 12 - 3 @ d6,
    "3d12ms>(4d6)": lambda: 3 @ d12 - 4 @ d6,
    "3d12cs<=(1d6)": lambda: d6.map(lambda n: 3 @ (d12 <= n)),
    "4df + 2": lambda: 4 @ FATE + 2,
    "4dc": lambda: 4 @ icepool.Die([0, 1]),
    "(2d4)d8": lambda: (2 @ d4) @ d8,
    "1d(1d20)": lambda: d20.map(lambda sides: icepool.d(sides)),
    "(1d4*2)d(1d6)": lambda: icepool.map(lambda n, sides: (2 * n) @ icepool.d(sides), d4, d6),
    "(floor(7/2))d6": lambda: 3 @ d6,
    "floor(8d6 / 2)": lambda: 8 @ d6 // 2,
    "Math.ceil(1d6/2)": lambda: icepool.d(3),
    "round(1d10 * 1.5)": lambda: (3 * d10 + 1) // 2,
    "max(1, 1d4 - 2)": lambda: (d4 - 2).clip(1, None),
    "clamp(2d6, 4, 10)": lambda: (2 @ d6).clip(4, 10),
    "abs(1d6 - 1d6)": lambda: abs(d6 - d6),
    "1d6 * 10 + 1d6": lambda: d6 * 10 + d6,
    "1d100 % 10": lambda: d10 - 1,
}
ROLL20 = {
    "/roll 1d20+5 Roll for Initiative": lambda: d20 + 5,
    "/r 1d20+3 &{tracker}": lambda: d20 + 3,
    "/gr d%": lambda: d100,
    "[[2d20kh1+5]]": lambda: ADVANTAGE + 5,
    "[[ 1d20cs>19cf<2 + 3[STR] + 2[PROF] ]]": lambda: d20 + 5,
    "2d10+5[Fire Damage] + 3d6[Ice]": lambda: 2 @ d10 + 3 @ d6 + 5,
    "2d20kl1": lambda: DISADVANTAGE,
    "4d6d1": lambda: STAT,
    "4d6k3sd": lambda: STAT,
    "8d6s": lambda: 8 @ d6,
    "2d6m": lambda: 2 @ d6,
    "4d6r1d1": lambda: d6.reroll([1], depth="inf").highest(4, 3),
    "4d6d1r": lambda: d6.reroll([1], depth="inf").highest(4, 3),
    "2d6ro<2+4": lambda: 2 @ d6.reroll([1, 2], depth=1) + 4,
    "2d10r<2": lambda: 2 @ (d8 + 2),
    "8d6r2r4r6": lambda: 8 @ icepool.Die([1, 3, 5]),
    "3d6!": lambda: 3 @ ace(d6),
    "3d6!>5": lambda: 3 @ ace(d6, [5, 6]),
    "3d6!3": lambda: 3 @ ace(d6, [3]),
    "1d10!1!10": lambda: ace(d10, [1, 10]),
    "d6!=6": lambda: ace(d6),
    "5d10!!k3": lambda: d10.explode(depth=13).highest(5, 3),
    "2d6!p": lambda: 2 @ d6.map(lambda x: 6 + ace(d6 - 1) if x == 6 else x),
    "3d6>3": lambda: 3 @ (d6 >= 3),
    "10d6<4": lambda: 10 @ (d6 <= 4),
    "5d6=6": lambda: 5 @ (d6 == 6),
    "1d20>15": lambda: d20 >= 15,
    "7d10>6f1": lambda: 7 @ d10.map(lambda x: (x >= 6) - (x == 1)),
    "10d6<4f>5": lambda: 10 @ d6.map(lambda x: 1 if x <= 4 else -1),
    "8d10>8!": lambda: 8 @ successes(d10, lambda x: x >= 8, [10]),
    "4d10!>9>8": lambda: 4 @ successes(d10, lambda x: x >= 8, [9, 10]),
    "6d10>7+1": lambda: 6 @ (d10 >= 7) + 1,
    "{5d6!!}>8": lambda: 5 @ (ace(d6) >= 8),
    "{12d6!}>5": lambda: 12 @ successes(d6, lambda x: x >= 5, [6]),
    "{1d20+5}>15": lambda: d20 >= 10,
    "{2d20kh1+5}>15": lambda: ADVANTAGE >= 10,
    "{3d20+5}>21f<10": lambda: 3 @ d20.map(lambda x: (x >= 16) - (x <= 5)),
    "{3d6, 0d0}<10": lambda: (3 @ d6 <= 10) + 1,
    "{(2d6+1)}>7": lambda: 2 @ d6 >= 6,
    "{4d6+3d8}k4": lambda: icepool.Pool({d6: 4, d8: 3}).highest(4).sum(),
    "{4d6+2d8, 3d20+3, 5d10+1}d1": lambda: icepool.highest(4 @ d6 + 2 @ d8, 3 @ d20 + 3, 5 @ d10 + 1, keep=2),
    "{1d8!!, 1d6!!}kh1+2": lambda: icepool.highest(ace(d8), ace(d6)) + 2,
    "{1d20, 0d0+10}kh1": lambda: d20.clip(10, None),
    "{1d4-2, {1}}kh1": lambda: (d4 - 2).clip(1, None),
    "4dF+1": lambda: 4 @ FATE + 1,
    "[[1d4]]d6": lambda: d4 @ d6,
    "[[ [[{10, 7}kl1]]d6 ]]": lambda: 7 @ d6,
    "(5/2)d6": lambda: 3 @ d6,
    "floor((3d6-10)/2)": lambda: (3 @ d6 - 10) // 2,
    "round(1d6/2)": lambda: icepool.d(3),
    "1d4**2": lambda: d4**2,
    "(1d6-4)%2": lambda: icepool.Die([-1, 0, -1, 0, 1, 0]),
}
OURS = {
    "/r 2d6[fire] + 1 # burning": lambda: 2 @ d6 + 1,
    "5d6dh1dl1": lambda: d6.middle(5, 3),
    "6d10x>=9cs>=8": lambda: 6 @ successes(d10, lambda x: x >= 8, [9, 10]),
    "3d6xx>=5kh1": lambda: ace(d6, [5, 6]).highest(3),
    "2d6!5!6": lambda: 2 @ ace(d6, [5, 6]),
    "7d10cs>=6f1": lambda: 7 @ d10.map(lambda x: (x >= 6) - (x == 1)),
    "6d6cf<=2": lambda: 6 @ (d6 <= 2),
    "4d6min3cs=3": lambda: 4 @ (d6 <= 3),
    "2*(d7/2)": lambda: 2 * (icepool.d(7) // 2),
    "(d4)d6": lambda: d4 @ d6,
    "4d6 d1": lambda: STAT,
    "d6x d1": lambda: d6.map(lambda x: 6 + 6 * successes(d6, lambda x: x == 6, [6]) if x == 6 else 0),
    "1d8! >= 10": lambda: ace(d8) >= 10,
    "2d6>=7": lambda: 2 @ d6 >= 7,
    "2d20kh>=15": lambda: ADVANTAGE >= 15,
    "d20+5>15": lambda: d20 > 10,
}
CORPUS = {"foundry": FOUNDRY, "roll20": ROLL20, "oddsmith": OURS}


@pytest.mark.parametrize(("dialect", "text"), [(name, text) for name in CORPUS for text in CORPUS[name]])
def test_typed_notation_gives_what_icepool_gives_for_its_meaning_and_no_warning(dialect, text):
    theirs, exact = CORPUS[dialect][text](), roll(text, dialect=dialect).exact()
    assert_same_odds(odds(exact), dict(zip(theirs.outcomes(), theirs.probabilities(), strict=True)), 1e-10)
    assert_simulation_fits(roll(text, dialect=dialect).simulate(2000, seed=2), exact)
    with speaking("de"):
        assert "gelesen:" in str(exact)


@pytest.mark.parametrize(
    ("dialect", "text", "message"),
    [
        ("roll20", "1t[loot]", "a rollable table is valid in Roll20"),
        ("roll20", "6d6mt3", "counting matches is valid in Roll20"),
        ("roll20", "1d20 + ?{Mode|Normal,0|Blessed,1d4}", "list of answers is valid in Roll20"),
        ("roll20", "1d20 + %{Bob|attack}", "a macro or an ability is valid in Roll20"),
        ("roll20", "{1d20+1d4}>15", "several kinds of dice"),
        ("roll20", "3d6x", "Roll20 explodes with !"),
        ("roll20", "4d6 kh3", "no space"),
        ("roll20", "3d6f1", "off a count of successes"),
        ("foundry", "1dcc1", "calling a coin is valid in Foundry"),
        ("foundry", "sin(1d6)", "sin is valid in Foundry"),
        ("foundry", "4d6x6r1=1", "limited reroll after other modifiers is valid in Foundry"),
        ("foundry", "3d6!", "Foundry explodes with x"),
        ("foundry", "2d6ro1", "Foundry rerolls once with r"),
        ("foundry", "1d6x>=1", "explode for ever"),
        ("foundry", "1d6 / (1d2 - 1)", "division by zero is possible"),
        ("foundry", "sqrt(d1000 - 2)", "no root"),
        ("foundry", "2d(5/2)", "2.5 is no whole number"),
        ("foundry", "9**9**9", "limit of 9e"),
        ("foundry", "d1000x>1", "100 for each die"),
        ("foundry", "10000d6x>2", "20,000 dice"),
        ("foundry", "d6" + "r1" * 50, "20 modifiers"),
        ("foundry", "d6" + "xo" * 19, "4 modifiers that explode"),
        ("foundry", "d(d1000000)", "5,000 cases"),
        ("foundry", "+".join(f"d(d{1000 - n})" for n in range(6)), "5,000 cases"),
        ("oddsmith", "{" * 51 + "1" + "}" * 51, "50 levels"),
        ("oddsmith", "6d10cs>=8cf1", "write f"),
        ("oddsmith", "2d6 x 2", r"to multiply, write \*"),
        ("oddsmith", "3d6ms>10", "choose the dialect foundry"),
        ("oddsmith", "6d10>8f1", "choose the dialect roll20"),
        ("oddsmith", "2d6[fire", "label is not closed"),
        ("oddsmith", "{d6, d8}!", "belongs on dice"),
        ("fundry", "2d6", "Did you mean 'foundry'"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_done_is_named(dialect, text, message):
    with pytest.raises(OddsmithError, match=message):
        roll(text, dialect=dialect)


def test_a_sheets_attributes_and_queries_are_parameters():
    assert (
        roll("1d20 + @abilities.str.mod", dialect="foundry", abilities_str_mod=3).exact()["value"].mean
        == 13.5
    )
    found = sweep("?{Dice|1}d10>@{selected|target}", dialect="roll20", Dice=[1, 5], selected_target=[6, 8])
    assert found["value"].tolist() == pytest.approx([0.5, 0.3, 2.5, 1.5])


@pytest.mark.parametrize(
    "text",
    [
        "{d6 + n, d8, n}kh2",
        "ceil(d6 / n)",
        "(d4 + n)d6kh(n)",
        "(n)d6!!dh1dl1",
        "{3d6 + n}cs>=5",
        "n / 2 * 0.5",
    ],
)
def test_a_sweep_of_the_new_forms_gives_what_each_cell_gives_alone(text):
    alone = [roll(text.replace("n", str(n))).exact()["value"].mean for n in (1, 2, 3)]
    assert sweep(text, n=[1, 2, 3])["value"].tolist() == pytest.approx(alone)


def test_a_name_called_dialect_is_still_a_name():
    assert roll("d6 + dialect", dialect=2).exact()["value"].mean == 5.5
    assert sweep("d6 + dialect", dialect=[1, 2])["value"].tolist() == [4.5, 5.5]
    assert roll("d6 / 2 + dialect", dialect="foundry")(dialect=2).exact()["value"].mean == 3.75


def test_large_pools_of_the_new_forms_are_exact():
    assert roll("100d6dh10dl10").exact()["value"].mean == pytest.approx(280)
    assert roll("1000d10x>=9cs>=8").exact()["value"].mean == pytest.approx(375)
    assert roll("100d10!!kh1").exact()["value"].at_most(19) == pytest.approx(0.99**100)
    three_tens = (30 @ successes(d10, lambda x: x == 10, [9, 10])).probability(">=", 3)
    assert roll("30d10x>=9kh3 == 30").exact()["value"].mean == pytest.approx(float(three_tens))


def test_an_answer_says_how_it_was_read_in_the_language_in_which_it_is_shown():
    result = pickle.loads(pickle.dumps(roll("2d4kh1x", dialect="foundry").exact()))
    frame = sweep("d6 / n", n=[1, 2])
    assert "as in Foundry: 2 dice with 4 sides (keep the highest; on 4, one more" in " ".join(
        str(result).split()
    )
    assert "divided by n (rounded down)" in " ".join(str(table(frame)).split())
    with speaking("de"):
        assert "2 Würfel mit 4 Seiten (den höchsten Wurf behalten; bei 4" in " ".join(str(result).split())
        assert "geteilt durch n (abgerundet)" in " ".join(str(table(frame)).split())


def test_the_same_text_in_two_dialects_is_two_rolls_in_one_rule():
    @rule
    def both():
        return {"ours": roll("d6r1").throw(), "theirs": roll("d6r1", dialect="foundry").throw()}

    assert [each.mean for each in both().exact().values()] == pytest.approx([4, 47 / 12])


def test_commands_and_targets_take_a_dialect(cli):
    found = cli("odds 6d10>8 --dialect roll20 --format json").json
    assert found["mean"] == pytest.approx(1.8)
    assert "count those that show at least 8" in found["remarks"][0]
    rows = cli("table (n)d10>8 n=1,2 --dialect roll20 --format json").json["rows"]
    assert [each["value"] for each in rows] == pytest.approx([0.3, 0.6])
    Path("t.toml").write_text(
        'format = 1\n[[target]]\nname = "pool"\nrule = "6d10>8"\ndialect = "roll20"\nmin = 1.7\nmax = 1.9\n'
    )
    assert cli("verify t.toml").status == 0


def test_a_long_chain_of_explosions_with_few_dice_kept_is_exact():
    # Each die but the last shows 2 to 6, and the last is a 1: five dice at most are kept beside it.
    others = sum((5 / 6) ** place for place in range(1, 6))
    assert roll("1d6x>1kl6cs>1").exact()["value"].mean == pytest.approx(others)


def test_the_readings_of_many_expressions_do_not_cover_their_plot():
    def words(count):
        results = [roll(f"{{{n + 1}d8!, d6!}}kh1").exact() for n in range(count)]
        ax = plot_distribution(results, ax=Figure().subplots())
        return " ".join(" ".join(each.get_text() for each in ax.figure.findobj(Text)).split())

    assert words(2).count("is read as") == 2
    assert "is read as" not in words(8)
