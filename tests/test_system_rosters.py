"""Rosters whose columns are the fields of a user's own combat system."""

import datetime
from typing import Annotated, Literal

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import Fighter, OddsmithError, Roll
from oddsmith.combat import Column
from oddsmith.inputs.rosters import read_roster
from oddsmith.inputs.systems import find_system
from support import odds


class Brawler(Fighter):
    ac: int
    damage: Roll
    armour: int = 0
    venom: bool = False
    nerve: Annotated[float, Column("Mut")] = 1.0
    clan: str = ""
    reach: Literal["close", "far"] = "close"
    size: Literal[1, 2, 4] = 1
    brave: Literal["no", "yes"] = "no"

    def strike(self, foe):
        foe.lp -= self.damage.throw()


@pytest.fixture
def read(tmp_path):
    def from_text(text, system=Brawler):
        (tmp_path / "band.csv").write_text(text, encoding="utf-8")
        return read_roster(tmp_path / "band.csv", find_system(system)).entries

    return from_text


def value_of(column, cell):
    frame = pd.DataFrame([{"name": "A", "lp": 5, "ac": 10, "damage": "d4"} | {column: cell}])
    return read_roster(frame, find_system(Brawler)).entries[0].values.get(column)


def test_german_headings_and_cells_give_each_field_its_type(read):
    (entry,) = read(
        "Figur;Anzahl;TP;RK;Schaden;Rüstung;Gift;Mut;Clan;Reach\nÖzi;2;9;14;1W2+3;1;ja;0,5;007;fern\n"
    )
    values = dict(entry.values)
    assert odds(values.pop("damage").exact()) == {4: 0.5, 5: 0.5}
    assert (entry.name, entry.count) == ("Özi", 2)
    assert values == {
        "lp": 9,
        "ac": 14,
        "armour": 1,
        "venom": True,
        "nerve": 0.5,
        "clan": "007",
        "reach": "far",
    }


@pytest.mark.parametrize(
    ("column", "cells", "value"),
    [
        ("venom", ["yes", "Ja", "x", " X ", "1", 1, 1.0, "1,0", True, "TRUE", "WAHR"], True),
        ("venom", ["no", "NEIN", "0", 0, False, "false", "FALSCH"], False),
        ("venom", ["", None, "-", "–"], None),
        ("nerve", [0.5, "0.5", "0,5", ".5", "50%", "50 %", "1/2", "5,00E-01"], 0.5),
        ("reach", ["far", "Far", "fern", "'far", "ｆａｒ"], "far"),
        ("size", [2, 2.0, "2", "2,0", "+2", "2,00E+00"], 2),
        ("brave", ["yes", "ja", "x", True, "WAHR", 1], "yes"),
    ],
)
def test_a_value_may_be_typed_in_the_usual_ways(column, cells, value):
    assert [repr(value_of(column, cell)) for cell in cells] == [repr(value)] * len(cells)


@pytest.mark.parametrize("cell", [3, 3.0, "3", "3,0", "+3", "1W1 + 2", "'1d1+2", "1d1−1+3"])
def test_dice_may_be_a_number_or_notation(cell):
    assert odds(value_of("damage", cell).exact()) == {3: 1}


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("venom", "maybe", "neither yes nor no"),
        ("venom", 2, "neither yes nor no"),
        ("damage", "1d8+", "not dice notation: the notation ends too soon"),
        ("damage", "1d8+str", "not dice notation"),
        ("damage", "1d0", "not dice notation"),
        ("damage", "6-1", "has no dice"),
        ("damage", 2.5, "not a whole number"),
        ("damage", datetime.date(2026, 1, 6), "neither dice notation nor"),
        ("nerve", "half", "not a number"),
        ("nerve", "1.000", "units or thousands"),
        ("reach", "middling", "not one of close, far"),
        ("size", 3, "not one of 1, 2, 4"),
        ("lp", 0, "outside the limits"),
        ("ac", "1d4", "not a whole number"),
        ("ac", "", "is empty, and has no default"),
    ],
)
def test_a_cell_that_does_not_fit_is_named_with_its_row_and_column(column, cell, cause):
    with pytest.raises(OddsmithError, match=f"row 1, column '{column}': .*{cause}"):
        value_of(column, cell)


@given(
    st.sampled_from(["damage", "venom", "nerve", "reach", "ac"]),
    st.text("0123456789dWe+-/%.,x() ", max_size=6),
)
def test_any_cell_is_read_or_refused_with_its_place(column, cell):
    try:
        value_of(column, cell)
    except OddsmithError as error:
        assert f"row 1, column '{column}'" in str(error)


def test_a_slip_for_a_field_is_refused(read):
    with pytest.raises(OddsmithError, match="'armour' is missing, and 'armuor' is near it"):
        read("name,lp,ac,damage,armuor\nA,5,10,d4,1\n")


def test_a_row_of_totals_is_passed_over_whatever_stands_in_its_other_columns(read):
    with pytest.warns(UserWarning, match="line 4 .*passed over"):
        entries = read("name,lp,ac,damage,venom\nA,5,10,d4,x\nB,7,12,d6,x\nTotal,12,22,,2\n")
    assert [each.name for each in entries] == ["A", "B"]


def test_another_games_roster_is_pointed_to_its_system(read):
    with pytest.raises(OddsmithError, match=r"(?s)'attack' is missing.*try --rules entaria"):
        read("name,lp,melee,dodge,damage\nA,9,5,5,d6\n", None)
