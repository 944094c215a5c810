"""The examples in the README and the manual give what they show. `...` stands for what is left out."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from matplotlib import pyplot

import oddsmith
from oddsmith.inputs.names import built_in_rules
from support import DATA, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "CHANGELOG.md"]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks_of(page):
    return re.findall(r"(?ms)^```(console|pycon|python|toml|csv)\n(.*?)^```$", text_of(page))


def check_commands(block, cli):
    for line, expected in re.findall(r"(?m)^\$ oddsmith (.*)\n((?:(?!\$ ).*\n)*)", block):
        ran = cli(shlex.join(shlex.split(line, comments=True)))
        assert (ran.status == 2) == expected.startswith("oddsmith:"), f"{line}: {ran.err}"
        assert (ran.status == 1) == ("MISSED" in expected), line
        shown = ran.out + ran.err
        assert not expected or doctest.OutputChecker().check_output(expected, shown, FLAGS), shown


@pytest.mark.parametrize("page", [each for each in PAGES if blocks_of(each)], ids=lambda page: page.name)
def test_the_examples_give_what_they_show(page, cli, tmp_path):
    """A block that starts with a file's name as a comment is added to that file."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {"__name__": "example"}
    for language, block in blocks_of(page):
        if saved := re.match(r"# (\w+\.(?:py|toml|csv))\b", block):
            with Path(saved[1]).open("a", encoding="utf-8") as file:
                file.write(block)
        elif language == "console":
            check_commands(block, cli)
        else:
            assert language == "pycon", f"nothing runs this block:\n{block}"
            test, report = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0), []
            results = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
            assert not results.failed, "".join(report)
            names = test.globs
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', text_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(path))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_every_rule_and_reading_is_on_its_games_page_and_every_public_name_in_the_library_page():
    for name, rule in built_in_rules().items():
        game, short = name.split(".")
        page = text_of(ROOT / "docs" / f"{game.replace('_', '-')}.md")
        assert [each for each in (short, *rule.readings) if f"`{each}`" not in page] == []
    library = text_of(ROOT / "docs" / "library.md")
    assert [name for name in oddsmith.__all__ if not re.search(rf"`@?{name}\b", library)] == []


def test_the_readme_leads_to_every_page():
    assert [
        page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()}" not in text_of(PAGES[0])
    ] == []


def test_every_word_of_the_public_surface_is_in_the_manual():
    """Options, attributes, hooks, columns and keys. `oddsmith rules` explains what a built-in rule takes."""
    games = tuple(f"{name.split('.')[0]}." for name in built_in_rules())
    lines = [line for line in text_of(DATA / "public.txt").splitlines() if not line.startswith(games)]
    described = set(re.findall(r"\w+", " ".join(map(text_of, PAGES))))
    last_names = {re.findall(r"\w+", re.sub(r"\(.*?\)|=.*|_(low|high)$", "", line))[-1] for line in lines}
    assert sorted(last_names - described) == []
