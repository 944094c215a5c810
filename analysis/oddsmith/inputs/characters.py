"""A party's names and whatever numbers its sheet has, for games whose attributes we do not list."""

from typing import Any

from oddsmith.combat.fields import MAX_FIGHTERS
from oddsmith.combat.rosters import too_many_fighters
from oddsmith.errors import OddsmithError
from oddsmith.inputs.roster_cells import name_in, whole_number
from oddsmith.inputs.roster_columns import Headings
from oddsmith.inputs.roster_picks import cells_at, is_commentary, read_picked
from oddsmith.inputs.rosters import Fault, keeps_row, listed_faults, read_roster, verdicts_on
from oddsmith.inputs.sheets import Sheet, UncalculatedFormula, is_blank
from oddsmith.inputs.systems import find_system
from oddsmith.text.language import say

_NOT_ROLLED = ("name", "count", "lp", "initiative")
_KNOWN = Headings([*_NOT_ROLLED, "attack", "reflex", "constitution", "body", "dexterity", "luck", "medicine"])
_NAMED = Headings(["name"], [["name"]])


def _is_number(cell: Any) -> bool:
    try:
        return whole_number(cell) is not None
    except OddsmithError:
        return isinstance(cell, UncalculatedFormula)


def read_combatants(source: Any) -> list[Any]:
    """One fighter of action scenes for each row, with the attack and reflex that follow from its columns."""
    system, found = find_system(None), []
    defaults = {name: None if each.required else each.default for name, each in system.columns.items()}
    for entry in read_roster(source, system, "party").entries:
        found.append(fighter := system.fighter())
        vars(fighter).update(defaults, **entry.values, name=entry.name)
        fighter.prepare()
    return found


def _positions(sheet: Sheet) -> dict[str, int]:
    """Where each column is, under our name for it, or else under its own heading."""
    positions: dict[str, int] = {}
    for at, heading in enumerate(sheet.header[1]):
        if (key := _KNOWN.column_of(heading) or str(heading).strip()) in positions:
            raise sheet.doubled(key)
        if not is_blank(heading):
            positions[key] = at
    if "name" not in positions:
        _NAMED.locate(sheet)  # which says so, and what to do
    return positions


def read_characters(source: Any) -> tuple[list[str], dict[str, list[int | None]]]:
    """The names, and each column of numbers."""
    sheet = read_picked(source, _KNOWN, "party")
    positions, found = _positions(sheet), []
    for line, row in sheet.rows:
        if not is_commentary(row, cells := cells_at(row, positions), _KNOWN):
            found.append((line, cells))
        if len(found) // 3 > MAX_FIGHTERS:
            raise too_many_fighters(sheet.place)
    verdicts = verdicts_on(sheet, [cells for _, cells in found], {"count": 1, "lp": 6})
    rows = [row for row, verdict in zip(found, verdicts, strict=True) if keeps_row(sheet, *row, verdict)]
    if len(rows) > MAX_FIGHTERS:
        raise too_many_fighters(sheet.place)
    traits: dict[str, list[int | None]] = {}
    faults: list[Fault] = []
    for key in [key for key in positions if key not in _NOT_ROLLED]:
        filled = [cells[key] for _, cells in rows if not is_blank(cells[key])]
        if filled and (_KNOWN.column_of(key) or 2 * sum(map(_is_number, filled)) >= len(filled)):
            for line, cells in rows:
                try:
                    traits.setdefault(key, []).append(whole_number(cells[key]))
                except OddsmithError as error:
                    faults.append((line, key, str(error)))
    if faults:
        raise OddsmithError("\n".join(listed_faults(sheet, faults)))
    if not traits:
        raise OddsmithError(say("{place}: has no column of attributes or pools", place=sheet.place))
    return [name_in(cells["name"]) for _, cells in rows], traits
