"""Tables as they are shown, as a Word document. They are real tables, which take on a book's own styles."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

from oddsmith import progress
from oddsmith.errors import OddsmithError
from oddsmith.output.exports.cells import NOT_IN_XML
from oddsmith.output.exports.grids import without_bars
from oddsmith.text.language import capitalised, count, say
from oddsmith.text.listings import Listing

MAX_CELLS = 60_000
PAPERS = {"a4": (595.3, 841.9), "letter": (612.0, 792.0)}  # this and all lengths in points
_MARGIN, _TYPE, _SMALL_TYPE = 56.7, 10, 8.5
_CHARACTER, _PADDING, _WIDEST_COLUMN = 5.8, 12, 230
_LONGEST_TITLE = 70  # characters; a whole sentence is no heading


def _text(text: object) -> str:
    return NOT_IN_XML.sub(" ", str(text)).strip()


def _widths(listing: Listing) -> list[float]:
    """A heading may break between its words."""
    words = [max(heading.split(), key=len, default="") for heading in listing.header]
    columns = zip(*filter(None, [words, *listing.rows]), strict=True)
    longest = (max(len(_text(cell)) for cell in column) for column in columns)
    return [min(_PADDING + _CHARACTER * characters, _WIDEST_COLUMN) for characters in longest]


def _pieces(listing: Listing, room: float) -> Iterator[list[int]]:
    """The columns of each table that a wide one is cut into. All have those that name the rows."""
    widths, repeated = _widths(listing), list(range(max(listing.labels, 1)))
    piece = list(repeated)
    for column in range(len(repeated), len(widths)):
        if sum(widths[place] for place in (*piece, column)) > room and piece != repeated:
            yield piece
            piece = list(repeated)
        piece.append(column)
    yield piece


def _add_styles(document: Any) -> None:
    """A style for each kind of paragraph, so that all can be restyled at once."""
    from docx.enum.style import WD_STYLE_TYPE
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.shared import Pt, RGBColor

    document.styles["Heading 2"].font.color.rgb = RGBColor(0, 0, 0)
    for name, size in (("Table Text", _TYPE), ("Table Figure", _TYPE), ("Table Note", _SMALL_TYPE)):
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = document.styles["Normal"], Pt(size)
        style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1.5)
        style.paragraph_format.line_spacing = 1
    document.styles["Table Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT


def _add_table(document: Any, listing: Listing, columns: Sequence[int]) -> None:
    from docx.oxml import OxmlElement
    from docx.shared import Pt

    table, widths = document.add_table(0, len(columns), "Table Grid"), _widths(listing)
    for column, place in zip(table.columns, columns, strict=True):
        column.width = Pt(widths[place])
    names = ("Table Text" if place < max(listing.labels, 1) else "Table Figure" for place in columns)
    styles = [document.styles[name].style_id for name in names]
    header = [list(map(capitalised, listing.header))] if any(listing.header) else []
    rows: list[Sequence[object]] = [*header, *listing.rows]
    for number, texts in enumerate(rows):
        row, is_header = table.add_row(), number < len(header)
        for cell, place, style in zip(row.cells, columns, styles, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style  # by its id, since looking a style up takes ten times as long
            paragraph.add_run(_text(texts[place])).bold = is_header or None
        if is_header:  # Word repeats it on each page
            row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
        progress.announce("Writing", number / len(rows))
    document.add_paragraph(style="Table Note")  # or Word would join it to the next table


def as_docx(listings: Sequence[Listing], paper: str = "a4") -> bytes:
    """The page is turned on its side if a table needs that."""
    from docx import Document
    from docx.enum.section import WD_ORIENT
    from docx.shared import Pt

    listings = list(map(without_bars, listings))
    if (cells := sum(len(row) for listing in listings for row in listing.rows)) > MAX_CELLS:
        raise OddsmithError(
            say(
                "a Word document is limited to {limit} cells, not {size}; save it as a workbook",
                limit=count(MAX_CELLS),
                size=count(cells),
            )
        )
    document: Any = Document()
    document.core_properties.author, document.core_properties.comments = "", ""
    _add_styles(document)
    page, (width, height) = document.sections[0], PAPERS[paper]
    if any(sum(_widths(listing)) > width - 2 * _MARGIN for listing in listings if listing.rows):
        page.orientation, width, height = WD_ORIENT.LANDSCAPE, height, width
    page.page_width, page.page_height = Pt(width), Pt(height)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Pt(_MARGIN)
    for listing in listings:
        if title := capitalised(_text(listing.title)):
            document.add_paragraph(title, "Heading 2" if len(title) <= _LONGEST_TITLE else None)
        for columns in _pieces(listing, width - 2 * _MARGIN) if listing.rows else ():
            _add_table(document, listing, columns)
        for paragraph in listing.paragraphs:
            document.add_paragraph(_text(paragraph))
        for note in listing.notes:
            document.add_paragraph(_text(note), "Table Note")
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()
