"""DataFrames as CSV, xlsx, docx and JSON. Numbers stay numbers, and text stays text."""

import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.errors import OddsmithError
from oddsmith.output.exports.cells import flat, pieces_of, spelt_cells
from oddsmith.output.exports.csv_text import csv_pieces
from oddsmith.output.exports.word import PAPERS, as_docx
from oddsmith.output.exports.workbooks import ROWS_SHEET, as_xlsx, too_large_to_show
from oddsmith.output.files import Destination, check_writable, write_whole
from oddsmith.output.tables import notes_of, sweep_listings
from oddsmith.sweeps.grid import RESULT_COLUMNS
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing, Shown, listings_of
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd


_MOST_FIGURES_SHOWN = 100_000
Listings = Callable[[], Sequence[Listing]]


def workbook_of(sheets: Mapping[str, "pd.DataFrame"], notes: Sequence[str], listings: Listings) -> bytes:
    """The tables as they are shown, and after them the sheets with every figure."""
    if len(sheets[ROWS_SHEET]) > _MOST_FIGURES_SHOWN:
        return as_xlsx(sheets, notes, [Listing(too_large_to_show(), [], [])])
    with language.speaking(None, in_print=True):
        shown = listings()
    return as_xlsx(sheets, notes, shown)


def word_document_of(listings: Listings, paper: str | None = None) -> bytes:
    if paper is not None and paper.casefold() not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    with language.speaking(None, in_print=True):
        return as_docx(listings(), (paper or "a4").casefold())


def _with_its_labels(frame: "pd.DataFrame") -> "pd.DataFrame":
    """An index of bare row numbers says nothing. Any other holds labels."""
    labelled = any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu"
    return frame.reset_index(allow_duplicates=True) if labelled else frame


def _as_shown(table: Any) -> Sequence[Listing]:
    """A result's own tables, a sweep's grid, or any other DataFrame cell by cell."""
    if isinstance(shown := getattr(table, "summary", None), Shown) or isinstance(shown := table, Shown):
        return listings_of(shown)
    if set(RESULT_COLUMNS) <= set(table.columns):
        return sweep_listings(table)
    frame = _with_its_labels(table)
    rows = [[language.field_value(flat(cell)) for cell in row] for row in frame.itertuples(False, None)]
    return [Listing("", [str(flat(name)) for name in frame.columns], rows, notes_of(table))]


def export(frame: Any, path: Destination, /, *, lang: str | None = None, force: bool = False) -> None:
    """Save a DataFrame as .csv, .xlsx or .docx; or as one of the last two, a result such as a `table`.

    A Word document has the table as it is shown. So has the first sheet of a result's workbook.
    In German, a CSV has semicolons and decimal commas, as Excel expects.
    A file that exists is replaced only if oddsmith wrote it and it is unchanged, or with `force=True`.
    """
    ending, endings = Path(path).suffix.lower(), [".csv", ".xlsx", ".docx"]
    if ending not in endings:
        raise unknown("file ending", ending, endings, str(path))
    is_a_frame = hasattr(frame, "itertuples")
    if not is_a_frame and (ending == ".csv" or not isinstance(frame, Shown)):
        raise OddsmithError(say("export takes a DataFrame, not {kind}", kind=type(frame).__name__))
    content: bytes | Iterable[bytes]
    with language.speaking(lang):
        check_writable(path, force)
        if ending == ".csv":
            content = csv_pieces([_with_its_labels(frame)], language.current() == "de")
        elif ending == ".docx":
            content = word_document_of(partial(_as_shown, frame))
        elif not is_a_frame:
            with language.speaking(None, in_print=True):
                content = as_xlsx({}, [], _as_shown(frame))
        elif isinstance(getattr(frame, "summary", None), Shown):
            content = workbook_of({ROWS_SHEET: frame}, notes_of(frame), partial(_as_shown, frame))
        else:
            content = as_xlsx({ROWS_SHEET: _with_its_labels(frame)}, notes_of(frame))
        write_whole(path, content, force)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if hasattr(value, "itertuples"):
        return [_plain(row) for row in value.to_dict("records")]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _spelt(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, allow_nan=False, default=repr)


def _cell(value: Any) -> str:
    if isinstance(value, float):  # by far the most, and json.dumps takes five times as long
        return float.__repr__(value) if math.isfinite(value) else "null"
    return _spelt(value)


def _rows(frames: Iterable["pd.DataFrame"]) -> Iterator[str]:
    """One list of objects, some thousand rows at a time."""
    yield "["
    for number, piece in enumerate(piece for frame in frames for piece in pieces_of(frame)):
        names = (_spelt(str(name)).replace("%", "%%") for name in piece.columns)
        row = "{" + ", ".join(f"{name}: %s" for name in names) + "}"
        columns = [spelt_cells(column, _cell, missing="null") for _, column in piece.items()]
        yield ", " * bool(number) + ", ".join([row % cells for cells in zip(*columns, strict=True)])
    yield "]"


def json_pieces(document: Mapping[str, Any]) -> Iterator[bytes]:
    """A DataFrame, or an iterator over its pieces, becomes a list of rows. An infinite mean becomes null."""
    yield b"{"
    for number, (name, value) in enumerate(document.items()):
        frames = iter([value]) if hasattr(value, "itertuples") else value
        texts = _rows(frames) if isinstance(frames, Iterator) else [_spelt(value)]
        for text in itertools.chain([", " * bool(number) + _spelt(str(name)) + ": "], texts):
            yield text.encode(errors="replace")
    yield b"}\n"


def as_json(document: Mapping[str, Any]) -> bytes:
    return b"".join(json_pieces(document))
