"""A DataFrame as CSV, in pieces, with text that a spreadsheet leaves as text."""

import codecs
import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.output.exports.cells import flat

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 50_000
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

    def encoded(rows: Iterable[Iterable[str]]) -> bytes:
        # A row that is one empty field would be passed over as a blank line.
        return (end.join([separator.join(row) or '""' for row in rows]) + end).encode(errors="replace")

    for number, frame in enumerate(frames):
        if number == 0:
            levels = map(frame.columns.get_level_values, range(frame.columns.nlevels))
            yield start + encoded(map(field, names) for names in levels)
        for first in range(0, len(frame), _ROWS_AT_ONCE):
            piece = frame.iloc[first : first + _ROWS_AT_ONCE]
            yield encoded(zip(*(_fields(column, field) for _, column in piece.items()), strict=True))


def _fields(column: "pd.Series[Any]", field: Callable[[Any], str]) -> list[str]:
    """A sweep's columns repeat themselves, so each distinct value is spelt only once."""
    import pandas as pd

    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        return list(map(field, column))  # these may be unhashable, or equal as 1 and True are
    picks, distinct = column.factorize()
    texts = distinct.astype(str) if column.dtype.kind == "M" else map(field, pd.Index(distinct).array)
    return np.array([*texts, ""], object)[picks].tolist()  # type: ignore[no-any-return]
