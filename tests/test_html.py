"""HTML reports, in a real browser."""

import base64
import re

import pytest

from oddsmith import OddsmithError, report, sweep
from oddsmith.games import entaria, storypath
from oddsmith.output.reports.recipes.files import built_in_recipes
from pages import printed, recipe_in, text_of
from support import ROOT

FIGHT = f"kind = 'fight'\nparty = '{ROOT}/examples/party.csv'\nfoes = '{ROOT}/examples/boss.csv'\n"
POOL = "kind = 'table'\nrule = 'storypath.pool'\n"


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    """The two tables of Storypath's sheet whose sliders are moved here."""
    path = tmp_path_factory.mktemp("html") / "storypath.html"
    head, *parts = built_in_recipes()["storypath"].read_text(encoding="utf-8").split("[[section]]")
    kept = "[[section]]".join([head, *(each for each in parts if re.search("Dice pool|Getting past", each))])
    path.with_suffix(".toml").write_text(kept, encoding="utf-8")
    report(path.with_suffix(".toml"), path, sheet=True)
    return path.as_uri()


def test_sliders_work_by_keyboard_on_a_phone_and_without_a_network(browser, page_file):
    page, requests, errors = browser.new_page(viewport={"width": 360, "height": 740}, offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(page_file)
    for key in ("Tab", "Tab", "ArrowRight", "ArrowRight", "Tab", "ArrowLeft"):
        page.keyboard.press(key)
    expected = sweep(
        storypath.pool, difficulty=range(1, 7), dice=range(1, 16), enhancement=2, target=7, measure="success"
    )
    section = page.locator("section").first
    assert section.locator("output").all_inner_texts() == ["2", "7"]
    assert section.locator("td").all_inner_texts() == list(map(printed, expected["value"]))
    assert "Each d10 at 7 or more" in section.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert [url for url in requests if not url.startswith("data:")] == [page_file] and errors == []


def test_tables_are_there_without_javascript(browser, page_file):
    page = browser.new_page(java_script_enabled=False)
    page.goto(page_file)
    assert page.locator("section").first.locator("td").all_inner_texts() == list(
        map(
            printed,
            sweep(storypath.pool, difficulty=range(1, 7), dice=range(1, 16), measure="success")["value"],
        )
    )
    assert not page.locator("input").first.is_visible()


@pytest.fixture(scope="module")
def tab(browser):
    """A new one takes longer to open than most of these tests take."""
    return browser.new_page()


@pytest.fixture
def opened(tab, tmp_path):
    def open_(body, width=1100, **options):
        report(recipe_in(tmp_path, body), tmp_path / "a.html", **options)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto((tmp_path / "a.html").as_uri())
        return tab

    yield open_
    tab.emulate_media(media="null")


def slide(section, stop):
    section.locator("input[type=range]").first.fill(str(stop))
    return " ".join(section.inner_text().split())


def test_the_built_in_caption_follows_its_slider(tab, page_file):
    tab.goto(page_file)
    text = slide(tab.locator("section", has_text="Getting past a block"), 4)
    assert "at difficulty 5" in text and "difficulty 1" not in text


@pytest.mark.parametrize(
    "words",
    [
        "",
        "title = 'Pools'",
        "title = 'At difficulty {difficulty}'\ntext = 'It takes {difficulty}.'",
        "title = 'At difficulty 1'",
        "title = 'Pools'\ntext = 'The chance at difficulty 1.'",
    ],
)
def test_no_heading_text_or_note_keeps_the_old_setting(opened, words):
    page = opened(
        f"{POOL}{words}\nparameters = {{ dice = '6..8', difficulty = 1 }}\nsliders.difficulty = '1..5'"
    )
    section = page.locator("section")
    at_first = slide(section, 0)
    assert "difficulty 1" in at_first.lower()
    slide(section, 4)
    around = " ".join(section.locator("h2, p, caption").all_inner_texts()).lower()
    assert "difficulty 5" in around and "difficulty 1" not in around
    assert slide(section, 0) == at_first


def test_readings_and_assumptions_follow_a_slider(opened):
    body = "kind = 'table'\nrule = 'action_scenes.strike'\nsliders.tie = ['defender', 'attacker']"
    page = opened(body)
    assert "The defender wins" in page.inner_text("main")
    slide(page.locator("section"), 1)
    assert "tie: attacker" in page.inner_text("main") and "defender" not in page.inner_text("main")


def test_a_note_on_endless_rolls_shows_only_where_it_holds(opened):
    body = "kind = 'table'\nrule = 'action_scenes.takedown'\nparameters.attack = '3..4'\n"
    section = opened(f"{body}sliders.reflex = [3, 30]").locator("section")
    assert "never ends" not in slide(section, 0) and "never ends" in slide(section, 1)


@pytest.mark.parametrize(
    ("given", "stops"),
    [("[1, 2, 5, 6]", "12356"), ("[6, 5, 1]", "6531"), ("'1..2'", "123"), ("[5, 1, 4]", "1345")],
)
def test_a_start_that_is_no_stop_takes_its_place_among_them(opened, given, stops):
    section = opened(f"{POOL}parameters.difficulty = 3\nsliders.difficulty = {given}").locator("section")
    assert section.locator("output").inner_text() == "3"
    for place, stop in enumerate(stops):
        assert f"difficulty {stop}" in slide(section, place)


HOUSE = """
from oddsmith import d, rule

@rule
def swing(skill=1, bonus=0, die=d(6)):
    total = die + skill + bonus
    return {"result": "critical" if total >= 9 else "plain"}
"""


@pytest.mark.parametrize("start", [0, 3])
def test_a_measure_that_exists_only_at_some_stops_is_zero_at_the_others(opened, tmp_path, start):
    (tmp_path / "house.py").write_text(HOUSE)
    body = "kind = 'table'\nrule = 'house.py:swing'\nmeasure = 'result_critical'\n"
    body += f"parameters = {{ skill = [1, 2], bonus = {start} }}\nsliders.bonus = [0, 3]"
    section = opened(body).locator("section")
    for place, cells in enumerate([["0", "0"], ["33", "50"]]):
        assert "in %" in slide(section, place) and section.locator("td").all_inner_texts() == cells
    report(tmp_path / "mine.toml", tmp_path / "a.pdf")
    with pytest.raises(OddsmithError, match="Did you mean 'result_critical'"):
        opened(body.replace("result_critical", "result_critcal"))


def test_figures_can_be_seen_with_more_digits_at_any_stop(opened):
    page = opened(
        "kind = 'table'\nrule = 'entaria.check'\nparameters.attribute = [5, 7]\nsliders.wm = '0..1'\n"
        "measure = 'success'"
    )
    page.get_by_label("Show more digits").check()
    assert page.locator("td").all_inner_texts() == ["41.6667", "58.3333"]
    slide(page.locator("section"), 1)
    assert page.locator("td").all_inner_texts() == ["50.0000", "66.6667"]
    page.get_by_label("Show more digits").uncheck()
    assert page.locator("td").all_inner_texts() == ["50", "67"]


def test_the_footer_follows_a_slider_that_changes_a_reading(opened):
    check = "kind = 'table'\nrule = 'entaria.check'\nparameters.attribute = [5, 12]\n"
    page = opened(f"{check}title = 'Moved'\nsliders.natural_one = ['fails', 'counts']\n[[section]]\n{check}")
    at_first = page.locator("footer").inner_text()
    slide(page.locator("section").first, 1)
    assert "in “Moved”, as its slider stands: Natural one – counts." in page.locator("footer").inner_text()
    slide(page.locator("section").first, 0)
    assert page.locator("footer").inner_text() == at_first


def test_the_switch_for_digits_lies_over_nothing_on_a_phone(browser, page_file):
    page = browser.new_page(viewport={"width": 360, "height": 300})
    page.goto(page_file)
    for scrolled in (0, 200):
        page.evaluate("top => scrollTo(0, top)", scrolled)
        switch, report = (page.locator(part).bounding_box() for part in (".digits", "main"))
        assert switch["y"] + switch["height"] <= report["y"]


def test_a_simulated_figure_in_full_has_its_interval(opened):
    page = opened(FIGHT, method="simulate", trials=500)
    page.get_by_label("Show more digits").check()
    assert re.fullmatch(r"[\d.]+% \([\d.]+% to >?[\d.]+%\)", page.locator(".tiles b").first.inner_text())


@pytest.mark.parametrize(("paper", "width"), [("a4", 1), ("letter", 0.5)])
def test_printing_keeps_every_column_of_a_wide_table_at_any_stop(opened, tmp_path, paper, width):
    body = (
        f"kind = 'table'\nwidth = {width}\nrule = 'entaria.fall'\nrows = 'constitution'\ncolumns = 'metres'\n"
    )
    body += "parameters = { constitution = [3, 9], metres = '1..60' }\n"
    page = opened(f"{body}sliders.gravity = [1.0, 1.6]\n[[section]]\n{body}", paper=paper)
    section = page.locator("section").first
    slide(section, 1)
    page.get_by_label("Show more digits").check()
    page.pdf(path=tmp_path / "a.pdf", prefer_css_page_size=True)
    words = " ".join(text_of(tmp_path / "a.pdf")).split()
    frame = sweep(
        entaria.fall, constitution=[3, 9], metres=range(1, 61), gravity=[1.0, 1.6], measure="damage"
    )
    assert {f"{each:.1f}" for each in frame["value"]} <= set(words)
    assert all(words.count(str(metres)) >= 2 for metres in range(1, 61))
    page.set_viewport_size({"width": 703, "height": 800})  # A4 within its margins
    page.get_by_label("Show more digits").uncheck()
    page.emulate_media(media="print")
    assert page.evaluate(
        "[...document.querySelectorAll('section')].every(s => s.scrollWidth <= s.clientWidth)"
    )


PLOTS = [
    "kind = 'plot'\nrule = '3d6'",
    "kind = 'plot'\nrule = 'entaria.check'\nparameters = { attribute = '1..12', wm = '-9..9' }",
    "kind = 'plot'\nrule = 'd6 + a + b + c'\nparameters = { a = '1..4', b = '1..3', c = '1..2' }",
    FIGHT,
]


def test_a_plots_labels_are_ten_pixels_or_more_on_a_phone(opened):
    page = opened("\n[[section]]\n".join(PLOTS), width=360)
    shown = page.evaluate("[...document.images].map(image => [image.currentSrc, image.width])")
    assert len(shown) == len(PLOTS) and page.evaluate("document.documentElement.scrollWidth") <= 360
    for source, pixels in shown:
        points = float(re.search(r'width="([\d.]+)pt"', base64.b64decode(source.split(",")[1]).decode())[1])
        assert 10 * pixels / points >= 9.95
