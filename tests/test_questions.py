"""Questions from public forums that need a condition, a measure that may not apply, or a score."""

import json

import pytest

from oddsmith import strategy, sweep
from oddsmith.inputs.house_rules import load_house_file
from support import DATA, assert_simulation_fits

QUESTIONS = load_house_file(DATA / "examples" / "questions.py")
VALUES = json.loads((DATA / "examples" / "values.json").read_text(encoding="utf-8"))
NAMES = {f"questions.py:{name}" for name in ("lucky_streak", "attack", "one_box", "score_card")}
CASES = [case for case in VALUES["rules"] if case["rule"] in NAMES]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['rule']} {case['parameters']}")
def test_a_question_is_exact_by_default_and_has_its_values(case):
    frame = sweep(getattr(QUESTIONS, case["rule"].partition(":")[2]), **case["parameters"]).set_index(
        "measure"
    )
    assert set(frame["method"]) == {"exact"}
    assert frame["value"][list(case["measures"])].to_dict() == pytest.approx(case["measures"], abs=1e-8)


def test_the_last_box_of_a_card_has_a_whole_distribution_that_its_simulation_fits():
    card = QUESTIONS.score_card(boxes=1)
    exact = card.exact()
    assert exact["points"].mean == pytest.approx(70 / 3)  # each of five dice is worth 14/3
    assert exact["points"].outcomes.tolist() == list(range(5, 31))
    assert_simulation_fits(card.simulate(20_000, seed=1), exact)


def test_the_strategy_for_one_box_is_found_by_default_and_names_the_dice_to_keep():
    found = strategy(QUESTIONS.one_box, where={"hand[0]": 2, "hand[2]": 2, "hand[3]": 5})
    assert found.value == pytest.approx(2.30143213, abs=1e-8)
    assert set(found.choices["best"]) == {"(2, 2, 2)"}
