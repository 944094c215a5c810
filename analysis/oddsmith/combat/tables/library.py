"""All that is known of a system under one ruleset. It serves every fight, whatever the rosters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oddsmith.combat.system import System
from oddsmith.combat.tables.hook_calls import FIGHTER, POWER, THE_SCENE, Cast, HookCalls
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.indexes import Growing, PairIndex, Rows
from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rules.ruleset import Scope
from oddsmith.errors import OddsmithError
from oddsmith.text.language import count, say

MAX_STATES = 300_000


class Tables:
    """A fighter's whole state is one number: its row in `states`. `budget` is that of listing one case."""

    def __init__(self, system: System, scope: Scope, settings: Mapping[str, Any], budget: Budget) -> None:
        self.system, self.cast, self._budget = system, Cast(system, scope, settings), budget
        self._rows = {kind: Rows(len(names)) for kind, names in self.cast.names.items()}
        self.states, self.scenes, self.powers = (self._rows[each] for each in (FIGHTER, THE_SCENE, POWER))
        self._lp, self._is_out = Growing(np.intp), Growing(bool)
        self._changes, self._after = Rows(len(system.fields)), PairIndex()
        self._changes.number(np.zeros((1, len(system.fields)), np.int64))
        self._hooks: dict[tuple[str, bool, str | None], Hook] = {}
        self.shortcuts: dict[Any, Any] = {}  # what an engine has prepared for the latest battle
        self._helpers = {name: PairIndex() for name in ("need", "need_care")}
        self._prepare = HookCalls(self.cast, "prepare") if self.has("prepare") else None
        self._prepared: dict[bytes, Array] = {}

    def has(self, *hooks: str) -> bool:
        return not self.system.hooks.keys().isdisjoint(hooks)

    def hook(self, name: str, on_self: bool = False, measure: str | None = None) -> Hook:
        if (key := (name, on_self, measure)) not in self._hooks:
            calls = HookCalls(self.cast, *key)
            states = [self._rows[kind] for kind in calls.operands]
            self._hooks[key] = Hook(calls, states, self._changes, self._budget)
        return self._hooks[key]

    @property
    def goes_by_round(self) -> bool:
        """Whether any hook has read `scene.round` so far."""
        return any(THE_SCENE in each.calls.operands and each.reads(1, 0) for each in self._hooks.values())

    @property
    def is_crowded(self) -> bool:
        """Whether a further fight should start afresh, so that it has room."""
        outcomes = sum(len(each.outcomes.chances) for each in self._hooks.values())
        return len(self.states) + len(self.scenes) > MAX_STATES // 4 or outcomes > 200_000

    @property
    def lp(self) -> Array:
        return self._lp.array

    @property
    def is_out(self) -> Array:
        return self._is_out.array

    def number(self, rows: Array) -> Array:
        states = self.states.number(rows)
        if len(self.states) > MAX_STATES:
            raise self._too_many_states()
        if len(new := np.arange(len(self._lp), len(self.states))):
            lp = self.states.rows[new, self.cast.place_of["lp"]]
            self._is_out.add(self.hook("out").answers(new) != 0 if self.has("out") else lp <= 0)
            self._lp.add(lp)
        return states

    def _too_many_states(self) -> OddsmithError:
        values = {name: len(np.unique(self.states.rows[:, at])) for name, at in self.cast.place_of.items()}
        name = max(values, key=values.__getitem__)
        return OddsmithError(
            say(
                "{system}: the fighters have more than the limit of {limit} states. The field "
                "'{name}' has taken {values} values; if it grows without bound, give it a cap",
                system=self.system.name,
                limit=count(MAX_STATES),
                name=name,
                values=count(values[name]),
            )
        )

    def prepared(self, fighters: Sequence[Mapping[str, Any]]) -> Array:
        """The rows of codes that a roster's values start with."""
        rows = np.array([self.cast.coded(each) for each in fighters], np.int64)
        if self._prepare and (new := [row for row in rows if row.tobytes() not in self._prepared]):
            found = self._prepare.listed(before := np.array(new), self._budget)
            after = before.copy()
            after[found.cases[:, None], found.places] += found.changes
            self._prepared |= {row.tobytes(): each for row, each in zip(before, after, strict=True)}
        rows = np.array([self._prepared.get(row.tobytes(), row) for row in rows])
        rows[:, self.cast.place_of["full_lp"]] = rows[:, self.cast.place_of["lp"]]
        return rows

    def after(self, states: Array, changes: Array) -> Array:
        self._after.fit(len(self.states), len(self._changes))
        return self._after.lookup(
            states,
            changes,
            lambda gaps: self.number(self.states.rows[states[gaps]] + self._changes.rows[changes[gaps]]),
        )

    def standing_namesakes(self, state: int) -> Array:
        """The states so far that a fighter in this one may be in while it stands."""
        names = self.states.rows[:, self.cast.place_of["name"]]
        return np.flatnonzero((names == names[state]) & ~self.is_out)

    def sure_answers(self, name: str, states: Array) -> Array:
        """What a hook returns, or NaN where it throws dice or changes something."""
        entries, outcomes = self.hook(name).entries(states), self.hook(name).outcomes
        is_sure = (outcomes.lengths.array[entries] == 1) & ~outcomes.is_busy.array[entries]
        return np.where(is_sure, outcomes.answers.array[entries], np.nan)

    def may_help(self, name: str, states: Array) -> Array:
        """One who has no help to give does not look at the ally, and then has none for anyone."""

        def find(gaps: Array) -> Array:
            hook, new = self.hook(name), states[gaps]
            entries, own = hook.entries(new, new), self.hook(name, on_self=True).answers(new)
            return np.asarray((own > 0) | ~hook.outcomes.blind.array[entries] | (hook.answers(new, new) > 0))

        self._helpers[name].fit(len(self.states), 1)
        return np.asarray(self._helpers[name].lookup(states, 0, find) != 0)

    def measures(self, states: Array) -> dict[str, bool]:
        """The system's own, as fighters in these states have them, and whether each is an event."""
        if not self.has("measures"):
            return {}
        hook = self.hook("measures")
        hook.entries(states)
        self._hooks.setdefault(("measures", False, hook.calls.measure), hook)
        return hook.calls.measures
