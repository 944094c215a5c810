"""A table as a roster would be read from it, for a user who is to settle its columns and tick its rows.

It takes the same steps as `rosters`, but returns the faults for which that would refuse the table.
"""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from oddsmith.combat.system import System
from oddsmith.errors import OddsmithError
from oddsmith.inputs.roster_cells import name_in
from oddsmith.inputs.roster_columns import Header, Headings
from oddsmith.inputs.roster_remarks import unused_headings
from oddsmith.inputs.roster_rows import RowKind, TableRow, find_totals, rows_of
from oddsmith.inputs.rosters import headings_of, judge_table, number_columns, read_row
from oddsmith.inputs.sheet_cells import MAX_COLUMNS, UnclosedQuote, is_blank
from oddsmith.inputs.sheets import Sheet, read_sheet
from oddsmith.text.language import count, say


@dataclass(frozen=True)
class PreviewRow:
    """One row of a preview. `texts` stand under the header; `cells` and `faults` are by column."""

    line: int
    texts: list[str]
    cells: dict[str, str]
    faults: dict[str, str]
    kind: RowKind
    reason: str


@dataclass(frozen=True)
class Preview:
    """A table as the app shows it before it is taken as a roster.

    sheets:      the names of a workbook's sheets, of which `sheet` is the index.
    header:      the headings, which are all empty if the table has none.
    columns:     for each heading, the system's column that it stands for.
    problems:    what is wrong with the header.
    missing:     the needed columns that no heading stands for.
    passed_over: the headings that stand for none.
    default_lp:  the LP that all would have, if no column gives them.
    """

    sheets: list[str]
    sheet: int
    header: list[str]
    columns: list[str | None]
    problems: list[str]
    missing: list[str]
    passed_over: list[str]
    default_lp: int | None
    rows: list[PreviewRow]


def _text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return f"{cell:.15g}" if isinstance(cell, float) else name_in(cell)


def _width(row: Sequence[Any]) -> int:
    """Counts a row's cells up to the last one that is filled."""
    return max((at + 1 for at, cell in enumerate(row) if not is_blank(cell)), default=0)


def _opened(path: str, headings: Headings, wanted: int | None) -> tuple[Sheet, list[str], int]:
    """Returns the sheet, the names of all the workbook's sheets, and its index among them."""

    def score(cells: Sequence[Any]) -> float:
        """Stays under 1, so that no two sheets are refused as rivals.

        Without known headings, width decides.
        """
        filled = sum(not is_blank(cell) for cell in cells[:50])
        # Rows with numbers tie, just below three words. So without headings, the first one leads.
        width = 2.5 if filled > 1 and _has_figures(cells[:50]) else min(filled, 4)
        return (min(headings.score(cells), 99) + width / 5) / 100

    sheet = read_sheet(path, score, path)
    names = list(sheet.others)
    if wanted is not None and wanted < len(names):
        return read_sheet(f"{path}#{names[wanted]}", score, path), names, wanted
    return sheet, names, next((at for at, name in enumerate(names) if sheet.place == f"{path}#{name}"), 0)


def _has_figures(cells: Sequence[Any]) -> bool:
    """Whether a row has numbers or dice, as a fighter has and a header has not."""
    return any(re.match(r"[-+−]?[0-9]|[dw][0-9{]", _text(cell), re.IGNORECASE) for cell in cells)


def preview(
    path: str,
    system: System,
    columns: Sequence[str | None] | None = None,
    sheet: int | None = None,
    most_rows: int = 5000,
    most_columns: int = MAX_COLUMNS,
) -> Preview:
    """Reads a table for the app.

    `columns` has the user's choice for each heading, and `sheet` is an index.
    """
    headings = headings_of(system)
    table, names, sheet = _opened(path, headings, sheet)
    line, titles = table.header
    lines = list(itertools.islice(table.rows, most_rows + 1))
    if _has_figures(titles) and headings.score(titles) < 2:  # the table has no header
        titles, lines = [], [table.header, *lines]
    width = max([_width(titles), *(_width(row) for _, row in lines)])
    if len(lines) > most_rows or width > most_columns:
        raise OddsmithError(
            say(
                "{file}: larger than the app's limit of {rows} rows and {columns} columns",
                file=path,
                rows=count(most_rows),
                columns=most_columns,
            )
        )
    if lines and isinstance(lines[-1][1][0], UnclosedQuote):
        raise OddsmithError(f"{table.where(lines[-1][0])}: {say('a quotation mark is never closed')}")

    def texts(row: Sequence[Any]) -> list[str]:
        return [*map(_text, row[:width]), *[""] * (width - len(row))]

    table = replace(table, header=(line, titles), rows=iter(lines), ragged_is_fine=True)
    chosen = None if columns is None else {column: at for at, column in enumerate(columns[:width]) if column}
    header = headings.read(table, chosen)
    if chosen is None and "name" not in header.positions and lines:
        header = _with_names_guessed(header, table, headings, texts(lines[0][1]))
    rows = list(rows_of(table, header.positions, headings))
    judge_table(rows, replace(table, header=(line, texts(titles))), header, system)
    column_at = {at: column for column, at in header.positions.items()}
    default = system.columns["lp"].default
    return Preview(
        sheets=names,
        sheet=sheet,
        header=texts(titles),
        columns=[column_at.get(at) for at in range(width)],
        problems=header.faults,
        missing=[group[0] for group in header.missing],
        passed_over=unused_headings(header),
        default_lp=default if isinstance(default, int) and "lp" not in header.positions else None,
        rows=[_shown(row, texts(row.row), system, headings) for row in rows],
    )


def _with_names_guessed(header: Header, table: Sheet, headings: Headings, first_row: list[str]) -> Header:
    """Offers the first free column of words as that of the names."""
    for at, text in enumerate(first_row):
        if at not in header.positions.values() and text[:1].isalpha():
            return replace(headings.read(table, header.positions | {"name": at}), faults=header.faults)
    return header


def _shown(row: TableRow, texts: list[str], system: System, headings: Headings) -> PreviewRow:
    cells = {column: _text(cell) for column, cell in row.cells.items()}
    kind = RowKind.DOUBTFUL if row.kind is RowKind.BROKEN else row.kind
    return PreviewRow(row.line, texts, cells, read_row(row.cells, system, headings).faults, kind, row.reason)


def row_kinds(rows: Sequence[Mapping[str, str]], system: System) -> list[tuple[RowKind, str]]:
    """Tells what a roster would take each of these rows for, and why. A row is its texts by column."""
    judged = [TableRow(line, (), dict(cells)) for line, cells in enumerate(rows, 1)]
    find_totals(judged, number_columns(system))
    return [(row.kind, row.reason) for row in judged]
