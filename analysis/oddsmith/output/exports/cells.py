"""What one cell of an exported table holds."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np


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
