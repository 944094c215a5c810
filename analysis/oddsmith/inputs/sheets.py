"""CSV, TSV, xlsx and DataFrames as numbered rows of cells, before anything is made of them."""

import csv
import io
import itertools
import os
import re
import warnings
import zipfile
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from oddsmith.errors import OddsmithError, quoted
from oddsmith.inputs.files import MAX_BYTES, WITH_PICKS, NoTextError, decoded, read_bytes
from oddsmith.inputs.words import split_at_commas
from oddsmith.text.language import count, say
from oddsmith.text.spelling import nearest, unknown

Row = tuple[int, Sequence[Any]]
# How much a row looks like the header that is being sought.
HeaderScore = Callable[[Sequence[Any]], float]
_HEADER_WITHIN = 100
_SAMPLE_ROWS = 50
MAX_COLUMNS = 1024
_SEPARATORS = ",;\t|"
_OTHER_FORMATS = (".ods", ".fods", ".numbers", ".xlsb")
_END = "\uffff"
_JSON = re.compile(r'\s*(\[\s*)?(\{\s*"|\[\s*"[^"\n]*"\s*,|\[\s*\]\s*$|\{\s*\}\s*$)')


@dataclass
class Sheet:
    """A header and the rows under it that are not blank.

    picks:     what followed the path after a #, other than the name of a workbook's sheet.
    others:    the workbook's sheets, if none was named.
    is_chosen: whether the rows were asked for by name.
    titles:    the headings as the file has them.
    sample:    the first rows under the header, as the file has them.
    hidden:    the lines that a workbook hides, as its filter does.
    fighters:  the lines that were said to be fighters, however they look.
    """

    place: str
    header: Row
    rows: Iterator[Row]
    ragged_is_fine: bool = True
    picks: Sequence[str] = ()
    others: Sequence[str] = ()
    is_chosen: bool = False
    titles: Sequence[str] = ()
    sample: Sequence[Row] = ()
    hidden: Container[int] = ()
    fighters: Container[int] = ()

    def __post_init__(self) -> None:
        self.titles = self.titles or [str(each).strip() for each in self.header[1] if not is_blank(each)]
        if not self.sample:
            self.sample = list(itertools.islice(self.rows, _SAMPLE_ROWS))
            self.rows = itertools.chain(self.sample, self.rows)

    @property
    def is_a_frame(self) -> bool:
        return self.header[0] == 0

    def path_with(self, picks: Sequence[str]) -> str:
        return self.place + ("," if WITH_PICKS.fullmatch(self.place) else "#") + ",".join(picks)

    def doubled(self, heading: str) -> OddsmithError:
        return OddsmithError(
            say("{place}: the column {name} is there twice; keep one", place=self.place, name=quoted(heading))
        )

    def where(self, line: int, column: Any = None) -> str:
        if not line:
            return self.place
        parts = [self.place, f"{say('row') if self.is_a_frame else say('line')} {line}"]
        if column is not None:
            parts.append(say("column {name}", name=quoted(column)))
        return ", ".join(parts)


class UncalculatedFormula(str):
    """A formula that was saved without its result."""


class UnclosedQuote(str):
    """The rest of a file, swallowed by a quotation mark that is never closed."""


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip(" \t\n\xa0\u200b\u202f"))


def _headed(rows: Iterator[Row], score: HeaderScore) -> tuple[float, Row | None, Iterator[Row]]:
    """The best score among the first rows, the row that has it, and the rows under that."""
    filled = (row for row in rows if not all(map(is_blank, row[1])))
    first = list(itertools.islice(filled, _HEADER_WITHIN))
    if not first:
        return 0, None, filled
    scores = [score(cells) for _, cells in first]
    at = scores.index(max(scores))
    return scores[at], first[at], itertools.chain(first[at + 1 :], filled)


def path_and_picks(source: Any) -> tuple[Any, list[str]]:
    """`book.xlsx#Foes,3 Goblin` as the file, and the parts of what follows."""
    text = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    if (found := WITH_PICKS.fullmatch(text)) and not os.path.exists(text):  # noqa: PTH110 - it never raises
        return found[1], _parts(found[2])
    return text or source, []


def _parts(text: str) -> list[str]:
    return [part for each in text.split("#") for part in split_at_commas(each) if part]


def read_sheet(source: Any, score: HeaderScore, label: str) -> Sheet:
    """`label` names a DataFrame in messages. A workbook's sheet can be picked as `book.xlsx#Sheet`."""
    if hasattr(source, "itertuples"):
        return _from_frame(source, label)
    if not isinstance(source, str | os.PathLike):
        raise OddsmithError(
            say(
                "{label}: expected a path or a DataFrame, not {type}", label=label, type=type(source).__name__
            )
        )
    path, picks = path_and_picks(source)
    data = read_bytes(path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise OddsmithError(
            say("{path}: is an old .xls workbook or has a password; save it as plain .xlsx or CSV", path=path)
        )
    if b"application/vnd.oasis.opendocument" in data[:100] or Path(path).suffix.lower() in _OTHER_FORMATS:
        raise OddsmithError(
            say(
                "{path}: {ending} is a format that is not read; save the sheet as .xlsx or CSV",
                path=path,
                ending=ending if (ending := Path(path).suffix.lower()) in _OTHER_FORMATS else ".ods",
            )
        )
    if data.startswith(b"PK\x03\x04") or (data and Path(path).suffix.lower() in (".xlsx", ".xlsm")):
        return _from_workbook(data, path, picks, score)
    formats = say("a roster is a CSV, TSV or xlsx file")
    try:
        text = decoded(data, path)
    except NoTextError as error:
        raise OddsmithError(f"{error}; {formats}") from None
    if _JSON.match(text):
        raise OddsmithError(say("{path}: is JSON, which is not read; {formats}", path=path, formats=formats))
    return replace(_from_text(text, path, score), picks=picks)


def _from_frame(frame: Any, label: str) -> Sheet:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    cells = map(tuple, frame.to_numpy(object, copy=True, na_value=None).tolist())
    rows = (row for row in enumerate(cells, 1) if not all(map(is_blank, row[1])))
    # pandas renames a doubled column to "attack.1", which must still count as doubled.
    return Sheet(label, (0, [re.sub(r"\.\d+$", "", str(name)) for name in frame.columns]), rows)


def _from_text(text: str, path: str, score: HeaderScore) -> Sheet:
    separators = _SEPARATORS
    if declared := re.match(r'(?i)\s*"?sep=(.)"?[^\w\n]*(?=\n)', text):
        separators, text = declared[1], "\n" * declared[0].count("\n") + text[declared.end() :]
    # Rows of nothing but separators become empty lines, which are quick to pass over by the million.
    text = re.sub(rf"(?m)^[ {re.escape(separators)}]+$", "", text).rstrip("\n")
    text = re.sub(r"(?m)^\|(?: ?:?-{2,}:? ?\|)+ *$", "", text)  # the rule under a Markdown table's header
    present = [separator for separator in separators if separator in text] or [","]
    candidates = [_headed(_csv_rows(text, separator, path), score) for separator in present]
    _, header, rows = max(candidates, key=lambda each: (each[0], len(each[1][1]) if each[1] else 0))
    if header is None:
        raise OddsmithError(say("{place}: the file is empty", place=path))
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
    except csv.Error:
        raise OddsmithError(
            say(
                "{path}, line {line}: a cell is longer than the limit of {limit} "
                "characters; is a quotation mark left open?",
                path=path,
                line=number,
                limit=count(csv.field_size_limit()),
            )
        ) from None


def _from_workbook(data: bytes, path: str, picks: list[str], score: HeaderScore) -> Sheet:
    import openpyxl

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise OddsmithError(
                say(
                    "{path}: unpacks to more than the limit of {limit} MB",
                    path=path,
                    limit=MAX_BYTES // 10**6,
                )
            )
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that we do not read
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=only)
                for only in (True, False)
            )
        wanted, picks = _sheet_named(picks, [sheet.title for sheet in values.worksheets])
        names = [sheet.title for sheet in values.worksheets if wanted or sheet.sheet_state == "visible"]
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
        raise OddsmithError(say("{path}: the workbook is empty", path=path))
    if len(rivals := [name for name in ranked if found[name][0] >= 3]) > 1:
        if picks and nearest(picks[0], names):
            raise unknown("sheet", picks[0], names, path)
        raise OddsmithError(
            say(
                "{path}: the sheets {names} all look like rosters; pick one as '{example}'",
                path=path,
                names=", ".join(map(repr, rivals)),
                example=",".join([f"{path}#{rivals[0]}", *picks]),
            )
        )
    _, header, rows = found[ranked[0]]
    assert header is not None
    place = f"{path}#{ranked[0]}" if len(names) > 1 else path
    hidden = _hidden_lines(archive.read(values[ranked[0]]._worksheet_path))  # type: ignore[attr-defined]
    return Sheet(place, header, rows, picks=picks, others=[] if wanted else names, hidden=hidden)


def _hidden_lines(source: bytes) -> set[int]:
    """From a sheet's XML, since a streamed sheet does not tell. A row without a number follows the last."""
    hidden, line = set(), 0
    for attributes in re.findall(rb"<(?:\w+:)?row\b([^>]*)>", source):
        numbered = re.search(rb"""\br=["'](\d{1,9})""", attributes)
        line = int(numbered[1]) if numbered else line + 1
        if re.search(rb"""\bhidden=["'](1|true)""", attributes):
            hidden.add(line)
    return hidden


def _sheet_named(picks: list[str], names: Sequence[str]) -> tuple[str | None, list[str]]:
    """The sheet whose name the picks start with, and the rest of them. Its name may hold a comma."""
    fitting = [name for name in names if (own := _parts(name)) and picks[: len(own)] == own]
    name = max(fitting, key=len, default=None)
    return name, picks[len(_parts(name or "")) :]


def _no_workbook(path: str) -> OddsmithError:
    return OddsmithError(
        say("{path}: is not a readable xlsx workbook; save it again as .xlsx or CSV", path=path)
    )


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
        cells = list(results[:MAX_COLUMNS])
        for place, cell in enumerate(written[:MAX_COLUMNS]):
            formula = getattr(cell.value, "text", cell.value) if cell.data_type == "f" else None
            if formula and hasattr(cell.value, "ref"):
                left, _, right, bottom = cast(tuple[int, ...], range_boundaries(cell.value.ref))
                arrays |= dict.fromkeys(range(left - 1, min(right, MAX_COLUMNS)), (bottom, formula))
            elif stale and place in arrays and number <= arrays[place][0]:
                formula = arrays[place][1]
            has_no_result = formula and cells[place] in no_results
            if has_no_result and getattr(cell, "coordinate", "") not in calculated_blanks:
                cells[place] = UncalculatedFormula(formula)
        for place, top, bottom in tall:
            if top <= number <= bottom and place < MAX_COLUMNS and not all(map(is_blank, results)):
                cells += [None] * (place + 1 - len(cells))
                cells[place] = above[place] = cells[place] if number == top else above.get(place)
        yield number, cells
