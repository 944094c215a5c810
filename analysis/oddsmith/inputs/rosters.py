"""Reading a roster, whose columns are the fields of a combat system.

A table goes from `sheets` (cells) through `roster_picks` (what follows its path), `roster_columns` (what its
headings stand for) and `roster_rows` (which rows are fighters) to the values of each row. What is passed over
or assumed on the way stays with the roster as its remarks, which every result repeats.
"""

import itertools
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from oddsmith.combat.fields import MAX_FIGHTERS, Field, Notation
from oddsmith.combat.plans import ACTIONS, PASS
from oddsmith.combat.rosters import Entry, Roster, check_size, some_of, too_many_fighters
from oddsmith.combat.system import System, system_of
from oddsmith.engine import Choice, Number, Roll
from oddsmith.errors import OddsmithError, quoted
from oddsmith.inputs.bestiary_cells import dice_in, from_hit_dice, is_not_given, life_points_in, number_in
from oddsmith.inputs.roster_cells import (
    is_empty,
    name_in,
    notation,
    number,
    one_of,
    text_in,
    truth,
    whole_number,
)
from oddsmith.inputs.roster_columns import Header, Headings, column_hints, is_of_hit_dice, letters_of
from oddsmith.inputs.roster_picks import read_picked
from oddsmith.inputs.roster_rows import (
    Kind,
    TableRow,
    about_hidden,
    find_totals,
    how_to_settle,
    is_row_type,
    rows_of,
)
from oddsmith.inputs.sheets import Sheet, UncalculatedFormula
from oddsmith.inputs.systems import DEFAULT_SYSTEM, built_in_systems
from oddsmith.text.language import Worded, count, phrase, say, term
from oddsmith.text.spelling import nearest

_MOST_FAULTS = 200
_MOST_COLUMNS_NAMED, _MOST_CELLS_NAMED = 60, 8
_LONGEST_PROSE = 200
# With more rows than this, a table is more likely a bestiary than one side of a fight.
_ROWS_OF_A_BESTIARY = 10


class Fault(NamedTuple):
    """`column` is None for a fault of the whole row."""

    line: int
    column: str | None
    reason: str


class RosterError(OddsmithError):
    """Rows of a roster that cannot be read. The message lists the `faults`."""

    def __init__(self, message: str, place: str = "", faults: Sequence[Fault] = ()) -> None:
        super().__init__(message)
        self.place, self.faults = place, faults


class RowValues(NamedTuple):
    """All by column. `reworded` has a cell's text and what it was read as, where words were dropped."""

    values: dict[str, Any]
    faults: dict[str, str]
    reworded: dict[str, tuple[str, str]]


def _figure_in(cell: Any, field: Field, headings: Headings, values: Mapping[str, Any]) -> Any:
    """A cell of numbers or dice, without the words around them. `values` are the row's so far."""
    if not isinstance(cell, str) or field.type not in (int, Roll) or isinstance(field.kind, Choice):
        return cell
    if len(text := text_in(cell)) > _LONGEST_PROSE:
        return cell
    if field.type is Roll:
        strikes = values.get(headings.column_of("attacks") or "")
        return dice_in(text, strikes if isinstance(strikes, int) else 1)
    if field.name == "lp":
        return life_points_in(text)
    usual = next(
        (name for name in ("attacks", "to_hit") if headings.column_of(name) == field.name), field.name
    )
    return number_in(text, usual)


def _value(cell: Any, field: Field) -> Any:
    """What a cell that is not empty gives a field."""
    if field.type is bool:
        return truth(cell)
    if isinstance(kind := field.kind, Choice):
        return one_of(cell, kind.usual)
    if field.name == "lp" and re.match(r"(?i)[\d\s(]*[dw][\d{]", text_in(cell)):
        return Notation().convert(field.name, notation(cell))
    readers: dict[type, Callable[[Any], Any]] = {int: whole_number, float: number, Roll: notation}
    value = readers[field.type](cell) if field.type in readers else name_in(cell)
    if isinstance(kind, Number) and not kind.allows(value):
        raise OddsmithError(
            say(
                "{cell} is outside the limits: it must be {allowed}",
                cell=quoted(cell),
                allowed=kind.described(),
            )
        )
    return kind.convert(field.name, value)


def _is_left_out(cell: Any, field: Field) -> bool:
    if field.type is str:
        return is_empty(cell) and not (field.name == "name" and name_in(cell))
    return is_empty(cell) or is_not_given(text_in(cell))


def read_row(cells: Mapping[str, Any], system: System, headings: Headings) -> RowValues:
    """The values that a row's cells give, and what is wrong with them."""
    found = RowValues({}, {}, {})
    for column in sorted(cells, key=lambda column: system.columns[column].type is Roll):  # dice last
        field, cell = system.columns[column], cells[column]
        try:
            if not _is_left_out(cell, field):
                figure = _figure_in(cell, field, headings, found.values)
                found.values[column] = _value(figure, field)
                if figure is not cell and letters_of(cell) != letters_of(figure):
                    found.reworded[column] = text_in(cell), figure
        except OddsmithError as error:
            found.faults[column] = str(error)
    for group in headings.needed:
        if not any(column in found.values or column in found.faults for column in group):
            column = next((column for column in group if column in cells), group[0])
            if system.columns[column].type is bool:
                found.values[column] = False  # a column of crosses has gaps
            elif column in cells:
                found.faults[column] = say("is empty, and has no default")
    return found


def headings_of(system: System) -> Headings:
    fields = system.columns.values()
    # Columns that stand in for each other make one group, which the first of them names.
    needed: dict[frozenset[str], tuple[str, ...]] = {}
    for field in reversed(fields):
        if field.required:
            needed[frozenset([field.name, *field.instead])] = (field.name, *field.instead)

    def takes(column: str, text: str) -> bool:
        try:
            return not is_empty(text) and _value(text, system.columns[column]) is not None
        except OddsmithError:
            return False

    def lists_actions(text: str) -> bool:
        first = re.split(r"(?i)>| on | if |,", text)[0].strip()
        return nearest(first, [*system.actions, PASS], 0.75) is not None

    # A bestiary has prose under "Actions". That is no slip unless the system's author has written some.
    shy = {ACTIONS: lists_actions} if system.has_action_column and not system.declares_actions else {}
    spellings = {field.name: field.headings for field in fields}
    return Headings(system.columns, reversed(needed.values()), spellings, takes, shy)


def _other_systems(system: System) -> Iterator[tuple[System, Headings]]:
    """The built-in ones that the writer of a roster may have meant, having named none."""
    for name, each in built_in_systems().items():
        if system.name == DEFAULT_SYSTEM and name != DEFAULT_SYSTEM:
            yield system_of(each), headings_of(system_of(each))


def _locate(sheet: Sheet, system: System, headings: Headings) -> Header:
    """As `Headings.locate`. A header that is of another game is pointed to its system."""
    try:
        return headings.locate(sheet)
    except OddsmithError as error:
        lines, header = [str(error)], sheet.header[1]
    scores = {other.name: theirs.score(header) for other, theirs in _other_systems(system)}
    is_lacking = any({*group}.isdisjoint(map(headings.column_of, header)) for group in headings.needed)
    if int(max(scores.values(), default=0)) > headings.score(header):
        lines.append(
            say(
                "Without --rules, a fight is under {system}. For these columns, try "
                "--rules {best}, or your own system's file.",
                system=system.name,
                best=max(scores, key=scores.__getitem__),
            )
        )
    elif scores and is_lacking:
        lines.append(
            say(
                "Without --rules, a fight is under {system}. For another game, give --rules "
                "one of {others}, or your own system's file.",
                system=system.name,
                others=", ".join(scores),
            )
        )
    rows = len(list(itertools.islice(sheet.rows, _ROWS_OF_A_BESTIARY + 1)))
    raise OddsmithError("\n".join([*lines, *_how_to_pick(sheet, rows)]))


def _how_to_pick(sheet: Sheet, rows: int) -> list[str]:
    if rows <= _ROWS_OF_A_BESTIARY or sheet.is_a_frame or sheet.is_chosen:
        return []
    example = sheet.path_with(["3 NAME", "NAME", *sheet.picks])
    return [say('To take only some rows, name them, and how many of each: "{example}"', example=example)]


@dataclass(frozen=True)
class ReadRows:
    """A table's rows by their lines, with all that is wrong in them. `names` has those of all its rows."""

    sheet: Sheet
    header: Header
    names: dict[int, str]
    entries: list[tuple[int, Entry]]  # a line that is picked twice has two
    faults: list[Fault]
    remarks: Callable[[], list[str]]

    def errors_in(self, line: int) -> str:
        faults = [fault for fault in self.faults if fault.line == line]
        return str(refusal(self.sheet, self.header.positions, faults))

    def roster(self, entries: Sequence[Entry]) -> Roster:
        if len(entries) > MAX_FIGHTERS:
            raise _too_long(self.sheet)
        check_size(entries, self.sheet.place)
        return Roster(self.sheet.place, tuple(entries), tuple(self.remarks()))

    def whole(self) -> Roster:
        """All bad cells are reported together."""
        if self.faults:
            hints = _hints(self.sheet, self.header, self.faults, len(self.names))
            raise refusal(self.sheet, self.header.positions, self.faults, hints)
        return self.roster([entry for _, entry in self.entries])


def read_rows(
    source: Any, system: System, headings: Headings, label: str, ignored: Sequence[str] = ()
) -> ReadRows:
    """The cells of the `ignored` columns are not read."""
    sheet = read_picked(source, headings, label)
    header = _locate(sheet, system, headings)
    rows = at_most_a_side(rows_of(sheet, header.positions, headings), sheet)
    judge(rows, sheet, header, system)
    entries, faults = [], row_faults(rows, sheet)
    reworded: list[tuple[str, str]] = []
    for row in rows:
        if row.kind is Kind.FIGHTER:
            cells = {column: cell for column, cell in row.cells.items() if column not in ignored}
            values, wrong, changed = read_row(cells, system, headings)
            entries.append((row.line, Entry(values.pop("name", ""), values.pop("count", 1), values)))
            faults += [Fault(row.line, column, reason) for column, reason in wrong.items()]
            reworded += changed.values()

    def remarks() -> list[str]:
        on_cells = [Worded(partial(_remark_on_cells, reworded))] if reworded else []
        return [*_remarks_on_columns(header, system), *passed_over(rows, sheet), *on_cells]

    return ReadRows(sheet, header, {row.line: row.name for row in rows}, entries, faults, remarks)


def read_roster(source: Any, system: System, label: str = "roster") -> Roster:
    """From a CSV, TSV or xlsx file, or a DataFrame. All bad cells are reported together."""
    return read_rows(source, system, headings_of(system), label).whole()


def at_most_a_side(rows: Iterator[TableRow], sheet: Sheet) -> list[TableRow]:
    most = 3 * MAX_FIGHTERS  # each may have a heading and a total of its own
    if len(found := list(itertools.islice(rows, most + 1))) > most:
        raise _too_long(sheet)
    return found


def judge(rows: Sequence[TableRow], sheet: Sheet, header: Header, system: System) -> None:
    """Settle what a row's cells mean only in their table: totals, and hit dice."""
    find_totals(rows, number_columns(system))
    if "lp" not in header.positions:
        return
    # The heading is "HD", "HD (d8)" or, after a pick, "lp (HD d8)".
    heading = str(sheet.header[1][header.positions["lp"]])
    die = re.search(r"(?i)\b[dw]\d+\b", heading)
    inner = re.sub(r"^lp \((.*)\)$", r"\1", heading).replace(die[0] if die else "", "")
    if is_of_hit_dice(inner) or (die and heading.startswith("lp (")):
        for row in rows:
            if not isinstance(cell := row.cells["lp"], UncalculatedFormula):
                row.cells["lp"] = from_hit_dice(name_in(cell), die[0] if die else None)


def number_columns(system: System) -> dict[str, float | None]:
    """Each with its default, if it has one."""
    fields = [field for field in system.columns.values() if field.type in (int, float)]
    return {field.name: field.default if isinstance(field.default, int | float) else None for field in fields}


def row_faults(rows: Sequence[TableRow], sheet: Sheet) -> list[Fault]:
    """The rows that are neither to be taken nor to be passed over without a word from the user."""
    faults = [Fault(row.line, None, row.reason) for row in rows if row.kind is Kind.BROKEN]
    for row in rows:
        if row.kind is Kind.DOUBTFUL:
            faults.append(Fault(row.line, None, f"{row.reason} {how_to_settle(row, sheet)}"))
    if hidden := [row for row in rows if row.kind is Kind.HIDDEN]:
        faults.append(Fault(hidden[0].line, None, about_hidden(hidden, sheet)))
    return faults


def refusal(
    sheet: Sheet, positions: Mapping[str, int], faults: Sequence[Fault], hints: Sequence[str] = ()
) -> RosterError:
    faults, lines = sorted(faults, key=lambda fault: fault.line), []
    for line, column, reason in faults[:_MOST_FAULTS]:
        heading = None if column is None else sheet.header[1][positions[column]]
        lines.append(f"{sheet.where(line, heading)}: {reason}")
    if more := len(faults) - len(lines):
        lines.append(say("{place}: and {number} more", place=sheet.place, number=count(more)))
    return RosterError("\n".join([*lines, *hints]), sheet.place, faults)


def _hints(sheet: Sheet, header: Header, faults: Sequence[Fault], rows: int) -> list[str]:
    """A column in which no cell fits probably means something else. A guessed one may, too."""
    per_column = Counter(fault.column for fault in faults if fault.column)
    is_telling = rows > 2 or sheet.is_chosen
    unfit = [
        name for name, wrong in per_column.items() if (is_telling and wrong == rows) or name in header.guessed
    ]
    meant: dict[str, str | None] = dict.fromkeys(unfit)
    if "count" in meant:
        meant["count"] = "1"
    if "lp" in meant and is_of_hit_dice(heading := header.guessed.get("lp", "")):
        meant["lp"] = f"{heading} d8"
    return [*(column_hints(sheet, meant) if meant else ()), *_how_to_pick(sheet, rows)]


def _too_long(sheet: Sheet) -> OddsmithError:
    return OddsmithError("\n".join([str(too_many_fighters(sheet.place)), *_how_to_pick(sheet, MAX_FIGHTERS)]))


def unused_headings(header: Header) -> list[str]:
    return [heading for heading in header.unused if not is_row_type(heading)]


def _remarks_on_columns(header: Header, system: System) -> Iterator[str]:
    for column, heading in header.guessed.items():
        yield Worded(partial(_remark_on_guess, name_in(heading), column))
    if unused := list(map(name_in, unused_headings(header))):
        yield remark_on_unused(unused)
    for other, theirs in _other_systems(system):
        if issubclass(other.fighter, system.fighter) and (known := list(filter(theirs.column_of, unused))):
            yield phrase(
                "to have {columns} count, use --rules {other}.", columns=", ".join(known), other=other.name
            )


def _remark_on_guess(heading: str, column: str) -> str:
    return say("the column “{heading}” is read as {column}.", heading=heading, column=term(column))


def remark_on_unused(headings: Sequence[str]) -> str:
    return Worded(partial(_unused, headings))


def _unused(headings: Sequence[str]) -> str:
    return say("columns not used: {columns}.", columns=some_of(headings, _MOST_COLUMNS_NAMED))


def _remark_on_cells(reworded: Sequence[tuple[str, str]]) -> str:
    """The cells that lose most come first, as there is room for a few only."""
    (cell, figure), *others = sorted(dict.fromkeys(reworded), key=lambda pair: len(pair[1]) - len(pair[0]))
    first = say("“{cell}” is read as {figure}", cell=cell, figure=figure)
    rest = (say("“{cell}” as {figure}", cell=cell, figure=figure) for cell, figure in others)
    return some_of([first, *rest], _MOST_CELLS_NAMED) + "."


def passed_over(rows: Sequence[TableRow], sheet: Sheet) -> list[str]:
    """A remark on the rows of totals, if there are any. Each is warned of, too."""
    totals = [row for row in rows if row.kind is Kind.TOTAL and not row.is_settled]
    for row in totals:
        place = sheet.where(row.line) + (f" ({quoted(row.name)})" if row.name else "")
        warnings.warn(say("{place}: passed over, as a row of totals or averages", place=place), stacklevel=1)
    return [Worded(partial(_remark_on_totals, [(row.line, row.name) for row in totals]))] if totals else []


def _remark_on_totals(totals: Sequence[tuple[int, str]]) -> str:
    rows = (quoted(name) if name else f"{say('line')} {line}" for line, name in totals)
    return say("passed over as totals or averages: {rows}.", rows=some_of(rows, _MOST_CELLS_NAMED))
