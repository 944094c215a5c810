"""The settings that change a roster's column, for one fighter's row or for a whole side."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from oddsmith.combat.battle import FOES, PARTY, SIDES
from oddsmith.combat.rosters import Roster, RosterRow
from oddsmith.combat.system import System
from oddsmith.engine.rules.parameters import Number, Parameter
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import say


@dataclass(frozen=True)
class ColumnChange:
    """What a setting such as `Ogre.lp` reaches: that column in the rows of one name, or of the whole side."""

    side: int
    row: str | None
    column: str

    @property
    def in_full(self) -> str:
        """The setting's name with its side, as in `foes.Ogre.lp`."""
        return ".".join(part for part in (SIDES[self.side], self.row, self.column) if part is not None)

    def reaches(self, side: int, entry: RosterRow) -> bool:
        return side == self.side and self.row in (None, entry.name)


def plain(name: str) -> str:
    """Returns one spelling for `Big Rat.lp`, `big rat.LP` and, as a Python keyword, `Big_Rat_lp`."""
    return ".".join(name.casefold().replace("_", " ").replace(".", " ").split())


def _changes_of(column: str, names: Sequence[Sequence[str]]) -> Iterator[tuple[str, ColumnChange]]:
    """Yields each setting of a column, with its name. `names` are those in the rosters, by side.

    A row goes by its name alone, unless that could also mean a side, or a row on the other side.
    """
    for side in (PARTY, FOES):
        yield f"{SIDES[side]}.{column}", ColumnChange(side, None, column)
    for side in (PARTY, FOES):
        taken = {*SIDES, *map(plain, names[1 - side])}
        for name in names[side]:
            change = ColumnChange(side, name, column)
            yield change.in_full if plain(name) in taken else f"{name}.{column}", change


def _usual(name: str, kind: Any, rosters: Sequence[Roster]) -> Sequence[Any]:
    """Returns a column's usual values. A number that has none gets a range around what the rosters have."""
    if kind.usual or not isinstance(kind, Number) or not kind.whole:
        return kind.usual  # type: ignore[no-any-return]
    given = (entry.values.get(name) for roster in rosters for entry in roster.entries)
    values = [value for value in given if isinstance(value, int)]
    low, high = min(values, default=0), max(values, default=0) + 3
    low = max(low - 3, min(low, 0))
    return [number for number in range(low, high + 1, 1 + (high - low) // 30) if kind.allows(number)]


def _names_in(rosters: Sequence[Roster]) -> list[str]:
    return list(dict.fromkeys(entry.name for roster in rosters for entry in roster.entries))


class ColumnSettings:
    """The settings that change the columns of some rosters.

    `names` are those in the rosters, by side, and `changes` says what each setting reaches. `column_of` gives
    the column that a word such as HP stands for, if any.
    """

    def __init__(
        self,
        system: System,
        party: Roster,
        foes: Sequence[Roster],
        column_of: Callable[[str], str | None] | None,
    ) -> None:
        self._system, self._rosters, self._column_of = system, [party, *foes], column_of
        self.names = [_names_in([party]), _names_in(foes)]
        columns = [column for column in system.columns if column != "name"]
        self.changes = dict(pair for column in columns for pair in _changes_of(column, self.names))

    def parameters(self) -> list[Parameter]:
        columns = self._system.columns
        usual = {name: _usual(name, field.kind, self._rosters) for name, field in columns.items()}
        return [
            Parameter(setting, columns[change.column].kind, None, usual[change.column], positional=False)
            for setting, change in self.changes.items()
        ]

    def _column(self, word: str) -> str | None:
        """Returns the column that a word stands for, if any."""
        spelt = {column.casefold(): column for column in self._system.columns}
        return spelt.get(word.casefold()) or (self._column_of(word) if self._column_of else None)

    def spelt_out(self, name: str, settings: Iterable[str]) -> str:
        """Returns which of the settings another spelling means. If none, it returns the name as it is."""
        if (bare := self._column(name)) and bare != "name":
            raise OddsmithError(
                say(
                    "fight: say whose {column}, as in foes.{column}, party.{column} or '{someone}.{column}'",
                    column=bare,
                    someone=self.names[FOES][0],
                )
            )
        spelt = {plain(change.in_full): setting for setting, change in self.changes.items()}
        spelt |= {plain(setting): setting for setting in settings}
        parts = ((name[:at], name[at + 1 :]) for at, letter in enumerate(name[:200]) if letter in "._")
        for spelling in (plain(f"{owner}.{self._column(rest) or rest}") for owner, rest in parts):
            if spelling in spelt:
                return spelt[spelling]
            ours, theirs = (spelt.get(f"{side}.{spelling}") for side in SIDES)
            if ours and theirs:
                raise OddsmithError(
                    say(
                        "fight: both sides have a fighter of that name, so {name} could mean either. "
                        "Write '{theirs}' or '{ours}'",
                        name=quoted(name),
                        theirs=theirs,
                        ours=ours,
                    )
                )
        return name


def changed(roster: Roster, side: int, settings: Mapping[ColumnChange, Any]) -> Roster:
    """Returns the roster under these settings. One for a row wins over one for its side."""
    in_order = sorted(settings, key=lambda change: change.row is not None)
    entries = []
    for entry in roster.entries:
        values = dict(entry.values)
        values |= {change.column: settings[change] for change in in_order if change.reaches(side, entry)}
        entries.append(replace(entry, count=values.pop("count", entry.count), values=values))
    return replace(roster, entries=tuple(entries))
