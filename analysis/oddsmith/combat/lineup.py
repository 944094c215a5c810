"""From rosters and settings to the fighters of one side."""

from collections import Counter
from typing import Any

from oddsmith.combat.battle import PARTY, Member
from oddsmith.combat.fields import MAX_LP
from oddsmith.combat.rosters import Entry, Roster, check_size
from oddsmith.combat.system import System
from oddsmith.combat.tables.library import Tables
from oddsmith.errors import OddsmithError, located, quoted
from oddsmith.text.language import count, say


def _fields(system: System, entry: Entry, side: int) -> dict[str, Any]:
    values = {name: None if each.required else each.default for name, each in system.fields.items()}
    values |= {**entry.values, "name": entry.name, "count": entry.count, "in_party": side == PARTY}
    return values | {"full_lp": values["lp"]}


def lined_up(tables: Tables, roster: Roster, side: int) -> list[Member]:
    """Namesakes are numbered."""
    check_size(roster.entries, roster.place)
    entries = [each for each in roster.entries if each.count]
    with located(roster.place):
        rows = tables.prepared([_fields(tables.system, each, side) for each in entries])
    namesakes, seen, members = Counter[str](), Counter[str](), []
    for each in entries:
        namesakes[each.name] += each.count
    for entry, row in zip(entries, rows, strict=True):
        name, values = entry.name, tables.cast.decoded(row)
        if values["lp"] is None or not 1 <= values["lp"] <= MAX_LP:
            raise OddsmithError(
                say(
                    "{place}: {name} needs from 1 to {limit} LP, not {lp}",
                    place=roster.place,
                    name=quoted(name),
                    limit=count(MAX_LP),
                    lp=values["lp"],
                )
            )
        for _ in range(entry.count):
            seen[name] += 1
            numbered = f"{name} {seen[name]}" if namesakes[name] > 1 else name
            members.append(Member(numbered, name, seen[name], side, values))
    return members
