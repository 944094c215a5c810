"""An ordinary slip in a rule is refused with its line, and sound rules get no warning."""

import collections
import functools
import itertools
import random
import re

import numpy as np
import pytest

from oddsmith import Done, OddsmithError, d, process, roll, rule, sweep
from oddsmith.games import entaria
from oddsmith.inputs.house_rules import load_house_file
from support import DATA

TRAPS = load_house_file(DATA / "examples" / "traps.py")
D6 = d(6)
ANSWERS = {
    "exact": lambda made: made().exact(),
    "simulated": lambda made: made().simulate(2000, seed=1),
    "swept": sweep,
}
every_way = pytest.mark.parametrize("answer", ANSWERS.values(), ids=ANSWERS)


def complaint(answer, made):
    with pytest.raises(OddsmithError) as raised:
        answer(made)
    return str(raised.value)


@every_way
@pytest.mark.parametrize(
    ("name", "line", "advice"),
    [
        ("looks_then_adds", 17, "x = d(20).throw()"),
        ("best_of_three", 22, ".throw()"),
        ("own_random", 27, "d(20).throw()"),
        ("keeps_a_list", 32, "Make it anew inside the function"),
        ("rule_as_truth", 38, "['success']"),
        ("in_a_set", 43, ".throw()"),
        ("doubling", 53, "2.0"),
    ],
)
def test_each_trap_names_its_line_and_says_what_to_write(name, line, advice, answer):
    told = complaint(answer, getattr(TRAPS, name))
    assert f"traps.py, line {line}" in told and advice in told


def test_a_list_of_dice_arrives_as_independent_faces():
    assert TRAPS.any_pair().exact()["value"].mean == pytest.approx(4 / 9)
    assert TRAPS.any_pair([d(2), "d2", 1]).exact()["value"].mean == 1
    frame = sweep(TRAPS.any_pair, dice=[[D6] * 3, [d(3)] * 3])
    assert frame["value"].tolist() == pytest.approx([4 / 9, 7 / 9])


JOKERS, USED, CARDS = 1, [], [3, 1, 2] * 500
TURNS, GENERATOR = itertools.count(), np.random.default_rng(1)


class Tally:
    calls = 0


@functools.cache
def remembered():
    return D6.throw()


def looks_then_hands_on():
    die = d(12)
    return entaria.check(7, die=die).throw()["success"] if die["value"] > 1 else False


def throws_then_returns():
    die = d(20)
    return die + 2 if die.throw() >= 11 else 0


def compares_then_returns():
    die = d(20)
    return die if (die >= 11)["value"] else 0


def spends_a_global(die=d(20)):
    global JOKERS
    if die == 1 and JOKERS:
        JOKERS -= 1
        return 20
    return die


def once_on_a_rare_branch(a=d(30), b=d(30)):
    if a + b == 60 and not USED:
        USED.append(a)
        return 1000
    return a


def counts_on_a_class(die=D6):
    Tally.calls += 1
    return die + Tally.calls % 2


def imports_random():
    from random import choice

    return choice([1, 2, 3])


SLIPS = [
    looks_then_hands_on,
    throws_then_returns,
    compares_then_returns,
    spends_a_global,
    once_on_a_rare_branch,
    counts_on_a_class,
    imports_random,
    lambda: D6["value"] + D6["value"],
    lambda: {1: 5}.get(d(6), 0),
    lambda: d(6) == 3.0 or False,
    lambda: d(6) in [1, 2],
    lambda: len({d(6), d(6)}),
    lambda: range(d(6)),
    lambda: entaria.check(7).throw() == True,  # noqa: E712
    lambda: not entaria.check(7).throw(),
    lambda die=D6: die + CARDS.pop(),
    lambda die=D6: die + next(TURNS),
    lambda: remembered() + remembered(),
    lambda die=d(20): random.random() if die == 20 else 0,
    lambda: int(GENERATOR.integers(6)),
    lambda: int(np.random.default_rng().integers(6)),
    lambda: random.Random(1).randint(1, 6),
    lambda: D6.throw == 6,
    lambda: 1 if D6.throw else 0,
]


@every_way
@pytest.mark.parametrize("function", SLIPS, ids=lambda each: f"line {each.__code__.co_firstlineno}")
def test_slips_of_the_same_kinds_are_told_with_their_line(function, answer):
    assert re.search(r"test_slips.py, line \d+", complaint(answer, rule(function)))


@pytest.mark.parametrize(
    "function",
    [
        lambda a=d(100): a * 10**17,
        lambda a=d(100): np.where(a > 1, a, 2) ** 10,
        lambda a=d(100): 1 << a,
        lambda n=70: 2**n,
        lambda a=d(100): np.square(np.square(a * 10**4)),
        lambda a=D6, b=D6: (a > 3) + (b > 3),
        lambda a=D6: a - a.sum(),
        lambda a=D6: np.sum(a),
        lambda a=D6: a + GENERATOR.integers(6),
    ],
)
def test_slips_on_arrays_are_told_with_their_line(function):
    assert "test_slips.py, line" in complaint(sweep, rule(vectorized=True)(function))


def test_large_numbers_that_fit_are_no_overflow():
    @rule(vectorized=True)
    def large(a=d(62)):
        total = a * 0
        total += 2**a
        return total - 2 ** (63 - a)

    assert large().exact()["value"].outcomes[-1] == 2**62 - 2


def test_one_value_of_a_vectorised_rules_parameter_is_still_a_numpy_number():
    @rule(vectorized=True)
    def looked_up(level=1):
        assert isinstance(level + 1, np.integer)
        return {2: 7}[level + 1] + (d(2) + level).throw() * 0 + len([0] * level)

    assert looked_up().exact()["value"].mean == 8


def test_a_die_in_a_state_is_an_error():
    @process(start=(0,))
    def forgot(state):
        return (state[0] + d(6),)

    with pytest.raises(OddsmithError, match=r"not been rolled yet. Write .throw\(\)"):
        forgot().exact()


def test_a_process_with_a_memory_of_its_own_is_an_error():
    rounds = collections.Counter()

    @process(start=3)
    def timed(lp):
        rounds["so far"] += 1
        return Done(late=rounds["so far"] > 2) if lp <= 0 else lp - d(2).throw()

    with pytest.raises(OddsmithError, match="'rounds' keeps something"):
        timed().exact()


def test_a_throw_outside_a_rule_is_an_error():
    with pytest.raises(OddsmithError, match="not in a default argument"):
        d(6).throw()


MEMO, TABLE = {}, {face: face * face for face in range(1, 31)}


def memoised(a=d(30), b=d(30)):
    if a not in MEMO:
        MEMO[a] = a * a
    return MEMO[a] + b - b


@functools.cache
def squared(number):
    return number * number


def two_measures_of_one_roll():
    attempt = entaria.check(7)
    return (attempt["success"] or attempt["critical"] or attempt["success"]) * 0 + d(30).throw() ** 2


def one_die_thrown_again():
    return (D6.throw() + D6.throw() + (D6 + D6).throw()) * 0 + roll("d30").throw() ** 2


@pytest.mark.parametrize(
    "function",
    [
        memoised,
        two_measures_of_one_roll,
        one_die_thrown_again,
        lambda a=d(30), b=d(30): squared(a),
        lambda a=d(30), b=d(30): TABLE[a],
    ],
)
def test_sound_rules_get_no_warning(function):
    assert rule(function)().exact()["value"].mean == pytest.approx(31 * 61 / 6)
    assert all(type(each) is int for each in (*MEMO, *MEMO.values()))


def test_the_command_refuses_a_slip_with_the_users_line_and_prints_no_figure(cli):
    ran = cli("table --format json", f"{DATA / 'examples' / 'traps.py'}:in_a_set")
    assert (ran.status, ran.out) == (2, "") and "traps.py, line 43, in in_a_set(): d20 is put" in ran.err
