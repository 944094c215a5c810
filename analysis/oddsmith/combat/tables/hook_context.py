"""What all of a system's hooks are called with: the rows of codes, and the classes of the operands."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from oddsmith.combat.fields import MAX_FIELD, PLACE
from oddsmith.combat.fighter import Fighter, Scene
from oddsmith.combat.roles import Role
from oddsmith.combat.system import System
from oddsmith.combat.tables.codes import Codes
from oddsmith.combat.tables.mentions import Mentions
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.watching import watched
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rules.ruleset import Scope

FIGHTER, THE_SCENE, POWER = "fighter", "scene", "power"
SCENE = ("round", "allies", "allies_out", "foes", "foes_out", "opening")
_WATCHED_SCENE = watched(Scene, SCENE, {})


class HookContext:
    """A combat system under one ruleset, as its hooks' tables need it.

    `settings` has the values of its readings and constants. `names` has, for each kind of operand, the name
    of each place in its row, and `place_of` the place of each of a fighter's fields. `classes` are subclasses
    whose instances note which fields a hook uses.
    """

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
        """What all hooks together refer to, since one hook may read what another changes."""
        found = References(self.system.hooks.values(), {"<class>": self.classes[FIGHTER]})
        self.scope.run.note_code(found.helpers)
        return found

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.system)

    def coded(self, values: Mapping[str, Any]) -> list[int]:
        """Returns a fighter's fields as a row of codes."""
        return list(map(self.code_in_a_field, map(values.__getitem__, self.system.fields)))

    def code_in_a_field(self, value: Any) -> int:
        """Returns the code of a field's value. That of a fighter is its place in the fight."""
        if type(value) is int and abs(value) <= MAX_FIELD:  # most are
            return value
        if type(value) is bool:
            return int(value)
        return int(vars(value)[PLACE]) if isinstance(value, Fighter) else self.codes.of(value)

    def coded_result(self, role: Role, result: Any) -> float:
        """Returns a hook's result, which the referee has checked, as the tables keep it."""
        return float(self.codes.of(result) if role.is_handed_on or isinstance(result, tuple) else result or 0)

    def decoded(self, row: Array) -> dict[str, Any]:
        """Returns a fighter's fields by name, from its row of codes."""
        codes = zip(self.system.fields.items(), row.tolist(), strict=True)
        return {name: self.codes.value(code, field.type) for (name, field), code in codes}
