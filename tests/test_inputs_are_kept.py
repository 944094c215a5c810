"""No command writes over a file that may hold someone's work, nor even by force over one that it reads."""

import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import oddsmith
from oddsmith.output.files import write_whole
from support import ROSTERS

FIGHT = 'party = "party.csv"\nfoes = "boss.csv"\n'
FILES = {
    "house.py": "from oddsmith import d, rule\n\n@rule\ndef mine(die=d(6)):\n    return die\n",
    "targets.toml": f'format = 1\n[[target]]\nname = "a"\n{FIGHT}min = 0\n'
    '[[target]]\nname = "b"\nrule = "house.py:mine"\nmin = 0\n',
    "recipe.toml": f'format = 1\ntitle = "T"\nparty = "guests.csv"\n[[section]]\nkind = "fight"\n{FIGHT}'
    '[[section]]\nkind = "table"\nrule = "house.py:mine"\n'
    '[[section]]\nkind = "party"\n[[section.column]]\nlabel = "Check"\nrule = "entaria.check"\n'
    'trait = "attack"\nparameter = "attribute"\n',
}


@pytest.fixture(autouse=True)
def inputs(cli, tmp_path):
    """Lays the inputs out, and sees afterwards that they are as they were."""
    for name, source in (("party", "party"), ("guests", "party"), ("boss", "boss")):
        shutil.copy(ROSTERS / f"{source}.csv", f"{name}.csv")
    pd.read_csv("boss.csv").to_excel("book.xlsx", sheet_name="Foes", index=False)
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    yield
    assert {each: each.read_bytes() for each in before} == before


@pytest.mark.parametrize(
    "line",
    [
        "fight party.csv boss.csv -o party.csv",
        "fight party.csv book.xlsx#Foes -o book.xlsx",
        "table party.csv boss.csv -o boss.csv",
        "review party.csv boss.csv -o boss.csv",
        "compare party.csv boss.csv -o boss.csv",
        "solve party.csv boss.csv --for Oger.lp --target 70% -o boss.csv",
        "solve entaria.check attribute=3 --for wm --target house.py:mine --format text -o house.py",
        "rules house.py --format text -o house.py",
        "verify targets.toml --format text -o targets.toml",
        "verify targets.toml -o boss.csv",
        "verify targets.toml --format text -o house.py",
    ],
)
def test_a_command_refuses_to_write_over_what_it_reads(cli, line):
    ran = cli(line, "--force")
    assert ran.status == 2 and "is an input, and would be written over" in ran.err


@pytest.mark.parametrize("output", ["./party.csv", "sub/../party.csv", "~/party.csv", "soft.csv", "hard.csv"])
def test_an_input_is_known_by_any_spelling_or_link(cli, tmp_path, monkeypatch, output):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("sub").mkdir()
    Path("soft.csv").symlink_to("party.csv")
    Path("hard.csv").hardlink_to("party.csv")
    assert f"would be written over as {output}" in cli("fight party.csv boss.csv -o", output).err
    assert "would be written over as party.csv" in cli("fight", output, "boss.csv", "-o", "party.csv").err


@pytest.mark.parametrize("name", ["recipe.toml", "guests.csv", "boss.csv", "house.py"])
def test_a_report_spares_its_recipe_and_all_that_it_names(cli, name):
    Path("recipe.pdf").symlink_to(name)
    with pytest.raises(oddsmith.OddsmithError, match=f"{name}: is an input"):
        oddsmith.report("recipe.toml", "recipe.pdf", force=True)
    assert f"{name}: is an input" in cli("report recipe.toml --force").err


WRITERS = {
    "fight party.csv boss.csv": "other-roster.csv",
    "odds 2d6": "notes.md",
    "table entaria.check attribute=3": "odds.xlsx",
    "rules entaria.check": "rules.txt",
    "verify targets.toml": "result.json",
    "tune targets.toml --vary Oger.lp=8..9": "result.txt",
    "tune harder.toml --vary target=12..14": "second.toml",
    "edition entaria": "second.toml",
    "recipe entaria": "mine.toml",
    "report small.toml": "small.html",
}


@pytest.mark.parametrize(("line", "name"), WRITERS.items())
def test_a_file_is_replaced_only_if_it_is_as_oddsmith_wrote_it_or_by_force(cli, line, name):
    target = 'rule = "entaria.check"\nparameters = { attribute = 6 }\n'
    Path("harder.toml").write_text(f'format = 1\n[[target]]\nname = "a"\n{target}max = 0.45\n')
    Path("small.toml").write_text(
        'format = 1\ntitle = "T"\n[[section]]\nkind = "table"\nrule = "house.py:mine"\n'
    )
    assert cli(line, "-o", name).status == cli(line, "-o", name).status == 0
    edited = Path(name).read_bytes() + b"# mine\n"
    Path(name).write_bytes(edited)
    ran = cli(line, "-o", name)
    assert ran.status == 2 and f"{name}: exists already" in ran.err and "--force" in ran.err
    assert Path(name).read_bytes() == edited
    assert cli(line, "-o", name, "--force").status == 0
    assert Path(name).read_bytes() != edited


def test_a_copy_of_an_output_is_someones_work_and_an_empty_file_is_not(cli):
    assert cli("odds 2d6 -o first.csv").status == 0
    shutil.copy2("first.csv", "kept.csv")
    assert "exists already" in cli("odds 3d6 -o kept.csv").err
    Path("empty.csv").touch()
    assert cli("odds 3d6 -o empty.csv").status == 0


def test_the_library_spares_work_as_the_command_does():
    frame = pd.DataFrame({"a": [1]})
    for write in (
        partial(oddsmith.export, frame, "mine.csv"),
        partial(oddsmith.report, "house.py", "mine.html"),
    ):
        (path := Path(write.args[1])).write_text("mine")
        with pytest.raises(oddsmith.OddsmithError, match="force=True"):
            write()
        assert path.read_text() == "mine"
    oddsmith.export(frame, "mine.csv", force=True)
    oddsmith.export(frame + 1, "mine.csv")
    assert Path("mine.csv").read_text() == "a\n2\n"


def test_what_is_saved_while_a_long_output_is_written_is_spared():
    def pieces():
        yield b"ours"
        Path("late.csv").write_text("mine")

    with pytest.raises(oddsmith.OddsmithError, match="exists already"):
        write_whole("late.csv", pieces())
    assert Path("late.csv").read_text() == "mine"


def test_an_output_is_written_even_where_no_record_of_it_can_be_kept(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: tmp_path / "party.csv")
    assert cli("odds 2d6 -o odds.csv").status == 0
    assert "exists already" in cli("odds 2d6 -o odds.csv").err
