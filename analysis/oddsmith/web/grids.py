"""Rosters as the page's grid has them: rows of text, by column."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from oddsmith.combat.system import System
from oddsmith.errors import OddsmithError
from oddsmith.inputs.files import given_files
from oddsmith.inputs.roster_cells import name_in
from oddsmith.inputs.roster_picks import is_commentary
from oddsmith.inputs.rosters import headings_of, read_row
from oddsmith.inputs.sheets import UnclosedQuote, is_blank, read_sheet
from oddsmith.text.language import count, say
from oddsmith.web.questions import UPLOAD

Rows = Sequence[Mapping[str, str]]
_MOST_ROWS_OPENED = 5_000
_MOST_COLUMNS_OPENED = 100
_FORMULA = re.compile(r"\s*([=@]|[-+](?![\d.,/%\s]*$|\d*[dDwW]\d))")


def _cells(row: Mapping[str, str], system: System) -> dict[str, str]:
    """A grid keeps the columns of the systems that were chosen before."""
    return {name: row.get(name, "").strip() for name in system.columns}


def faults_in(rows: Rows, system: System) -> list[dict[str, Any]]:
    headings, found = headings_of(system), []
    for place, row in enumerate(rows):
        if any((cells := _cells(row, system)).values()):
            faults = read_row(cells, system, headings)[1]
            found += [{"row": place, "column": name, "reason": why} for name, why in faults.items()]
    return found


def as_csv(rows: Rows, system: System, separator: str = ",") -> bytes:
    """A row of the grid is a line of the file, under its header. No cell is a formula."""
    table = [_cells(row, system) for row in rows]
    needed = {"name", *(group[0] for group in headings_of(system).needed)}
    columns = [name for name in system.columns if name in needed or any(row[name] for row in table)]
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerow(columns)
    for row in table:
        writer.writerow(f"'{row[name]}" if _FORMULA.match(row[name]) else row[name] for name in columns)
    return text.getvalue().encode("utf-8-sig")


def _text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return f"{cell:.15g}" if isinstance(cell, float) else name_in(cell)


def opened(data: bytes, system: System, sheet: int | None) -> dict[str, Any]:
    """Any table, with the system's column for each heading that names one. The user settles the rest."""
    headings, path = headings_of(system), f"{UPLOAD}.xlsx" if data.startswith(b"PK") else f"{UPLOAD}.csv"

    def score(cells: Sequence[Any]) -> float:
        """Under 1, so that no two sheets are refused as rivals. If no heading is known, width decides."""
        return (min(headings.score(cells), 99) + min(len(_filled(cells[:50])), 4) / 5) / 100

    with given_files({path: data}):
        found = read_sheet(path, score, path)
        names = list(found.others)
        if sheet is not None and sheet < len(names):
            found = read_sheet(f"{path}#{names[sheet]}", score, path)
        else:
            sheet = next((at for at, name in enumerate(names) if found.place == f"{path}#{name}"), 0)
        lines = list(islice(found.rows, _MOST_ROWS_OPENED + 1))
    header = [_text(each) for each in found.header[1]]
    width = max(at + 1 for row in (header, *(row for _, row in lines)) for at in _filled(row))
    if len(lines) > _MOST_ROWS_OPENED or width > _MOST_COLUMNS_OPENED:
        raise OddsmithError(
            say(
                "{file}: larger than the app's limit of {rows} rows and {columns} columns",
                file=path,
                rows=count(_MOST_ROWS_OPENED),
                columns=_MOST_COLUMNS_OPENED,
            )
        )
    header = _padded(header, width)
    columns = [headings.column_of(each) for each in header]
    columns = [None if each in columns[:at] else each for at, each in enumerate(columns)]
    rows = []
    for line, row in lines:
        if isinstance(row[0], UnclosedQuote):
            raise OddsmithError(f"{found.where(line)}: {say('a quotation mark is never closed')}")
        texts = _padded([_text(each) for each in row], width)
        known = {name: text for name, text in zip(columns, texts, strict=True) if name}
        if not (any(known.values()) and is_commentary(texts, known, headings)):
            rows.append(texts)
    all_known = all(columns)
    if "name" not in columns and rows:  # the first column of words is offered for it
        wordy = (at for at, text in enumerate(rows[0]) if not columns[at] and text[:1].isalpha())
        if (at := next(wordy, None)) is not None:
            columns[at] = "name"
    return {
        "sheets": names,
        "sheet": sheet,
        "header": header,
        "columns": columns,
        "all_known": all_known,
        "rows": rows,
    }


def _filled(row: Sequence[Any]) -> list[int]:
    return [at for at, cell in enumerate(row) if not is_blank(cell)]


def _padded(texts: list[str], width: int) -> list[str]:
    return texts[:width] + [""] * (width - len(texts))
