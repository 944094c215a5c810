"""DataFrames as CSV, xlsx and JSON. Numbers stay numbers, and text stays text."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.errors import OddsmithError
from oddsmith.output.exports.csv_text import csv_pieces
from oddsmith.output.exports.workbooks import as_xlsx
from oddsmith.output.files import Destination, write_whole
from oddsmith.output.tables import notes_of
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd


def export(frame: "pd.DataFrame", path: Destination, /, *, lang: str | None = None) -> None:
    """Save a table as .csv or .xlsx. In German, a CSV has semicolons and decimal commas, as Excel expects."""
    ending = Path(path).suffix.lower()
    if ending not in (".csv", ".xlsx"):
        raise unknown("file ending", ending, [".csv", ".xlsx"], str(path))
    if not hasattr(frame, "itertuples"):
        raise OddsmithError(say("export takes a DataFrame, not {kind}", kind=type(frame).__name__))
    # An index of bare row numbers says nothing. Any other holds labels.
    labelled = any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu"
    flat = frame.reset_index(allow_duplicates=True) if labelled else frame
    with language.speaking(lang):
        if ending == ".csv":
            write_whole(path, csv_pieces([flat], language.current() == "de"))
        else:
            write_whole(path, as_xlsx({"oddsmith": flat}, notes_of(frame)))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if hasattr(value, "itertuples"):
        return [_plain(row) for row in value.to_dict("records")]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(document: Mapping[str, Any]) -> bytes:
    """DataFrames become lists of rows, and an infinite mean becomes null."""
    text = json.dumps(_plain(document), ensure_ascii=False, allow_nan=False, default=repr)
    return f"{text}\n".encode(errors="replace")
