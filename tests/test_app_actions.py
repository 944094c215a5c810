"""Actions, plans and a day of fights on the screen Fight, in a real browser."""

from playwright.sync_api import expect

from app_page import (
    BRAWL,
    PHONE,
    assert_the_command_gives_the_same,
    fits_the_screen,
    press,
    rows,
    settled,
    unfold,
    visit,
    win,
)
from running_app import DELVING

KNIGHT = {
    "name": "Knight",
    "lp": "3",
    "skill": "1",
    "blow": "1d2",
    "stamina": "1",
    "actions": "slash > whirl",
}
RATS = {"name": "Rat, if big", "count": "3", "lp": "1", "skill": "1", "blow": "1", "actions": "slash"}
DELVE = {"source": "delving.py", "name": "Delver", "party": [KNIGHT], "foes": [RATS]}
CELL = "Party, row 1: Actions"


def test_actions_are_picked_and_ordered_without_typing(page, cli, tmp_path):
    page.set_viewport_size(PHONE)
    visit(page, "fight", fight=DELVE)
    slashing = win(page)
    page.get_by_label(CELL).click()
    dialog = page.get_by_role("dialog", name="What Knight does")
    press(dialog, "Use whirl sooner")
    assert float(win(page)[:-1]) > float(slashing[:-1])
    dialog.get_by_label("1. whirl: When").select_option(label="at 4 foes or more")
    assert win(page) == slashing
    press(dialog, "Add bash")
    press(dialog, "Take slash off the list")
    dialog.get_by_label("2. bash: On whom").select_option(label="Rat, if big first")
    press(dialog, "Add slash")
    assert fits_the_screen(page)
    press(dialog, "Done")
    written = 'whirl if foes >= 4 > bash on "Rat, if big" > slash'
    expect(page.get_by_label(CELL)).to_have_attribute("title", written)
    page.reload()
    expect(page.get_by_label(CELL)).to_have_attribute("title", written)
    expect(page.get_by_label(CELL)).to_have_text("whirl* › bash* › slash")
    (tmp_path / "delving.py").write_text(DELVING, encoding="utf-8")
    assert_the_command_gives_the_same(settled(page), cli, tmp_path)


def test_a_found_plan_goes_into_the_roster_and_is_undone(page):
    visit(page, "fight", fight=DELVE | {"party": [{}, KNIGHT]})
    unfold(page)
    page.get_by_role("combobox", name="How the party plays").select_option("good")
    expect(settled(page)).to_contain_text("Knight: Whirl. Otherwise slash.")
    planned, cell = win(page), page.get_by_label("Party, row 2: Actions")
    press(page, "Put this plan into the roster")
    expect(cell).to_have_text("whirl › slash")
    assert win(page) == planned
    expect(page.get_by_role("combobox", name="How the party plays")).to_have_value("listed")
    press(page.get_by_role("banner"), "Undo")
    expect(cell).to_have_text("slash › whirl")
    expect(page.get_by_role("combobox", name="How the party plays")).to_have_value("good")


def test_an_unknown_action_is_marked_and_can_be_taken_off(page):
    visit(page, "fight", fight=DELVE | {"party": [KNIGHT | {"actions": "wirl > slash"}]})
    expect(page.locator(".mistake")).to_contain_text("Did you mean 'whirl'?")
    page.get_by_label(CELL).click()
    press(page, "Take wirl off the list")
    assert win(page).endswith("%")


def test_a_day_of_fights_says_how_long_the_party_lasts(page):
    visit(page, "fight", fight=BRAWL)
    once = float(win(page)[:-1])
    unfold(page)
    page.get_by_role("textbox", name="Fights").fill("3")
    expect(settled(page)).to_contain_text("wins 3 fights in a row")
    assert ["1", f"{once:.1f}%"] in rows(settled(page))
