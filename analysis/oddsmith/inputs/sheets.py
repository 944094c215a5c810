"""CSV, TSV, xlsx and DataFrames as numbered rows of cells, before anything is made of them."""

import csv
import io
import itertools
import os
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from oddsmith.errors import OddsmithError
from oddsmith.inputs.files import MAX_BYTES, NoTextError, decoded, read_bytes
from oddsmith.text.spelling import unknown

Row = tuple[int, Sequence[Any]]
# How much a row looks like the header that is being sought.
HeaderScore = Callable[[Sequence[Any]], int]
_HEADER_WITHIN = 100
_MOST_COLUMNS = 1024
_SEPARATORS = ",;\t|"
_END = "\uffff"
FORMATS = "a roster is a CSV, TSV or xlsx file"
_JSON = re.compile(r'\s*(\[\s*)?(\{\s*"|\[\s*"[^"\n]*"\s*,|\[\s*\]\s*$|\{\s*\}\s*$)')


@dataclass(frozen=True)
class Sheet:
    """A header and the rows under it that are not blank. `unit` is what its rows are called."""

    place: str
    header: Row
    rows: Iterator[Row]
    unit: str = "line"
    ragged_is_fine: bool = True


class UncalculatedFormula(str):
    """A formula that was saved without its result."""


class UnclosedQuote(str):
    """The rest of a file, swallowed by a quotation mark that is never closed."""


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip(" \t\n\xa0\u200b\u202f"))


def _headed(rows: Iterator[Row], score: HeaderScore) -> tuple[int, Row | None, Iterator[Row]]:
    filled = (row for row in rows if not all(map(is_blank, row[1])))
    first = list(itertools.islice(filled, _HEADER_WITHIN))
    if not first:
        return 0, None, filled
    scores = [score(cells) for _, cells in first]
    at = scores.index(max(scores))
    return scores[at], first[at], itertools.chain(first[at + 1 :], filled)


def read_sheet(source: Any, score: HeaderScore, label: str) -> Sheet:
    """`label` names a DataFrame in messages. A workbook's sheet can be picked as `book.xlsx#Sheet`."""
    if hasattr(source, "itertuples"):
        return _from_frame(source, label)
    if not isinstance(source, str | os.PathLike):
        raise OddsmithError(f"{label}: expected a path or a DataFrame, not {type(source).__name__}")
    path, wanted = os.fspath(source), None
    if (picked := re.fullmatch(r"(?is)(.+\.xls[xm])#(.+)", path)) and not os.path.exists(path):  # noqa: PTH110
        path, wanted = picked.groups()
    data = read_bytes(path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise OddsmithError(
            f"{path}: is an old .xls workbook or has a password; save it as plain .xlsx or CSV"
        )
    if data.startswith(b"PK\x03\x04") or (data and Path(path).suffix.lower() in (".xlsx", ".xlsm")):
        return _from_workbook(data, path, wanted, score)
    try:
        text = decoded(data, path)
    except NoTextError as error:
        raise OddsmithError(f"{error}; {FORMATS}") from None
    if _JSON.match(text):
        raise OddsmithError(f"{path}: is JSON, which is not read; {FORMATS}")
    return _from_text(text, path, score)


def _from_frame(frame: Any, label: str) -> Sheet:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    cells = map(tuple, frame.to_numpy(object, copy=True, na_value=None).tolist())
    rows = (row for row in enumerate(cells, 1) if not all(map(is_blank, row[1])))
    # pandas renames a doubled column to "attack.1", which must still count as doubled.
    return Sheet(label, (0, [re.sub(r"\.\d+$", "", str(name)) for name in frame.columns]), rows, "row")


def _from_text(text: str, path: str, score: HeaderScore) -> Sheet:
    separators = _SEPARATORS
    if declared := re.match(r'(?i)\s*"?sep=(.)"?[^\w\n]*(?=\n)', text):
        separators, text = declared[1], "\n" * declared[0].count("\n") + text[declared.end() :]
    # Rows of nothing but separators become empty lines, which are quick to pass over by the million.
    text = re.sub(rf"(?m)^[ {re.escape(separators)}]+$", "", text).rstrip("\n")
    present = [separator for separator in separators if separator in text] or [","]
    candidates = [_headed(_csv_rows(text, separator, path), score) for separator in present]
    _, header, rows = max(candidates, key=lambda candidate: candidate[0])
    if header is None:
        raise OddsmithError(f"{path}: the file is empty")
    return Sheet(path, header, rows, ragged_is_fine=False)


def _csv_rows(text: str, separator: str, path: str) -> Iterator[Row]:
    # A last line of our own: if it turns up inside a cell, a quotation mark was left open.
    reader = csv.reader(
        io.StringIO(f"{text}\n{_END}"), delimiter=separator, skipinitialspace=separator != " "
    )
    number = 1
    try:
        for cells in reader:
            if cells and cells != [_END]:
                yield number, [UnclosedQuote(cells[-1])] if cells[-1].endswith(_END) else cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise OddsmithError(f"{path}, line {number}: cannot be read as CSV: {error}") from None


def _from_workbook(data: bytes, path: str, wanted: str | None, score: HeaderScore) -> Sheet:
    import openpyxl

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise OddsmithError(f"{path}: unpacks to more than the limit of {MAX_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that we do not read
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=only)
                for only in (True, False)
            )
        names = [sheet.title for sheet in values.worksheets if wanted or sheet.sheet_state == "visible"]
        if wanted and wanted not in names:
            raise unknown("sheet", wanted, names, path)
        stale = _was_never_calculated(archive)
        found = {
            name: _headed(_guarded(_sheet_rows(archive, values[name], formulas[name], stale), path), score)
            for name in ([wanted] if wanted else names)
        }
    except OddsmithError:
        raise
    except Exception:  # openpyxl lets through whatever the archive or the XML parser raises
        raise _no_workbook(path) from None
    ranked = sorted((name for name in found if found[name][1]), key=lambda name: -found[name][0])
    if not ranked:
        raise OddsmithError(f"{path}: the workbook is empty")
    if len(rivals := [name for name in ranked if found[name][0] >= 3]) > 1:
        raise OddsmithError(
            f"{path}: the sheets {', '.join(map(repr, rivals))} all look like rosters; "
            f"pick one as '{path}#{rivals[0]}'"
        )
    _, header, rows = found[ranked[0]]
    assert header is not None
    return Sheet(f"{path}#{ranked[0]}" if len(names) > 1 else path, header, rows)


def _no_workbook(path: str) -> OddsmithError:
    return OddsmithError(f"{path}: is not a readable xlsx workbook; save it again as .xlsx or CSV")


def _guarded(rows: Iterator[Row], path: str) -> Iterator[Row]:
    """A sheet is parsed as it is read, so damage can show late."""
    try:
        yield from rows
    except Exception:
        raise _no_workbook(path) from None


def _was_never_calculated(archive: zipfile.ZipFile) -> bool:
    """Libraries that cannot calculate save 0 as each formula's result, and leave the rest to Excel.

    They ask for it with fullCalcOnLoad, which openpyxl reports as set even where it is missing.
    XlsxWriter in its manual mode does not ask, and is known by its calcId.
    """
    asks = rb'<(\w+:)?calcPr\b[^>]*(fullCalcOnLoad="(1|true)"|calcId="124519"[^>]*calcOnSave="0")'
    books = (name for name in archive.namelist() if name.endswith("workbook.xml"))
    return any(re.search(asks, archive.read(name)) for name in books)


def _sheet_rows(archive: zipfile.ZipFile, values: Any, formulas: Any, stale: bool) -> Iterator[Row]:
    from openpyxl.utils import range_boundaries

    # A streamed sheet does not tell of merged cells, and the other kind would build every cell of them.
    source = archive.read(values._worksheet_path).decode(errors="replace")
    merged: list[Any] = [
        range_boundaries(each) for each in re.findall(r'mergeCell ref="([A-Z0-9:]+)"', source)
    ]
    tall = [(column - 1, top, bottom) for column, top, _, bottom in merged if bottom > top]
    calculated_blanks = set() if stale else set(re.findall(r'<c r="([A-Z]+\d+)"[^>]* t="str"', source))
    no_results = (None, 0) if stale else (None,)
    arrays: dict[int, tuple[int, str]] = {}  # by column: the last row that an array formula fills, and it
    above: dict[int, Any] = {}
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # the stated size may be wrong, in either direction
    for number, (results, written) in enumerate(zip(values.values, formulas.rows, strict=True), 1):
        if not results:
            continue
        cells = list(results[:_MOST_COLUMNS])
        for place, cell in enumerate(written[:_MOST_COLUMNS]):
            formula = getattr(cell.value, "text", cell.value) if cell.data_type == "f" else None
            if formula and hasattr(cell.value, "ref"):
                left, _, right, bottom = cast(tuple[int, ...], range_boundaries(cell.value.ref))
                arrays |= dict.fromkeys(range(left - 1, min(right, _MOST_COLUMNS)), (bottom, formula))
            elif stale and place in arrays and number <= arrays[place][0]:
                formula = arrays[place][1]
            if (
                formula
                and cells[place] in no_results
                and getattr(cell, "coordinate", "") not in calculated_blanks
            ):
                cells[place] = UncalculatedFormula(formula)
        for place, top, bottom in tall:
            if top <= number <= bottom and place < _MOST_COLUMNS and not all(map(is_blank, results)):
                cells += [None] * (place + 1 - len(cells))
                cells[place] = above[place] = cells[place] if number == top else above.get(place)
        yield number, cells
