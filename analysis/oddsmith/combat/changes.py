"""The settings that change a roster's column, for one fighter's row or for a whole side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from oddsmith.combat.battle import FOES, PARTY, SIDES
from oddsmith.combat.rosters import Entry, Roster


@dataclass(frozen=True)
class Change:
    """What a setting such as `Ogre.lp` reaches: that column in the rows of one name, or of the whole side."""

    side: int
    row: str | None
    column: str

    @property
    def in_full(self) -> str:
        """The setting's name with its side, as in `foes.Ogre.lp`."""
        return ".".join(part for part in (SIDES[self.side], self.row, self.column) if part is not None)

    def reaches(self, side: int, entry: Entry) -> bool:
        return side == self.side and self.row in (None, entry.name)


def plain(name: str) -> str:
    """The same for `Big Rat.lp`, `big rat.LP` and, as a Python keyword, `Big_Rat_lp`."""
    return ".".join(name.casefold().replace("_", " ").replace(".", " ").split())


def changes_of(column: str, names: Sequence[Sequence[str]]) -> Iterator[tuple[str, Change]]:
    """Each setting of a column, by its name. `names` are those in the rosters, by side.

    A row goes by its name alone, unless that could also mean a side, or a row on the other side.
    """
    for side in (PARTY, FOES):
        yield f"{SIDES[side]}.{column}", Change(side, None, column)
    for side in (PARTY, FOES):
        taken = {*SIDES, *map(plain, names[1 - side])}
        for name in names[side]:
            change = Change(side, name, column)
            yield change.in_full if plain(name) in taken else f"{name}.{column}", change


def changed(roster: Roster, side: int, settings: Mapping[Change, Any]) -> Roster:
    """The roster under these settings. One for a row wins over one for its side."""
    in_order = sorted(settings, key=lambda change: change.row is not None)
    entries = []
    for entry in roster.entries:
        values = dict(entry.values)
        values |= {change.column: settings[change] for change in in_order if change.reaches(side, entry)}
        entries.append(replace(entry, count=values.pop("count", entry.count), values=values))
    return replace(roster, entries=tuple(entries))
