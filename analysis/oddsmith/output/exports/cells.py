"""What the cells of an exported table hold, and the pieces in which a large one is written."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith import progress

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 50_000
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")


def _span(value: Any) -> Any:
    """A list holds the ends of a range."""
    return "..".join(str(end) for end in value if end is not None) if isinstance(value, list) else value


def flat(value: Any) -> Any:
    """A plain Python value. What is missing is None, and what does not fit into a cell is text."""
    if type(value) in (str, int):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={_span(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    import pandas as pd

    if pd.isna(value) is True:
        return None
    return value.item() if isinstance(value, np.generic) and value.dtype.kind in "biuf" else value


def pieces_of(frame: "pd.DataFrame", rows: int = _ROWS_AT_ONCE) -> Iterator["pd.DataFrame"]:
    """The frame in slices. Once one has been dealt with, the share that is done is announced."""
    for first in range(0, len(frame), rows):
        yield frame.iloc[first : first + rows]
        if len(frame) > rows:
            progress.announce("Writing", min(1, (first + rows) / len(frame)))


def spelt_cells(column: "pd.Series[Any]", spell: Callable[[Any], str], missing: str = "") -> list[str]:
    """A sweep's columns repeat themselves, so each distinct value is spelt only once."""
    import pandas as pd

    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        return list(map(spell, column))  # these may be unhashable, or equal as 1 and True are
    picks, distinct = column.factorize()
    texts = map(spell, pd.Index(distinct).array)
    return np.array([*texts, missing], object)[picks].tolist()  # type: ignore[no-any-return]
