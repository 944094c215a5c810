"""What a release offered stays, and what users saved with it still opens."""

import hashlib
import re

import pypdf
import pytest

import oddsmith
from oddsmith.games import action_scenes
from oddsmith.output.reports.pages import typeset
from oddsmith.output.reports.typesetting.paper import Page
from support import DATA, ROOT
from surface import SAVED, offered


def lines_of(name):
    return set((DATA / name).read_text(encoding="utf-8").splitlines())


def test_all_that_release_1_offered_is_still_there_but_for_the_wrong_dice_of_action_scenes():
    rules = ("duel", "health_save", "stabilise", "strike", "takedown", "treat")
    assert lines_of("public-1.0.0.txt") - offered() == {f"action_scenes.{each}(dice='2d6')" for each in rules}
    assert {f"action_scenes.{each}(dice='1d10')" for each in rules} <= offered()
    # The step in CHANGELOG.md: 8 or more on 2d6 reaches 11.
    assert action_scenes.health_save(3, dice="2d6").exact()["full"].mean == pytest.approx(21 / 36)


def test_the_package_and_its_metadata_name_one_version():
    assert f'\nversion = "{oddsmith.__version__}"\n' in (ROOT / "pyproject.toml").read_text(encoding="utf-8")


def test_the_saved_files_are_as_they_were_released():
    found = {
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  format-1/{path.name}" for path in SAVED.glob("*.*")
    }
    assert found == lines_of("format-1.sha256")


def test_the_public_surface_is_the_one_that_was_promised():
    promised, now = lines_of("public.txt"), offered()
    assert sorted(promised - now) == [], "programs that were written against a release would break"
    assert sorted(now - promised) == [], "if these are meant to stay for good, add them to public.txt"


def test_every_function_and_member_that_is_new_since_release_1_is_in_the_manual():
    pages = " ".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").rglob("*.md"))
    in_code = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`\n]+`", pages, re.DOTALL))))
    new = lines_of("public.txt") - lines_of("public-1.0.0.txt")
    names = {line: found[2] for line in new if (found := re.fullmatch(r"(\S+\.)?(\w+)", line))}
    assert sorted(line for line, name in names.items() if name not in in_code) == []


def test_saved_targets_rosters_and_house_rules_give_their_values():
    found = {each.name: (each.status, each.value) for each in oddsmith.verify(SAVED / "targets.toml")}
    assert found == {
        "built in": ("met", pytest.approx(5 / 12)),
        "advantage": ("met", pytest.approx(1 - (6 / 12) ** 2)),
        "on 2d6": ("met", pytest.approx(21 / 36)),
        "bet": ("met", pytest.approx(3 * (4 - 5) / 6)),
        "bleeding": ("missed", pytest.approx(1 - (5 / 6) ** 2)),
        "notation": ("met", pytest.approx(8)),
        "fight": ("met", pytest.approx(1 / 2)),  # the two sides are alike
    }


def test_a_saved_recipe_opens_with_all_its_sections(tmp_path, monkeypatch):
    def in_both_forms(parts, page):  # so that its sections are worked out once
        (tmp_path / "saved.pdf").write_bytes(typeset(parts, Page(page.paper, "pdf")))
        return typeset(parts, page)

    monkeypatch.setattr("oddsmith.output.reports.report.typeset", in_both_forms)
    oddsmith.report(SAVED / "recipe.toml", tmp_path / "saved.html")
    pages = pypdf.PdfReader(tmp_path / "saved.pdf").pages
    assert pages[0].mediabox.width == 612 and "Alle Zahlen" in pages[0].extract_text()
    titles = [
        "A text",
        "A table",
        "A plot",
        "A strip",
        "A fight",
        "A party",
        "Some findings",
        "Some readings",
    ]
    page = (tmp_path / "saved.html").read_text(encoding="utf-8")
    for text in ("".join(each.extract_text() for each in pages), page):
        assert [each for each in [*titles, "Its words.", "Skill", "Jörg"] if each not in text] == []
    assert 'type="range"' in page
