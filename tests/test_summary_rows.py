import io
import warnings

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import OddsmithError
from oddsmith.inputs.characters import party_of_any_game
from support import ROSTERS, rows_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
HEADER = "name,attack,reflex,constitution,lp"
PARTY = ["Kriegerin,4,2,4,6", "Späher,3,4,2,6"]
NAMES = ["Kriegerin", "Späher"]


def frame(*rows, header=HEADER):
    return pd.read_csv(io.StringIO("\n".join([header, *rows])), dtype=str)


def names(*rows, header=HEADER):
    return [row["name"] for row in rows_of(frame(*rows, header=header))]


@pytest.mark.parametrize(
    "row",
    [
        *(
            f"{label},7,6,6,12"
            for label in ("Party total", "Σ", "∑", "Total (2)", "Summe Gruppe", "Alle", "")
        ),
        "Total for Anna's table,7,6,6,12",
        "Gesamt:,,,,12",
        "Average,3.5,3,3,6",
        'Ø,"3,50",3,3,6',
        "Ø,4,3,3,6",
        "Party average,4,3,3,6",
        "Party,3.5,3,3,12",
    ],
)
def test_a_row_of_totals_or_averages_is_passed_over_and_named(row):
    with pytest.warns(UserWarning, match="row 3.*passed over"):
        assert names(*PARTY, row) == NAMES
    with pytest.warns(UserWarning, match="row 3.*passed over"):
        assert party_of_any_game(frame(*PARTY, row))[0] == NAMES


def test_a_total_counts_the_numbers_that_stand_among_words():
    with pytest.warns(UserWarning, match="passed over"):
        assert names("Kriegerin,4 axe,2,4,6 (2d6)", PARTY[1], "Total,7,6,6,12") == NAMES


def test_totals_may_stand_at_the_top_or_close_a_section():
    rows = [
        "Total,9,8,8,18",
        *PARTY,
        "Subtotal,7,6,6,12",
        "Hund,2,2,2,6",
        "Subtotal,2,2,2,6",
        "Mean,3,2.7,2.7,6",
    ]
    with pytest.warns(UserWarning, match="passed over") as told:
        assert names(*rows) == [*NAMES, "Hund"]
    assert len(told) == 4


@pytest.mark.parametrize("total", ["Sum,4,5,4,5,3", "Sum,4,9,6,9,15", "Sum,3,5,4,5,9"])
def test_totals_may_go_by_row_or_by_head_and_leave_empty_cells_out(total):
    with pytest.warns(UserWarning, match="passed over"):
        found = names("Goblin,3,2,1,2,3", "Ork,,3,3,3,", total, header="name,count,attack,reflex,con,lp")
    assert found == ["Goblin", "Ork"]


@pytest.mark.parametrize(
    ("row", "message"),
    [("Party total,7,6,6,11", "does not add up"), ("Die Unsrigen,7,6,6,12", "are the sums")],
)
def test_a_row_whose_label_and_numbers_disagree_is_refused(row, message):
    with pytest.raises(OddsmithError, match=f"row 3: '{row.split(',')[0]}' looks like .* totals.*{message}"):
        names(*PARTY, row)


@pytest.mark.parametrize(
    "name", ["Total Eclipse", "Mean Joe", "Summoner", "Max", "Øystein", "Gruppe", "Σοφία"]
)
def test_a_fighter_may_have_a_name_like_a_label(name):
    assert names(*PARTY, f"{name},4,4,4,6") == [*NAMES, name]


def test_a_fighter_that_is_merely_average_or_a_sum_at_the_top_stays():
    assert names("A,2,2,2,6", "B,4,4,4,6", "C,3,3,3,6") == ["A", "B", "C"]
    assert names("Oger,7,6,6,12", *PARTY) == ["Oger", *NAMES]
    assert len(names("Gegner 1,1,1,1,3", "Gegner 2,1,1,1,3", "Gegner 3,2,2,2,6", "Gegner 4,3,3,3,6")) == 4
    assert names("Average,3,3,3,6") == ["Average"]


@given(st.lists(st.tuples(*[st.integers(1, 9)] * 4), min_size=2, max_size=8), st.integers(0, 3))
def test_the_sums_and_rounded_means_of_any_party_change_nothing(rows, digits):
    party = pd.DataFrame([*rows, (1, 1, 1, 1)], columns=HEADER.split(",")[1:]).rename(index="F{}".format)
    summed = pd.concat([party, party.agg(["sum", "mean"]).round(digits).rename(index={"mean": "Ø"})])
    with pytest.warns(UserWarning, match="passed over"):
        found = rows_of(summed.rename_axis("name"))
    assert found == rows_of(party.rename_axis("name"))


@pytest.mark.parametrize(("command", "word"), [("fight", "passed over"), ("table --lang de", "übergangen")])
def test_a_command_gives_the_partys_odds_and_says_what_it_passed_over(cli, command, word):
    warnings.simplefilter("default", UserWarning)
    ran = cli(command, ROSTERS / "party-with-total.csv", ROSTERS / "boss.csv")
    clean = cli(command, ROSTERS / "party.csv", ROSTERS / "boss.csv").out
    assert ran.out.partition("†")[0] == clean.partition("†")[0] != ""
    assert "4 ('Party total')" in ran.err and word in ran.err
