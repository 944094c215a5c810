"""A DataFrame as CSV, in pieces, with text that a spreadsheet leaves as text."""

import codecs
import math
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.output.exports.cells import flat, pieces_of, spelt_cells

if TYPE_CHECKING:
    import pandas as pd

_MONTH = (
    r"jan(uary?)?|feb(ruary?)?|mar(ch)?|märz?|mrz|apr(il)?|ma[iy]|ju[nl][eiy]?|aug(ust)?"
    r"|sep(t|tember)?|o[ck]t(ober)?|nov(ember)?|de[cz](ember)?"
)
# Spreadsheets accept many spellings, so this goes by what a number, date or time is made of.
_NOT_LEFT_ALONE = re.compile(
    rf"""\s*[=+\-@].*
    | \s*(true|false|wahr|falsch|\#n/?[av]|\#[\w/]+[!?])\s*
    | (?=\D*\d) ( [\d\s.,:/%()+\-$€£¥] | (?<=[\d.,])[et](?=[-+]?\d) | [ap]m | {_MONTH} )+""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def csv_pieces(frames: Iterable["pd.DataFrame"], german: bool) -> Iterator[bytes]:
    """The frames' rows under one header. German Excel expects semicolons, decimal commas and a BOM."""
    start, separator, decimal_mark, end = (
        (codecs.BOM_UTF8, ";", ",", "\r\n") if german else (b"", ",", ".", "\n")
    )
    needs_quotes = re.compile(f'[{separator}"\r\n]').search

    def field(value: Any) -> str:
        if isinstance(value, float | np.floating):
            return "" if math.isnan(value) else str(value).replace(".", decimal_mark)
        if (value := flat(value)) is None:
            return ""
        text = f"'{value}" if isinstance(value, str) and _NOT_LEFT_ALONE.fullmatch(value) else str(value)
        return '"' + text.replace('"', '""') + '"' if needs_quotes(text) else text

    def fields(column: "pd.Series[Any]") -> list[str]:
        if column.dtype.kind == "M":  # dates, which a spreadsheet is to take as such
            return column.astype(str).where(column.notna(), "").tolist()
        return spelt_cells(column, field)

    def encoded(rows: Iterable[Iterable[str]]) -> bytes:
        # A row that is one empty field would be passed over as a blank line.
        return (end.join([separator.join(row) or '""' for row in rows]) + end).encode(errors="replace")

    for number, frame in enumerate(frames):
        if number == 0:
            levels = map(frame.columns.get_level_values, range(frame.columns.nlevels))
            yield start + encoded(map(field, names) for names in levels)
        for piece in pieces_of(frame):
            yield encoded(zip(*(fields(column) for _, column in piece.items()), strict=True))
