"""The names of a plot's lines never run into each other, and are the rule's own."""

import itertools
import re

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from oddsmith import d, plot_distribution, plot_lines, roll, rule, sweep, table
from oddsmith.games import entaria, storypath
from oddsmith.output.plots import figures, style
from oddsmith.text import language

ON_LETTER = (4.1, 2.45)


def overlaps(figure):
    figure.draw_without_rendering()
    # Text's own extent leaves out the line that leads to a name. The padding is the white around it.
    boxes = [
        (text.get_text(), Text.get_window_extent(text).padded(2))
        for ax in figure.axes
        for text in (ax.get_legend() or ax).texts
    ]
    assert len(boxes) > 1
    return [(a, b) for (a, one), (b, other) in itertools.combinations(boxes, 2) if one.overlaps(other)]


@pytest.mark.parametrize(("lang", "size"), [("en", ON_LETTER), ("de", ON_LETTER), ("de", style.PHONE)])
def test_the_storypath_plots_names_stand_apart(lang, size):
    with language.speaking(lang, in_print=True):
        for measure, lines in (("success", {"difficulty": range(1, 5)}), ("botch", {"target": [7, 8]})):
            frame = sweep(storypath.pool, dice=range(1, 16), **lines)
            assert overlaps(figures.sweep_figure(frame, measure, "lines", size=size)) == []
        tens = ["again", "double", "plain"]
        found = [storypath.pool(6, tens=each).exact()["successes"] for each in tens]
        names = [language.settings({"tens": each}) for each in tens]
        assert overlaps(figures.distribution_figure(found, names, size)) == []


def test_sixteen_names_stand_apart_in_a_low_plot():
    found = [roll(f"{count}d4").exact()["value"] for count in range(1, 17)]
    assert overlaps(figures.distribution_figure(found, [f"dice {n}" for n in range(16)], ON_LETTER)) == []


def test_names_stand_apart_in_panels_that_share_a_scale():
    frame = sweep("d2 + b * c * (9 - a)", a=range(1, 10), b=range(1, 5), c=[1, 30])
    assert overlaps(figures.sweep_figure(frame, None, "lines", size=(8, 2.45))) == []


@rule
def action(bonus=0, edge=0, die=d(6)):
    total = die + bonus + edge
    return "full" if total >= 6 else "partial" if total >= 4 else "miss"


@rule
def watch(die=d(6)):
    return {"guard_is": "alert" if die > 4 else "asleep", "noise": die}


def test_a_rule_that_returns_words_has_a_line_a_panel_or_a_bar_for_each():
    ax = plot_lines(sweep(action, bonus=[0, 1, 2]), ax=Figure().subplots())
    drawn = {text.get_text(): line.get_ydata() * 6 for text, line in zip(ax.texts[1:], ax.lines, strict=True)}
    expected = {"full": [1, 2, 3], "partial": [2, 2, 2], "miss": [3, 2, 1]}
    assert drawn == {word: pytest.approx(sixths) for word, sixths in expected.items()}
    panels = figures.sweep_figure(sweep(action, bonus=[0, 1], edge=[0, 1]), None, None).axes
    assert {each.get_ylabel() for each in panels} == {f"Chance of “{word}”" for word in expected}
    for ax in (
        plot_distribution(watch().exact(), ax=Figure().subplots()),
        figures.sweep_figure(sweep(watch), None, None).axes[0],
    ):
        bars = {
            name.get_text(): bar.get_width()
            for name, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)
        }
        assert bars == pytest.approx({"guard is alert": 1 / 3, "guard is asleep": 2 / 3})


def test_events_that_only_happen_to_add_up_are_not_taken_for_words():
    frame = sweep(entaria.check, attribute=[11, 12])  # 11 in 12 succeed, and 1 in 12 is critical
    assert len(figures.sweep_figure(frame, None, None).axes[0].lines) == 1


@pytest.mark.parametrize("lang", ["en", "de"])
def test_a_users_names_do_not_get_a_built_in_games_meaning(lang):
    text = str(table(sweep(action, bonus=[0, 1]), lang=lang))
    assert {"en": " full ", "de": " voll "}[lang] in text.replace("\n", " ") and not re.search(
        "damage|Schaden", text
    )
    with language.speaking("de"):
        assert language.settings({"tens": "again", "retry": "again"}) == "Zehnen neuer Würfel; retry nochmal"
