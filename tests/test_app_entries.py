"""In a real browser: the app loses nothing that was entered, and reads rosters as the command does."""

import openpyxl
from playwright.sync_api import expect

from app_page import (
    BRAWL,
    OGRE,
    RAT,
    csv_rows,
    downloaded,
    go_to,
    names,
    paste,
    press,
    roster,
    rows,
    settled,
    toast,
    unfold,
    visit,
    win,
)
from pages import text_of

HEADINGS = "Name\tLP\tMight\tGuard\n"
BOSS = {"Name": "Boss", "LP": "9", "Might": "3", "Guard": "4"}


def undo(page):
    press(toast(page), "Undo")
    settled(page)


def open_file(page, side, path, text):
    path.write_text(text, encoding="utf-8")
    page.get_by_role("group", name=side).locator("input[type=file]").set_input_files(path)
    return page.get_by_role("dialog")


def test_another_system_and_back_changes_nothing_and_drops_no_column(page):
    duel = BRAWL | {"name": "Duellist", "foes": [RAT, OGRE | {"attacks": "2"}]}
    visit(page, "fight", fight=duel | {"settings": {"order": "foes", "targeting": "weakest"}})
    before = win(page)
    page.get_by_label("Combat system").select_option(label="Brawler")
    assert win(page) != before
    expect(page.get_by_label("Order").first).to_have_value("foes")
    expect(page.locator(".form .notice")).to_contain_text("does not use: Attacks")
    expect(page.locator(".notes").last).to_contain_text("Foes: columns not used: Attacks")
    assert "Foes: columns not used" in " ".join(text_of(downloaded(settled(page), "PDF sheet"))[0].split())
    saved = csv_rows(downloaded(page.get_by_role("group", name="Foes"), "Save"))
    assert (saved[0][-1], saved[2][-1]) == ("attacks", "2")
    page.get_by_label("Order").first.select_option("party")
    page.get_by_label("Combat system").select_option(label="Storypath")
    expect(page.get_by_label("Party, row 1: Pool")).to_be_empty()
    page.get_by_label("Combat system").select_option(label="Duellist")
    assert win(page) == before


def test_a_systems_constants_and_a_rules_values_wait_for_their_return(page):
    fighter = {"name": "Ada", "attack": "3", "reflex": "3", "constitution": "3", "lp": "2"}
    visit(page, "fight", fight={"party": [fighter], "foes": [fighter | {"name": "Bob", "lp": "4"}]})
    plain = win(page)
    unfold(page)
    page.locator('[data-box="settings.full_damage"] input[type=text]').fill("4")
    changed = win(page)
    page.get_by_label("Combat system").select_option(label="Entaria")
    settled(page)
    page.get_by_label("Combat system").select_option(label="Action scenes")
    assert win(page) == changed != plain
    press(page, "Switch to “Action scenes with house rules”")
    assert win(page) == changed
    page.get_by_label("All columns").check()
    expect(page.get_by_label("Foes, row 1: Attacks")).to_be_visible()

    go_to(page, "Rules")
    page.get_by_role("textbox", name="WM").fill("3")
    page.get_by_label("Rule").first.select_option(label="Test")
    settled(page)
    page.get_by_label("Rule").first.select_option(label="Check")
    expect(page.get_by_role("textbox", name="WM")).to_have_value("3")


def test_a_pasted_boss_joins_the_foes_and_every_step_can_be_undone(page):
    visit(page, "fight", fight=BRAWL)
    before, foes = win(page), roster(page, "Foes")
    paste(page, "Foes, row 1: Name", f"{HEADINGS}Boss\t9\t3\t4\n")
    expect(toast(page)).to_contain_text("rows added: 1")
    assert roster(page, "Foes") == [*foes, BOSS]
    press(toast(page), "Keep only these")
    assert roster(page, "Foes") == [BOSS]
    undo(page)
    page.get_by_role("group", name="Foes").get_by_label("Remove row 1").click()
    expect(toast(page)).to_contain_text("Removed: Rat")
    undo(page)
    press(page, "Back to the example")
    assert names(page, "Party") == ["Hero"]
    undo(page)
    assert names(page, "Party") == ["Ada"] and names(page, "Foes") == ["Rat", "Ogre", "Boss"]
    page.keyboard.press("Control+z")
    assert win(page) == before and roster(page, "Foes") == foes
    press(page, "Redo")
    expect(page.get_by_label("Foes, row 3: Name")).to_have_value("Boss")


def test_a_second_file_adds_and_a_bestiary_can_be_gone_back_to(page, tmp_path):
    visit(page, "fight", fight=BRAWL)
    open_file(page, "Foes", tmp_path / "boss.csv", "name,lp,might,guard\nBoss,9,3,4\n")
    press(page, "Add these fighters (1)")
    beasts = "".join(f"Beast {number},1,{number % 3},2\n" for number in range(20))
    dialog = open_file(page, "Foes", tmp_path / "beasts.csv", f"name,lp,punch,guard\n{beasts}")
    dialog.get_by_label("Use “punch” as").select_option("might")
    dialog.get_by_role("checkbox", name="Beast 7").check()
    press(page, "Add these fighters (1)")
    expect(page.get_by_role("button", name="More from beasts.csv")).to_be_visible()
    page.reload()
    press(page, "More from beasts.csv")
    dialog.get_by_role("checkbox", name="Beast 8").check()
    press(page, "Add these fighters (1)")
    expect(page.get_by_label("Foes, row 5: Might")).to_have_value("2")
    assert names(page, "Foes") == ["Rat", "Ogre", "Boss", "Beast 7", "Beast 8"]


def test_no_example_overwrites_the_eighth_roll_and_a_removed_one_comes_back(page):
    visit(page, "dice", dice={"expressions": [f"d{sides}" for sides in range(2, 10)]})
    expect(page.get_by_role("button", name="Fate dice")).to_be_disabled()
    press(page, "Remove roll 8")
    expect(page.get_by_role("button", name="Fate dice")).to_be_enabled()
    undo(page)
    expect(page.get_by_label("Roll 8", exact=True)).to_have_value("d9")


def test_an_edition_that_is_reset_or_replaced_comes_back(page, tmp_path):
    editions = {"house.py": {"name": "Mine", "settings": {"target": "3"}, "rules": {}}}
    visit(page, "edition", edition={"game": "house.py"}, editions=editions)
    press(page, "Back to the book")
    undo(page)
    (tmp_path / "other.toml").write_text('format = 1\ngame = "house.py"\n[settings]\ntarget = 6\n')
    page.locator("input[type=file]").set_input_files(tmp_path / "other.toml")
    expect(page.get_by_role("textbox", name="Target")).to_have_value("6")
    undo(page)
    expect(page.get_by_role("textbox", name="Target")).to_have_value("3")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Mine")


def test_the_importer_names_what_it_would_pass_over_or_assume(page, tmp_path):
    visit(page, "fight", fight=BRAWL)
    dialog = open_file(page, "Foes", tmp_path / "a.csv", "name,vigour,might,guard,attacks\nBoss,9,3,4,2\n")
    for remark in (
        "each fighter gets 3",
        "Not used: vigour, attacks",
        "counts under the combat system “Duellist”",
    ):
        expect(dialog).to_contain_text(remark)
    expect(dialog).not_to_contain_text("all that a fighter needs")
    dialog.get_by_label("Use “vigour” as").select_option("lp")
    expect(dialog).not_to_contain_text("each fighter gets")
    press(page, "Replace the roster")
    expect(toast(page)).to_be_visible()
    assert roster(page, "Foes") == [BOSS | {"Attacks": "2"}]

    open_file(page, "Foes", tmp_path / "b.csv", "Monster,health,might,guard\nTroll,9 (2d8),3,4\n")
    expect(dialog).to_contain_text("all that a fighter needs is there")
    press(page, "Replace the roster")
    expect(settled(page).locator("tbody").last).to_contain_text("Troll")


def test_a_doubtful_row_needs_a_tick_in_the_importer_and_in_the_grid(page, tmp_path):
    visit(page, "fight", fight=BRAWL)
    book = openpyxl.Workbook()
    for row in (
        HEADINGS.split(),
        ["Weak", 1, 1, 2],
        ["Strong", 3, 3, 4],
        ["Average", 2, 2, 3],
        ["Hid", 9, 1, 1],
    ):
        book.active.append(row)
    book.active.row_dimensions[5].hidden = True
    book.save(tmp_path / "foes.xlsx")
    page.locator("input[type=file]").last.set_input_files(tmp_path / "foes.xlsx")
    dialog = page.get_by_role("dialog")
    press(dialog, "Tick all")
    expect(dialog.get_by_role("checkbox", checked=True)).to_have_count(2)
    dialog.get_by_role("checkbox", name="Average").check()
    press(page, "Replace the roster")
    expect(settled(page).locator("tbody").last).to_contain_text("Average")

    total = {"name": "Total", "lp": "4", "might": "2", "guard": "6"}
    visit(page, "fight", fight=BRAWL | {"foes": [RAT | {"count": ""}, OGRE, total]})
    expect(page.locator(".grid .notice")).to_contain_text("Row 3 (Total)")
    assert rows(settled(page)) == []
    page.get_by_label("It is a fighter").click()
    expect(settled(page).locator("tbody").last).to_contain_text("Total")


def test_rows_without_headings_mean_the_same_in_both_grids_and_replace_the_whole_example(page):
    visit(page, "fight", effort={"method": "simulate", "trials": "100"})
    ogre = {"Name": "Ogre", "LP": "12", "Attack": "5", "Reflex": "1", "Constitution": "5"}
    for side in ("Party", "Foes"):
        paste(page, f"{side}, row 1: Name", "Monsters of the coast\nOgre\t12\t5\t1\t5\n")
        expect(toast(page)).to_contain_text(f"{side}: replaced")
        assert roster(page, side) == [ogre]
    paste(page, "Foes, row 1: Name", "Name\tLP\tAttack\n")
    expect(page.get_by_role("alert")).to_contain_text("only headings")
    paste(page, "Foes, row 1: Name", "LP\n7\n")
    expect(page.get_by_label("Foes, row 1: LP")).to_have_value("7")
    paste(page, "Foes, row 1: Name", "Troll\nGiant\n")
    expect(page.get_by_label("Foes, row 2: Name")).to_have_value("Giant")
    assert roster(page, "Foes")[0] == ogre | {"Name": "Troll", "LP": "7"}


def test_a_file_without_headings_keeps_its_first_fighter_and_makes_none_of_a_title(page, tmp_path):
    visit(page, "fight", fight=BRAWL)
    dialog = open_file(page, "Foes", tmp_path / "bare.csv", "Boss,9,3,4\nSmall fry\nImp,1,0,2\n")
    expect(dialog).to_contain_text("no headings")
    expect(dialog.locator(".doubt")).to_contain_text("may be a title")
    press(page, "Replace the roster")
    expect(toast(page)).to_be_visible()
    assert roster(page, "Foes")[0] == BOSS and names(page, "Foes") == ["Boss", "Imp"]


def test_rows_are_moved_and_the_advised_order_of_targets_is_set(page):
    visit(page, "fight", fight=BRAWL | {"foes": [OGRE, RAT]})
    ogre_first = win(page)
    page.get_by_role("group", name="Foes").get_by_label("Move row 2 up").click()
    rats_first = win(page)
    assert names(page, "Foes") == ["Rat", "Ogre"] and rats_first != ogre_first
    page.get_by_label("Foes, row 1: LP").press("Alt+ArrowDown")
    expect(page.get_by_label("Foes, row 2: LP")).to_be_focused()
    page.get_by_label("Advice").check()
    expect(settled(page)).to_contain_text("is Rat > Ogre")
    press(page, "Strike in this order")
    expect(page.get_by_label("Odds", exact=True)).to_be_checked()
    assert win(page) == rats_first
    page.get_by_label("Foes, row 2: Name").fill("Rat: the 2nd")
    assert win(page) == rats_first
    press(page, "Strike Ogre sooner")
    assert win(page) == ogre_first


def test_balance_stays_with_its_foe_whatever_that_is_called(page):
    visit(page, "fight", fight=BRAWL)
    page.get_by_label("Balance").check()
    page.get_by_label("of", exact=True).select_option(label="Rat")
    page.get_by_label("Values to try").fill("1..3")
    for name in ("", "Ogr", "Ada"):  # at last it has a hero's name
        page.get_by_label("Foes, row 1: Name").fill(name)
    page.get_by_label("so that the party wins").fill("15")
    expect(settled(page).locator(".headline")).to_contain_text("Ada: LP 3")
    press(page, "Put this into the roster")
    expect(page.get_by_label("Foes, row 1: LP")).to_have_value("3")
    expect(page.get_by_label("Party, row 1: LP")).to_have_value("4")
    page.get_by_label("Balance").check()
    page.get_by_role("group", name="Foes").get_by_label("Remove row 1").click()
    expect(settled(page)).to_contain_text("The fighter to balance is gone")
