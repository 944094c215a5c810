"""Whatever fast way runs a plain function, it gives what plain calls give."""

import contextlib
import itertools
import linecache
import math
import numbers
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from functools import cache
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naive import enumerated
from oddsmith import Done, OddsmithError, d, process, roll, rule, sweep
from oddsmith.engine.calls import kernel, paths, pauses
from oddsmith.engine.rules import plain_rules, processes
from oddsmith.games import entaria
from support import assert_same_odds, assert_simulation_fits, odds

LEAVES = [
    "a",
    "b",
    "x",
    "y",
    "x",
    "y",
    "0",
    "1",
    "2",
    "-3",
    "7",
    "True",
    "0.1",
    "2.5",
    "2**53",
    "2**62",
    "10**20",
]
SYMBOLS = ["+", "-", "*", "//", "%", "/", "<", "<=", "==", "!=", ">", ">=", "&", "|", "^", "and", "or"]
FORMS = [
    *(f"({{}} {symbol} {{}})" for symbol in [*SYMBOLS, "+", "-", "*", "<"]),
    "(-{})", "abs({})", "(not {})", "({} ** 2)", "(2 ** (int({}) % 70))", "(int({}) << 60)", "int({})",
    "float({})", "bool({})", "round({})", "round({}, 1)", "math.floor({})", "math.ceil({})", "math.sqrt({})",
    "max({}, {})", "min({}, {})", "max([{}, {}, {}])", "min(v for v in ({}, {}))", "sum([{}, {}, {}])",
    "sorted([{}, {}, {}])[1]", "sorted([{}, {}], reverse=True)[0]", "any([{}, {}])", "all(({}, {}))",
    "divmod({}, {})[1]", "({} if {} else {})", "({}, {}, {})[x % 3]", "[4, 5, 6][{}]", "({} in (1, 2))",
    "({} in {{2, 3}})", "{{1: 5, 2: 6}}.get({}, 0)", "len(str({}))", "len(f'{{x}}' * (y % 3))",
    "(({}, {}) < ({}, 2))", "len(set([{}, {}]))", "Counter([{}, {}, {}])[1]", "isinstance({}, int)",
    "isinstance({}, bool)", "(type({}) == int)", "(({} > 1) is True)", "({} == 'six')",
    "float(Fraction(int({}), 3))", "int({}).bit_length()", "len([0] * (x % 3))", "sum(range(y % 3))",
]  # fmt: skip


def filled(inner):
    return st.sampled_from(FORMS).flatmap(
        lambda form: st.tuples(*[inner] * form.count("{}")).map(lambda parts: form.format(*parts))
    )


EXPRESSIONS = st.recursive(st.sampled_from(LEAVES), filled, max_leaves=6)
STATEMENTS = [
    "x = {}", "y = {}", "a = {}", "x += d(3).throw()", "y = max(y, d(4).throw())",
    "if {}:\n        y = y - d(2).throw()", "if {}:\n        return 'miss'", "if {}:\n        return {}",
    "for _ in range(2):\n        x = x + d(2).throw() * 2",
    "for n in (1, 2):\n        if d(2).throw() == n:\n            y = {}\n        else:\n            b = y",
    "for n in range(3):\n        t = d(2).throw()\n        if {}:\n            break\n        a = t\n"
    "    else:\n        y = -1",
    "n = 0\n    while n < 2 and {}:\n        n += d(2).throw()\n        if n == 1:\n            continue\n"
    "        x = n",
    "z = [x]\n    for n in [y, 1]:\n        z.append(d(2).throw() + z[-1])\n    x = z[-1]",
    "z = w = [0]\n    for n in 'ab':\n        z[0] += d(2).throw()\n    y = w[0]",
    "try:\n        b = {} // {}\n    except ZeroDivisionError:\n        b = -1",
    "if x == 2 and y == 3:\n        return {{'rare': {}}}",
]  # fmt: skip


@st.composite
def sources(draw):
    lines = ["x, y = d(4).throw(), d(3).throw()"]
    for form in [*draw(st.lists(st.sampled_from(STATEMENTS), max_size=2)), "return {{'one': {}, 'two': {}}}"]:
        parts = [draw(EXPRESSIONS) for _ in range(form.count("{}"))]
        lines.append(form.format(*parts))
    return "def made(a, b):\n    " + "\n    ".join(lines)


def compiled(source):
    namespace = {"d": d, "math": math, "Counter": Counter, "Fraction": Fraction}
    linecache.cache["generated"] = len(source), None, source.splitlines(keepends=True), "generated"
    exec(compile(source, "generated", "exec"), namespace)
    return namespace["made"]


@contextlib.contextmanager
def forking():
    """Even the smallest job is forked and merged, and the kernel's own check must find nothing to mend."""
    check = kernel.Kernel._agrees

    def strictly(*arguments):
        if not check(*arguments):
            pytest.fail("stand-ins gave another result than a plain call")
        return True

    with (
        mock.patch.multiple(kernel, FEW_CALLS=0, _PATH=0),
        mock.patch.object(plain_rules, "_FEW_PATHS", 0),
        mock.patch.object(paths, "_WORTH_MERGING", 0),
        mock.patch.object(kernel.Kernel, "_agrees", strictly),
    ):
        yield


def plain():
    return mock.patch.object(kernel, "FEW_CALLS", math.inf)


def expected(source, a, b):
    """Per measure, its odds; or the names of the errors that some calls raise."""
    found, failures, rows = defaultdict(Counter), set(), []
    for result, chance in enumerated(source, "made", a, b):
        measures = {result: True} if isinstance(result, str) else result
        measures = measures if isinstance(measures, dict) else {"value": result}
        if isinstance(result, Exception):
            failures.add(type(result).__name__)
        elif not all(isinstance(each, numbers.Real) and each == each for each in measures.values()):
            failures.add("must be a number")
        elif any(abs(each) > 1e308 and isinstance(each, int) for each in measures.values()):
            failures.add("OverflowError")
        rows.append((measures, chance))
    if failures:
        return failures
    for name in {name for measures, _ in rows for name in measures}:
        values = [measures.get(name, False) for measures, _ in rows]
        # One float among a measure's values makes them all floats, as does a whole number past 62 bits.
        as_floats = any(isinstance(each, float) or abs(each) >= 2**62 for each in values)
        for value, (_, chance) in zip(values, rows, strict=True):
            found[name][float(value) if as_floats else value] += chance
        found[name] = found[name], all(isinstance(each, bool) for each in values)
    return found


@settings(max_examples=max(250, settings.default.max_examples))
@given(sources(), st.sampled_from([(0, 2), (3, -1), (2**53 + 1, 1), (1.5, 2)]))
def test_a_generated_rule_gives_the_same_by_forking_by_plain_calls_and_by_naive_enumeration(source, values):
    truth, told = expected(source, *values), []
    for way in (forking, plain):
        with way():
            if isinstance(truth, set):
                with pytest.raises(OddsmithError, match="|".join(truth)) as raised:
                    rule(compiled(source))(*values).exact()
                told.append(str(raised.value))
                continue
            result = rule(compiled(source))(*values).exact()
        assert set(result) == set(truth)
        for name, (chances, is_event) in truth.items():
            assert result[name].is_event == is_event
            assert_same_odds(odds(result, name), chances)
    assert len(set(told)) <= 1 or "for " in source or "while " in source  # loops are run round by round


@settings(max_examples=max(120, settings.default.max_examples))
@given(sources(), st.sampled_from([[-2, 0, 5], [0.5, -0.0, 3.0], [1, 2**53 + 1, -(2**61)], [1, 2.5]]))
def test_a_sweep_of_a_generated_rule_gives_each_cells_own_means(source, values):
    truths = {cell: expected(source, *cell) for cell in itertools.product(values, [0, 3])}
    with forking(), np.errstate(all="ignore"):
        if failures := [name for each in truths.values() if isinstance(each, set) for name in each]:
            with pytest.raises(OddsmithError, match="|".join(failures)):
                sweep(rule(compiled(source)), a=values, b=[0, 3])
            return
        frame = sweep(rule(compiled(source)), a=values, b=[0, 3])
    for measure, rows in frame.groupby("measure"):
        for found, truth in zip(rows["value"], truths.values(), strict=True):
            chances = truth.get(measure, [{0: 1}])[0]
            if math.isfinite(size := max(map(abs, chances))):
                assert found == pytest.approx(
                    sum(v * p for v, p in chances.items()), abs=1e-12 * size + 1e-12
                )


@given(sources())
def test_simulating_a_generated_rule_by_forking_fits_its_odds(source):
    truth = expected(source, 1, 2)
    if not isinstance(truth, set):
        result = rule(compiled(source))(1, 2).simulate(4000, seed=1)
        for name in result:
            seen = odds(result, name)
            assert set(map(float, seen)) <= set(map(float, truth[name][0]))
            assert all(
                abs(seen.get(value, 0) - chance) < 0.04
                for value, chance in truth[name][0].items()
                if abs(value) < 2**53
            )


def both_ways(make):
    found = []
    for way in (forking, plain):
        with way():
            found.append(make().exact())
    assert list(found[0]) == list(found[1])
    for name in found[0]:
        assert found[0][name].is_event == found[1][name].is_event
        assert_same_odds(odds(found[0], name), odds(found[1], name))
    return found[0]


class Place(NamedTuple):
    step: int
    mood: str


@dataclass(frozen=True)
class Hero:
    lp: int
    scars: frozenset = frozenset()

    def hurt(self, damage):
        return replace(self, lp=self.lp - damage, scars=self.scars | {damage})


class Light(Enum):
    ON = 1
    OFF = 2


STEPS = {
    "a number": (0, lambda s: s + d(3).throw(), lambda s: s),
    "a float": (0.0, lambda s: s + d(3).throw() / 1, lambda s: s),
    "a huge number": (1, lambda s: s * (2**40) ** d(3).throw(), lambda s: s.bit_length() // 40),
    "a word": ("", lambda s: s + "x" * d(3).throw(), len),
    "a tuple that grows": ((), lambda s: (*s, d(3).throw()), sum),
    "nested tuples": (
        ((0, True), None),
        lambda s: ((s[0][0] + d(3).throw(), not s[0][1]), None),
        lambda s: s[0][0],
    ),
    "a named tuple": (Place(0, "calm"), lambda s: s._replace(step=s.step + d(3).throw()), lambda s: s.step),
    "a dataclass": (Hero(0), lambda s: s.hurt(d(3).throw()), lambda s: -s.lp),
    "an enum": ((Light(1), 0), lambda s: (Light(d(2).throw()), s[1] + d(3).throw()), lambda s: s[1]),
    "a fraction": (Fraction(0), lambda s: s + Fraction(d(3).throw(), 2), lambda s: int(2 * s)),
}


@pytest.mark.parametrize(("start", "step", "total"), STEPS.values(), ids=STEPS)
def test_a_process_may_keep_its_state_in_any_form(start, step, total, monkeypatch):
    def climbing(state):
        state = step(state)
        return Done(exact=total(state) == 6) if total(state) >= 6 else state

    @cache
    def lands(left):
        return sum(lands(left - face) for face in (1, 2, 3)) / 3 if left > 0 else left == 0

    result = both_ways(process(start=start)(climbing))
    assert result["exact"].mean == pytest.approx(lands(6))
    monkeypatch.setattr(processes, "SURVEY", processes.SURVEY.with_calls(0))
    assert_simulation_fits(process(start=start)(climbing)().simulate(3000, seed=1), result)


def test_a_rule_that_is_called_with_faces_and_swept_values_gets_each_of_them():
    @rule
    def boosted(attribute):
        attempt = entaria.check(attribute + d(4).throw()).throw()
        return (roll("2d6") <= attribute).throw() and attempt["success"]

    def by_hand(attribute):
        hits = sum(
            die != 1 and (die == 12 or die + attribute + b >= 13) for die in range(1, 13) for b in range(1, 5)
        )
        return hits / 48 * sum(x + y <= attribute for x in range(1, 7) for y in range(1, 7)) / 36

    assert sweep(boosted, attribute=range(14))["value"].tolist() == pytest.approx(
        [by_hand(a) for a in range(14)]
    )
    assert_simulation_fits(boosted(6).simulate(20_000, seed=1), both_ways(lambda: boosted(6)))


def test_a_thrown_rule_has_only_the_measures_of_its_own_cell():
    @rule
    def graded(skill, die=d(6)):
        return "great" if die + skill > 8 else "fair"

    @rule
    def counting(skill):
        return len(graded(skill).throw())

    with forking():
        assert sweep(counting, skill=[0, 1, 4, 9])["value"].tolist() == pytest.approx([1, 1, 2, 1])


def test_the_headline_is_the_same_whichever_way_a_rule_is_run():
    @rule
    def worded(a=d(30), b=d(30)):
        return "high" if a + b > 8 else "odd" if (a + b) % 2 else "even"

    assert list(both_ways(worded)) == ["even", "odd", "high"]


def test_forgotten_throws_do_not_multiply():
    @rule
    def many(dice):
        total = 0
        for _ in range(dice):
            total += d(6).throw()
        return {"total": total, "best": max(d(20).throw() for _ in range(dice))}

    result = many(30).exact()
    assert_same_odds(odds(result, "total"), odds(roll("30d6").exact()))
    assert result["best"].probability(20) == pytest.approx(1 - 0.95**30)


def test_a_loop_without_a_last_throw_is_exact_up_to_rounding():
    @rule
    def exploding():
        total = face = d(6).throw()
        while face == 6:
            total += (face := d(6).throw())
        return total

    result = both_ways(exploding)
    assert result["value"].mean == pytest.approx(4.2) and 0 < result.unresolved < 1e-12


def test_an_if_in_a_loop_does_not_double_the_work_in_every_round():
    @rule
    def volley(arrows, lp=25):
        hits = rounds = 0
        for _ in range(arrows):
            if d(10).throw() >= 8:
                hits += 1
        while lp > 0:
            rounds += 1
            if d(2).throw() == 1:
                lp -= 5
        return {"hits": hits, "rounds": rounds}

    frame = sweep(volley, arrows=[0, 25]).set_index(["arrows", "measure"])
    assert set(frame["method"]) == {"exact"} and frame["value"].tolist() == pytest.approx([0, 10, 7.5, 10])
    assert_simulation_fits(volley(9).simulate(5000, seed=1), volley(9).exact())


def test_a_loop_that_never_ends_is_an_error(monkeypatch):
    monkeypatch.setattr(pauses, "MOST_ROLLS", 100)

    @rule
    def restless():
        while d(6).throw():
            pass

    with pytest.raises(OddsmithError, match="write a loop as a @process"):
        sweep(restless, trials=100)


def test_a_list_or_an_array_as_a_value_is_one_value():
    @rule
    def looked_up(table, die=d(3)):
        return table[die - 1]

    assert (
        looked_up(np.array([1, 2, 6])).exact()["value"].mean
        == looked_up([1, 2, 6]).exact()["value"].mean
        == 3
    )


def test_a_vectorised_rule_can_hand_its_faces_to_a_plain_one():
    @rule
    def plain_hit(bonus, die=d(6)):
        return die + bonus >= 6

    @rule(vectorized=True)
    def missing(bonus=d(2)):
        return ~plain_hit(bonus).throw()

    assert missing().exact()["value"].mean == pytest.approx(1 - (2 / 6 + 3 / 6) / 2)
