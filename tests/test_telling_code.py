"""Code that could tell a fight's fighters and fields from Python's own gets the right odds, or a refusal."""

import functools
import operator
from enum import IntEnum
from unittest import mock

import pandas as pd
import pytest

from oddsmith import Fighter, OddsmithError, Rounds, d, fight
from oddsmith.combat.audit import Audits

SIDES = pd.DataFrame([{"name": "Ann", "lp": 6}]), pd.DataFrame([{"name": "Orc", "lp": 7}])


def win(rules, **options):
    with mock.patch.object(Audits, "check"):  # which would hide a wrong table
        return fight(*SIDES, rules=rules, order="party", **options)["win"].mean


class Rank(IntEnum):
    LOW = 0
    HIGH = 1


class NumberInAFlag(Fighter):
    rage: bool = False

    def strike(self, foe):
        foe.lp -= 3 if self.rage is True else 1
        self.rage = d(3).throw() - 1


class FlagInANumber(Fighter):
    rage: int = 0

    def strike(self, foe):
        rage = self.rage
        foe.lp -= 1 if rage is not True else 3
        self.rage = d(2).throw() == 2


class MemberInANumber(Fighter):
    rank: int = 0

    def strike(self, foe):
        foe.lp -= 3 if self.rank is Rank.HIGH else 1
        self.rank = Rank(d(2).throw() - 1)


class NumberAsText(Fighter):
    factor: float = 1.0

    def strike(self, foe):
        foe.lp -= len(str(self.factor))
        self.factor = d(2).throw()


class OfAClass(Fighter):
    def strike(self, foe):
        foe.lp -= d(3).throw() + (type(self) in (OfAClass, int))


class Cached(Fighter):
    @functools.lru_cache  # noqa: B019
    def power(self):
        return self.wounds() + 1

    def wounds(self):
        return self.full_lp - self.lp

    def strike(self, foe):
        foe.lp -= d(2).throw() + self.power()


class CachedCountdown(Fighter):
    haste: Rounds = 2

    @functools.lru_cache  # noqa: B019
    def is_fast(self):
        return self.haste > 0

    def strike(self, foe):
        foe.lp -= d(2).throw() + self.is_fast()


@pytest.mark.parametrize("method", ["exact", "simulate"])
@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (NumberInAFlag, "'rage' is bool, so it would keep [01] as (True|False)"),
        (FlagInANumber, "'rage' is int, so it would keep True as 1"),
        (MemberInANumber, "'rank' is int, so it would keep <Rank.HIGH: 1> as 1"),
        (NumberAsText, "'factor' is float, so it would keep [12] as [12].0"),
        (OfAClass, r"Write isinstance\(self, OfAClass\)"),
        (Cached, "'power' is cached, so it would not see 'lp' change"),
        (CachedCountdown, "'is_fast' is cached, so it would not see 'haste' change"),
    ],
)
def test_what_could_tell_is_refused_at_its_line(rules, message, method):
    with pytest.raises(OddsmithError, match=rf"telling_code.py, line \d+.*{message}"):
        win(rules, method=method)


class Careful(Fighter):
    rage: bool = False
    calm: bool = True

    def strike(self, foe):
        foe.lp -= d(3).throw() + 2 * self.rage
        self.rage = d(2).throw() == 2


class Loose(Careful):
    @functools.cache  # noqa: B019
    def sides(self):
        return 3 if self.calm is True and type(self).__name__ else 0

    def strike(self, foe):
        foe.lp -= d(self.sides()).throw() + 2.0 * self.rage
        self.rage = d(2).throw() - 1


def test_what_cannot_tell_is_converted():
    assert win(Loose) == pytest.approx(win(Careful), abs=1e-12)


LP_OF, AS_TEXT, IS_OUT, get = operator.attrgetter("lp"), "{0.lp}", operator.methodcaller("out"), getattr
FIELD = "lp"


def reading(lp_of):
    class Reader(Fighter):
        def strike(self, foe):
            foe.lp -= d(3).throw() + 2 * (lp_of(foe) < 4)

    return Reader


@pytest.mark.parametrize(
    "lp_of",
    [
        lambda foe: LP_OF(foe),
        lambda foe: int(AS_TEXT.format(foe)),
        lambda foe: get(foe, FIELD),
        lambda foe: LP_OF(foe) * (not IS_OUT(foe)),
    ],
)
def test_lp_that_are_read_by_a_name_from_elsewhere_count_as_read(lp_of):
    assert win(reading(lp_of)) == pytest.approx(win(reading(lambda foe: foe.lp)), abs=1e-12)


def helping(is_other):
    class Helper(Fighter):
        def need(self, ally):
            return ally.lp == 2 and is_other(self, ally)

        def aid(self, ally):
            ally.lp += 1

        def strike(self, foe):
            foe.lp -= d(2).throw()

    return Helper


def test_a_question_that_only_reads_fields_is_asked_of_the_fighter_itself_too():
    class Reader(helping(None)):
        def need(self, ally):
            return ally.lp == 2

    class Selfless(Reader):
        def need(self, ally):
            return ally.lp == 2 and ally is not self

    class Fighting(Reader):
        def need(self, ally):
            return False

    anyone, no_one = win(helping(lambda me, ally: ally in [me, ally])), win(Fighting)
    assert abs(anyone - no_one) > 0.001
    assert win(Reader) == pytest.approx(anyone, abs=1e-12)
    assert win(Selfless) == pytest.approx(no_one, abs=1e-12)
    assert win(helping(lambda me, ally: me != ally)) == pytest.approx(no_one, abs=1e-12)
