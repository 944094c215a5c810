"""DataFrames as CSV, xlsx and JSON. Numbers stay numbers, and text stays text."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.errors import OddsmithError
from oddsmith.output.exports.cells import pieces_of, spelt_cells
from oddsmith.output.exports.csv_text import csv_pieces
from oddsmith.output.exports.workbooks import as_xlsx
from oddsmith.output.files import Destination, check_writable, write_whole
from oddsmith.output.tables import notes_of
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd


def export(
    frame: "pd.DataFrame", path: Destination, /, *, lang: str | None = None, force: bool = False
) -> None:
    """Save a table as .csv or .xlsx. In German, a CSV has semicolons and decimal commas, as Excel expects.

    A file that exists is replaced only if oddsmith wrote it and it is unchanged, or with `force=True`.
    """
    ending = Path(path).suffix.lower()
    if ending not in (".csv", ".xlsx"):
        raise unknown("file ending", ending, [".csv", ".xlsx"], str(path))
    if not hasattr(frame, "itertuples"):
        raise OddsmithError(say("export takes a DataFrame, not {kind}", kind=type(frame).__name__))
    # An index of bare row numbers says nothing. Any other holds labels.
    labelled = any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu"
    flat = frame.reset_index(allow_duplicates=True) if labelled else frame
    with language.speaking(lang):
        check_writable(path, force)
        if ending == ".csv":
            write_whole(path, csv_pieces([flat], language.current() == "de"), force)
        else:
            write_whole(path, as_xlsx({"oddsmith": flat}, notes_of(frame)), force)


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
