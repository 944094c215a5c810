"""`False`, `no` and `None`, typed in a command or a file, are values unless the rule means the words."""

from pathlib import Path

import pypdf
import pytest

import oddsmith

RULES = """
from oddsmith import d, rule

SOAK = {"none": 0, "light": 1}

@rule
def attack(advantage):
    face = d(20).throw()
    return max(face, d(20).throw()) if advantage else face

@rule
def capped(cap=None, cover="none"):
    face = d(6).throw() - (cover != "none")
    return face if cap is None else min(face, cap)

@rule
def soaked(armour):
    return d(6).throw() - SOAK.get(armour, 100)

@rule
def asked(answer):
    return d(6).throw() + (answer == "no")

@rule
def annotated(answer: str):
    return d(6).throw() + len(answer)

@rule(usual={"shield": ["yes", "no"]})
def shielded(shield):
    return d(6).throw() + len(shield)

@rule
def told(lucky):
    return d(6).throw() + len("yes" if lucky else "no")
"""


@pytest.fixture(autouse=True)
def house(cli):
    Path("house.py").write_text(RULES)


@pytest.mark.parametrize(
    ("line", "means"),
    [
        ("attack advantage=False,True", [10.5, 13.825]),
        ("attack advantage=no,yes", [10.5, 13.825]),
        ("attack advantage=nein,ja", [10.5, 13.825]),
        ("attack advantage=false", [10.5]),
        ("attack advantage=None", [10.5]),
        ("capped cap=None,1", [3.5, 1]),
        ("capped cap=none cover=none", [3.5]),
        ("capped cover=None", [3.5]),
        ("soaked armour=none", [3.5]),
        ("soaked armour=none,light", [3.5, 2.5]),
        ("asked answer=no,yes", [4.5, 3.5]),
        ("annotated answer=no,None", [5.5, 7.5]),
        ("shielded shield=no,yes", [5.5, 6.5]),
        ("told lucky=no,yes", [5.5, 6.5]),
    ],
)
def test_a_typed_word_is_what_the_rule_means_by_it(cli, line, means):
    rows = cli(f"table house.py:{line} --format json").json["rows"]
    assert [row["value"] for row in rows] == pytest.approx(means)
    assert all(f"{mean:.1f}"[:-2] in cli(f"table house.py:{line}").out for mean in means)


def test_targets_and_recipes_read_them_in_the_same_way():
    subject = 'rule = "house.py:attack"\nparameters = { advantage = "False" }\n'
    Path("targets.toml").write_text(f'format = 1\n[[target]]\nname = "a"\n{subject}max = 11\n')
    assert [target.value for target in oddsmith.verify("targets.toml")] == [pytest.approx(10.5)]
    Path("recipe.toml").write_text(
        f'format = 1\ntitle = "T"\n[[section]]\nkind = "table"\n{subject.replace("False", "no,yes")}'
    )
    oddsmith.report("recipe.toml", "recipe.pdf")
    text = pypdf.PdfReader("recipe.pdf").pages[0].extract_text()
    assert "10.5" in text and "13.8" in text


def test_a_string_in_python_stays_a_string():
    @oddsmith.rule
    def length(word):
        return oddsmith.d(1).throw() * len(word)

    assert oddsmith.sweep(length, word=["no", "False"])["value"].tolist() == [2, 5]
