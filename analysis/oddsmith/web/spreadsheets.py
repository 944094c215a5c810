"""The tables on the screen as CSV or a workbook: the same headings, rows and notes, one under the other.

The page sends what it shows, so nothing is worked out again. A figure becomes a number with the digits
that it was shown with. Anything else, such as a name or ">99.9%", stays text.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from oddsmith.output.exports.csv_text import csv_pieces
from oddsmith.text import language
from oddsmith.text.listings import printable
from oddsmith.web.questions import Table

_FIGURE = re.compile(r"([-+−±]?)((?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,15})?)\s?(%?)")
_WIDEST_COLUMN = 40  # characters


@dataclass(frozen=True)
class _Figure:
    number: Decimal
    unit: str  # "%" or nothing

    def __str__(self) -> str:
        return f"{self.number:f}".replace(".", "," if language.current() == "de" else ".") + self.unit

    def put_into(self, cell: Any) -> None:
        decimals = -int(self.number.as_tuple().exponent)
        cell.value = float(self.number / 100 if self.unit else self.number)
        cell.number_format = f"0.{'0' * decimals}".rstrip(".") + self.unit


class _Heading(str):
    """Bold in a workbook."""


Row = list[str | _Figure]


def _cell(text: str) -> str | _Figure:
    english = text.translate(str.maketrans(",.", ".,")) if language.current() == "de" else text
    if found := _FIGURE.fullmatch(english.strip()):
        sign, digits, unit = found.groups()
        return _Figure(Decimal(f"-{digits}" if sign in ("-", "−") else digits), unit)
    return text


def _rows(tables: Sequence[Table]) -> list[Row]:
    """A blank row parts the tables from each other and from their notes."""
    parts: list[list[Row]] = []
    for table in tables:
        rows: list[Row] = [[_Heading(table.title)]] if table.title else []
        if table.rows and any(table.header):
            rows.append([_cell(text) if _cell(text) != text else _Heading(text) for text in table.header])
        names = int(table.has_names)
        rows += [[*row[:names], *map(_cell, row[names:])] for row in table.rows]
        lines: list[Row] = [[line] for line in table.lines]
        parts += [rows, lines] if table.rows else [rows + lines]
    return [row for part in parts if part for row in ([], *part)][1:]


def as_csv(tables: Sequence[Table]) -> bytes:
    import pandas as pd

    rows = _rows(tables) or [[""]]
    width = max(map(len, rows))
    first, *rest = ([*row, *[""] * (width - len(row))] for row in rows)
    frame = pd.DataFrame(rest, columns=pd.Index(first, dtype=object), dtype=object)
    content = b"".join(csv_pieces([frame], language.current() == "de"))
    return content.decode("utf-8-sig").encode("utf-8-sig")  # without that mark, Excel garbles "−" and "†"


def as_xlsx(tables: Sequence[Table]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = "oddsmith"
    for down, row in enumerate(_rows(tables), 1):
        for across, content in enumerate(row, 1):
            cell: Any = sheet.cell(down, across)
            if isinstance(content, _Figure):
                content.put_into(cell)
            elif content:
                cell.value = printable(content)
                cell.data_type = "s"  # or a leading "=" would start a formula
            if isinstance(content, _Heading):
                cell.font = Font(bold=True)
            if len(row) > 1:  # a sentence runs on over the empty cells beside it
                column = sheet.column_dimensions[cell.column_letter]
                column.width = max(column.width, min(len(str(content)) + 2, _WIDEST_COLUMN))
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()
