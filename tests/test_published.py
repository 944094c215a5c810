"""Figures that others have published, and cases where other tools go wrong."""

import math

import pytest

from oddsmith import Done, OddsmithError, d, process, roll, sweep


@pytest.mark.parametrize(
    ("dice", "percentages"), [(3, [65.70, 26.01, 6.73, 1.30, 0.21]), (7, [91.76, 69.52, 41.57, 19.66, 7.53])]
)
def test_ten_again_as_in_the_tionis_chronicles_of_darkness_wiki(dice, percentages):
    found = sweep(f"{dice}d10!cs>=8 >= n", n=range(1, 6))["value"]
    assert [math.floor(each * 10_000 + 1e-9) / 100 for each in found] == percentages


def test_opposed_d20_as_in_giant_in_the_playground_thread_640927():
    assert list(100 * sweep("d20 + lead > d20", lead=range(6))["value"]) == pytest.approx(
        [47.5, 52.5, 57.25, 61.75, 66, 70]
    )


def test_opposed_2d6_as_on_qallee_net():
    assert [round(100 * roll(f"2d6 {sign} 2d6").exact()["value"].mean, 2) for sign in (">", "==")] == [
        44.37,
        11.27,
    ]


def test_death_saves_in_fifth_edition():
    @process(start=(0, 0))
    def death_saves(state, die=d(20)):
        successes, failures = state[0] + (die >= 10), state[1] + (die < 10) + (die == 1)
        if die == 20 or successes == 3 or failures >= 3:
            return Done(lives=failures < 3)
        return successes, failures

    assert death_saves().exact()["lives"].mean == pytest.approx(0.595125)


def test_skill_challenges_in_fourth_edition():
    @process(start=(0, 0))
    def challenge(state, needed, die=d(4)):
        successes, failures = state[0] + (die > 1), state[1] + (die == 1)
        return Done(won=failures < 3) if successes == needed or failures == 3 else (successes, failures)

    assert [round(100 * each) for each in sweep(challenge, needed=[4, 6, 8, 10], measure="won")["value"]] == [
        83,
        68,
        53,
        39,
    ]


def test_explosions_have_no_hidden_depth():
    assert roll("3d10!cs>=8 >= 5").exact()["value"].mean == pytest.approx(0.0021555, abs=1e-12)
    assert roll("1d8! >= 10").exact()["value"].mean == pytest.approx(7 / 64, abs=1e-12)


ANY = ("oddsmith", "foundry", "roll20")
TYPED = [
    ("3d6dh1dl1", ANY, 3.5),
    ("2d6!!kh1 >= 8", ("oddsmith", "roll20"), 0.258488),
    ("{1d8!, 1d6!}kh1 >= 4", ("oddsmith",), 0.8125),
    ("2d6min3", ("oddsmith", "foundry"), 8),
    ("floor(d7/2)", ANY, 12 / 7),
    ("ceil(d7/2)", ANY, 16 / 7),
    ("6d10x>=9cs>=8", ("foundry",), 2.25),
    ("2d4kh1x", ("foundry",), 4.583333),
    ("6d10>8", ("roll20",), 1.8),
    ("2*(d7/2)", ("foundry", "roll20"), 4),
    ("d6!==6", ("oddsmith",), 0),
    ("3dFr-1", ("oddsmith",), 1.5),
    ("2W6", ANY, 7),
]


@pytest.mark.parametrize(
    ("text", "dialect", "mean"), [(text, each, mean) for text, dialects, mean in TYPED for each in dialects]
)
def test_notation_that_people_type_has_its_right_mean(text, dialect, mean):
    exact = roll(text, dialect=dialect).exact()["value"]
    assert exact.mean == pytest.approx(mean, abs=5e-7)
    simulated = roll(text, dialect=dialect).simulate(10_000, seed=1)["value"]
    assert simulated.mean == pytest.approx(mean, abs=0.05 * exact.std + 1e-6)


@pytest.mark.parametrize("dialect", ANY)
def test_a_forgotten_plus_is_an_error(dialect):
    with pytest.raises(OddsmithError, match=r"is a \+ missing.*at character 5"):
        roll("2d6 d8", dialect=dialect)


def test_a_die_whose_top_face_is_rerolled_cannot_explode():
    with pytest.raises(OddsmithError, match="never explodes"):
        roll("d6r6!")
