"""Typing a number beside a slider of `explore`."""

import pytest

from oddsmith import explore
from oddsmith.games import entaria


def parts(lang="en"):
    widget = explore(entaria.check, lang=lang, attribute=[3, 6, 9], wm=0, natural_one="fails")
    (slider, box), odds = widget.children[0].children, widget.children[-1]
    return slider, box, odds


def test_a_typed_number_moves_the_slider_and_the_slider_fills_the_box():
    slider, box, odds = parts()
    box.value = "9"
    assert slider.label == "9" and "75.00%" in odds.value and not slider.readout
    slider.value = 0
    assert box.value == "3" and "25.00%" in odds.value


def test_a_typed_number_between_the_stops_becomes_one():
    slider, box, odds = parts()
    box.value = " +7"
    assert [label for label, _ in slider.options] == ["3", "6", "7", "9"]
    assert slider.label == "7" and "58.33%" in odds.value
    slider.value = 3
    assert "75.00%" in odds.value


@pytest.mark.parametrize(
    ("typed", "message"), [("abc", "one number"), ("1..3", "one number"), ("", "no value")]
)
def test_what_is_no_number_gets_a_message_until_the_slider_moves(typed, message):
    slider, box, odds = parts()
    box.value = typed
    assert message in odds.value and slider.label == "6"
    slider.value = 2
    assert "75.00%" in odds.value


def test_a_number_that_the_rule_refuses_becomes_no_stop():
    slider, box, odds = parts()
    box.value = "2.5"
    assert "whole number" in odds.value and [label for label, _ in slider.options] == ["3", "6", "9"]


def test_a_german_box_takes_a_decimal_comma():
    widget = explore(entaria.fall, lang="de", metres=10, constitution=0, gravity=[1.0, 2.0])
    widget.children[0].children[1].value = "0,5"
    assert widget.children[0].chosen() == 0.5 and "oddsmith-error" not in widget.children[-1].value
