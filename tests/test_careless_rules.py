"""Rules that break what a shortcut assumes give what Python gives, with no audit to fall back on."""

import re
from collections import Counter, namedtuple
from contextlib import nullcontext
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

import pytest

from naive import enumerated
from oddsmith import Done, OddsmithError, choose, d, deck, process, rule
from oddsmith.games import entaria
from support import assert_same_odds, odds
from ways import over_worlds, stepping_into_all, unaudited

FILE = Path(__file__).parent / "data" / "careless_rules.py"
SOURCE = FILE.read_text(encoding="utf-8")
CODE = compile(SOURCE, str(FILE), "exec")


@pytest.mark.parametrize("name", re.findall(r"^def (try_\w+)", SOURCE, re.MULTILINE))
def test_a_careless_rule_has_the_odds_that_naive_enumeration_gives(name):
    truth = Counter()
    for result, chance in enumerated(SOURCE, name):
        truth[type(result).__name__ if isinstance(result, Exception) else result] += chance
    for way in (over_worlds, stepping_into_all, nullcontext):
        namespace = {"d": d, "rule": rule, "__name__": "careless"}
        exec(CODE, namespace)
        made = rule(namespace[name])()
        with way(), unaudited():
            if "RuntimeError" in truth:
                with pytest.raises(OddsmithError, match="during iteration"):
                    made.exact()
            else:
                assert_same_odds(odds(made.exact(), "value"), truth)


def test_a_bare_except_hides_no_choice():
    @rule(maximise="value")
    def second_chance():
        face = sum(d(6).throw() for _ in range(4))
        try:
            if choose([False, True]):
                face = 14
        except:  # noqa: E722
            face = 0
        return face

    totals = Counter(a + b + c + e for a in range(6) for b in range(6) for c in range(6) for e in range(6))
    right = sum(max(total + 4, 14) * ways for total, ways in totals.items()) / 6**4
    with unaudited():
        assert second_chance().exact()["value"].mean == pytest.approx(right)


def test_one_throw_of_a_rule_can_be_asked_for_a_measure_in_several_places():
    @rule
    def heavy_blow():
        attempt = entaria.check(6)
        harm = d(6).throw() if attempt["success"] else 0
        return harm + attempt["success"] + attempt["success"]

    @rule
    def in_a_loop():
        attempt = entaria.check(6)
        return sum(d(2).throw() * attempt["success"] for _ in range(2))

    with over_worlds():
        hit = entaria.check(6).exact()["success"].mean
        assert heavy_blow().exact()["value"].mean == pytest.approx(5.5 * hit)
        with pytest.raises(OddsmithError, match="is the same throw"):
            in_a_loop().exact()


def test_what_is_changed_for_a_process_to_read_is_refused():
    goal = [2]

    @process(start=0)
    def climb(height):
        return Done(height=height) if height >= goal[0] else height + d(2).throw()

    @rule
    def two_climbs():
        first = climb().throw()["height"]
        goal[0] = 5
        second = climb().throw()["height"]
        goal[0] = 2
        return second - first

    with pytest.raises(OddsmithError, match=r"line \d+.*'goal' is changed.*as an argument"):
        two_climbs().exact()


def test_a_key_that_is_added_for_a_process_to_read_is_refused():
    bonuses = {}

    @process(start=0)
    def climb(height):
        return Done(height=height + bonuses.get("rope", 0)) if height >= 2 else height + d(2).throw()

    @rule
    def two_climbs():
        first = climb().throw()["height"]
        bonuses["rope"] = 5
        second = climb().throw()["height"]
        del bonuses["rope"]
        return second - first

    with pytest.raises(OddsmithError, match=r"line \d+.*'bonuses' is changed.*as an argument"):
        two_climbs().exact()


@pytest.mark.parametrize("is_handed_over", [False, True])
def test_a_rule_and_its_process_may_remember_results_in_one_dict(is_handed_over):
    known = {}

    def named(number):
        if number not in known:
            known[number] = number * number
        return known[number]

    def handed(number, memo):
        return memo.setdefault(number, number * number)

    square = (lambda number: handed(number, known)) if is_handed_over else named

    @process(start=0)
    def climb(height):
        return Done(height=square(height)) if height >= 2 else height + d(2).throw()

    @rule
    def run_up():
        return square(d(2).throw() + 9) + climb().throw()["height"]

    assert run_up().exact()["value"].mean == pytest.approx((100 + 121) / 2 + 0.75 * 4 + 0.25 * 9)


class Harm(int):
    is_deep = False


def test_a_state_keeps_the_attributes_of_a_number():
    @process(start=lambda: (0, Harm(3)))
    def cut(state):
        turn, harm = state
        if turn:
            return Done(harm.is_deep)
        harm = Harm(3)
        harm.is_deep = d(4).throw() == 1
        return 1, harm

    assert cut().exact()["value"].mean == pytest.approx(0.25)


class Rank(IntEnum):
    ACE = 1


@dataclass(frozen=True)
class Card:
    rank: int
    suit: str = field(compare=False)


Axe, Bow = namedtuple("Axe", "harm"), namedtuple("Bow", "harm")
LOOKALIKES = [
    (Axe(1), Bow(1)),
    ((1, "hearts"), (Rank.ACE, "hearts")),
    (Card(1, "hearts"), Card(1, "clubs")),
    (1, True),
]


@pytest.mark.parametrize("cards", LOOKALIKES)
def test_cards_that_are_equal_and_yet_differ_are_refused_in_one_deck(cards):
    with pytest.raises(OddsmithError, match="differ, but are equal for =="):
        deck(cards)


def test_faces_that_are_equal_and_yet_differ_are_refused_on_one_die():
    for faces in ([True, 1, 2], [Axe(1), Bow(1)]):
        with pytest.raises(OddsmithError, match="differ, but are equal for =="):
            d(faces)


@pytest.mark.parametrize(("mine", "yours"), LOOKALIKES)
def test_decks_whose_cards_are_equal_and_yet_differ_are_kept_apart(mine, yours):
    @rule
    def is_mine():
        cards = deck([mine]) if d(4).throw() == 1 else deck([yours])
        return {
            "drawn": repr(cards.draw().throw()) == repr(mine),
            "dealt": repr(cards.deal(1).throw()[0]) == repr(mine),
        }

    for way in (over_worlds, nullcontext):
        with way(), unaudited():
            result = is_mine().exact()
        assert [result["drawn"].mean, result["dealt"].mean] == pytest.approx([0.25, 0.25])


def test_a_word_can_be_asked_for_another_beside_an_unrelated_is():
    @rule
    def attack():
        return "hit" if d(4).throw() == 1 else "miss"

    @rule
    def missed():
        ours, theirs = [], []
        return attack().throw()["miss"] and ours is not theirs

    assert missed().exact()["value"].mean == pytest.approx(0.75)


@pytest.mark.parametrize("way", [nullcontext, over_worlds])
def test_is_on_a_tuple_that_a_state_holds_twice_is_refused(way):
    monster = namedtuple("monster", "lp")

    @process(start=lambda: ([monster(1), monster(2)], None))
    def hunt(state):
        monsters, target = state
        if target is None:
            return monsters, monsters[d(2).throw() - 1]
        return Done(left=sum(other.lp for other in monsters if other is not target))

    with way(), pytest.raises(OddsmithError, match=r"line \d+: the state holds the tuple"):
        hunt().exact()
