"""The dialect foundry gives what Foundry 13 rolls, or refuses. The model here has all of Foundry's quirks."""

import heapq
import operator
import re
from collections import Counter
from dataclasses import dataclass

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from oddsmith import roll, sweep
from oddsmith.errors import NotationError
from support import assert_simulation_fits, odds

SIGNS = {"=": operator.eq, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
ON_FATE_DICE = ["rr", "kh", "kl", "dh", "dl", "r", "k", "d"]
LONGEST_FIRST = ["even", "odd", "min", "max", "xo", "cs", "cf", "df", "sf", *ON_FATE_DICE, "x"]


@dataclass
class Thrown:
    face: int
    worth: int
    counts: bool = True
    success: bool | None = None
    failure: bool = False


def commands(modifiers, known):
    """A run of letters that is no command is cut into commands, and what follows it is lost."""
    for letters, rest in re.findall(r"([a-z]+)([^a-z]*)", modifiers):
        if letters in known:
            yield letters, *re.fullmatch(r"(?:(\d+)(?=[<>=]))?([<>=]*)(\d*)", rest).groups()
            continue
        while name := next((name for name in known if letters.startswith(name)), None):
            yield name, None, "", ""
            letters = letters.removeprefix(name)


def throw_again(dice, name, left, meets, throw):
    at_first = len(dice)
    for place, die in enumerate(dice, 1):  # which reaches the new dice too
        if not die.counts:
            continue
        if left == 0:
            return
        if meets(die.face):
            die.counts, left = name[0] == "x", left and left - 1
            dice.append(throw())
        if (name == "r" and place >= at_first) or (name == "xo" and place == at_first):
            return


def discard(dice, name, amount):
    lowest_go = name in ("k", "kh", "d", "dl")
    lying = sorted((die for die in dice if die.counts), key=lambda die: die.face * (1 if lowest_go else -1))
    going = max(0, len(lying) - amount) if name[0] == "k" else amount
    for die in lying[:going] if going < len(lying) else []:
        die.counts = False


def revalue(die, name, number, met):
    if name in ("min", "max"):
        die.worth = number if SIGNS["<" if name == "min" else ">"](die.face, number) else die.worth
    elif name in ("even", "odd"):
        die.worth = die.success = die.face % 2 == (name == "odd")
    elif name == "cs":
        die.worth, die.success, die.failure = met, met, die.failure and not met
    elif name == "cf":
        die.worth, die.success, die.failure = met, None if met else die.success, met
    else:
        if met if number is not None else die.success is False:
            die.success, die.failure = None, True
        if die.failure:
            die.worth = -1 if name == "df" else -die.face


def foundry_total(count, sides, modifiers, faces):
    def throw():
        face = next(faces)
        return Thrown(face, face)

    dice = [throw() for _ in range(count)]
    for name, most, sign, digits in commands(modifiers, ON_FATE_DICE if sides == "f" else LONGEST_FIRST):
        number = int(digits) if digits else {"r": 1, "x": sides}.get(name[0])

        def meets(face, sign=sign, number=number):
            return number is not None and SIGNS[sign or "="](face, number)

        if name[0] in "rx":
            throw_again(dice, name, most and int(most), meets, throw)
        elif name in ON_FATE_DICE:
            discard(dice, name, number or 1)
        elif number is not None or name not in ("min", "max"):
            for die in dice:
                revalue(die, name, number, meets(die.face))
    return sum(die.worth for die in dice if die.counts)


def foundry_odds(count, sides, modifiers):
    """The chances of the shortest runs of throws. What is missing from 1 was not followed."""
    faces = [-1, 0, 1] if sides == "f" else range(1, sides + 1)
    found, waiting = Counter(), [(0, ())]
    for _ in range(1500):
        if not waiting:
            break
        length, thrown = heapq.heappop(waiting)
        try:
            found[foundry_total(count, sides, modifiers, iter(thrown))] += len(faces) ** -length
        except StopIteration:
            for face in faces:
                heapq.heappush(waiting, (length + 1, (*thrown, face)))
    return found


def check(count, sides, modifiers):
    text = f"{count}d{sides}{modifiers}"
    exact, theirs = roll(text, dialect="foundry").exact(), foundry_odds(count, sides, modifiers)
    ours = odds(exact)
    assert all(ours.get(total, 0) >= chance - 1e-9 for total, chance in theirs.items())
    assert_simulation_fits(roll(text, dialect="foundry").simulate(3000, seed=1), exact)
    return theirs.total()


conditions = st.builds("{}{}".format, st.sampled_from(["", *SIGNS]), st.integers(1, 3))
modifiers = st.one_of(
    st.builds("{}{}".format, st.sampled_from(["r", "rr", "x", "xo", "cs", "cf", "df", "sf"]), conditions),
    st.builds(
        "{}{}={}".format, st.sampled_from(["r", "rr", "x", "xo"]), st.integers(0, 2), st.integers(1, 3)
    ),
    st.builds(
        "{}{}".format, st.sampled_from(["k", "kh", "kl", "d", "dh", "dl", "min", "max"]), st.integers(0, 3)
    ),
    st.sampled_from([name for name in LONGEST_FIRST if name not in ("min", "max")]),
)


@settings(max_examples=2 * settings().max_examples)
@given(
    st.integers(1, 3),
    st.sampled_from([3, 3, 4, 4, "f"]),
    st.lists(modifiers, min_size=1, max_size=3).map("".join),
)
@example(3, 4, "kh2x=4kl2")
@example(3, 4, "rr3<=2xo1>2dl1")
@example(2, 4, "x3>=1kh2rr=3")
@example(3, 4, "cs>2sf=4df")
def test_a_line_gives_what_foundry_rolls_or_is_refused(count, sides, modifiers):
    try:
        roll(f"{count}d{sides}{modifiers}", dialect="foundry")
    except NotationError:
        assume(False)
    assume(check(count, sides, modifiers) > 0.8)


def test_failures_that_were_counted_are_deducted_too():
    assert check(3, 6, "cf<3df=6") == pytest.approx(1)
    result = roll("6d6cf<3df=6", dialect="foundry").exact()
    assert result["value"].mean == pytest.approx(-3)
    assert "on 6 or an earlier failure" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("text", "spellings"),
    [
        ("4d6xkh3", ["4d6x6kh3", "4d6xkh"]),
        ("4d6rkh3", ["4d6r1kh3", "4d6rkh"]),
        ("6d10xcs>=8", ["6d10x10cs>=8"]),
        ("2d20khmin10", ["2d20kh1min10"]),
        ("4dFr", ["4dFr<0", "4dFr1"]),
        ("4dFx", ["4dF"]),
        ("8d6cs", ["8d6cs=6"]),
        ("6d6df", ["6d6df=1"]),
        ("6d10cs>=8cf=1", ["6d10cs>=8df=1", "6d10cf=1"]),
        ("1d20+@mod-1", ["1d20+@mod - 1", "1d20+@mod_1"]),
        ("1d20+@mod-d4", ["1d20+@mod - d4"]),
    ],
)
def test_what_foundry_rolls_otherwise_than_it_reads_is_refused_with_spellings_that_work(text, spellings):
    with pytest.raises(NotationError) as caught:
        roll(text, dialect="foundry")
    for spelling in spellings:
        assert f" {spelling}." in caught.value.reason
        roll(spelling, dialect="foundry")


@pytest.mark.parametrize(
    ("text", "values", "reason"),
    [
        ("4d6dl0", {}, "reads dl0 as dl1"),
        ("4d6kh@n", {"n": [2, 1, 0]}, "reads kh0 as kh1"),
        ("2d6dl2", {}, "drops none"),
        ("{1d6, 1d8}dh2", {}, "drops none"),
        ("4d6kh3r1", {}, "more than once"),
        ("4dFr=-1", {}, "whole numbers from 0"),
        ("4d6cs==6", {}, "cannot read"),
        ("{1d6, 1d8}ms>4", {}, "ignores 'ms'"),
    ],
)
def test_foundrys_other_quirks_are_named(text, values, reason):
    with pytest.raises(NotationError, match=reason):
        sweep(text, dialect="foundry", **values)


def test_a_name_is_put_in_before_the_line_is_read():
    assert roll("1d8x@mod=8", dialect="foundry", mod=4).exact()["value"].mean == pytest.approx(5.1427002)
    limits = sweep("1d8x@mod=8", dialect="foundry", mod=[0, 1])["value"].tolist()
    assert limits == pytest.approx([4.5, 4.5 * 9 / 8])


def test_a_name_may_have_hyphens(cli):
    found = cli(
        "odds (@scale.thief.back-stab)d6 scale_thief_back_stab=3 --dialect foundry --format json"
    ).json
    assert found["mean"] == pytest.approx(10.5)


@pytest.mark.parametrize("text", ["(5/2)d6", "(9/4)d6"])
def test_a_part_of_a_die_is_a_die(text):
    result = roll(text, dialect="foundry").exact()
    assert result["value"].mean == pytest.approx(10.5)
    assert "rounded up" in " ".join(str(result).split())
