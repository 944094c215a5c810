"""Rosters: who fights, and with what values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from oddsmith.combat.fields import MAX_FIGHTERS
from oddsmith.errors import OddsmithError
from oddsmith.text.language import count, say


@dataclass(frozen=True, eq=False)
class Entry:
    """One row. `values` has its other columns, converted; one that is left out has its default."""

    name: str
    count: int = 1
    values: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Roster:
    """`place` names it in messages, and `ignored` are the headings that are no columns of the system."""

    place: str
    entries: tuple[Entry, ...]
    ignored: tuple[str, ...] = ()


def too_many_fighters(place: str) -> OddsmithError:
    return OddsmithError(
        say("{place}: has more than the limit of {limit} fighters", place=place, limit=count(MAX_FIGHTERS))
    )


def check_size(entries: Sequence[Entry], place: str) -> None:
    fighters = sum(entry.count for entry in entries)
    if max(fighters, len(entries)) > MAX_FIGHTERS:
        raise too_many_fighters(place)
    if not fighters:
        raise OddsmithError(say("{place}: has no fighters", place=place))
