"""A party's names and whatever numbers its sheet has, for games whose attributes we do not list."""

from typing import Any, NamedTuple

from oddsmith.combat.fields import MAX_FIGHTERS
from oddsmith.combat.rosters import about, too_many_fighters
from oddsmith.errors import OddsmithError
from oddsmith.inputs.bestiary_cells import is_not_given, number_in
from oddsmith.inputs.roster_cells import text_in, whole_number
from oddsmith.inputs.roster_columns import Headings
from oddsmith.inputs.roster_picks import read_picked
from oddsmith.inputs.roster_remarks import passed_over, remark_on_unused
from oddsmith.inputs.roster_rows import RowKind, find_totals, is_row_type, rows_of
from oddsmith.inputs.rosters import Fault, read_roster, refusal, row_faults, rows_within_limit
from oddsmith.inputs.sheet_cells import UncalculatedFormula, is_blank
from oddsmith.inputs.sheets import Sheet
from oddsmith.inputs.systems import find_system
from oddsmith.text.language import say

_NOT_ROLLED = ("name", "count", "lp", "initiative")
_KNOWN = Headings([*_NOT_ROLLED, "attack", "reflex", "constitution", "body", "dexterity", "luck", "medicine"])
_OF_A_COMBATANT = ("attack", "reflex", "constitution", "medicine", "lp")
_NAMED = Headings(["name"], [["name"]])


class Party(NamedTuple):
    """Characters for a page of odds. `traits` has a number or None for each name, by the trait's name."""

    names: list[str]
    traits: dict[str, list[int | None]]
    assumptions: list[str]


def _is_number(cell: Any) -> bool:
    """Whether a cell holds a whole number, or a formula that may give one."""
    try:
        return whole_number(cell) is not None
    except OddsmithError:
        return isinstance(cell, UncalculatedFormula)


def _number(cell: Any) -> int | None:
    if not isinstance(cell, str):
        return whole_number(cell)
    return None if is_not_given(text := text_in(cell)) else whole_number(number_in(text[:200], ""))


def party_of_fighters(source: Any) -> Party:
    """Reads fighters of action scenes, with the attack and reflex that follow from their columns."""
    system, fighters = find_system(None), []
    defaults = {name: None if field.required else field.default for name, field in system.columns.items()}
    roster = read_roster(source, system, "party")
    for entry in roster.entries:
        if not isinstance(entry.values.get("lp", 0), int):
            raise OddsmithError(
                say(
                    "{place}: {name} needs a number as LP here, and no dice",
                    place=roster.place,
                    name=entry.name,
                )
            )
        fighter = system.fighter()
        vars(fighter).update(defaults, **entry.values, name=entry.name)
        fighter.prepare()
        fighters.append(fighter)
    traits = {trait: [getattr(fighter, trait) for fighter in fighters] for trait in _OF_A_COMBATANT}
    return Party([fighter.name for fighter in fighters], traits, roster.assumptions(system.columns))


def _positions(sheet: Sheet) -> dict[str, int]:
    """Finds where each column is, under our name for it, or else under its own heading."""
    positions: dict[str, int] = {}
    known = {at: column for column, at in _KNOWN.positions(sheet).items() if column in ("name", "count")}
    for at, heading in enumerate(sheet.header_cells):
        if (key := known.get(at) or _KNOWN.column_of(heading) or str(heading).strip()) in positions:
            raise sheet.doubled(key)
        if not is_blank(heading) and not is_row_type(heading):
            positions[key] = at
    if "name" not in positions:
        _NAMED.locate(sheet)  # which says so, and what to do
    return positions


def party_of_any_game(source: Any) -> Party:
    """Reads a table of characters, in which each column of numbers is a trait."""
    sheet = read_picked(source, _KNOWN, "party")
    positions = _positions(sheet)
    all_rows = rows_within_limit(rows_of(sheet, positions, _KNOWN), sheet)
    find_totals(all_rows, dict.fromkeys(positions) | {"count": 1, "lp": 6})
    rows = [row for row in all_rows if row.kind is RowKind.FIGHTER]
    if len(rows) > MAX_FIGHTERS:
        raise too_many_fighters(sheet.place)
    traits: dict[str, list[int | None]] = {}
    faults, unused = row_faults(all_rows, sheet), []
    faults += [Fault(row.line, "name", say("is empty, and has no default")) for row in rows if not row.name]
    for key in [key for key in positions if key not in _NOT_ROLLED]:
        filled = [row.cells[key] for row in rows if not is_blank(row.cells[key])]
        is_mostly_numbers = 2 * sum(map(_is_number, filled)) >= len(filled)
        if not filled or not (_KNOWN.column_of(key) or is_mostly_numbers):
            unused.append(str(sheet.header_cells[positions[key]]).strip())
            continue
        for row in rows:
            try:
                traits.setdefault(key, []).append(_number(row.cells[key]))
            except OddsmithError as error:
                faults.append(Fault(row.line, key, str(error)))
    if faults:
        raise refusal(sheet, positions, faults)
    if not traits:
        raise OddsmithError(say("{place}: has no column of attributes or pools", place=sheet.place))
    remarks = [remark_on_unused(unused)] if unused else []
    remarks += passed_over(all_rows, sheet)
    return Party([row.name for row in rows], traits, about(sheet.place, remarks))
