"""The engine reads bytecode, which differs in every version of Python. Run these on each new one."""

import math
import sys
from dataclasses import dataclass
from typing import NamedTuple

import pytest

from oddsmith import Done, RuleWarning, d, process, rule, sweep
from oddsmith.engine.calls import bytecode
from oddsmith.games import entaria

known_python = pytest.mark.skipif(not bytecode.IS_KNOWN_PYTHON, reason="it has only plain calls")


@dataclass(frozen=True)
class Armour:
    soak: int

    def against(self, damage):
        return max(damage - self.soak, 0)


class Pair(NamedTuple):
    low: int
    high: int


class Table:
    limit: int = 50


def helper(face, bonus=None):
    return face if bonus is None else face + bonus


FORMS = {
    "any": lambda x, y, z: any(each > 50 for each in (x, y)) and z > 50,
    "all": lambda x, y, z: not all(each <= 50 for each in (x, y)) and z > 50,
    "tuple": lambda x, y, z: max(tuple(each for each in (x, y))) > 50 and z > 50,
    "a helper": lambda x, y, z: max(helper(x), helper(y, 0)) > 50 and z > 50,
    "a module": lambda x, y, z: math.floor(max(x, y) / 51) * (z > 50),
    "a dataclass": lambda x, y, z: Armour(50).against(max(x, y)) > 0 and z > 50,
    "a named tuple": lambda x, y, z: Pair(*sorted([x, y])).high > 50 and z > 50,
    "a class": lambda x, y, z: max(x, y) > Table.limit and z > Table.limit,
}


@known_python
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_everyday_python_is_exact_over_more_cases_than_plain_calls_could_go_through(form):
    @rule
    def thrown(x=d(100), y=d(100), z=d(100)):
        return form(x, y, z)

    row = sweep(thrown, trials=10).iloc[0]
    assert (row["method"], row["value"]) == ("exact", pytest.approx(3 / 8))


@known_python
def test_a_loop_with_a_comprehension_in_it_is_run_round_by_round():
    @rule
    def volley():
        hits = 0
        for _ in range(30):
            if sum([d(2).throw() for _ in range(2)]) == 4:
                hits += 1
        return hits

    row = sweep(volley, trials=10).iloc[0]
    assert (row["method"], row["value"]) == ("exact", pytest.approx(7.5))


@pytest.fixture
def unknown_python(monkeypatch):
    """One in which no instruction is as we know it."""
    monkeypatch.setattr(bytecode, "IS_KNOWN_PYTHON", False)
    monkeypatch.setattr(bytecode.dis, "get_instructions", lambda code: [])
    bytecode._findings.cache_clear()
    yield
    bytecode._findings.cache_clear()


def test_an_unknown_python_gives_the_same_odds_and_finds_the_same_readings(unknown_python):
    @rule
    def picky(x=d(30), y=d(30)):
        return (x > y) is True or x == y == 30

    @rule
    def twice():
        return sum(entaria.check(6).throw()["success"] for _ in range(2))

    assert picky().exact()["value"].mean == pytest.approx(436 / 900)
    assert twice().exact()["value"].mean == pytest.approx(1)
    assert twice.readings == entaria.check.readings != {}


def test_a_throw_without_its_brackets_is_seen_however_it_is_tested():
    @rule
    def forgetful():
        return 1 if d(6).throw else 0

    with pytest.warns(RuleWarning, match="is not called"):
        forgetful().exact()


def test_an_annotation_that_cannot_be_looked_up_is_no_reason_to_refuse_a_rule():
    unknown = "Unknown" if sys.version_info >= (3, 14) else "'Unknown'"
    namespace = {"d": d, "Done": Done}
    exec(f"def step(state: {unknown}, goal=2): return Done(state + goal + d(2).throw())", namespace)
    exec(f"def start(goal: {unknown}): return goal", namespace)
    assert process(start=namespace["start"])(namespace["step"])().exact()["value"].mean == 5.5
