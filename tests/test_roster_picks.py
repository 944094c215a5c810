"""Taking rows and columns from a table that was not made for us."""

import openpyxl
import pytest

from oddsmith import OddsmithError
from oddsmith.inputs.characters import party_of_any_game
from oddsmith.inputs.rosters import read_roster
from oddsmith.inputs.systems import find_system
from oddsmith.text.language import speaking
from support import DATA, ROSTERS, odds, rows_of

BESTIARY = """Bestiarium;;;;;;;
Name;Typ;HG;Parade;TP;Angriff;Initiative;Notizen
Goblin;Humanoid;1/4;2;7 (2W6);3;+2;feige
Ork;Humanoid;1/2;3;15;4;+1;
Drache, rot;Drache;17;5;256;9;0;"speit Feuer; fliegt"
7 Zwerge;Schwarm;2;1;21;2;-1;
Geist;Untot;4;–;siehe Text;keiner;;
Wolf;Tier;1;3;5;3;0;
Wolf;Tier;2;3;9;4;0;
""" + "".join(f"Ratte {n};Tier;0;1;1;1;0;\n" for n in range(3500))
COLUMNS = "reflex=Parade,constitution=3"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "bestiary.csv"
    path.write_text(BESTIARY, encoding="cp1252")
    return path


def brief(source):
    names = ("name", "count", "attack", "reflex", "constitution", "lp")
    return [tuple(row[name] for name in names) for row in rows_of(source)]


@pytest.mark.parametrize("goblins", ["3 Goblin", "3xGoblin", "3x goblin", "3 × Goblin", "3*GOBLIN"])
def test_rows_are_picked_by_name_in_order_and_the_others_may_hold_anything(table, goblins):
    assert brief(f"{table}#drache rot, {goblins},7 Zwerge,2 7 Zwerge,{COLUMNS}") == [
        ("Drache, rot", 1, 9, 5, 3, 256),
        ("Goblin", 3, 3, 2, 3, 7),
        ("7 Zwerge", 1, 2, 1, 3, 21),
        ("7 Zwerge", 2, 2, 1, 3, 21),
    ]


def test_what_is_said_after_the_path_replaces_a_column_of_the_table(table):
    assert brief(f"{table}#Geist,Reflexe=HG,kon=hg,lp=4,attack=-1") == [("Geist", 1, -1, 4, 4, 4)]


def test_a_picked_row_keeps_its_own_count_unless_one_is_given():
    path, system = DATA / "examples" / "monsters.csv", find_system(DATA / "examples" / "skirmish.py")
    spider, troll = read_roster(f"{path}#Spider,5 Troll,damage=max(d1,min(2,3))", system).entries
    assert (spider.count, troll.count, odds(troll.values["damage"].exact())) == (2, 5, {2: 1})


def test_a_table_without_one_known_heading_is_read_once_they_are_named(tmp_path):
    (path := tmp_path / "t.csv").write_text("Liste, neu\nWesen;Hieb;Parade\n# Wald\nElch;4;2\nSumme;4;2\n")
    with pytest.warns(UserWarning, match="line 5 .*passed over"):
        assert brief(f"{path}#name=Wesen,attack=Hieb,{COLUMNS}") == [("Elch", 1, 4, 2, 3, 6)]
    assert party_of_any_game(f"{path}#name=Wesen,Elch")[:2] == (["Elch"], {"Hieb": [4], "Parade": [2]})


def test_a_workbooks_sheet_comes_first_and_may_have_a_comma(tmp_path):
    book = openpyxl.Workbook()
    for attack, name in enumerate(["Wald", "Wald, tief"]):
        sheet = book.create_sheet(name)
        for row in (["Name", "Angriff", "Parade", "TP"], ["Elch", attack, 2, 9], ["Reh", 1, 1, 1]):
            sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert brief(f"{path}#Wald,2 Elch,{COLUMNS}") == [("Elch", 2, 0, 2, 3, 9)]
    assert brief(f"{path}#Wald, tief#Elch,{COLUMNS}") == [("Elch", 1, 1, 2, 3, 9)]
    with pytest.raises(OddsmithError, match=r"unknown sheet 'Walt'. Did you mean 'Wald'"):
        rows_of(f"{path}#Walt")


@pytest.mark.parametrize(
    ("picks", "message"),
    [
        (f"Gobblin,{COLUMNS}", "unknown name 'Gobblin'. Did you mean 'Goblin'"),
        (f"Wolf,{COLUMNS}", "'Wolf' stands in line 8 and in line 9"),
        (f"Geist,{COLUMNS}", "line 7, column 'TP': 'siehe Text' is not a whole number"),
        ("Ork,reflex=Typ,constitution=3", r"(?s)'reflex \(Typ\)': 'Humanoid' is not a .*reflex=HEADING"),
        ("Ork,reflex=Parde", "reflex=Parde: unknown column 'Parde'. Did you mean 'Parade'"),
        ("Ork,relfex=Parade", "unknown column 'relfex'. Did you mean 'reflex'"),
        ("Ork,reflex=Parade,constitution=900", "'900' is outside the limits"),
        ("Ork,reflex=Parade,reflex=HG", "reflex is given twice"),
        (f"1001 Ork,{COLUMNS}", "limit"),
        (COLUMNS, '(?s)limit of 1,000 fighters.*name them.*#3 NAME,NAME,reflex=Parade,constitution=3"'),
    ],
)
def test_a_bad_pick_is_refused_with_its_cause(table, picks, message):
    with pytest.raises(OddsmithError, match=message):
        rows_of(f"{table}#{picks}")


def test_a_missing_column_is_told_with_the_tables_own_and_the_way_on(table):
    with pytest.raises(OddsmithError) as english:
        rows_of(f"{table}#Ork")
    for part in ("'reflex' is missing", "'HG', 'Parade', 'TP'", "#Ork,reflex=HEADING,constitution=HEADING"):
        assert part in str(english.value)
    with speaking("de"), pytest.raises(OddsmithError, match="Zeile 2: Die Spalte 'reflex' fehlt"):
        rows_of(table)


def test_a_heading_that_means_something_else_is_not_offered_as_a_slip(table):
    with pytest.raises(OddsmithError, match="ac=HEADING") as caught:
        read_roster(table, find_system(DATA / "examples" / "skirmish.py"))
    assert "attacks" not in str(caught.value)  # Angriff is one letter from Angriffe


def test_a_fight_with_picked_foes_is_the_fight_with_a_roster_of_them(cli, table, tmp_path):
    (tmp_path / "foes.csv").write_text("name,count,attack,reflex,con,lp,ini\nGoblin,1,3,2,3,7,2\n")
    picked, typed = (
        cli("fight --format json", ROSTERS / "party.csv", foes).json
        for foes in (f"{table}#Goblin,{COLUMNS}", "foes.csv")
    )
    assert picked.pop("assumptions") != typed.pop("assumptions")  # which name the other columns
    assert picked == typed


@pytest.mark.parametrize("cell", ["14 (+2)", "3 (5)", "(2W6)", "7 (2W6) + 1"])
def test_a_second_number_in_brackets_is_no_remark(tmp_path, cell):
    (tmp_path / "t.csv").write_text(f"name;attack;reflex;con\nA;{cell};3;3\n")
    with pytest.raises(OddsmithError, match="not a whole number"):
        rows_of(tmp_path / "t.csv")


def test_a_column_that_may_be_the_count_or_a_rows_number_is_refused_unless_it_runs_from_one(tmp_path):
    path, table = tmp_path / "foes.csv", "name,attack,reflex,constitution,No.\nRat,1,1,1,{}\nBat,1,1,1,{}\n"
    path.write_text(table.format(1, 2))
    assert [row["count"] for row in rows_of(path)] == [1, 1]
    path.write_text(table.format(4, 2))
    with pytest.raises(OddsmithError, match=r"(?s)may say how many.*#count=No\."):
        rows_of(path)
    assert [row["count"] for row in rows_of(f"{path}#count=No.")] == [4, 2]
    assert [row["count"] for row in rows_of(f"{path}#count=1")] == [1, 1]
