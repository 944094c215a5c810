"""The kinds of fighter that a plan is made for, and rosters with other plans in them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from oddsmith.combat.battle import FOES
from oddsmith.combat.lineup import plan_of
from oddsmith.combat.plans import ACTIONS, Plan
from oddsmith.combat.rosters import Entry, Roster
from oddsmith.combat.system import System


class FighterKind(NamedTuple):
    """All on a side who have the same name and the same `listed` actions. They follow one plan."""

    side: int
    name: str
    listed: Plan


Plans = Mapping[FighterKind, Plan]


def kind_of(system: System, place: int, entry: Entry) -> FighterKind:
    """`place` is that of its roster: the party's is the first, and those of the foes follow."""
    return FighterKind(min(place, FOES), entry.name, plan_of(system, entry))


def kinds_in(system: System, rosters: Sequence[Roster]) -> list[FighterKind]:
    rows = ((place, entry) for place, roster in enumerate(rosters) for entry in roster.entries)
    return list(dict.fromkeys(kind_of(system, place, entry) for place, entry in rows if entry.count))


def with_plans(system: System, rosters: Sequence[Roster], plans: Plans) -> list[Roster]:
    def planned(place: int, entry: Entry) -> Entry:
        plan = plans.get(kind_of(system, place, entry))
        return entry if plan is None else replace(entry, values={**entry.values, ACTIONS: plan})

    return [
        replace(roster, entries=tuple(planned(place, entry) for entry in roster.entries))
        for place, roster in enumerate(rosters)
    ]
