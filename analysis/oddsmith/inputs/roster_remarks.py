"""Remarks on a roster: what was passed over or assumed as it was read.

A remark stays with the roster, and every result repeats it, in the language of that result.
"""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from oddsmith.combat.rosters import some_of
from oddsmith.combat.system import System
from oddsmith.errors import quoted
from oddsmith.inputs.roster_cells import name_in
from oddsmith.inputs.roster_columns import Header, Headings
from oddsmith.inputs.roster_rows import RowKind, TableRow, is_row_type
from oddsmith.inputs.sheets import Sheet
from oddsmith.text.language import Worded, phrase, say, term

_MOST_COLUMNS_NAMED, _MOST_CELLS_NAMED = 60, 8


def unused_headings(header: Header) -> list[str]:
    return [heading for heading in header.unused if not is_row_type(heading)]


def remarks_on_columns(
    header: Header, system: System, others: Iterable[tuple[System, Headings]]
) -> Iterator[str]:
    """Tells of guessed and unused columns, and of one of the `others` that would use those."""
    for column, heading in header.guessed.items():
        yield Worded(partial(_remark_on_guess, name_in(heading), column))
    if unused := list(map(name_in, unused_headings(header))):
        yield remark_on_unused(unused)
    for other, theirs in others if unused else ():
        if issubclass(other.fighter, system.fighter) and (known := list(filter(theirs.column_of, unused))):
            yield phrase(
                "to have {columns} count, use --rules {other}.", columns=", ".join(known), other=other.name
            )


def _remark_on_guess(heading: str, column: str) -> str:
    return say("the column “{heading}” is read as {column}.", heading=heading, column=term(column))


def remark_on_unused(headings: Sequence[str]) -> str:
    return Worded(partial(_worded_unused, headings))


def _worded_unused(headings: Sequence[str]) -> str:
    return say("columns not used: {columns}.", columns=some_of(headings, _MOST_COLUMNS_NAMED))


def remarks_on_cells(reworded: Sequence[tuple[str, str]]) -> list[str]:
    """Returns one remark on all the cells that were read without their words, if there are any."""
    return [Worded(partial(_remark_on_cells, reworded))] if reworded else []


def _remark_on_cells(reworded: Sequence[tuple[str, str]]) -> str:
    """Tells how cells with words were read. Those that lose most come first, as few have room."""
    (cell, figure), *others = sorted(dict.fromkeys(reworded), key=lambda pair: len(pair[1]) - len(pair[0]))
    first = say("“{cell}” is read as {figure}", cell=cell, figure=figure)
    rest = (say("“{cell}” as {figure}", cell=cell, figure=figure) for cell, figure in others)
    return some_of([first, *rest], _MOST_CELLS_NAMED) + "."


def passed_over(rows: Sequence[TableRow], sheet: Sheet) -> list[str]:
    """Warns of each row of totals, and returns one remark on them all, if there are any."""
    totals = [row for row in rows if row.kind is RowKind.TOTAL and not row.is_settled]
    for row in totals:
        place = sheet.where(row.line) + (f" ({quoted(row.name)})" if row.name else "")
        warnings.warn(say("{place}: passed over, as a row of totals or averages", place=place), stacklevel=1)
    return [Worded(partial(_remark_on_totals, [(row.line, row.name) for row in totals]))] if totals else []


def _remark_on_totals(totals: Sequence[tuple[int, str]]) -> str:
    rows = (quoted(name) if name else f"{say('line')} {line}" for line, name in totals)
    return say("passed over as totals or averages: {rows}.", rows=some_of(rows, _MOST_CELLS_NAMED))
