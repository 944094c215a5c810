"""A slip in a combat system is named, with its place."""

import random

import pytest

from brawlers import Brawler, pair
from oddsmith import (
    OddsmithError,
    d,
    fight,
)
from oddsmith.text.language import speaking


class Divides(Brawler):
    def strike(self, foe):
        foe.lp -= 1 // (foe.lp - 1) or 1


class Undeclared(Brawler):
    poisoned: bool = False

    def strike(self, foe):
        foe.poisend = True


class Halves(Brawler):
    def strike(self, foe):
        foe.lp /= 2


class Unthrown(Brawler):
    def strike(self, foe):
        foe.lp -= d(6)


class Gambler(Brawler):
    def out(self):
        return self.lp < d(2).throw()


class Meddler(Brawler):
    def out(self):
        self.lp = 0


class Forgetful(Brawler):
    def out(self):
        if self.lp <= 0:
            return True


class Misspelt(Brawler):
    def start_trun(self, scene):
        self.lp += 1


class Sceneless(Brawler):
    def start_turn(self):
        self.lp += 1


class Helpless(Brawler):
    def need(self, ally):
        return 1


class Doubling(Brawler):
    def strike(self, foe):
        self.lp *= 2


class Tireless(Brawler):
    def strikes(self):
        return 10**9


class Private(Brawler):
    def strike(self, foe):
        foe.lp -= random.randint(0, 2)


class Built(Brawler):
    def __init__(self):
        self.lp = 5


class Listed(Brawler):
    items: list = ()


@pytest.mark.parametrize("method", ["exact", "simulate"])
@pytest.mark.parametrize(
    ("system", "message"),
    [
        (
            Divides,
            r"slips.py, line \d+, in strike\(self=Ann, foe=Orc\): ZeroDivisionError.*\n +foe.lp -= 1 //",
        ),
        (Undeclared, r"line \d+.*'poisend' is changed, but is no field.*Did you mean 'poisoned'"),
        (Halves, r"line \d+.*'lp' is int, and cannot be '1.5'"),
        (Unthrown, r"line \d+.*no number until it is thrown"),
        (Gambler, r"line \d+, in out\(self=Ann\): this hook may throw no dice.*\n +return self.lp <"),
        (Meddler, r"line \d+.*may change nothing, but it changes 'lp'"),
        (Forgetful, r"line \d+.*does every branch return something"),
        (Misspelt, r"line \d+: 'start_trun' is no hook.*Did you mean 'start_turn'"),
        (Sceneless, r"line \d+: this hook must be def start_turn\(self, scene\)"),
        (Helpless, r"need\(\) needs the hook aid\(\)"),
        (Doubling, r"'lp' grows without bound, past the limit"),
        (Tireless, r"up to the limit of 1,000"),
        (Private, r"line \d+.*draws random numbers of its own"),
        (Built, r"line \d+: a fight does not call __init__"),
        (Listed, r"'items' must be an int, bool, float, str, Roll, tuple, enum or Fighter"),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_a_slip_in_a_system_is_named_with_its_place(system, message, method):
    with pytest.raises(OddsmithError, match=message):
        fight(*pair(), rules=system, order="party", method=method, trials=100)


def test_a_slip_in_a_system_is_named_in_german():
    with speaking("de"), pytest.raises(OddsmithError, match=r"das Feld .lp. hat den Typ int.*// teilt"):
        fight(*pair(), rules=Halves)
