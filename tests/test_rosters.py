import datetime
import warnings
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import OddsmithError
from oddsmith.inputs.characters import party_of_any_game, party_of_fighters
from oddsmith.inputs.files import decoded
from support import ROSTERS, rows_of

CLEAN = (ROSTERS / "party.csv").read_text(encoding="utf-8")
PARTY = rows_of(ROSTERS / "party.csv")
ROWS = [["name", "attack", "reflex", "constitution", "lp"], ["Kriegerin", 4, 2, 4, 6], ["Späher", 3, 4, 2, 6]]


@pytest.fixture
def read(tmp_path):
    def from_content(content, name="party.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return rows_of(tmp_path / name)

    return from_content


def workbook(path, *sheets, merge=None):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(path)
    return path


def test_german_excels_file_is_the_same_party():
    assert rows_of(ROSTERS / "party-german-excel.csv") == PARTY


def test_attack_and_reflex_follow_from_body_and_dexterity():
    party = party_of_fighters(ROSTERS / "party-attributes.tsv")
    assert party.names == ["Kriegerin"]
    assert party.traits == {"attack": [4], "reflex": [2], "constitution": [4], "medicine": [None], "lp": [6]}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bad-word.csv", r"bad-word.csv, line 3, column 'attack': 'drei'"),
        ("bad-two-columns.csv", "'attack' and 'Angriff' are the same column"),
        ("bad-typo.csv", "'constitution' is missing, and 'constitutoin' is near it"),
    ],
)
def test_the_bad_samples(name, message):
    with pytest.raises(OddsmithError, match=message):
        rows_of(ROSTERS / name)


SAVED = {
    **{
        encoding: CLEAN.encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac_roman")
    },
    **{f"separator {each!r}": CLEAN.replace(",", each) for each in (";", "\t", "|", ", ")},
    **{f"line end {each!r}": CLEAN.replace("\n", each) for each in ("\r\n", "\r", "\n\n")},
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Our party, as of March\n\n" + CLEAN,
    "short forms": CLEAN.replace("constitution,lp", " KON ,HP (max)"),
    "decomposed umlaut": CLEAN.replace("ä", "a\u0308"),
    "numbers": CLEAN.replace(",4,2,4,", ',"4,0",+2,4.00,'),
    "DOS end mark": CLEAN.encode() + b"\x1a",
    "DOS end mark in Windows-1252": CLEAN.encode("cp1252") + b"\x1a" * 20,
    **{
        f"title {title} in {encoding}": f"{title}\n{CLEAN}".encode(encoding)
        for title in ("BM-Runde", "MZ 3", "OTTOs Gruppe", "ID3", "PAR1")  # as pictures and programs start
        for encoding in ("utf-8", "cp1252")
    },
    "Markdown": "".join(
        f"| {row} |\n" for row in CLEAN.replace("\n", "\n---,---,---,---,---\n", 1).splitlines()
    ).replace(",", " | "),
    "control characters in Windows-1252": (CLEAN + "# \x1e\x1f\x07\x1b\x1e\x1f\n").encode("cp1252"),
    "padding": CLEAN + "\x00" * 40,
    "umlaut far down": ("\n" * 300_000 + CLEAN).encode("cp1252"),
    "repeated header": CLEAN.replace("Späher", CLEAN.splitlines()[0] + "\nSpäher"),
    "comment": CLEAN + "# ask Anna about her shield\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_is_the_same_party(read, content):
    assert read(content) == PARTY


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
@pytest.mark.parametrize("name", ["Bär", "Schütze", "José", "Zoë", "Señor", "Weißbart", "Nazgûl", "Dúnadan"])
def test_a_name_in_a_short_file_is_read_rightly_or_shown_in_both_readings(read, name, encoding):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        (entry,) = read(f"name,attack,reflex,constitution\r\n{name},3,3,3\r\n".encode(encoding))
    is_named = [f"“{entry['name']}” may have been meant as “{name}”" in str(each.message) for each in said]
    assert is_named == [True] if entry["name"] != name else not said


def test_signs_and_a_character_called_na(read):
    entries = read("Name;Angriff;Reflexe;Kon;Ini\nNA;3;3;3;–1\nnull;3;3;3;−2\n007;3;3;3;±0\n")
    assert [(each["name"], each["initiative"]) for each in entries] == [("NA", -1), ("null", -2), ("007", 0)]


def test_scientific_notation_is_read_if_it_is_whole(read):
    (entry,) = read("```csv\nName;Angriff;Reflexe;Kon;LP;Ini\nA;3E+00;3,00E+00;3;1,2E+01;-1.0e+00\n```\n")
    assert [entry[name] for name in ("attack", "reflex", "lp", "initiative")] == [3, 3, 12, -1]
    with pytest.raises(OddsmithError, match="'3,5E\\+00' is not a whole number"):
        read("Name;Angriff;Reflexe;Kon\nA;3,5E+00;3;3\n")


def test_all_bad_cells_are_listed_together(read):
    with pytest.raises(OddsmithError) as caught:
        read('title\n\nname,attack,reflex,constitution,lp\n"A\nB",x,2,,1.000\nC,4.5,2,3,0\n')
    places = [line.split("party.csv, ")[1].split(":")[0] for line in str(caught.value).splitlines()]
    assert sorted(places) == [
        f"line {line}, column '{name}'"
        for line, name in ((4, "attack"), (4, "constitution"), (4, "lp"), (6, "attack"), (6, "lp"))
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (
            b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256)),
            "no text file; a roster is a CSV, TSV or xlsx file",
        ),
        (b"BM6\x04\x00\x00\x00\x00\x00\x006\x00\x00\x00(" + bytes(range(256)) * 4, "no text file"),
        (b"MZ\x90\x00\x03\x00\x00\x00\x04\x00\x00\x00\xff\xff" + bytes(range(256)) * 4, "no text file"),
        ('[\n  {"name": "A", "attack": 3}\n]', "is JSON.*CSV, TSV or xlsx"),
        ('{"columns":["x","name","attack","reflex","con","y"]}', "is JSON.*CSV, TSV or xlsx"),
        ("- name: A\n  attack: 3\n", "no header.*CSV, TSV or xlsx"),
        (CLEAN.splitlines()[0], "no fighters"),
        (CLEAN.replace("lp", "LP now"), "'lp' is missing, and 'LP now' is near"),
        (CLEAN.replace("lp", "Initative"), "'initiative' is missing"),
        (CLEAN.replace("lp", "cuont"), "'count' is missing"),
        (CLEAN.replace("reflex,", "speed,"), "'reflex' is missing"),
        (CLEAN.replace(",4,2", ",4,0,2"), "more cells than the header"),
        (CLEAN.replace("Kriegerin", '"Kriegerin'), "line 2: a quotation mark is never closed"),
        (CLEAN + "Total,1,2,3,4\n", "row of totals"),
        (CLEAN + "Goblin,3,3,3,3\n" * 999, "limit of 1,000 fighters"),
        ("name,count,attack,reflex,constitution\nA,600,1,1,1\nB,401,1,1,1\n", "limit of 1,000 fighters"),
        (CLEAN.replace("lp", "lp" + ",x" * 1020), "limit of 1,024 columns"),
        (CLEAN + "\n" * 10_000_000, "limit of 10 MB"),
    ],
    ids=lambda value: str(value)[-24:].strip(),
)
def test_a_bad_file_is_refused(read, content, message):
    with pytest.raises(OddsmithError, match=message):
        read(content)


def test_a_thousand_fighters_are_fine(read):
    assert len(read(CLEAN + "Goblin,3,3,3,3\n" * 998)) == 1000


def test_a_dataframe_with_gaps_or_with_names_as_its_index():
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0]).assign(lp=[6, None], notes=["x", None])
    assert rows_of(frame) == rows_of(frame.set_index("name")) == PARTY


def test_a_workbook_with_a_title_notes_and_merged_cells(tmp_path):
    rows = [["Party"], [], *([None, *row] for row in ROWS)]
    rows[3][5] = 9
    path = workbook(tmp_path / "party.xlsx", [["Read me"]], rows, merge="F4:F5")
    assert rows_of(path) == [each | {"lp": 9} for each in PARTY]


def test_two_rosters_in_one_workbook_must_be_told_apart(tmp_path):
    path = workbook(tmp_path / "book.xlsx", ROWS[:2], ROWS)
    with pytest.raises(OddsmithError, match="pick one as"):
        rows_of(path)
    assert rows_of(f"{path}#S1") == PARTY


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("=2+4", "formula without a saved result"),
        (datetime.date(2026, 1, 6), "not a whole number"),
        (True, "not a whole number"),
    ],
)
def test_a_workbooks_odd_cell_is_never_a_silent_default(tmp_path, cell, message):
    with pytest.raises(OddsmithError, match=f"line 2, column 'lp'.*{message}"):
        rows_of(workbook(tmp_path / "party.xlsx", [ROWS[0], [*ROWS[1][:4], cell]]))


def test_what_is_no_workbook_or_unpacks_too_large_is_refused(read, tmp_path):
    with pytest.raises(OddsmithError, match="not a readable xlsx"):
        read(CLEAN, "party.xlsx")
    with zipfile.ZipFile(tmp_path / "large.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10_000_001)
    with pytest.raises(OddsmithError, match="unpacks to more than the limit"):
        rows_of(tmp_path / "large.xlsx")


def test_a_row_of_a_party_needs_a_name(tmp_path):
    (tmp_path / "party.csv").write_text("Name;Mut;Kraft\n;1;\nRon;5;7\n")
    with pytest.raises(OddsmithError, match="line 2, column 'Name': is empty"):
        party_of_any_game(tmp_path / "party.csv")


def test_a_party_of_another_game_keeps_its_own_attributes(tmp_path):
    (tmp_path / "party.csv").write_text(
        "Name;Stärke;Geschick;LP;Notiz\nRon;5;7;20;Dieb\nLikron;9;;30;\n", encoding="cp1252"
    )
    assert party_of_any_game(tmp_path / "party.csv")[:2] == (
        ["Ron", "Likron"],
        {"Stärke": [5, 9], "dexterity": [7, None]},
    )


@given(
    st.text("abcxyzäöüßéÄÖÜñø -", min_size=1, max_size=12),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_a_short_roster_is_decoded_as_it_was_saved(name, encoding):
    text = f"name,attack,reflex,con\nK{name}x,3,3,3\n"
    assert decoded(text.encode(encoding), "party.csv") == text


@pytest.mark.parametrize(
    "heading", ["int", "INT", "In", "GE", "Intelligenz", "str", "cha", "Level", "Country"]
)
def test_another_attribute_is_no_slip_for_an_optional_column(read, heading):
    assert read((ROSTERS / "party-with-int.csv").read_text("utf-8").replace("int", heading)) == PARTY


def test_json_is_refused_by_every_command_with_the_formats_that_are_read(cli, tmp_path):
    pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_json(tmp_path / "party.json", orient="records")
    for line in (
        "fight party.json party.json",
        "table party.json party.json",
        "report entaria --party party.json",
    ):
        assert "is JSON, which is not read; a roster is a CSV, TSV or xlsx file" in cli(line).err


def written_by_xlsxwriter(path, fill, mode="auto"):
    with xlsxwriter.Workbook(path) as book:
        book.set_calc_mode(mode)
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        fill(sheet)
    return path


@pytest.mark.parametrize("mode", ["auto", "manual", "auto_except_tables"])
@pytest.mark.parametrize(
    "fill",
    [
        lambda sheet: sheet.write("B3", "=2+3"),
        lambda sheet: sheet.write_formula("B3", "=2+3", None, ""),
        lambda sheet: sheet.write_array_formula("B2:B3", "{=C2:C3}", None, 2),
        lambda sheet: sheet.write("A3", "=A2"),
    ],
)
def test_the_zero_that_xlsxwriter_saves_for_a_formula_is_no_result(tmp_path, fill, mode):
    with pytest.raises(OddsmithError, match=r"line 3, column '\w+': '=.*formula without a saved result"):
        rows_of(written_by_xlsxwriter(tmp_path / "party.xlsx", fill, mode))


def test_a_formula_with_its_result_is_read_even_if_that_is_zero(tmp_path):
    path = written_by_xlsxwriter(
        tmp_path / "a.xlsx", lambda sheet: sheet.write_formula("B2", "=2+2", None, 4)
    )
    assert rows_of(path) == PARTY
    path = written_by_xlsxwriter(tmp_path / "b.xlsx", lambda sheet: sheet.write("B2", "=2-2"))
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "saved.xlsx", "w") as saved:
        for name in old.namelist():  # as Excel leaves it, once it has calculated
            saved.writestr(name, old.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert rows_of(tmp_path / "saved.xlsx")[0]["attack"] == 0


def test_a_column_of_uncalculated_formulas_is_not_dropped_from_a_party(tmp_path):
    path = written_by_xlsxwriter(
        tmp_path / "a.xlsx", lambda sheet: sheet.write_column("F1", ["Mut", "=1", "=2"])
    )
    with pytest.raises(OddsmithError, match=r"column 'Mut'.*formula"):
        party_of_any_game(path)
