"""Rosters as the page's grid has them: rows of text, by column. They are read as the command reads a file.

A row keeps the columns of the systems that were chosen before. Names that start with # are the page's notes.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from oddsmith.combat.system import System
from oddsmith.inputs.files import given_files
from oddsmith.inputs.roster_preview import Preview, preview, row_kinds
from oddsmith.inputs.roster_rows import Kind
from oddsmith.inputs.rosters import headings_of, read_row
from oddsmith.text.language import say
from oddsmith.web.forms import kin_of
from oddsmith.web.questions import UPLOAD, OpenRoster
from oddsmith.web.sources import Sources

Row = Mapping[str, str]
_TICKED = "#fighter"  # the user has said that it is no row of totals
_MOST_ROWS_OPENED = 5_000
_MOST_COLUMNS_OPENED = 100
_FORMULA = re.compile(r"\s*([=@]|[-+](?![\d.,/%\s]*$|\d*[dDwW][\d{]))")


def _cells(row: Row, columns: Iterable[str]) -> dict[str, str]:
    return {name: row.get(name, "").strip() for name in columns}


def _filled_columns(rows: Sequence[Row]) -> list[str]:
    names = (name for row in rows for name, text in row.items() if text.strip() and not name.startswith("#"))
    return list(dict.fromkeys(names))


def faults_in(rows: Sequence[Row], system: System) -> Iterator[dict[str, Any]]:
    """Each has its `reason`. That of a row has its `row`, and that of a cell its `column`, too."""
    filled = {place: _cells(row, system.columns) for place, row in enumerate(rows) if _filled_columns([row])}
    if not filled:
        yield {"reason": say("Nobody is on this side yet. Add a row, or open a table.")}
    headings, kinds = headings_of(system), row_kinds(list(filled.values()), system)
    for (place, cells), (kind, doubt) in zip(filled.items(), kinds, strict=True):
        if kind is not Kind.FIGHTER and not rows[place].get(_TICKED):
            yield {"row": place, "reason": doubt}
        for column, reason in read_row(cells, system, headings).faults.items():
            yield {"row": place, "column": column, "reason": reason}


def _csv(lines: Iterable[Iterable[str]], separator: str = ",") -> bytes:
    """No cell is a formula."""
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerows([f"'{cell}" if _FORMULA.match(cell) else cell for cell in line] for line in lines)
    return text.getvalue().encode("utf-8-sig")


def _previewed(data: bytes, system: System, **choices: Any) -> Preview:
    path = f"{UPLOAD}.xlsx" if data.startswith(b"PK") else f"{UPLOAD}.csv"
    with given_files({path: data}):
        return preview(
            path, system, most_rows=_MOST_ROWS_OPENED, most_columns=_MOST_COLUMNS_OPENED, **choices
        )


def _heading_of_unused(name: str, used: Sequence[str], system: System) -> str:
    """Another system's column keeps its name, unless this system would take that for one of its own."""
    table = _previewed(_csv([[*used, name], ["1"] * (len(used) + 1)]), system)
    return name if name in table.passed_over and not table.problems else f"unused {name}"


def as_csv(
    rows: Sequence[Row], system: System, separator: str = ",", unused_as: Callable[[str], str] = str
) -> bytes:
    """A row of the grid is a line of the file. `unused_as` gives the headings of unused columns."""
    filled = _filled_columns(rows)
    wanted = {"name", *(group[0] for group in headings_of(system).needed), *filled}
    used = [name for name in system.columns if name in wanted]
    columns = {name: name for name in used}
    columns |= {
        name: _heading_of_unused(unused_as(name), used, system) for name in filled if name not in used
    }
    header, lines = list(columns.values()), [list(_cells(row, columns).values()) for row in rows]
    if any(row.get(_TICKED) for row in rows):
        header.append("row_type")
        for row, line in zip(rows, lines, strict=True):
            line.append(Kind.FIGHTER if row.get(_TICKED) and any(line) else "")
    return _csv([header, *lines], separator)


def _read_only_by(other: System, system: System, table: Preview) -> dict[int, str]:
    """By their places, the unused columns of the table that the other system has."""
    unused = {at: heading for at, heading in enumerate(table.header) if not table.columns[at]}
    theirs = {at: headings_of(other).column_of(heading) for at, heading in unused.items()}
    return {at: name for at, name in theirs.items() if name and name not in system.columns}


def opened(data: bytes, question: OpenRoster, sources: Sources) -> dict[str, Any]:
    """Any table, as a `Preview` from which the user settles the rest.

    `known` are the columns that its headings name. `elsewhere` has the headings that only a kindred system
    reads. Their cells are kept, so that they count once that system is chosen.
    """
    system = sources.system(question.system)

    def of_the_system(columns: Sequence[str | None]) -> list[str | None]:
        return [name if name in system.columns else None for name in columns]

    chosen = None if question.columns is None else of_the_system(question.columns)
    table = _previewed(data, system, columns=chosen, sheet=question.sheet)
    has_headings = any(table.header)
    if chosen is None and not has_headings:
        table = _previewed(data, system, columns=of_the_system(question.unheaded), sheet=question.sheet)
    found: dict[str, Any] = asdict(table) | {"has_headings": has_headings, "elsewhere": []}
    for entry, other in kin_of(sources, question.system):
        if kept := _read_only_by(other, system, table):
            found["elsewhere"].append(
                {"system": entry["title"], "headings": [table.header[at] for at in kept]}
            )
            for row in found["rows"]:
                row["cells"] |= {name: row["texts"][at] for at, name in kept.items()}
    is_wide = any(sum(map(bool, row.texts)) > 1 for row in table.rows)
    for row in found["rows"]:
        row["cells"] = {name: text for name, text in row["cells"].items() if text}
        if is_wide and row["kind"] is Kind.FIGHTER and sum(map(bool, row["texts"])) == 1:
            row |= {"kind": Kind.DOUBTFUL, "reason": say("This row has one cell only, so it may be a title.")}
    found["passed_over"] += [
        say("column {number}", number=at + 1)
        for at, heading in enumerate(table.header)
        if not (heading or table.columns[at]) and any(row.texts[at] for row in table.rows)
    ]
    return found | {"known": list(filter(None, map(headings_of(system).column_of, table.header)))}
