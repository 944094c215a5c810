"""The dialects against naive enumerators. Foundry has a file of its own."""

import contextlib
import itertools
import math
import operator
import re
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from oddsmith import roll
from oddsmith.errors import NotationError
from support import assert_same_odds, assert_simulation_fits, odds

INCLUSIVE = {"=": operator.eq, "<": operator.le, ">": operator.ge}
RARE = 1e-11


def accepted(text, dialect):
    """Made-up lines may have a modifier that can never act."""
    try:
        return roll(text, dialect=dialect)
    except NotationError as error:
        assume(not re.search("never explodes|none of them can show|Foundry (reads|drops)", error.reason))
        raise


def check(text, dialect, naive):
    exact = accepted(text, dialect).exact()
    assert_same_odds(odds(exact), naive, 1e-6)
    assert_simulation_fits(roll(text, dialect=dialect).simulate(3000, seed=1), exact)


def kept(dice, how, amount):
    dice, amount = sorted(dice), min(amount, len(dice))
    rest = len(dice) - amount
    return tuple({"kh": dice[rest:], "kl": dice[:amount], "dh": dice[:rest], "dl": dice[amount:]}[how])


def mapped(chances, function):
    found = Counter()
    for each, chance in chances.items():
        found[function(each)] += chance
    return found


def crossed(left, right, function):
    found = Counter()
    for (one, p), (other, q) in itertools.product(left.items(), right.items()):
        if p * q > RARE:
            found[function(one, other)] += p * q
    return found


# Roll20 and oddsmith: each die is rerolled and explodes as it lands, whatever the order written.


def settled(count, sides, reroll, rerolled, explosion, exploding):
    die = Counter()
    for first, second in itertools.product(range(1, sides + 1), repeat=2):
        if not (reroll == "r" and rerolled(first)):
            die[second if reroll == "ro" and rerolled(first) else first] += 1
    assume(die and not (explosion and sum(n for face, n in die.items() if exploding(face)) > die.total() / 2))
    chains, going = Counter(), {(): 1.0}
    while going:
        after = Counter()
        for (earlier, chance), (face, ways) in itertools.product(going.items(), die.items()):
            value = face - (explosion == "!p" and bool(earlier))
            dice = (sum(earlier) + value,) if explosion == "!!" else tuple(sorted((*earlier, value)))
            if chance > RARE:
                (after if explosion and exploding(face) else chains)[dice] += chance * ways / die.total()
        going = after
    pools = {(): 1.0}
    for _ in range(count):
        assume(len(pools) * len(chains) < 100_000)
        pools = crossed(pools, chains, lambda one, other: tuple(sorted(one + other)))
    return pools


faces = st.tuples(st.sampled_from("=<>"), st.integers(1, 5))
keep = st.tuples(st.sampled_from(["kh", "kl", "dh", "dl"]), st.integers(0, 3))
keeps = st.lists(keep, max_size=2)


def written(dialect, condition):
    sign, number = condition
    return f"{sign}{'=' * (dialect != 'roll20' and sign != '=')}{number}"


def meeting(condition):
    return lambda face: INCLUSIVE[condition[0]](face, condition[1])


@st.composite
def landed(draw, dialect, most=3):
    """Dice as text, their modifiers as texts, and the chance of each pool."""
    count, sides = draw(st.integers(1, most)), draw(st.integers(2, 6))
    reroll, rerolled = draw(st.sampled_from(["", "r", "ro"])), draw(faces)
    explosion = draw(st.sampled_from(["", "!", "!!"] + ["!p"] * (dialect == "roll20")))
    exploding = draw(faces | st.just(("=", sides)))
    letters = explosion if dialect == "roll20" else explosion.replace("!", "x")
    texts = [
        reroll and reroll + written(dialect, rerolled),
        letters and letters + written(dialect, exploding),
    ]
    return (
        f"{count}d{sides}",
        texts,
        settled(count, sides, reroll, meeting(rerolled), explosion, meeting(exploding)),
    )


def scored(dialect, pools, chosen, success, failure):
    """The texts of the keeping and the counting, and the totals after them."""
    for each in chosen:
        pools = mapped(pools, lambda dice, each=each: kept(dice, *each))
    texts = ["".join(f"{how}{amount}" for how, amount in chosen)]
    if not success:
        return texts, mapped(pools, sum)
    texts.append("cs" * (dialect != "roll20") + written(dialect, success))
    texts[-1] += f"f{written(dialect, failure)}" if failure else ""
    good, bad = meeting(success), meeting(failure or ("=", math.inf))
    return texts, mapped(pools, lambda dice: sum(good(each) - bad(each) for each in dice))


@pytest.mark.parametrize("dialect", ["oddsmith", "roll20"])
@given(st.data(), keeps, st.none() | faces, st.none() | faces)
def test_dice_land_and_are_then_kept_and_counted_in_any_written_order(
    dialect, data, chosen, success, failure
):
    dice, texts, pools = data.draw(landed(dialect))
    if dialect == "oddsmith" and (bound := data.draw(st.sampled_from([None, min, max]))):
        texts.append("min3" if bound is max else "max3")
        pools = mapped(pools, lambda dice: tuple(bound(each, 3) for each in dice))
    more, naive = scored(dialect, pools, chosen, success, failure)
    check(dice + "".join(data.draw(st.permutations(texts + more))), dialect, naive)


@given(st.data(), st.lists(keep, min_size=1, max_size=3), st.none() | faces, keeps)
def test_roll20_keeps_among_the_single_dice_of_one_roll_in_braces(data, chosen, success, inner):
    (one, first, left), (other, second, right) = (
        data.draw(landed("roll20", 2)),
        data.draw(landed("roll20", 1)),
    )
    for how, amount in inner if not first[1] else ():
        first.append(f"{how}{amount}")
        left = mapped(left, lambda dice, how=how, amount=amount: kept(dice, how, amount))
    assume(len(left) * len(right) < 20_000)
    texts, naive = scored("roll20", crossed(left, right, operator.add), chosen, success, None)
    text = "".join(["{", one, *first, "+", other, *second, "}", *texts])
    if first[1] and second[1] and chosen[0][0][0] == "d":  # may be too large to work out
        found = accepted(text, "roll20").simulate(3000, seed=1)["value"]
        for total in naive:
            at_most = sum(chance for each, chance in naive.items() if each <= total)
            assert found.at_most(total) == pytest.approx(at_most, abs=0.05)
    else:
        check(text, "roll20", naive)


@pytest.mark.parametrize("dialect", ["oddsmith", "foundry", "roll20"])
@given(
    st.lists(st.tuples(st.integers(1, 2), st.integers(2, 5), st.integers(-2, 2)), min_size=2, max_size=4),
    keeps,
    st.none() | faces,
)
def test_a_group_treats_each_total_as_a_die(dialect, members, chosen, success):
    pools = {(): 1.0}
    for count, sides, bonus in members:
        totals = mapped(
            settled(count, sides, "", None, "", None), lambda dice, bonus=bonus: (sum(dice) + bonus,)
        )
        pools = crossed(pools, totals, lambda one, other: tuple(sorted(one + other)))
    texts, naive = scored(dialect, pools, chosen, success, None)
    check(
        "{" + ", ".join("{}d{}{:+}".format(*each) for each in members) + "}" + "".join(texts), dialect, naive
    )


OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
ROUNDINGS = {
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda x: math.floor(x + Fraction(1, 2)),
    "abs": abs,
}


def sums(inner):
    def operated(symbol, left, right):
        assume(symbol != "/" or 0 not in right[1])
        return f"({left[0]} {symbol} {right[0]})", crossed(left[1], right[1], OPERATIONS[symbol])

    def rounded(name, roll):
        return f"{name}({roll[0]})", mapped(roll[1], lambda x: Fraction(ROUNDINGS[name](x)))

    return st.builds(operated, st.sampled_from(list(OPERATIONS)), inner, inner) | st.builds(
        rounded, st.sampled_from(list(ROUNDINGS)), inner
    )


numbers = st.sampled_from(["2", "3", "0.1", "1.5", "7"]).map(lambda text: (text, {Fraction(text): 1}))
dice = st.integers(2, 7).map(lambda n: (f"d{n}", {Fraction(face + 1): 1 / n for face in range(n)}))


@given(st.recursive(numbers | dice, sums, max_leaves=4), st.sampled_from(["foundry", "roll20"]))
def test_a_tabletops_arithmetic_is_that_of_fractions(case, dialect):
    found = roll(case[0], dialect=dialect).exact()["value"]
    assert found.outcomes.tolist() == pytest.approx([float(each) for each in sorted(case[1])])
    assert found.probabilities.tolist() == pytest.approx([case[1][each] for each in sorted(case[1])])
    assert_same_odds(odds(roll(f"ceil({case[0]})").exact()), mapped(case[1], math.ceil))


PIECES = [
    *"0123456789dwF%+-*/(){}[]!<>=, x.fskr@?#|t",
    *[
        "kh",
        "kl",
        "dh",
        "dl",
        "ro",
        "rr",
        "xo",
        "cs",
        "cf",
        "df",
        "sf",
        "ms",
        "min",
        "max",
        "even",
        "!!",
        "!p",
        "**",
        "[[",
        "]]",
        "floor(",
        "sqrt(",
        "/r",
        "[fire]",
        "999999",
    ],
    *["d6", "2d4", "4d6", "3d10", "(d4)", "{d6,d8}", "{2d6+d8}", "4dF", ">=5", "=1", "0.5"] * 3,
]


@settings(max_examples=5 * settings().max_examples)
@given(
    st.sampled_from(["", "d6", "3d4", "{2d6}", "{d4,3}"]),
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join),
    st.sampled_from(["oddsmith", "foundry", "roll20"]),
)
def test_random_text_gives_a_result_or_our_own_error_in_every_dialect(start, text, dialect):
    with contextlib.suppress(NotationError):
        result = roll(start + text, dialect=dialect).simulate(20, seed=1)
        assert math.isfinite(result["value"].mean)
        assert " is read as" in str(result)
