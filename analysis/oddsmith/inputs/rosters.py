"""Reading a roster, whose columns are the fields of a combat system."""

import itertools
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from oddsmith.combat.fields import MAX_FIGHTERS, Field
from oddsmith.combat.rosters import Entry, Roster, check_size, too_many_fighters
from oddsmith.combat.system import System, system_of
from oddsmith.engine import Choice, Number, Roll
from oddsmith.errors import OddsmithError, quoted
from oddsmith.inputs.roster_cells import is_empty, name_in, notation, number, one_of, truth, whole_number
from oddsmith.inputs.roster_columns import Headings, column_hints
from oddsmith.inputs.roster_picks import cells_at, is_commentary, read_picked
from oddsmith.inputs.sheets import Sheet, UnclosedQuote, is_blank
from oddsmith.inputs.summary_rows import Verdict, judge_rows
from oddsmith.inputs.systems import DEFAULT_SYSTEM, built_in_systems
from oddsmith.text.language import count, say

# Its line, the heading of its column if it is one cell's, and what is wrong.
Fault = tuple[int, Any, str]
_Rows = list[tuple[int, dict[str, Any]]]
_MOST_FAULTS = 200
# With more rows than this, a table is more likely a bestiary than one side of a fight.
_ROWS_OF_A_BESTIARY = 10


def _value(cell: Any, field: Field) -> Any:
    """What a cell that is not empty gives a field."""
    if field.type is bool:
        return truth(cell)
    if isinstance(kind := field.kind, Choice):
        return one_of(cell, kind.usual)
    value = {int: whole_number, float: number, str: name_in, Roll: notation}[field.type](cell)
    if isinstance(kind, Number) and not kind.allows(value):
        raise OddsmithError(
            say(
                "{cell} is outside the limits: it must be {allowed}",
                cell=quoted(cell),
                allowed=kind.described(),
            )
        )
    return kind.convert(field.name, value)


def read_row(
    cells: dict[str, Any], system: System, headings: Headings
) -> tuple[dict[str, Any], dict[str, str]]:
    """The values that a row gives, and its faults, both by column."""
    values, faults = {}, {}
    for column, cell in cells.items():
        try:
            if not is_empty(cell) or (column == "name" and name_in(cell)):
                values[column] = _value(cell, system.columns[column])
        except OddsmithError as error:
            faults[column] = str(error)
    for group in headings.needed:
        if not any(column in values or column in faults for column in group):
            column = next(column for column in group if column in cells)
            if system.columns[column].type is bool:
                values[column] = False  # a column of crosses has gaps
            else:
                faults[column] = say("is empty, and has no default")
    return values, faults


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

    return Headings(system.columns, reversed(needed.values()), {f.name: f.headings for f in fields}, takes)


def _other_systems(system: System) -> Iterator[tuple[System, Headings]]:
    """The built-in ones that the writer of a roster may have meant, having named none."""
    for name, each in built_in_systems().items():
        if system.name == DEFAULT_SYSTEM and name != DEFAULT_SYSTEM:
            yield system_of(each), headings_of(system_of(each))


def _locate(sheet: Sheet, system: System, headings: Headings) -> tuple[dict[str, int], list[str]]:
    """As `Headings.locate`. A header that is of another game is pointed to its system."""
    try:
        return headings.locate(sheet)
    except OddsmithError as error:
        lines, header = [str(error)], sheet.header[1]
    scores = {other.name: theirs.score(header) for other, theirs in _other_systems(system)}
    is_lacking = any({*group}.isdisjoint(map(headings.column_of, header)) for group in headings.needed)
    if max(scores.values(), default=0) > headings.score(header):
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


def _warn_of_ignored(place: str, ignored: Sequence[str], system: System) -> None:
    """Action scenes passes over other columns quietly, as it always has, unless they would have an effect."""
    if not ignored:
        return
    if system.name != DEFAULT_SYSTEM:
        message = say("{place}: not used: {columns}", place=place, columns=", ".join(ignored))
        warnings.warn(message, stacklevel=1)
    for other, theirs in _other_systems(system):
        if issubclass(other.fighter, system.fighter) and (known := list(filter(theirs.column_of, ignored))):
            message = say(
                "{place}: {system} passes over {columns}; to have that count, use --rules {other}",
                place=place,
                system=system.name,
                columns=", ".join(known),
                other=other.name,
            )
            warnings.warn(message, stacklevel=1)


def read_roster(source: Any, system: System, label: str = "roster") -> Roster:
    """From a CSV, TSV or xlsx file, or a DataFrame. All bad cells are reported together."""
    headings = headings_of(system)
    sheet = read_picked(source, headings, label)
    positions, ignored = _locate(sheet, system, headings)
    rows, faults = _rows_of(sheet, positions, headings)
    entries = []
    for (line, cells), verdict in zip(rows, _verdicts(sheet, rows, system), strict=True):
        if refusal := _refusal(verdict, name_in(cells["name"])):
            faults.append((line, None, refusal))
        elif keeps_row(sheet, line, cells, verdict):
            values, wrong = read_row(cells, system, headings)
            entries.append(Entry(values.pop("name", ""), values.pop("count", 1), values))
            faults += [(line, sheet.header[1][positions[column]], why) for column, why in wrong.items()]
    if faults:
        # A column in which no cell fits probably means something else.
        per_heading = Counter(heading for _, heading, _ in faults)
        unfit = [column for column, at in positions.items() if per_heading[sheet.header[1][at]] == len(rows)]
        hints = (
            column_hints(sheet, dict.fromkeys(unfit)) if unfit and (len(rows) > 2 or sheet.is_chosen) else []
        )
        raise OddsmithError(
            "\n".join([*listed_faults(sheet, faults), *hints, *_how_to_pick(sheet, len(rows))])
        )
    if len(entries) > MAX_FIGHTERS:
        raise _too_long(sheet)
    check_size(entries, sheet.place)
    _warn_of_ignored(sheet.place, ignored, system)
    return Roster(sheet.place, tuple(entries), tuple(ignored))


def _rows_of(sheet: Sheet, positions: Mapping[str, int], headings: Headings) -> tuple[_Rows, list[Fault]]:
    """The cells of each row that may be a fighter, and the rows that cannot be taken apart."""
    rows: _Rows = []
    faults: list[Fault] = []
    for seen, (line, row) in enumerate(sheet.rows):
        cells = cells_at(row, positions)
        if seen // 3 > MAX_FIGHTERS:  # each may have a heading and a total of its own
            raise _too_long(sheet)
        if isinstance(row[0], UnclosedQuote):
            faults.append((line, None, say("a quotation mark is never closed")))
        elif is_commentary(row, cells, headings):
            continue
        elif sheet.ragged_is_fine or all(map(is_blank, row[len(sheet.header[1]) :])):
            rows.append((line, cells))
        else:
            why = say("has more cells than the header; put a value with a separator in quotes")
            faults.append((line, None, why))
    return rows, faults


def _too_long(sheet: Sheet) -> OddsmithError:
    return OddsmithError("\n".join([str(too_many_fighters(sheet.place)), *_how_to_pick(sheet, MAX_FIGHTERS)]))


def listed_faults(sheet: Sheet, faults: Sequence[Fault]) -> list[str]:
    first = sorted(faults, key=lambda fault: fault[0])[:_MOST_FAULTS]
    listed = [f"{sheet.where(line, column)}: {why}" for line, column, why in first]
    if more := len(faults) - len(first):
        listed.append(say("{place}: and {number} more", place=sheet.place, number=count(more)))
    return listed


def _verdicts(sheet: Sheet, rows: _Rows, system: System) -> list[Verdict | None]:
    numeric = {name: each.default for name, each in system.columns.items() if each.type in (int, float)}
    summable = [{c: cell for c, cell in row.items() if c in numeric or c == "name"} for _, row in rows]
    defaults = {name: default for name, default in numeric.items() if isinstance(default, int | float)}
    return verdicts_on(sheet, summable, defaults)


def _refusal(verdict: Verdict | None, name: str) -> str | None:
    if verdict is Verdict.STALE_TOTAL:
        return say(
            "{name} looks like a row of totals, but does not add up; remove or rename it", name=quoted(name)
        )
    if verdict is Verdict.UNLABELLED_TOTAL:
        return say(
            "{name} looks like a row of totals, as its numbers are the sums of the rows above; name it "
            "'Total', or move it to the top if it is a fighter",
            name=quoted(name),
        )
    return None


def verdicts_on(
    sheet: Sheet, rows: Sequence[Mapping[str, Any]], defaults: Mapping[str, float]
) -> list[Verdict | None]:
    """For each row, whether it sums up others. None is a fighter beyond doubt."""
    found = {} if sheet.is_chosen else judge_rows([name_in(cells["name"]) for cells in rows], rows, defaults)
    return [found.get(at) for at in range(len(rows))]


def keeps_row(sheet: Sheet, line: int, cells: dict[str, Any], verdict: Verdict | None) -> bool:
    """Whether a row is a fighter. Warns of one that is passed over, and of one that is kept in doubt."""
    if verdict is None:
        return True
    kept = verdict not in (Verdict.SUMMARY, Verdict.STALE_TOTAL)
    place, name = sheet.where(line), name_in(cells["name"])
    place += f" ({quoted(name)})" if name else ""
    message = (
        say("{place}: counted as a fighter; remove the row if it holds totals or averages", place=place)
        if kept
        else say("{place}: passed over, as a row of totals or averages", place=place)
    )
    warnings.warn(message, stacklevel=1)
    return kept
