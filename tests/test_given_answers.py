"""A condition on the command line, in targets and recipes, and in the app. Every form of answer names it."""

import io
import shutil

import openpyxl
import pandas as pd
import pytest
from matplotlib.text import Text
from playwright.sync_api import expect

from app_page import BRAWL, assert_the_command_gives_the_same, downloaded, rows, settled, visit, win
from oddsmith import (
    explore,
    fight,
    plot_distribution,
    plot_fight,
    plot_heatmap,
    plot_lines,
    roll,
    sweep,
    verify,
)
from pages import text_of
from support import ROOT

HOUSE = """
from oddsmith import d, rule

@rule
def attack(ac=4, die=4):
    face = d(6).throw()
    kind = "miss" if face < ac else "crit" if face == 6 else "plain"
    return {"damage": (d(die).throw() + face) * (face >= ac), "hit": face >= ac, "kind": kind}
"""
FIGHT = "examples/party.csv examples/boss.csv"


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "house.py").write_text(HOUSE, encoding="utf-8")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")


def one_line(text):
    return " ".join(text.split())


def test_a_table_names_its_condition_in_every_format(cli, tmp_path):
    ask = "table house.py:attack ac=4,6,7 --measure damage --given hit"
    note = "Given: hit. The chance of that is 16.67% to 50.00%"
    assert note in one_line(cli(ask).out) and note in one_line(cli(f"{ask} --format markdown").out)
    as_csv = cli(f"{ask} --format csv")
    saved = pd.read_csv(io.StringIO(as_csv.out))
    assert note in one_line(as_csv.err) and set(saved["given_that"]) == {"hit"}
    assert saved["value"].fillna(-1).tolist() == pytest.approx([7.5, 8.5, -1])
    document = cli(f"{ask} --format json").json
    assert document["given"] == "hit" and [row["value"] for row in document["rows"]] == pytest.approx(
        [7.5, 8.5, None]
    )
    assert [row["given_chance"] for row in document["rows"]] == pytest.approx([1 / 2, 1 / 6, 0])
    cli(f"{ask} -o odds.xlsx")
    assert note in str([list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "odds.xlsx")])
    cli(f"{ask} -o odds.pdf --lang de")
    assert "Gegeben: Treffer. Die Chance dafür ist 16,67" in one_line(text_of(tmp_path / "odds.pdf")[0])


def test_distributions_leave_out_the_cells_in_which_it_never_holds(cli):
    shown = one_line(cli("table house.py:attack ac=4..6 --distribution damage --given 'kind == plain'").out)
    assert "(AC 5) Given: kind == plain. The chance of that is 16.67%" in shown
    assert "Left out, since no case counts there: AC 6." in shown
    found = cli("odds 2d6 --given '>= 10' --given 'value != 12' --format json").json
    assert (found["mean"], found["given_chance"]) == pytest.approx((10.4, 5 / 36))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("table house.py:attack ac=7 --given hit", "attack (AC 7, die 4): no case counts"),
        ("plot house.py:attack ac=7,8 --given hit -o a.png", "there is nothing to plot"),
        ("odds 2d6 --given hit", "unknown measure 'hit'"),
        ("table house.py:attack --given 'hit &' --lang de", "die Bedingung 'hit &' ist nicht lesbar"),
        (f"fight {FIGHT} --given 'win and rounds < 1'", "no case counts"),
        (f"fight {FIGHT} --given win --advise", "--advise is about all cases"),
        (f"fight {FIGHT} --given win --replay", "goes without --given"),
        ("solve action_scenes.duel --best-buy --given win", "--best-buy is about all cases"),
        ("compare entaria.opposed --given success", "a ranking of readings is about all cases"),
        ("compare entaria --versus dice=2d6 --given success", "list of changes is about all cases"),
    ],
)
def test_what_cannot_be_answered_is_refused(cli, line, message):
    ran = cli(line)
    assert ran.status == 2 and message in one_line(ran.err)


def test_a_fights_characters_are_those_of_the_cells_that_count(cli, tmp_path):
    document = cli(f"fight {FIGHT} Ogre.lp=30,3 --given 'win and rounds == 1' --format json").json
    assert {row["Ogre.lp"] for row in document["characters"]} == {3}
    assert sum(row["dealt"] for row in document["characters"] if row["side"] == "party") == pytest.approx(3)
    cli(f"fight {FIGHT} --given 'not win' -o lost.pdf")
    page = one_line(text_of(tmp_path / "lost.pdf")[0])
    assert "Given not win: The party wins 0%" in page and "The chance of that is 0.38%" in page


def test_every_plot_names_its_condition():
    frame = sweep("d6 + a - b", a=range(3), b=range(3), given=">= 7")
    lost = fight(*(ROOT / name for name in FIGHT.split()), given="not win")
    for draw, words in [
        (lambda: plot_lines(frame), "value ≥ 7"),
        (lambda: plot_heatmap(frame), "value ≥ 7"),
        (lambda: plot_distribution(roll("2d6").exact().given(">= 7")), "value ≥ 7"),
        (lambda: plot_fight(lost)[0], "not win"),
    ]:
        texts = one_line(" ".join(text.get_text() for text in draw().figure.findobj(Text)))
        assert f"given {words}" in texts and f"Given: {words}. The chance of that is" in texts


OWN = """
from oddsmith import d, given, rule

@rule(usual={"need": range(1, 9), "bonus": range(3)}, bought=["need", "bonus"])
def lucky(need, bonus):
    face = d(6).throw()
    given(face >= need)
    return {"total": face + bonus, "of_a_five": bonus if face == 5 else None}
"""


@pytest.mark.parametrize(
    "line",
    ["review own.py --all", "solve own.py:lucky need=3 bonus=0 --best-buy", "table own.py:lucky bonus=0"],
)
def test_every_answer_names_a_rules_own_condition_and_bears_its_empty_cells(cli, tmp_path, line):
    (tmp_path / "own.py").write_text(OWN, encoding="utf-8")
    shown = one_line(cli(line).out)
    assert "Given: face >= need. The chance of that is" in shown and "“of a five” applies in" in shown
    assert "nan" not in shown and "infinit" not in shown and "∞" not in shown


def test_a_purchase_after_which_no_case_counts_is_not_the_best_buy(cli, tmp_path):
    (tmp_path / "own.py").write_text(OWN, encoding="utf-8")
    assert cli("solve own.py:lucky need=6 bonus=0 --best-buy --format json").json["solution"] == {"bonus": 1}
    assert "no figure to start from" in cli("solve own.py:lucky need=7 bonus=0 --best-buy").err


def test_sliders_in_a_notebook_take_a_condition():
    odds = explore("d6 + bonus", bonus=[0, 1], given=">= 6").children[-1].value
    assert "given value &gt;= 6" in odds and "The chance of that is 33.33%" in odds


def write(tmp_path, name, kind, *entries, head=""):
    text = "".join(f"[[{kind}]]\n{entry}\n" for entry in entries)
    (tmp_path / name).write_text(f"format = 1\n{head}\n{text}", encoding="utf-8")
    return tmp_path / name


TARGET = 'name = "Hits hurt"\nrule = "house.py:attack"\ngiven = "hit"\n'


def test_a_target_is_about_the_cases_that_are_given(cli, tmp_path):
    entries = (TARGET + f'parameters = {{ ac = "4..7" }}\nmin = {least}' for least in (7.5, 8))
    met, missed = verify(path := write(tmp_path, "t.toml", "target", *entries))
    assert (met.status, met.value, met.where, missed.status) == (
        "met",
        pytest.approx(7.5),
        {"ac": 4},
        "missed",
    )
    assert (met.condition, met.condition_chance) == ("hit", pytest.approx(0.5))
    assert "never holds: hit" in one_line(cli("verify t.toml").out)
    write(tmp_path, "t.toml", "target", TARGET + 'parameters = { ac = "4..7" }\nmin = 1')
    assert verify(path, method="simulate", trials=200)[0].status == "undecided"
    write(tmp_path, "t.toml", "target", TARGET + "parameters = { ac = 7 }\nmin = 1")
    assert "Hits hurt" in (error := cli("verify t.toml").err) and "no case counts" in error


def test_tuning_does_not_meet_a_target_by_making_its_condition_impossible(cli, tmp_path):
    write(tmp_path, "t.toml", "target", TARGET + "min = 8.5")
    assert cli("tune t.toml --vary ac=7,4,5,6 --format json").json["solution"] == {"ac": 6}


def test_each_kind_of_section_says_what_is_given(cli, tmp_path):
    about = 'rule = "house.py:attack", parameters = { ac = "4..7" }'
    sections = [
        'kind = "table"\ntitle = "Hits"\ngiven = "hit"\n' + about.replace(", p", "\np"),
        'kind = "plot"\nstyle = "distribution"\ngiven = "damage > 8"\n' + about.replace(", p", "\np"),
        f'kind = "strip"\nrow = [{{ label = "All", {about} }}, '
        f'{{ label = "Some", given = "kind == crit", {about} }}]',
        'kind = "fight"\nparty = "examples/party.csv"\nfoes = "examples/boss.csv"\ngiven = "win"',
    ]
    write(tmp_path, "r.toml", "section", *sections, head='title = "Given"')
    assert cli("report r.toml -o r.pdf").status == 0
    pages = one_line(" ".join(text_of(tmp_path / "r.pdf")))
    for condition in ("hit", "damage > 8", "kind = crit", "win"):
        assert f"Given: {condition}. The chance of that is" in pages
    assert "Some, given kind = crit" in pages and "nan" not in pages
    write(tmp_path, "r.toml", "section", sections[0].replace('"hit"', '"hit >"'), head='title = "Given"')
    assert "cannot read the condition" in (error := cli("report r.toml -o r.pdf").err) and "Hits" in error


def test_the_app_takes_a_condition_on_dice_and_marks_a_mistake(page, cli, tmp_path):
    visit(page, "dice", dice={"expressions": ["2d6"]})
    page.get_by_label("Given that").fill(">= ")
    expect(page.get_by_label("Given that")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Given that").fill(">= 11")
    assert [row[:2] for row in rows(settled(page))] == [["11", "66.67%"], ["12", "33.33%"]]
    page.reload()
    expect(page.get_by_label("Given that")).to_have_value(">= 11")
    expect(settled(page)).to_contain_text("The chance of that is 8.33%")
    assert_the_command_gives_the_same(settled(page), cli, tmp_path)


def test_in_the_app_each_rule_keeps_its_condition_and_a_review_goes_without(page):
    visit(
        page,
        "rules",
        rules={"settings": {"attribute": "6"}, "suggested": {"attribute": "1..12", "wm": "-2..2"}},
    )
    page.get_by_label("Given that").fill("success")
    expect(settled(page)).to_contain_text("Given: success. The chance of that is 50.00%")
    page.get_by_label("Rule").first.select_option(label="Opposed roll")
    expect(page.get_by_label("Given that")).to_be_empty()
    page.get_by_label("Rule").first.select_option(label="Check")
    expect(page.get_by_label("Given that")).to_have_value("success")
    page.get_by_role("radio", name="Review").check()
    expect(page.get_by_label("Given that")).to_be_hidden()
    expect(settled(page)).not_to_contain_text("Given: ")


def test_the_app_takes_a_condition_on_a_fight_in_german(page):
    visit(page, "fight", german=True, fight=BRAWL)
    page.get_by_label("Gegeben").fill("nicht Sieg")
    assert one_line(win(page)) == "0 %"
    sheet = one_line(text_of(downloaded(settled(page), "PDF-Blatt"))[0])
    assert "Gegeben: nicht Sieg. Die Chance dafür ist" in sheet
