"""The operands of hooks as rows of codes, and the classes that they are given in."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from oddsmith.combat.fields import MAX_FIELD, PLACE
from oddsmith.combat.fighter import Fighter, Scene
from oddsmith.combat.system import System
from oddsmith.combat.tables.codes import Codes
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.watching import watched
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rules.ruleset import Scope

FIGHTER, THE_SCENE, POWER = "fighter", "scene", "power"
SCENE = ("round", "allies", "allies_out", "foes", "foes_out", "opening")


class Cast:
    """A system under one ruleset: what all its hooks are called with."""

    def __init__(self, system: System, scope: Scope, settings: Mapping[str, Any]) -> None:
        self.system, self.scope, self.settings, self.codes = system, scope, settings, Codes()
        self.names = {FIGHTER: tuple(system.fields), THE_SCENE: SCENE, POWER: (POWER,)}
        self.place_of = {name: place for place, name in enumerate(system.fields)}
        members = {
            name: settings[given.name] for name, given in system.settings.items() if given.name in settings
        }
        self.classes = {
            FIGHTER: watched(system.fighter, self.names[FIGHTER], members),
            THE_SCENE: _WATCHED_SCENE,
        }

    @cached_property
    def references(self) -> References:
        """Those of all hooks together, since one may read what another changes."""
        return References(self.system.hooks.values(), {"<class>": self.classes[FIGHTER]})

    def coded(self, values: Mapping[str, Any]) -> list[int]:
        return [self.code_in_a_field(values[name]) for name in self.system.fields]

    def code_in_a_field(self, value: Any) -> int:
        if type(value) is int and abs(value) <= MAX_FIELD:  # most are
            return value
        if isinstance(value, Fighter):
            return int(vars(value)[PLACE])
        return int(value) if type(value) is bool else self.codes.of(value)

    def decoded(self, row: Array) -> dict[str, Any]:
        codes = zip(self.system.fields.items(), row.tolist(), strict=True)
        return {name: self.codes.value(code, field.type) for (name, field), code in codes}


_WATCHED_SCENE = watched(Scene, SCENE, {})
