"""Any figure on a screen, and any answer as a sheet."""

import io
import re
from functools import partial
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from pypdf import PdfReader

from oddsmith import deck, roll, strategy, sweep
from oddsmith.balance.strategies.strategy import plan_of
from oddsmith.engine.results.histograms import histogram
from oddsmith.games import entaria
from oddsmith.output.plots import figures
from oddsmith.output.plots.strategies import strategy_figure
from oddsmith.output.reports.pages import listings_page
from oddsmith.output.tables import sweep_listings
from oddsmith.text.listings import Listing

CHECKS = sweep(entaria.check, attribute=range(1, 13), wm=range(-6, 7), measure="success")
DICE = [roll(each).exact()["value"] for each in ("d6", "d6+d2")]
CARDS = deck([f"{name} of the Pentacles" for name in ("Knight", "Queen", "Magician")])
DRAWINGS = {
    "heat map": lambda size: figures.sweep_figure(CHECKS, None, None, None, size),
    "lines": lambda size: figures.sweep_figure(CHECKS[CHECKS["wm"] % 4 == 0], None, None, None, size),
    "long names": lambda size: figures.distribution_figure(
        DICE, ["a long name for these dice, " * 2] * 2, size
    ),
    "hands": lambda size: figures.distribution_figure([CARDS.deal(2).exact()["value"]], [""], size),
    "strategy": lambda size: strategy_figure(plan_of(strategy(entaria.evening, checks=3)), size),
}


def contrast(*colours):
    """As WCAG defines it."""

    def luminance(colour):
        linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in to_rgb(colour))
        return sum(c * weight for c, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("kind", DRAWINGS)
def test_a_figure_on_a_dark_phone_is_whole_legible_and_has_no_background(kind):
    made, before = [], dict(matplotlib.rcParams)
    svg = figures.on_screen(lambda size: made.append(DRAWINGS[kind](size)) or made[0], 340, dark=True)
    (figure,), root = made, ElementTree.fromstring(svg)
    pixels_per_point = 340 / float(root.get("viewBox").split()[2])
    assert root.get("width") == "340" and dict(matplotlib.rcParams) == before
    assert (
        min(each.get_fontsize() for each in figure.findobj(Text) if each.get_text()) * pixels_per_point >= 11
    )
    assert "#ffffff" not in svg and contrast(figure.axes[0].xaxis.label.get_color(), "#16181d") > 7
    assert all(contrast(line.get_color(), "#16181d") > 4.5 for line in figure.axes[0].lines)
    assert figure.axes[0].get_position().width > 0.3
    drawn = figure.get_tightbbox()
    assert (drawn.min >= 0).all() and (drawn.max <= figure.get_size_inches()).all()


def test_a_heat_map_whose_figures_do_not_fit_the_screen_gets_a_colour_bar():
    falls = sweep(entaria.fall, constitution=[1, 2], metres=range(1, 21), measure="damage")
    narrow, wide = (figures.sweep_figure(falls, None, "heatmap", None, (inches, 3)) for inches in (3.8, 9))
    assert (len(narrow.axes), len(narrow.axes[0].texts)) == (2, 0)
    assert (len(wide.axes), len(wide.axes[0].texts)) == (1, 40)


def test_any_answer_can_be_printed_with_its_wide_tables_split():
    dice = roll("2d6").exact()["value"]
    wide = sweep_listings(sweep("d2*0 + 1000*a + b", a=[1, 2], b=range(1, 31)))
    words = Listing("", ["who", "side", "said"], [["#a $b$", "*c*", "x"]], ["A note."], 2, ["So."])
    draw = partial(figures.distribution_figure, [dice], [""])
    pdf = listings_page("My odds", [*wide, histogram(dice), words], draw, "letter")
    text = " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages).split())
    assert set(re.findall(r"\d{4}\.00", text)) == {f"{a * 1000 + b}.00" for a in (1, 2) for b in range(1, 31)}
    assert all(
        each in text for each in ("My odds", "7 16.67% 58.33% 58.33%", "#a $b$ *c* x", "So.", "A note.")
    )
