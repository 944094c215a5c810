"""The list in a roster's column `actions`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith.combat.steps import Limit, Step, parsed, written
from oddsmith.errors import OddsmithError

ACTIONS, NUMBERS = ("slash", "bash", "whirl", "strike_at_once"), ("lp", "stamina")


def test_a_list_is_read_with_its_targets_and_conditions():
    text = (
        "Whirl if foes>=2 and LP ≤ 3>bash at Cave Troll > strike at once at Rat, Bat first if target.lp <= 2"
    )
    assert parsed(text, ACTIONS, NUMBERS) == (
        Step("whirl", limits=(Limit("foes", True, 2), Limit("lp", False, 3))),
        Step("bash", ("Cave Troll",), only=True),
        Step("strike_at_once", ("Rat", "Bat"), limits=(Limit("lp", False, 2, of_target=True),)),
    )


def test_a_step_ranks_the_rows_that_it_names_first_or_alone():
    rows = ["Rat", "Rat", "Troll", "Bat"]
    assert Step("slash").ranking(rows) == [0, 1, 2, 3]
    assert Step("slash", ("bat", "Troll")).ranking(rows) == [3, 2, 0, 1]
    assert Step("slash", ("Troll", "Rat"), only=True).ranking(rows) == [2, 0, 1]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("slahs at Rat", "unknown action 'slahs'. Did you mean 'slash'"),
        ("whirl if foes > 1", "'foes' is no condition. Write one with >="),
        ("whirl if stamnia >= 1", "Did you mean 'stamina'"),
        ("slash > " * 51, "limited to 50 steps"),
    ],
)
def test_a_mistake_in_a_list_is_named(text, complaint):
    with pytest.raises(OddsmithError, match=complaint):
        parsed(text, ACTIONS, NUMBERS)


WORDS = st.sampled_from(["Rat", "if", "first", "at", ">", ">=", ",", '"', "and", "König"])
NAMES = st.lists(st.lists(WORDS, min_size=1, max_size=3).map(" ".join), min_size=1, max_size=3).map(tuple)
LIMITS = st.builds(Limit, st.sampled_from(NUMBERS), st.booleans(), st.integers(-9, 99), st.booleans())
STEPS = st.builds(
    Step, st.sampled_from(ACTIONS), NAMES, st.booleans(), st.lists(LIMITS, max_size=2).map(tuple)
)


@given(st.lists(STEPS, max_size=4).map(tuple))
def test_any_list_is_read_as_it_was_written(steps):
    assert parsed(written(steps), ACTIONS, NUMBERS) == steps
