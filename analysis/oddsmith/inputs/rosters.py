"""Reading a roster, whose columns are the fields of a combat system.

A table goes from `sheets` (cells) through `roster_picks` (what follows its path), `roster_columns` (what its
headings stand for) and `roster_rows` (which rows are fighters) to the values of each row (`roster_cells`).
A *fault* is a cell or a row that cannot be read, and all faults are reported together. What was passed over
or assumed on the way is told by `roster_remarks`.

Start at `read_rows`.
"""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from oddsmith.combat.fields import MAX_FIGHTERS, Field, Notation
from oddsmith.combat.plans import ACTIONS, PASS
from oddsmith.combat.rosters import Roster, RosterRow, check_size, too_many_fighters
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
from oddsmith.inputs.roster_remarks import passed_over, remarks_on_cells, remarks_on_columns
from oddsmith.inputs.roster_rows import (
    RowKind,
    TableRow,
    about_hidden,
    find_totals,
    how_to_settle,
    rows_of,
)
from oddsmith.inputs.sheet_cells import UncalculatedFormula
from oddsmith.inputs.sheets import Sheet
from oddsmith.inputs.systems import DEFAULT_SYSTEM, built_in_systems
from oddsmith.text.language import count, say
from oddsmith.text.spelling import nearest

_MOST_FAULTS = 200
_MOST_CHARACTERS_OF_PROSE = 200
# With more rows than this, a table is more likely a bestiary than one side of a fight.
_ROWS_OF_A_BESTIARY = 10


class Fault(NamedTuple):
    """Why a cell cannot be read. `column` is None for a fault of the whole row."""

    line: int
    column: str | None
    reason: str


class RosterError(OddsmithError):
    """Rows of a roster that cannot be read. The message lists the `faults`."""

    def __init__(self, message: str, place: str = "", faults: Sequence[Fault] = ()) -> None:
        super().__init__(message)
        self.place, self.faults = place, faults


class RowValues(NamedTuple):
    """What one row gives, all by column.

    `reworded` has a cell's text and what it was read as, where words were dropped.
    """

    values: dict[str, Any]
    faults: dict[str, str]
    reworded: dict[str, tuple[str, str]]


def _figure_in(cell: Any, field: Field, headings: Headings, values: Mapping[str, Any]) -> Any:
    """Returns a cell of numbers or dice without the words around them. `values` are the row's so far."""
    if not isinstance(cell, str) or field.type not in (int, Roll) or isinstance(field.kind, Choice):
        return cell
    if len(text := text_in(cell)) > _MOST_CHARACTERS_OF_PROSE:
        return cell
    if field.type is Roll:
        strikes = values.get(headings.column_of("attacks") or "")
        return dice_in(text, strikes if isinstance(strikes, int) else 1)
    if field.name == "lp":
        return life_points_in(text)
    for usual_name in ("attacks", "to_hit"):  # a system may have a name of its own for these
        if headings.column_of(usual_name) == field.name:
            return number_in(text, usual_name)
    return number_in(text, field.name)


def _value(cell: Any, field: Field) -> Any:
    """Reads a cell that is not empty as the type of its field, and checks the field's limits."""
    if field.type is bool:
        return truth(cell)
    if isinstance(kind := field.kind, Choice):
        return one_of(cell, kind.usual)
    is_rolled_lp = field.name == "lp" and re.match(r"(?i)[\d\s(]*[dw][\d{]", text_in(cell))
    if is_rolled_lp:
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
    """Whether a cell asks for its field's default. A fighter may be called "-", though."""
    if field.type is str:
        return is_empty(cell) and not (field.name == "name" and name_in(cell))
    return is_empty(cell) or is_not_given(text_in(cell))


def read_row(cells: Mapping[str, Any], system: System, headings: Headings) -> RowValues:
    """Reads the values of a row's cells, which are by column, and notes what is wrong with them."""
    found = RowValues({}, {}, {})
    # Dice come last, since "1d4/1d4" is read by the row's number of attacks.
    for column in sorted(cells, key=lambda column: system.columns[column].type is Roll):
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
    """Collects what a roster's header may say under a combat system, and which columns it needs."""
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
    ambiguous = {ACTIONS: lists_actions} if system.has_action_column and not system.declares_actions else {}
    spellings = {field.name: field.headings for field in fields}
    return Headings(system.columns, reversed(needed.values()), spellings, takes, ambiguous)


def _other_systems(system: System) -> Iterator[tuple[System, Headings]]:
    """Yields the built-in systems that the writer of a roster may have meant, having named none."""
    for name, cls in built_in_systems().items():
        if system.name == DEFAULT_SYSTEM and name != DEFAULT_SYSTEM:
            yield system_of(cls), headings_of(system_of(cls))


def _locate(sheet: Sheet, system: System, headings: Headings) -> Header:
    """Does as `Headings.locate`, and points a header that is of another game to that game's system."""
    try:
        return headings.locate(sheet)
    except OddsmithError as error:
        lines, header = [str(error)], sheet.header_cells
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
    """Returns a hint on picking rows if the table looks like a bestiary, and else nothing."""
    if rows <= _ROWS_OF_A_BESTIARY or sheet.is_a_frame or sheet.is_chosen:
        return []
    example = sheet.path_with(["3 NAME", "NAME", *sheet.picks])
    return [say('To take only some rows, name them, and how many of each: "{example}"', example=example)]


@dataclass(frozen=True)
class ReadRows:
    """A table's rows with all that is wrong in them, for the caller to refuse or to pass over.

    `names` has the name in each line, also where that is no fighter. `remarks` warns too, so it is called
    only for a table that is taken.
    """

    sheet: Sheet
    header: Header
    names: dict[int, str]
    entries: list[tuple[int, RosterRow]]  # a line that is picked twice has two
    faults: list[Fault]
    remarks: Callable[[], list[str]]

    def errors_in(self, line: int) -> str:
        """Returns the messages about one line."""
        faults = [fault for fault in self.faults if fault.line == line]
        return str(refusal(self.sheet, self.header.positions, faults))

    def roster(self, entries: Sequence[RosterRow]) -> Roster:
        """Makes a roster of some of the entries, within the limit on fighters."""
        if len(entries) > MAX_FIGHTERS:
            raise _too_long(self.sheet)
        check_size(entries, self.sheet.place)
        return Roster(self.sheet.place, tuple(entries), tuple(self.remarks()))

    def whole(self) -> Roster:
        """Makes the roster of all rows, or raises one error that lists every fault."""
        if self.faults:
            hints = _hints(self.sheet, self.header, self.faults, len(self.names))
            raise refusal(self.sheet, self.header.positions, self.faults, hints)
        return self.roster([entry for _, entry in self.entries])


def read_rows(
    source: Any, system: System, headings: Headings, label: str, ignored: Sequence[str] = ()
) -> ReadRows:
    """Reads a table as far as it can be read. The cells of the `ignored` columns are left alone."""
    sheet = read_picked(source, headings, label)
    header = _locate(sheet, system, headings)
    rows = rows_within_limit(rows_of(sheet, header.positions, headings), sheet)
    judge_table(rows, sheet, header, system)
    entries, faults = [], row_faults(rows, sheet)
    reworded: list[tuple[str, str]] = []
    for row in rows:
        if row.kind is RowKind.FIGHTER:
            cells = {column: cell for column, cell in row.cells.items() if column not in ignored}
            values, wrong, changed = read_row(cells, system, headings)
            entries.append((row.line, RosterRow(values.pop("name", ""), values.pop("count", 1), values)))
            faults += [Fault(row.line, column, reason) for column, reason in wrong.items()]
            reworded += changed.values()

    def remarks() -> list[str]:
        on_columns = remarks_on_columns(header, system, _other_systems(system))
        return [*on_columns, *passed_over(rows, sheet), *remarks_on_cells(reworded)]

    return ReadRows(sheet, header, {row.line: row.name for row in rows}, entries, faults, remarks)


def read_roster(source: Any, system: System, label: str = "roster") -> Roster:
    """Reads a CSV, TSV or xlsx file, or a DataFrame. All bad cells are reported together."""
    return read_rows(source, system, headings_of(system), label).whole()


def rows_within_limit(rows: Iterator[TableRow], sheet: Sheet) -> list[TableRow]:
    """Lists the rows, and refuses a table that is too long for one side before reading it all."""
    most = 3 * MAX_FIGHTERS  # each fighter may have a heading and a total of its own
    if len(found := list(itertools.islice(rows, most + 1))) > most:
        raise _too_long(sheet)
    return found


def judge_table(rows: Sequence[TableRow], sheet: Sheet, header: Header, system: System) -> None:
    """Settles in `rows` what shows only in the whole table: which are totals, and which LP are hit dice."""
    find_totals(rows, number_columns(system))
    if "lp" not in header.positions:
        return
    # The heading is "HD", "HD (d8)" or, after a pick, "lp (HD d8)".
    heading = str(sheet.header_cells[header.positions["lp"]])
    die = re.search(r"(?i)\b[dw]\d+\b", heading)
    as_in_the_file = re.sub(r"^lp \((.*)\)$", r"\1", heading).replace(die[0] if die else "", "")
    is_picked_with_a_die = die and heading.startswith("lp (")
    if is_of_hit_dice(as_in_the_file) or is_picked_with_a_die:
        for row in rows:
            if not isinstance(cell := row.cells["lp"], UncalculatedFormula):
                row.cells["lp"] = from_hit_dice(name_in(cell), die[0] if die else None)


def number_columns(system: System) -> dict[str, float | None]:
    """Returns a system's columns of numbers, each with its default or None."""
    fields = [field for field in system.columns.values() if field.type in (int, float)]
    return {field.name: field.default if isinstance(field.default, int | float) else None for field in fields}


def row_faults(rows: Sequence[TableRow], sheet: Sheet) -> list[Fault]:
    """Lists the rows that can be neither taken nor passed over without a word from the user."""
    faults = [Fault(row.line, None, row.reason) for row in rows if row.kind is RowKind.BROKEN]
    for row in rows:
        if row.kind is RowKind.DOUBTFUL:
            faults.append(Fault(row.line, None, f"{row.reason} {how_to_settle(row, sheet)}"))
    if hidden := [row for row in rows if row.kind is RowKind.HIDDEN]:
        faults.append(Fault(hidden[0].line, None, about_hidden(hidden, sheet)))
    return faults


def refusal(
    sheet: Sheet, positions: Mapping[str, int], faults: Sequence[Fault], hints: Sequence[str] = ()
) -> RosterError:
    """Makes one error of all faults, in the order of their lines, with the `hints` at its end."""
    faults, lines = sorted(faults, key=lambda fault: fault.line), []
    for line, column, reason in faults[:_MOST_FAULTS]:
        heading = None if column is None else sheet.header_cells[positions[column]]
        lines.append(f"{sheet.where(line, heading)}: {reason}")
    if more := len(faults) - len(lines):
        lines.append(say("{place}: and {number} more", place=sheet.place, number=count(more)))
    return RosterError("\n".join([*lines, *hints]), sheet.place, faults)


def _hints(sheet: Sheet, header: Header, faults: Sequence[Fault], rows: int) -> list[str]:
    """Says how to pick another column where no cell fits, or where a bad cell is in a guessed column."""
    has_enough_rows = rows > 2 or sheet.is_chosen
    meant: dict[str, str | None] = {}
    for column, bad_cells in Counter(fault.column for fault in faults if fault.column).items():
        if (has_enough_rows and bad_cells == rows) or column in header.guessed:
            meant[column] = None
    if "count" in meant:
        meant["count"] = "1"
    if "lp" in meant and is_of_hit_dice(heading := header.guessed.get("lp", "")):
        meant["lp"] = f"{heading} d8"
    return [*(column_hints(sheet, meant) if meant else ()), *_how_to_pick(sheet, rows)]


def _too_long(sheet: Sheet) -> OddsmithError:
    return OddsmithError("\n".join([str(too_many_fighters(sheet.place)), *_how_to_pick(sheet, MAX_FIGHTERS)]))
