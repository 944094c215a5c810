import contextlib
import itertools
import operator
from collections import Counter
from fractions import Fraction

import icepool
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from oddsmith import OddsmithError, d, roll, sweep
from oddsmith.inputs.words import settings_of
from support import assert_same_odds, assert_simulation_fits, odds

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    ">": operator.gt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
}


def naive_pool(count, sides, reroll, keep, counting):
    die = Counter()
    for first, second in itertools.product(range(1, sides + 1), repeat=2):
        if not (reroll == "r1" and first == 1):
            die[second if reroll == "ro1" and first == 1 else first] += 1
    totals = Counter()
    for faces in itertools.product(die, repeat=count):
        ways, kept = 1, sorted(faces)
        for face in faces:
            ways *= die[face]
        if keep:
            amount = min(int(keep[2:]), count)
            kept = {
                "kh": kept[count - amount :],
                "kl": kept[:amount],
                "dh": kept[: count - amount],
                "dl": kept[amount:],
            }[keep[:2]]
        totals[sum(face >= counting for face in kept) if counting else sum(kept)] += ways
    return {total: Fraction(ways, totals.total()) for total, ways in totals.items()}


def icepool_pool(count, sides, reroll, keep, counting):
    die = icepool.d(sides).reroll([1], depth={"r1": "inf", "ro1": 1}[reroll]) if reroll else icepool.d(sides)
    die = die.map(lambda face: int(face >= counting)) if counting else die
    if not keep:
        return count @ die
    amount = min(int(keep[2:]), count)
    kept = amount if keep[0] == "k" else count - amount
    return (
        (die.highest if keep[:2] in ("kh", "dl") else die.lowest)(count, kept) if kept else icepool.Die([0])
    )


def pool_case(spec):
    count, sides, reroll, keep, counting = spec
    return (
        f"{count}d{sides}{reroll}{keep}{f'cs>={counting}' * bool(counting)}",
        naive_pool(*spec),
        icepool_pool(*spec),
    )


def combined(text, function, left, right):
    naive = Counter()
    for (one, p), (other, q) in itertools.product(left[1].items(), right[1].items()):
        naive[int(function(one, other))] += p * q
    return text, naive, icepool.map(lambda a, b: int(function(a, b)), left[2], right[2])


def branches(inner):
    def build(left, right, how, divisor):
        if how == "/":
            return combined(f"({left[0]}) / {divisor}", operator.floordiv, left, constant(divisor))
        if how in ("min", "max"):
            return combined(f"{how}({left[0]}, {right[0]})", {"min": min, "max": max}[how], left, right)
        return combined(f"({left[0]}) {how} ({right[0]})", OPERATORS[how], left, right)

    return st.builds(
        build, inner, inner, st.sampled_from([*OPERATORS, "/", "min", "max"]), st.sampled_from([-2, 2, 3])
    )


def constant(number):
    return str(number), {number: 1}, icepool.Die([number])


keeps = st.just("") | st.builds("{}{}".format, st.sampled_from(["kh", "kl", "dh", "dl"]), st.integers(0, 4))
pools = st.tuples(
    st.integers(1, 4), st.integers(2, 6), st.sampled_from(["", "r1", "ro1"]), keeps, st.integers(0, 5)
).map(pool_case)
expressions = st.recursive(pools | st.integers(-5, 9).map(constant), branches, max_leaves=4)


@given(expressions)
def test_expressions_agree_with_a_naive_enumerator_and_with_icepool(case):
    text, naive, die = case
    exact = roll(text).exact()
    assert_same_odds(odds(exact), naive)
    assert_same_odds(odds(exact), dict(zip(die.outcomes(), die.probabilities(), strict=True)))
    assert_simulation_fits(roll(text).simulate(5000, seed=1), exact)


@given(st.integers(1, 3), st.integers(2, 4), keeps)
def test_an_exploded_die_joins_the_pool_before_any_is_kept(count, sides, keep):
    going, ended = {((), count): 1.0}, Counter()
    while going:
        after = Counter()
        for (faces, owed), chance in going.items():
            if not owed:
                amount = min(int(keep[2:] or 0), size := len(faces))
                kept = {"kh": faces[size - amount :], "kl": faces[:amount], "dh": faces[: size - amount]}.get(
                    keep[:2], faces[amount:]
                )
                ended[sum(kept)] += chance
            elif chance > 1e-15:
                for face in range(1, sides + 1):
                    after[tuple(sorted((*faces, face))), owed - (face != sides)] += chance / sides
        going = after
    exact = roll(f"{count}d{sides}x{keep}").exact()
    assert_same_odds(odds(exact), ended)
    assert_simulation_fits(roll(f"{count}d{sides}x{keep}").simulate(5000, seed=1), exact)


PIECES = [
    *"0123456789dwDWF%+-*/()!<>=, −x.",
    "kh",
    "kl",
    "dh",
    "dl",
    "r",
    "ro",
    "cs",
    "min",
    "max",
    "ew",
    "10",
    "d6",
    "2d4",
    "999999",
]
# st.text would first spend seconds on its tables of Unicode.
CHARACTERS = (st.integers(0, 127) | st.integers(0, 0x10FFFF)).map(chr)


@given((st.lists(st.sampled_from(PIECES), max_size=12) | st.lists(CHARACTERS, max_size=20)).map("".join))
@example("d6r<7")
@example("d2r1!")
@example("(" * 50 + "d4" + "*d2+d2)" * 50)
def test_random_text_gives_a_result_or_our_own_error(text):
    with contextlib.suppress(OddsmithError):
        frame = sweep(text, trials=50, seed=1)
        assert frame["low"][0] <= frame["value"][0] <= frame["high"][0]


@given(
    st.lists(
        st.sampled_from([*"0123456789.,-+e=−± ", "..", "hard", "2d6", "(", ")", "1e9", "nan"]), max_size=9
    ).map("".join)
)
def test_random_parameter_words_give_values_or_our_own_error(text):
    with contextlib.suppress(OddsmithError):
        assert list(settings_of([f"wm={text}"])) == ["wm"]


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("2W6", "2d6"),
        ("d%", "1d100"),
        ("4dF", "4d3 - 8"),
        ("4d6k3", "4d6dl1"),
        ("4d6d1", "4D6KH3"),
        ("2d20kh", "max(d20, d20)"),
        ("d6 − 1", "d6-1"),
        ("-d4 / 2", "0 - (d4 + 1) / 2"),
        ("(d6)!=3", "d6 != 3"),
        ("d6r<3", "d4 + 2"),
        ("d6r1r2", "d6rr<=2"),
        ("(1+1)d(2*3)", "2 d6"),
        ("d4 + 2 * 3", "d4 + 6"),
    ],
)
def test_other_spellings(text, same):
    assert_same_odds(odds(roll(text).exact()), odds(roll(same).exact()))


def test_operators_on_rolls_mean_what_notation_does():
    assert_same_odds(odds((2 * d(6) - d(4) // 2 >= 5).exact()), odds(roll("2*d6 - d4/2 >= 5").exact()))
    assert sum(d(6) for _ in range(1500)).exact()["value"].mean == pytest.approx(5250)


def test_names_are_parameters():
    assert sweep("1w12 + ew >= 13", ew=range(1, 13))["value"].tolist() == [n / 12 for n in range(1, 13)]
    assert sweep(roll("(n)d10cs>=t"), n=[1, 5], t=[6, 8])["value"].tolist() == pytest.approx(
        [0.5, 0.3, 2.5, 1.5]
    )
    assert roll("d6 + bonus", bonus=2).exact()["value"].mean == 5.5


def test_large_pools_are_exact():
    theirs = icepool.d6.highest(100, 10)
    assert_same_odds(
        odds(roll("100d6kh10").exact()), dict(zip(theirs.outcomes(), theirs.probabilities(), strict=True))
    )
    found = roll("1000d6").exact()["value"]
    assert (found.mean, found.std) == pytest.approx((3500, (1000 * 35 / 12) ** 0.5))
    assert roll("2d1000000").exact()["value"].at_most(1_000_001) == pytest.approx(0.5 + 0.5e-6)
    tie = roll("500d6 == 500d6").exact()["value"].mean
    assert roll("500d6 > 500d6").exact()["value"].mean == pytest.approx((1 - tie) / 2)


def test_what_is_too_large_to_work_out_is_simulated_and_says_so():
    assert sweep("d1000000 * d1000000", trials=1000)["method"][0] == "simulate"
    with pytest.raises(OddsmithError, match="limit"):
        roll("d1000000 * d1000000").exact()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2d6 + * 3", r"unexpected '\*', at character 7\n    2d6 \+ \* 3\n          \^"),
        ("(2d6", "not closed"),
        ("1d0", "from 1 side"),
        ("1d1!", "explode for ever, at character 4"),
        ("d6 / 0", "division by zero, at character 4"),
        ("6 / (d1000000 - 1)", "division by zero is possible"),
        ("10001d6", "limit of 10,000"),
        ("d1000001", "limit of 1,000,000"),
        ("1+" * 1000 + "1", "2,000 characters"),
        ("(" * 51 + "1" + ")" * 51, "50 levels"),
        ("d6 * 9999999999 * 9999999999", "limit"),
        ("(d4 - 2)d6", "from 0 dice"),
        ("4d6cs>3cs>4", "contradicts"),
        ("__import__('os')", "unexpected"),
        ("d6 + ew", "'ew' has no value"),
        ("", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_notation_is_refused_with_its_place(text, message):
    with pytest.raises(OddsmithError, match=message):
        roll(text).simulate(10)


def test_a_limit_at_the_far_end_of_a_sweep_is_refused_before_any_cell_is_worked_out(monkeypatch):
    monkeypatch.delattr("oddsmith.sweeps.evaluation._exact")
    with pytest.raises(OddsmithError, match="limit of 10,000, not 10001"):
        sweep("(n)d6 + m", m=[1, 2], n=range(9000, 10_002))


def test_just_below_the_limits_notation_works():
    assert roll("d2+" * 666 + "10").exact()["value"].mean == pytest.approx(1009)
    assert roll("(" * 50 + "d6" + "+1)" * 50).exact()["value"].mean == 53.5
    assert roll("10000d6").exact()["value"].mean == pytest.approx(35_000)
