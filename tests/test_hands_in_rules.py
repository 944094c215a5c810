"""Whichever way a function is run, its hands behave as tuples do. And how hands are shown."""

import itertools
from collections import Counter

import pandas as pd
import pytest
from matplotlib.figure import Figure

from oddsmith import Done, d, deck, export, plot_distribution, pool, process, rule, sweep
from oddsmith.text import language
from support import assert_same_odds, assert_simulation_fits, odds
from test_ways_of_running import over_worlds, plain

CARDS = [1, 1, 2, 3, 3, 3, 5, 6]
LOOKS = {
    "count": lambda faces, n: faces.count(n) + faces.count("six"),
    "in": lambda faces, n: (n in faces) + (n + 1 not in faces),
    "index": lambda faces, n: faces.index(faces[-1]) + faces[n % 4],
    "slice": lambda faces, n: sum(faces[-2:]) - faces[1:].count(n),
    "hash": lambda faces, n: max(Counter(faces).values()) + len(set(faces)) * n,
    "equal": lambda faces, n: (faces == (1, 1, 2, 3)) + (faces < (2, n)) + (faces in {(1, 2, 3, 3)}),
    "order": lambda faces, n: sorted(faces, reverse=True)[1] + min(faces) + max(faces) * any(faces),
    "pairs": lambda faces, n: sum(b - a == n for a, b in itertools.pairwise(faces)),
    "text": lambda faces, n: len(f"{faces}{(*faces, n)}") + isinstance(faces, tuple),
}


@pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)
@pytest.mark.parametrize("as_cards", [False, True])
def test_a_function_of_a_hand_gives_the_same_over_worlds_by_plain_calls_and_by_listing(look, as_cards):
    throws = itertools.combinations(CARDS, 4) if as_cards else itertools.product(range(1, 5), repeat=4)
    counts = Counter(look(tuple(sorted(each)), n) for each in throws for n in (1, 2, 3))

    hand = deck(CARDS).deal(4) if as_cards else pool(4, d(4))

    @rule
    def looked(faces=hand):
        return look(faces, d(3).throw())

    for way in (over_worlds, plain):
        with way():
            exact = looked().exact()
            assert_same_odds(odds(exact), {each: count / counts.total() for each, count in counts.items()})
            assert_simulation_fits(looked().simulate(1000, seed=1), exact)


@pytest.mark.parametrize("way", [over_worlds, plain])
def test_a_hand_and_a_deck_can_be_part_of_a_state(way):
    @process(start=((), deck([1, 2, 2, 3])))
    def until_a_pair(state):
        last, cards = state
        faces = pool(2, d(3)).throw()
        if faces == last:
            return Done(twos=cards.without(cards.deal(2).throw()).count(2), low=faces[0])
        return faces, cards

    # A hand follows itself with the square of its chance, and is then waited for afresh.
    chances = {(a, b): (1 if a == b else 2) / 9 for a in (1, 2, 3) for b in range(a, 4)}
    ends = {hand: chance**2 / (1 + chance) for hand, chance in chances.items()}
    with way():
        result = until_a_pair().exact()
    assert result["twos"].mean == pytest.approx(1)
    assert result["low"].mean == pytest.approx(sum(a * p for (a, _), p in ends.items()) / sum(ends.values()))


def test_a_vectorised_rule_can_throw_hands_and_words():
    @rule(vectorized=True)
    def mixed(bonus, faces=pool(2, d(6)), word=d(["a", "b"])):
        return {"best": faces[-1] + bonus, "a": word == "a", "sixes": pool(bonus, d(6)).count(6).throw()}

    expected = [161 / 36 + 1, 0.5, 1 / 6, 161 / 36 + 2, 0.5, 1 / 3]
    assert sweep(mixed, bonus=[1, 2])["value"].tolist() == pytest.approx(expected)


def test_hands_are_simulated_alike_by_any_number_of_workers():
    hands = deck({"gem": 3, "dust": 40}).deal(3)
    assert odds(hands.simulate(300_000, seed=1, jobs=2)) == odds(hands.simulate(300_000, seed=1))


def test_a_precision_holds_for_the_chance_of_every_hand():
    frame = pool(2, d(2)).simulate(precision=0.01, seed=1)["value"].to_frame()
    assert (frame["high"] - frame["low"]).max() <= 0.01


def test_a_few_hands_are_all_shown_and_of_many_the_likeliest():
    assert "1, 2 50.00%" in " ".join(repr(pool(2, d(2)).exact()).split())
    with language.speaking("de"):
        text = " ".join(repr(pool(5, d(6)).exact()).split())
    assert "1, 2, 3, 4, 5 1,54 %" in text
    assert "die 24 wahrscheinlichsten von 252 Ergebnissen" in text


def test_words_stay_text_in_a_notebook_a_plot_and_a_workbook(tmp_path):
    result = deck(["<b>", "$x$", "=1"]).deal(2).exact()
    assert "&lt;b&gt;" in result._repr_html_()
    ax = plot_distribution(result, ax=Figure().add_subplot())
    assert [each.get_text() for each in ax.get_yticklabels()] == ["$x$, <b>", "$x$, =1", "<b>, =1"]
    assert [each.get_width() for each in ax.patches] == pytest.approx([1 / 3] * 3)
    export(result["value"].to_frame(), tmp_path / "hands.xlsx")
    assert "<b>" in pd.read_excel(tmp_path / "hands.xlsx", "oddsmith")["outcome"][0]


def test_a_plot_of_symbols_has_a_line_for_each():
    ax = plot_distribution(pool(2, d([{"hit": 1}, {"boon": 1}, {}])).sum().exact(), ax=Figure().add_subplot())
    assert [each.get_ydata().tolist() for each in ax.lines[:2]] == [pytest.approx([4 / 9, 4 / 9, 1 / 9])] * 2
