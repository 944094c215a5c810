"""Setting a report with Typst. Its text goes in as JSON data, so none of it is ever read as markup."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from oddsmith.errors import OddsmithError
from oddsmith.output.reports.document import Block, Part
from oddsmith.output.reports.typesetting.fonts import needs_system_fonts
from oddsmith.output.reports.typesetting.paper import GUTTER, MARGIN, Page, Typeface, column_widths, pieces
from oddsmith.text import language
from oddsmith.text.language import say

MAX_CELLS, MAX_CHARACTERS = 60_000, 1_000_000
_TYPEFACE = Typeface(character=4.5, padding=4.0)  # Libertinus Serif at 8.5 pt
_rewording: ContextVar[Callable[[str], str]] = ContextVar("rewording", default=str)


@contextmanager
def footers_reworded(reword: Callable[[str], str]) -> Iterator[None]:
    """For a reader who never saw the files and options that a footer may name, such as the app's."""
    token = _rewording.set(reword)
    try:
        yield
    finally:
        _rewording.reset(token)


def check_size(blocks: Sequence[Block]) -> None:
    """Typst takes up to 30 kB for each cell, and ends the process when memory runs out."""
    tables = [panel.cells for block in blocks for panel in block.panels]
    tables += [block.ledger.rows for block in blocks if block.ledger]
    if sum(len(row) + 1 for table in tables for row in table) > MAX_CELLS:
        raise OddsmithError(
            say(
                "a PDF is limited to {limit} cells in all its tables; show fewer values, or write HTML",
                limit=language.count(MAX_CELLS),
            )
        )
    if sum(len(text) for block in blocks for text in (block.title, *block.paragraphs)) > MAX_CHARACTERS:
        raise OddsmithError(
            say(
                "a PDF is limited to {limit} characters of text; shorten it, or write HTML",
                limit=language.count(MAX_CHARACTERS),
            )
        )


def _laid_out(block: Block, room: float) -> dict[str, Any]:
    panels = [piece for panel in block.panels for piece in pieces(panel, room, _TYPEFACE)]
    widths = [column_widths(panel, room, _TYPEFACE) for panel in panels]
    widest = max(map(sum, widths), default=1)
    across = max(1, min(len(panels), 3, int((room + GUTTER) // (1.15 * widest + GUTTER))))
    if across == 3 and len(panels) == 4:
        across = 2
    growth = (room - GUTTER * (across - 1)) / across / widest
    lines = sum(len(panel.labels) + 4 for panel in panels) / across
    lines += sum(1 + _TYPEFACE.width(paragraph) / room for paragraph in block.paragraphs)
    lines += sum(1 + _TYPEFACE.width(head + body) // room for head, body in block.remarks)
    lines += len(block.ledger.rows) if block.ledger else 0
    words = "title", "paragraphs", "lead", "tiles", "remarks", "notes", "about"
    return {name: getattr(block, name) for name in (*words, "svg", "width", "small", "leads_on")} | {
        "panels": [vars(panel) | {"widths": each} for panel, each in zip(panels, widths, strict=True)],
        "ledger": block.ledger and vars(block.ledger),
        "across": across,
        "largest_type": max(8, 8.5 * growth),
        "lines": lines,
        "keeps_together": lines < 32,
    }


def as_pdf(parts: Sequence[Part], page: Page) -> bytes:
    import typst

    check_size([block for part in parts for block in part.blocks])

    def row_of(blocks: list[Block]) -> list[dict[str, Any]]:
        return [_laid_out(block, room) for block, room in page.rooms(blocks)]

    def part_of(part: Part) -> dict[str, Any]:
        rows, footer = list(map(row_of, part.rows())), list(map(_rewording.get(), part.footer))
        return vars(part) | {"blocks": None, "rows": rows, "footer": footer}

    data = {
        "paper": {"a4": "a4", "letter": "us-letter"}[page.paper],
        "margin": MARGIN,
        "gutter": GUTTER,
        "lang": language.current(),
        "parts": list(map(part_of, parts)),
    }
    template = Path(__file__).with_name("report.typ").read_bytes()
    text = json.dumps(data, ensure_ascii=False).encode(errors="replace").decode()
    own_fonts_do = not needs_system_fonts(text)
    return bytes(typst.compile(template, sys_inputs={"report": text}, ignore_system_fonts=own_fonts_do))
