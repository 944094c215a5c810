"""All that is known of a system under one ruleset: the fighters' states, and each hook's table."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.combat.actions import Action
from oddsmith.combat.field_use import takes_itself_for_a_twin
from oddsmith.combat.fields import MAX_FIELD, unbounded
from oddsmith.combat.measures import in_order
from oddsmith.combat.referee import Referee
from oddsmith.combat.system import System
from oddsmith.combat.tables.codes import NONE
from oddsmith.combat.tables.foresight import with_any_lp
from oddsmith.combat.tables.hook_calls import HookCalls
from oddsmith.combat.tables.hook_context import FIGHTER, POWER, SCENE, THE_SCENE, HookContext
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.indexes import Growing, RowNumbers, at, indexes_of
from oddsmith.combat.tables.links import join
from oddsmith.combat.tables.successors import Successors
from oddsmith.combat.targeting import score_key
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.chance import randomness
from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rules.ruleset import Scope
from oddsmith.errors import OddsmithError
from oddsmith.text.language import count, say

MAX_STATES = 300_000
_OUTCOMES_WHEN_CROWDED = 200_000
_FEW_STATES = 2000  # up to so many, states are numbered before they come about


class Tables:
    """The tables of a system's hooks. They serve any fight, whatever its rosters.

    `states`, `scenes`, `powers` and `changes` number the rows of codes that have come up; change 0 is none.
    `budget` is that of one listing of a hook's outcomes.
    """

    def __init__(self, system: System, scope: Scope, settings: Mapping[str, Any], budget: Budget) -> None:
        self.system, self.context, self._budget = system, HookContext(system, scope, settings), budget
        self._rows = {kind: RowNumbers(len(names)) for kind, names in self.context.names.items()}
        self.states, self.scenes, self.powers = (self._rows[kind] for kind in (FIGHTER, THE_SCENE, POWER))
        self._lp, self._lp_left, self._is_out = Growing(np.intp), Growing(np.intp), Growing(bool)
        self.changes = RowNumbers(len(system.fields))
        self._successors = Successors(self.states, self.changes, self.context.place_of["lp"], self.number)
        self.changes.number(np.zeros((1, len(system.fields)), np.int64))
        self._hooks: dict[tuple[str, bool], Hook] = {}
        self._differs_on_self: dict[str, bool] = {}
        self.shortcuts: dict[Any, Any] = {}  # what an engine has prepared for the latest battle
        self._may_help = {name: Growing(bool) for name in ("need", "need_care")}  # by state
        self._prepared: dict[tuple[int, ...], dict[str, Any]] = {}
        self._checked: set[tuple[int, ...]] = set()
        self._measures: dict[int, dict[str, Any]] = {}  # by state
        self._counted_down = Growing(np.intp)  # by state
        self._looked_ahead = 0  # from so many states
        self._audited: set[str] | None = None
        self.was_asked_the_round = False  # by a list of actions

    def has(self, *hooks: str) -> bool:
        """Tells whether the system has any of these hooks."""
        return not self.system.hooks.keys().isdisjoint(hooks)

    def hook(self, name: str, on_self: bool = False) -> Hook:
        """Returns a hook's table. One that a fighter uses `on_self` is a table of its own."""
        if (key := (name, on_self)) not in self._hooks:
            calls = HookCalls(self.context, *key)
            states = [self._rows[kind] for kind in calls.operands]
            self._hooks[key] = Hook(calls, states, self._successors.of_states, self.changes, self._budget)
        return self._hooks[key]

    def needs_a_table_on_self(self, name: str) -> bool:
        """Tells whether a hook may treat the fighter itself otherwise than an ally who is just like it."""
        if name not in self._differs_on_self:
            self._differs_on_self[name] = not takes_itself_for_a_twin(self.system, name)
        return self._differs_on_self[name]

    @property
    def goes_by_round(self) -> bool:
        """Whether any hook has read `scene.round` so far, or any list of actions has asked for the round."""
        with_a_scene = [hook for hook in self._hooks.values() if THE_SCENE in hook.calls.operands]
        place = SCENE.index("round")
        is_read = any(hook.reads(hook.calls.operands.index(THE_SCENE), place) for hook in with_a_scene)
        return is_read or self.was_asked_the_round

    @property
    def is_audited(self) -> bool:
        """Whether there was an audit, and no action has been taken up since."""
        return self._audited is not None and self._audited >= self._actions_in_use()

    def note_audit(self) -> None:
        self._audited = self._actions_in_use()

    def _actions_in_use(self) -> set[str]:
        called = {name for name, _ in self._hooks}
        return {name for name, action in self.system.actions.items() if action.does in called}

    @property
    def is_crowded(self) -> bool:
        """Whether a further fight should start afresh, so that it has room."""
        outcomes = sum(len(hook.outcomes.chances) for hook in self._hooks.values())
        return len(self.states) + len(self.scenes) > MAX_STATES // 4 or outcomes > _OUTCOMES_WHEN_CROWDED

    @property
    def lp(self) -> Array:
        """The LP in each state."""
        return self._lp.array

    @property
    def is_out(self) -> Array:
        """Whether a fighter is out, in each state."""
        return self._is_out.array

    def number(self, rows: Array) -> Array:
        """Returns the state of each row of a fighter's codes. A new state is asked whether it is out."""
        states = self.states.number(rows)
        if len(self.states) > MAX_STATES:
            raise self._too_many_states()
        if len(self._lp) < len(self.states):
            new = np.arange(len(self._lp), len(self.states))
            lp = self.states.rows[new, self.context.place_of["lp"]]
            if np.abs(lp).max() > MAX_FIELD:  # a hook that only adds to the LP never sees them
                raise unbounded("lp")
            self._is_out.add(self.hook("out").answers(new) != 0 if self.has("out") else lp <= 0)
            self._lp.add(lp)
            self._lp_left.add(np.maximum(lp, 0))
        return states

    def number_ahead(self) -> None:
        """Numbers the states that differ from the latest in their LP alone, where `out` is known for them.

        Every table must catch up with new states, and takes about as long for one as for a hundred.
        """
        if self._looked_ahead < len(self.states) < _FEW_STATES:
            latest, most = self.states.rows[self._looked_ahead :], _FEW_STATES - len(self.states)
            if (likely := with_any_lp(self.context, latest, most)) is not None:
                self.number(likely[self.hook("out").has_entries_for(likely)] if self.has("out") else likely)
            self._looked_ahead = len(self.states)

    def numbered(self, operand: str, rows: Array) -> Array:
        """As `number`, for the rows of a fighter, a scene or a power."""
        return self.number(rows) if operand == FIGHTER else self._rows[operand].number(rows)

    def _too_many_states(self) -> OddsmithError:
        """Returns the error for too many states, which names the field with the most values."""
        values = {name: len(np.unique(self.states.rows[:, at])) for name, at in self.context.place_of.items()}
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

    @cached_property
    def _referee(self) -> Referee:
        """Calls the hooks that are too rare to need a table. They have no dice."""
        play = PlainPlay(self.context.scope, randomness.generator(0, "no dice", 0))
        return Referee(self.system, self.context.settings, play)

    def check_prepare(self, fighters: Iterable[Mapping[str, Any]]) -> None:
        """Refuses slips in `prepare`, such as dice, by listing its outcomes for these fighters.

        Many fighters take little longer than one.
        """
        if self.has("prepare") and not self.system.is_built_in:
            rows = dict.fromkeys(tuple(self.context.coded(values)) for values in fighters)
            if new := [row for row in rows if row not in self._checked]:
                self.hook("prepare").calls.listed(np.array(new, np.int64), self._budget)
                self._checked.update(new)

    def prepared(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the fields that a fighter with a roster's values has after `prepare`."""
        if not self.has("prepare"):
            return dict(values)
        if (row := tuple(self.context.coded(values))) not in self._prepared:
            self.check_prepare([values])
            self._referee.call("prepare", fighter := self._referee.fighter(values))
            self._prepared[row] = self._referee.fields_of(fighter)
        return self._prepared[row]

    def after(self, states: Array, changes: Array) -> Array:
        """Returns the state that each of `states` is in after its change."""
        return self._successors.after(states, changes)

    def lp_lost(self, before: Array, after: Array) -> Array:
        """Returns the LP that a fighter loses from each state to the next. LP below 0 do not count."""
        lost = at(self._lp_left.array, before)
        lost -= at(self._lp_left.array, after)
        return np.maximum(lost, 0, out=lost)

    def field(self, name: str) -> Array:
        """Returns a field's code in each state."""
        return self.states.rows[:, self.context.place_of[name]]

    def payment(self, action: Action) -> int:
        """Returns the change that an action's cost makes."""
        change = [-action.cost.get(name, 0) for name in self.system.fields]
        return int(self.changes.number(np.array([change], np.int64))[0])

    def counted_down(self, states: Array) -> Array:
        """Returns the change to each state at the end of a turn: a round less of each condition."""
        if len(new := self.states.rows[len(self._counted_down) :]):
            counts_down = np.array([field.counts_down for field in self.system.fields.values()])
            is_running = counts_down & (new > 0) & (new != NONE)
            self._counted_down.add(self.changes.number(-is_running.astype(np.int64)))
        return at(self._counted_down.array, states)

    def without_links_from(self, states: Array, first: int) -> Array:
        """Returns the change to each state that empties its fields that hold a fighter from `first` on."""
        rows = self.states.rows[states]
        is_link = np.array([field.is_a_link for field in self.system.fields.values()])
        return self.changes.number(np.where(is_link & (rows >= first), NONE - rows, 0))

    def standing_namesakes(self, state: int) -> Array:
        """Returns all known states that have the same name as this one, and are not out."""
        names = self.states.rows[:, self.context.place_of["name"]]
        return np.flatnonzero((names == names[state]) & ~self.is_out)

    def sure_answers(self, name: str, states: Array) -> Array:
        """Returns a hook's result in each state, or NaN where it throws dice or changes something."""
        if self.hook(name).calls.links:
            return np.full(len(states), np.nan)
        entries, outcomes = self.hook(name).entries(states), self.hook(name).outcomes
        is_sure = (outcomes.lengths.array[entries] == 1) & ~outcomes.is_busy.array[entries]
        return np.where(is_sure, outcomes.answers.array[entries], np.nan)

    def may_help(self, name: str, states: Array) -> Array:
        """Tells for each state whether `need` or `need_care` could be above 0 for any ally.

        A fighter who has no help to give says no without a look at the ally, and so says no to everyone.
        """
        hook, known = self.hook(name), self._may_help[name]
        if hook.calls.links:
            return np.ones(len(states), bool)
        if len(known) < len(self.states):
            may_help = np.ones(len(self.states) - len(known), bool)
            standing = indexes_of(~self.is_out[len(known) :])
            new = standing + len(known)
            with suppress(OddsmithError):  # perhaps in a state in which it is never asked
                entries = hook.entries(new, new)
                says_yes = hook.outcomes.answers.array[entries] > 0
                if self.needs_a_table_on_self(name):
                    says_yes |= self.hook(name, on_self=True).answers(new) > 0
                may_help[standing] = says_yes | ~hook.outcomes.blind.array[entries]
            known.add(may_help)
        return at(known.array, states)

    def ranked(self, scores: Array) -> Array:
        """Returns numbers that are in the order of these scores, of which some may be codes of tuples."""
        if scores.max(initial=0) <= NONE:
            return scores
        distinct, which = np.unique(scores, return_inverse=True)
        keys = []
        for score in distinct.tolist():
            is_a_tuple = NONE < score < 2 * NONE
            keys.append(score_key(self.context.codes.value(int(score)) if is_a_tuple else score))
        ranks = {key: rank for rank, key in enumerate(sorted(keys))}
        return np.array([ranks[key] for key in keys], float)[which].reshape(scores.shape)

    def measures(self, states: Array) -> dict[str, Array]:
        """Returns the system's own measures by name, each as an array over all states.

        The arrays are right for the distinct `states` given. A measure that a state lacks is 0 there, and one
        that is a truth value in all of them is an event.
        """
        if not self.has("measures"):
            return {}
        new = [state for state in states.tolist() if state not in self._measures]
        if new and not self.system.is_built_in:  # listing a hook refuses its slips, such as dice
            self.hook("measures").entries(np.array(new))
        for state in new:
            fighter = self._referee.fighter(self.context.decoded(self.states.rows[state]))
            if self.system.links:
                join([fighter], 1, self.system.links)
            self._measures[state] = self._referee.call("measures", fighter)
        returned, found = [self._measures[state] for state in states.tolist()], {}
        for name in in_order(set(map(tuple, returned))):
            values = np.array([measures.get(name, False) for measures in returned])
            if values.dtype.kind not in "bi":
                values = values.astype(float)
                is_whole = np.abs(values).max() < 2**53 and not (values % 1).any()
                values = values.astype(np.int64) if is_whole else values
            found[name] = np.zeros(len(self.lp), values.dtype)
            found[name][states] = values
        return found
