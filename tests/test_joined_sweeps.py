"""Sweeps that pandas has filtered, merged or concatenated are shown rightly, or say what is unknown."""

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from oddsmith import OddsmithError, export, plot_heatmap, plot_lines, rank_readings, sweep, table
from oddsmith.games import entaria
from oddsmith.output.pivots import pivots


def words(shown):
    return " ".join(str(shown).split())


def check(**settings):
    return sweep(entaria.check, **{"attribute": [6, 12], "measure": "success"} | settings)


@pytest.fixture
def joined():
    return pd.concat([check(), check(natural_one="counts")])


def test_a_sweep_without_a_readings_column_keeps_its_rows(joined):
    text = words(table(joined))
    assert "success, in %" in text and "not given counts 6 50.0 50.0 12 91.7 100" in text
    assert "no value for natural one" in text and "readings not shown, are unknown" in text
    assert "nicht angegeben" in words(table(joined, lang="de"))


def test_without_the_column_that_marks_chances_they_are_plain_numbers_until_they_are_named(joined):
    del joined["is_event"]
    assert "12 0.917 1.000" in words(table(joined)) and "chances is unknown" in words(table(joined))
    joined.attrs["events"] = ["success"]
    assert "12 91.7 100" in words(table(joined)) and "chances is unknown" not in words(table(joined))


def test_a_gap_in_a_column_of_whole_numbers_leaves_the_others_whole():
    assert "not given +2 6 50.0 66.7" in words(table(pd.concat([check(), check(wm=2)])))


def test_a_merged_sweep_owns_up_to_its_lost_seed_and_calls_nothing_impossible():
    frame = sweep("10d6 >= n", n=[10, 60], method="simulate", trials=1000, seed=1)
    text = words(table(frame.merge(pd.DataFrame({"n": [10, 60]}))))
    assert "seed unknown" in text and "mean" not in text
    assert "10 >99.63%" in text and "60 <0.37%" in text


def test_plots_and_workbooks_say_the_same(joined, tmp_path):
    ax = plot_lines(joined, ax=Figure().add_subplot())
    assert [list(line.get_ydata()) for line in ax.lines] == [pytest.approx([1 / 2, p]) for p in (11 / 12, 1)]
    assert "mean" not in ax.get_ylabel() and any("unknown" in each.get_text() for each in ax.texts)
    heat = plot_heatmap(joined, ax=Figure().add_subplot())
    assert [each.get_text() for each in heat.texts[:4]] == ["50", "50", "92", "100"]
    export(joined, tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.active.max_row == 5 and "unknown" in str(list(book["Method"].values))


def test_two_values_for_one_cell_are_refused_until_a_column_tells_them_apart():
    first, second = check(), sweep(entaria.two_rolls, attribute=[6, 12], measure="success")
    assert str(table(pd.concat([first, first]))) == str(table(first))
    with pytest.raises(OddsmithError, match=r"different values for attribute 6.*variant"):
        table(pd.concat([first, second]))
    assert "6 50.0 25.0" in words(table(pd.concat([first.assign(variant="a"), second.assign(variant="b")])))


def test_two_sweeps_merged_side_by_side_are_refused_by_what_they_lack():
    with pytest.raises(OddsmithError, match="it lacks value, low"):
        table(check().merge(check(wm=1), on=["attribute", "measure"]))


def test_a_filtered_sweep_names_only_the_reading_that_is_left():
    frame = check(natural_one=["fails", "counts"])
    assert "Readings: natural_one=counts." in words(table(frame[frame["natural_one"] == "counts"]))


def test_nullable_columns_give_the_same_table():
    frame = check(wm=[0, 1], method="simulate", trials=100, seed=1)
    assert str(table(frame.convert_dtypes())) == str(table(frame))


def test_joined_rankings_say_that_their_method_is_unknown():
    ranked = pd.concat([rank_readings(entaria.check), rank_readings(entaria.opposed)])
    assert "The method and the other readings are unknown" in words(table(ranked))


def test_sweeps_of_two_rules_keep_their_chances_and_their_means_through_a_file(tmp_path):
    fear = sweep(entaria.fear, intelligence=6).rename(columns={"intelligence": "attribute"})
    export(pd.concat([check(attribute=6), fear]), tmp_path / "both.csv")
    text = words(table(pd.read_csv(tmp_path / "both.csv")))
    assert "50.00%" in text and "1.000" in text and "chances is unknown" not in text


@given(st.lists(st.tuples(*[st.sampled_from([None, 1, 2, 3])] * 4), min_size=1, unique=True))
def test_every_row_lands_in_its_own_cell(keys):
    frame = pd.DataFrame(keys, columns=list("abcd")).assign(
        measure="m", value=range(len(keys)), low=0, high=0, method="exact", trials=0, unresolved=0
    )
    found = {}
    for each in pivots(frame, "a", "b", ["m"]):
        rest = [each.where.get(name, keys[0][place]) for place, name in ((2, "c"), (3, "d"))]
        for a, line in zip(each.row_values, each.values, strict=True):
            found |= {(a, b, *rest): v for b, v in zip(each.column_values, line, strict=True) if v >= 0}
    assert found == {key: place for place, key in enumerate(keys)}
