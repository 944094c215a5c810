"""What conditions and the frame of trials call a fight's characters, as in `Ogre.out`."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from oddsmith.combat.battle import SIDES, Battle
from oddsmith.combat.logs import NOBODY
from oddsmith.combat.measures import FIRST, character_key, party_name
from oddsmith.engine.chance.outcomes import Array, Columns, visible


def character_measures(measures: Iterable[str]) -> list[str]:
    """The measures that each character has, from those of the fight."""
    start = party_name("")
    own = [name.removeprefix(start) for name in measures if name.startswith(start)]
    return list(dict.fromkeys([*own, "out", "lp_left", "dealt"]))


class Names:
    """Characters are numbered through the party, and then through the foes of each fight in a row.

    One whose name comes up twice has its side before it, and in a row its fight: `foes2.Wolf`.
    """

    def __init__(self, battles: Sequence[Battle]) -> None:
        self._battles = battles
        groups = [(SIDES[0], battles[0].party)]
        for number, battle in enumerate(battles, 1):
            groups.append((f"{SIDES[1]}{number if len(battles) > 1 else ''}", battle.foes))
        times = Counter(member.name.casefold() for _, members in groups for member in members)
        self.characters = [
            member.name if times[member.name.casefold()] == 1 else f"{group}.{member.name}"
            for group, members in groups
            for member in members
        ]

    def places_in(self, fight: int) -> list[int]:
        """The characters that are the fighters of one fight."""
        party = len(self._battles[0].party)
        first_foe = party + sum(len(battle.foes) for battle in self._battles[:fight])
        return [*range(party), *range(first_foe, first_foe + len(self._battles[fight].foes))]

    def keys(self, measures: Iterable[str], places: Iterable[int] | None = None) -> dict[str, str]:
        """The name of each character's measure, and its hidden one."""
        measures = list(measures)
        return {
            f"{self.characters[place]}.{measure}": character_key(measure, place)
            for place in (range(len(self.characters)) if places is None else places)
            for measure in measures
        }

    def who_goes_first(self, first: Array) -> dict[str, Array]:
        """Of the last fight, as words. They are None where the party never got to it."""
        places, fighters = self.places_in(len(self._battles) - 1), self._battles[-1].fighters
        words = {
            "first": [self.characters[place] for place in places],
            "first_side": [SIDES[member.side] for member in fighters],
        }
        return {name: np.array([*options, None], object)[first] for name, options in words.items()}

    def first_events(self, first: Array) -> Columns:
        """The same as events, so that a condition can say `first == Ogre` or `first_side == party`."""
        places, party = self.places_in(len(self._battles) - 1), len(self._battles[0].party)
        events = {f"first_{self.characters[place]}": first == fighter for fighter, place in enumerate(places)}
        return events | {
            "first_side_party": (first != NOBODY) & (first < party),
            "first_side_foes": first >= party,
        }

    def to_ask(self, measures: Collection[str]) -> list[str]:
        """All the names that a condition can use, in a fight with these measures."""
        return [*visible(measures), *self.keys(character_measures(measures)), *self.first_events(np.zeros(0))]

    def for_a_condition(self, columns: Mapping[str, Array]) -> Columns:
        """The columns, with the hidden ones under the names that users type."""
        keys = self.keys(character_measures(columns))
        named = {name: columns[key] for name, key in keys.items() if key in columns}
        return {**columns, **named, **self.first_events(columns[FIRST])}
