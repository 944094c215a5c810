"""Plots over words are legible, names stay in the figure, and an option keeps its colour."""

import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from oddsmith import choose, d, plot_heatmap, plot_lines, plot_strategy, rule, strategy, sweep
from oddsmith.games import storypath
from oddsmith.output.plots import figures, style

WEAPONS = {"dagger": 0, "two-handed sword": 4, "war hammer": 2, "morning star": 3, "quarterstaff": 1}
ARMOURS = [
    "unarmoured",
    "padded jacket",
    "studded leather",
    "chain shirt",
    "half plate",
    "full plate with shield",
]


@rule(usual={"weapon": list(WEAPONS), "armour": ARMOURS})
def blow(weapon, armour, skill=0):
    return {"hit": d(20).throw() + skill + WEAPONS[weapon] > 8 + ARMOURS.index(armour)}


def names(labels):
    return [" ".join(label.get_text().split()) for label in labels]


def assert_apart(labels):
    """Slanted words lie side by side if their anchors are a line of type apart."""
    for one, other in itertools.pairwise(labels):
        if angle := one.get_rotation():
            (start, _), (end, _) = (
                text.get_transform().transform(text.get_position()) for text in (one, other)
            )
            assert (end - start) * np.sin(np.radians(angle)) >= one.get_fontsize() * one.figure.dpi / 72
        else:
            assert not one.get_window_extent().overlaps(other.get_window_extent())


@pytest.mark.parametrize("size", [(6.8, 4.2), style.PHONE])
def test_a_heat_map_names_every_word_and_none_overprints(size):
    ours = figures.sweep_figure(sweep(blow), None, "heatmap", size=size).axes[0]
    theirs = plot_heatmap(sweep(blow), ax=Figure(size, layout="constrained").subplots())
    for ax in (ours, theirs):
        ax.figure.draw_without_rendering()
        assert (names(ax.get_yticklabels()), names(ax.get_xticklabels())) == (list(WEAPONS), ARMOURS)
        assert_apart(ax.get_xticklabels())
        assert_apart(ax.get_yticklabels())


def test_words_get_bars_with_the_longest_on_top():
    ax = plot_lines(sweep(blow, armour="unarmoured"), ax=Figure().subplots())
    assert not ax.lines and ax.yaxis_inverted()
    assert names(ax.get_yticklabels()) == sorted(WEAPONS, key=WEAPONS.get, reverse=True)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.8, 0.75, 0.7, 0.65, 0.6])


def test_of_words_and_numbers_the_numbers_go_along_the_axis():
    ax = plot_lines(sweep(blow, armour="unarmoured", skill=range(4)), ax=Figure().subplots())
    assert ax.get_xlabel() == "Skill" and len(ax.lines) == len(WEAPONS)


@pytest.mark.parametrize("size", [(4.5, 4), (5, 2.8)])
def test_the_names_of_lines_stay_in_the_figure_after_tight_layout(size):
    ax = plot_lines(
        sweep(storypath.pool, dice=range(1, 16), difficulty=range(1, 6)), ax=Figure(size).subplots()
    )
    ax.figure.tight_layout()
    ax.figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in ax.texts if text.get_text().startswith("difficulty")]
    assert len(boxes) == 5 and not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_an_option_has_one_colour_in_all_the_plots_of_a_strategy():
    @rule(maximise="total")
    def twice():
        total = 0
        first = d(6).throw()
        total += d(6).throw() if choose(["keep", "spend"]) == "spend" else first
        second = d(8).throw()
        total += d(8).throw() if choose(["spend", "keep"]) == "spend" else second
        return {"total": total}

    def colours(choice):
        ax = plot_strategy(plan, choice, ax=Figure().subplots())
        named = {text.get_text(): text.get_color() for text in ax.texts}
        return named["keep"], named["spend"]

    plan = strategy(twice)
    assert colours(1) == colours(2) and len(set(colours(1))) == 2
