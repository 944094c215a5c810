"""The bookmarks that were saved in format 2 still open. test_app.py has those of format 1."""

import json

import pytest

from app_page import settled, without_plots
from support import DATA

BOOKMARKS = json.loads((DATA / "bookmarks-format-2.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("saved", BOOKMARKS.values(), ids=BOOKMARKS)
def test_a_bookmark_of_format_2_gives_the_figures_that_it_gave(page, app, saved):
    without_plots(page)
    if draft := saved.get("draft"):  # a bookmark names its code, and does not hold it
        app.write("start", **draft)
    page.goto(f"/?token={app.token}{saved['address']}")
    shown = settled(page).inner_text()
    if draft:
        app.write("close", name=draft["name"])
    assert [figure for figure in saved["figures"] if figure not in shown] == []
