"""A terminal's table on the page."""

from oddsmith.output.reports.document import Block, Ledger, Panel
from oddsmith.text import language
from oddsmith.text.listings import Bar, Listing

_LONGEST_FIGURE = 28  # a longer cell is a sentence, which needs lines that break
_MOST_IN_A_LEDGER = 8  # columns; a ledger is never split


def listing_block(listing: Listing) -> Block:
    """Its title is the first paragraph. Of bars, only a single column is kept."""
    paragraphs = [language.capitalised(each) for each in (listing.title, *listing.paragraphs) if each]
    block = Block(paragraphs=paragraphs, notes=list(listing.notes))
    if not listing.rows:
        return block
    rows = [[cell for cell in row if isinstance(cell, str)] for row in listing.rows]
    bars = [cell.share for row in listing.rows for cell in row if isinstance(cell, Bar)]
    header = [
        language.capitalised(heading)
        for heading, cell in zip(listing.header, listing.rows[0], strict=True)
        if isinstance(cell, str)
    ]
    bars = bars if len(bars) == len(rows) else []
    has_words = listing.labels > 1 or any(len(cell) > _LONGEST_FIGURE for row in rows for cell in row[1:])
    if len(header) == 1 or ((bars or has_words) and len(header) <= _MOST_IN_A_LEDGER):
        block.ledger = Ledger(header, rows, listing.labels, bars)
    else:
        block.panels = [_panel(header, rows, max(listing.labels, 1))]
    return block


def _panel(header: list[str], rows: list[list[str]], labels: int) -> Panel:
    corner, _, across = language.listed(filter(None, header[:labels])).partition(" \\ ")
    names = [language.listed(row[:labels]) for row in rows]
    return Panel(header[labels:], names, [row[labels:] for row in rows], corner, language.capitalised(across))
