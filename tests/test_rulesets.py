"""A result names the readings that were read, and a reading reaches every rule that reads it."""

import sys

import pytest

from oddsmith import OddsmithError, d, roll, rule, sweep
from oddsmith.games import action_scenes, entaria
from oddsmith.inputs.names import find_rule

BY_NAME = {"check": entaria.check}
PREPARED = entaria.check(14)


class Sheet:
    def attempt(self, attribute):
        return entaria.check(attribute)


@pytest.mark.parametrize(
    "function",
    [
        lambda: BY_NAME["check"](14),
        lambda: getattr(entaria, "che" + "ck")(14),
        lambda: entaria.situation("Klettern").rule and entaria.check(14),
        lambda: Sheet().attempt(14),
        lambda: PREPARED,
        lambda which=entaria.check: which(14),
        lambda: ("natural_one", "dice") and entaria.check(14),
        lambda: (
            entaria.check(20, natural_one="counts").throw()["success"]
            and entaria.check(14).throw()["success"]
        ),
    ],
)
@pytest.mark.parametrize("method", ["exact", "simulate"])
def test_a_reading_is_named_and_can_be_set_however_its_rule_is_reached(function, method):
    assert rule(function)().exact().readings == {"natural_one": "fails"}
    frame = sweep(rule(function), natural_one=["fails", "counts"], method=method, seed=1)
    headline = frame[frame["measure"] == frame["measure"][0]]
    assert headline["value"].tolist() == pytest.approx([11 / 12, 1], abs=0.005)
    assert frame.attrs["readings"] == {"natural_one": ["fails", "counts"]}


def test_a_reading_that_is_not_read_is_not_named():
    @rule
    def lazy(tries):
        return tries and entaria.check(7).throw()["success"]

    @rule
    def decided():
        return entaria.check(7, natural_one="counts")

    assert lazy(0).exact().readings == decided().exact().readings == {}
    assert lazy(1).exact().readings == {"natural_one": "fails"}


def test_a_word_in_a_function_hides_no_reading():
    @rule
    def wordy():
        return action_scenes.health_save(3).throw()["damage"] * len(("dice", "are", "words"))

    assert wordy(dice="2d6").exact().readings["dice"] == "2d6"


def test_assumptions_are_those_of_the_rules_that_ran():
    @rule(assumes="Rain is cold.")
    def chill():
        return d(4).throw()

    @rule
    def weather(rains):
        return {"it": chill}["it"]().throw() if rains else 0

    assert "Rain is cold." in str(weather(1).exact()) and "Rain" not in str(weather(0).exact())


def test_arithmetic_on_rules_names_their_readings():
    assert (entaria.check(7).only("success") + d(6)).exact().readings == {"natural_one": "fails"}


def test_workers_tell_what_they_read():
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        frame = sweep(rule(lambda a: BY_NAME["check"](a)), a=[1, 2], executor=pool)
        result = entaria.joker(3).simulate(100, executor=pool)
    assert frame.attrs["readings"] == result.readings == {"natural_one": "fails"}


def test_a_roll_as_a_reading_is_thrown_anew_for_each_side():
    as_roll, as_words = (action_scenes.strike(dice=dice).exact() for dice in (roll("d8") + d(4), "d8+d4"))
    assert as_roll["hit"].mean == pytest.approx(as_words["hit"].mean) and as_roll["hit"].mean > 0.4


def test_a_name_that_no_rule_reads_is_refused():
    with pytest.raises(OddsmithError, match="Did you mean 'natural_one'"):
        rule(lambda: BY_NAME["check"](7))(natural_on="counts")


HOUSE = """
from dataclasses import dataclass
from oddsmith import d, rule
import bonuses

@dataclass
class Unused:
    size: int

@rule
def hit(die=d(6)):
    import later
    return die + bonuses.BONUS + later.MORE + {}
"""


def test_loading_leaves_no_trace_and_a_changed_file_loads_again(tmp_path):
    (tmp_path / "later.py").write_text("MORE = 100")
    path, means = list(sys.path), []
    for own, bonus in ((0, 1), (10, 2)):
        (tmp_path / "house.py").write_text(HOUSE.format(own))
        (tmp_path / "bonuses.py").write_text(f"BONUS = {bonus}")
        means.append(find_rule("house.py:hit", tmp_path)().exact()["value"].mean)
        assert sys.path == path
        assert [
            each for each in sys.modules.values() if str(tmp_path) in str(vars(each).get("__file__"))
        ] == []
    assert means == [104.5, 115.5]
