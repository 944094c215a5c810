"""Rows and files that only their writer can explain are refused, with a way to say what they are."""

import re
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from oddsmith import OddsmithError
from oddsmith.inputs.characters import party_of_any_game
from oddsmith.inputs.roster_preview import preview, row_kinds
from oddsmith.inputs.systems import find_system
from support import ROSTERS, rows_of

HEADER = "name,attack,reflex,constitution,lp\n"
TABLES = {
    "Average": HEADER + "Weak,2,2,2,4\nStrong,4,4,4,8\nAverage,3,3,3,6\n",
    "Troll": HEADER + "Goblin,2,2,1,3\nOrc,3,1,3,6\nTroll,5,3,4,9\n",
    "Chief": HEADER + "Goblin,2,2,2,3\nGoblin,2,2,2,3\nChief,4,4,4,6\n",
    "Total": HEADER + "Goblin,2,2,1,3\nOrc,3,1,3,6\nTotal,1,1,1,1\n",
}
SYSTEM = find_system(None)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names(source):
    return [row["name"] for row in rows_of(source)]


def offers(source, read=rows_of):
    """The paths that the refusal offers."""
    with pytest.raises(OddsmithError) as caught:
        read(source)
    return re.findall(r'"([^"]+#[^"]+)"', str(caught.value))


@pytest.mark.parametrize("name", TABLES)
def test_a_doubtful_row_is_refused_and_either_offer_settles_it(name):
    Path("foes.csv").write_text(TABLES[name])
    kept, dropped = offers("foes.csv")
    assert names(kept) == [*names(dropped), name] and len(names(dropped)) == 2
    assert offers("foes.csv", party_of_any_game) == [kept, dropped]
    assert party_of_any_game(kept).names == names(kept)


@pytest.mark.parametrize("name", TABLES)
def test_a_column_settles_it_in_the_table_itself(name):
    Path("foes.csv").write_text(TABLES[name])
    frame = pd.read_csv("foes.csv")
    assert names(frame.assign(row_type=[None, None, "fighter"]))[2:] == [name]
    assert names(frame.assign(Zeilenart=[None, None, "Summe"]))[2:] == []
    with pytest.raises(OddsmithError, match="'maybe' is no type of row"):
        names(frame.assign(row_type=[None, None, "maybe"]))


def filtered_workbook():
    book = openpyxl.Workbook()
    for line in (HEADER + "Wolf,3,3,2,4\nDragon,9,5,9,40\nBear,4,2,5,9\n").splitlines():
        book.active.append(line.split(","))
    book.active.auto_filter.ref = "A1:E4"
    book.active.row_dimensions[3].hidden = True
    book.save("foes.xlsx")
    return "foes.xlsx"


def test_rows_that_a_filter_hides_are_refused_until_they_are_taken_or_left():
    visible, every = offers(path := filtered_workbook())
    assert (names(visible), names(every)) == (["Wolf", "Bear"], ["Wolf", "Dragon", "Bear"])
    assert names(f"{path}#Dragon") == ["Dragon"]


def test_a_preview_tells_what_reading_would_refuse_or_pass_over():
    assert [row.kind for row in preview(filtered_workbook(), SYSTEM).rows] == ["fighter", "hidden", "fighter"]
    Path("t.csv").write_text(
        "Title\nMonster,attack,reflex,Zäh\nWeak,2,2,2\nStrong,4,x,4\nAverage,3,2,3\n", "utf-8"
    )
    found = preview("t.csv", SYSTEM)
    assert found.columns == ["name", "attack", "reflex", None]
    assert (found.missing, found.passed_over, found.default_lp) == (["constitution"], ["Zäh"], 6)
    assert [(row.kind, list(row.faults)) for row in found.rows] == [
        ("fighter", []),
        ("fighter", ["reflex"]),
        ("doubtful", []),
    ]
    settled = preview("t.csv", SYSTEM, ["name", "attack", "reflex", "lp"])
    assert (settled.passed_over, settled.default_lp, settled.rows[0].cells["lp"]) == ([], None, "2")
    assert [kind for kind, _ in row_kinds([row.cells for row in settled.rows], SYSTEM)][2] == "doubtful"


def test_a_preview_of_a_table_without_headings_loses_no_row():
    Path("t.csv").write_text("Ogre,12,5,1\nWolf,4,3,3\n")
    found = preview("t.csv", SYSTEM)
    assert (found.header, [row.cells for row in found.rows]) == (
        [""] * 4,
        [{"name": "Ogre"}, {"name": "Wolf"}],
    )


GERMAN = "Name;Angriff;Reflex;Konstitution;LP;Rüstung\n", "Höhlentroll;5;1;5;12;4\n"


def test_a_file_from_excel_on_a_mac_is_read(cli):
    Path("mac.csv").write_bytes("".join(GERMAN).encode("mac_roman"))
    Path("plain.csv").write_text("".join(GERMAN), "utf-8")
    mac, plain = (
        cli("fight --rules action_scenes.options", ROSTERS / "party.csv", name)
        for name in ("mac.csv", "plain.csv")
    )
    assert mac.out == plain.out and "Höhlentroll" in mac.out


@pytest.mark.parametrize(
    "encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8"), ("utf-8-sig", "cp1252"), ("utf-8", "mac_roman")]
)
def test_a_file_that_mixes_encodings_is_refused(encodings):
    Path("mixed.csv").write_bytes(b"".join(map(str.encode, GERMAN, encodings)))
    with pytest.raises(OddsmithError, match=r"line [12]: the file mixes encodings"):
        rows_of("mixed.csv")


@pytest.mark.parametrize("heading", ["RÃ¼stung", "RŸstung", "R¸stung", "R?stung", "R\ufffdstung"])
def test_a_heading_that_was_garbled_before_is_not_passed_over(cli, heading):
    Path("foes.csv").write_text("".join(GERMAN).replace("Rüstung", heading), "utf-8")
    assert "'armour' with garbled letters" in cli("fight --rules action_scenes.options foes.csv foes.csv").err


@pytest.mark.parametrize("command", ["fight", "table"])
def test_a_spreadsheet_of_another_format_is_refused_for_that(cli, command):
    with zipfile.ZipFile("foes.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    assert ".ods is a format that is not read" in cli(command, ROSTERS / "party.csv", "foes.ods#2 Orc").err
    assert ".ods is a format that is not read" in cli(command, "foes.ods#2 Orc", ROSTERS / "party.csv").err


@pytest.mark.parametrize("name", ["A>B", "E=mc", "Ork: Chef", "Big  Ork", "Wolf (alt)", "St. Georg", "<7>"])
def test_any_name_can_be_picked_set_solved_for_and_struck_first(cli, name):
    Path("foes.csv").write_text(f"{HEADER}Rat,1,1,1,1\n{name},4,2,3,5\n")
    assert names(f"foes.csv#2 {name}") == [" ".join(name.split())]
    words = ROSTERS / "party.csv", "foes.csv", "order=party"
    wins = [
        row["value"]
        for row in cli("table --measure win --format json", *words, f"{name}.lp=1,9").json["rows"]
    ]
    assert wins[0] > wins[1]
    solved = cli(f"solve --target {wins[1]:.6f}", *words, "--for", f"{name}.lp=8..10")
    assert "LP 9" in solved.out, solved.err
    assert cli("fight", *words, f"party.targeting={name}>Rat").status == 0


def test_a_preview_keeps_a_short_first_fighter_and_finds_unknown_headings_below_a_title():
    Path("t.csv").write_text("Rat\t1\nOgre\t12\t5\t1\t5\n")
    assert [row.texts[0] for row in preview("t.csv", SYSTEM).rows] == ["Rat", "Ogre"]
    Path("t.csv").write_text("Level\t3\nWho\tHieb\tZaeh\nOgre\t12\t5\n")
    assert preview("t.csv", SYSTEM).header == ["Who", "Hieb", "Zaeh"]
