"""Calling a hook in many fights at once, by its table.

A subclass says what chance does: it draws an outcome for each column, or splits each column into all its
outcomes.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from oddsmith.combat.battle import PARTY, Battle
from oddsmith.combat.board import Board, Who, among
from oddsmith.combat.tables.codes import NONE
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.indexes import at, indexes_of
from oddsmith.combat.tables.outcomes import Entries
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.engine.chance.outcomes import Array
from oddsmith.errors import OddsmithError

# With so few states, or more columns for each, it is quicker to ask a hook of all states than of all columns.
_FEW_STATES, _COLUMNS_PER_STATE = 1000, 32


class HookThrow(NamedTuple):
    """How a hook's dice fell: one of the `outcomes` of `entries` in each of `columns`.

    `parents` has each one's index among the columns that the hook was called in. None means the same ones.
    """

    entries: Entries
    outcomes: Array
    columns: Array
    parents: Array | None = None

    @property
    def results(self) -> Array:
        return at(self.entries.results.array, self.outcomes)


class Calling(Board):
    """Calls the hooks of `actor`, who is of `side`, and applies what they change."""

    per_column = (*Board.per_column, "power")

    def __init__(self, tables: Tables, battle: Battle, states: Array, opening: Array | None = None) -> None:
        super().__init__(tables, battle, states, opening)
        has_power = any(action.power for action in battle.actions)
        self.power = np.zeros(self.width, np.intp) if has_power else None  # as a number of `tables.powers`
        self.side: int = PARTY
        self.actor: Who = 0  # if an array, for all columns
        # By hook and actor: how many states there were, and the answer that they shared.
        self._answers_in_all: dict[tuple[str, int], tuple[int, Any]] = {}

    # What a subclass supplies.

    def resolve(
        self, hook: Hook, columns: Array, states: list[Array], other: Who | None, step: Hashable
    ) -> HookThrow:
        """Lets a hook's dice fall, for the `states` of each operand in these columns.

        `other` is the target, and `step` tells this call from others in the same turn.
        """
        raise NotImplementedError

    def one_of(self, columns: Array, counts: Array, step: Hashable) -> tuple[Array, Array, Array | None]:
        """Picks a fair number below each column's count. Returns the columns, the numbers and the parents."""
        raise NotImplementedError

    def by_chances(self, chances: Array, step: Hashable) -> tuple[Array, Array]:
        """Picks an index by these chances in all columns. Returns the columns and the indexes."""
        raise NotImplementedError

    def credit(self, columns: Array, before: Array, after: Array) -> None:
        """Notes the LP that the actor has taken from a foe, who went from one state to the other."""

    def tidy(self, columns: Array) -> Array:
        """May merge equal columns. Returns the numbers that the given columns have afterwards."""
        return columns

    # Hooks.

    def own_states(self, columns: Array) -> Array:
        return self.read(self.states, among(self.actor, columns), columns)

    def call(
        self, name: str, columns: Array, other: Who | None = None, step: Hashable = 0, on_self: bool = False
    ) -> HookThrow:
        """Calls the actor's hook, perhaps on an `other` fighter, and applies all that it changes."""
        hook, me = self.tables.hook(name, on_self), among(self.actor, columns)
        role, fighters = hook.calls.role, [me] if other is None else [me, other]
        states = [self.read(self.states, who, columns) for who in fighters]
        for held in self.held_by(hook, fighters, states) if hook.calls.links else ():
            fighters.append(held)
            states.append(self.read(self.states, held, columns))
        if "scene" in role.takes:
            states.append(self.scene(self.side, columns))
        elif "power" in role.takes and self.power is not None:
            states.append(at(self.power, columns))
        thrown = self.resolve(hook, columns, states, other, step)
        if not len(thrown.columns):
            return thrown
        for operand, who in enumerate(fighters):
            if not thrown.entries.changes[operand]:
                continue
            changes = at(thrown.entries.change_of[operand].array, thrown.outcomes)
            if not len(places := indexes_of(changes != 0)):
                continue
            sources = places if thrown.parents is None else at(thrown.parents, places)
            changed, before = at(thrown.columns, places), at(states[operand], sources)
            if operand >= hook.calls.own:
                self._change_any(among(who, sources), changed, before, at(changes, places))
                continue
            is_foe = operand == 1 and role.is_against_a_foe
            side = 1 - self.side if is_foe else self.side
            stood = is_foe and not self.tables.system.reaches_the_fallen
            after = self.change(side, among(who, sources), changed, before, at(changes, places), stood)
            if is_foe:
                self.credit(changed, before, after)
        return thrown

    def held_by(self, hook: Hook, fighters: list[Who], states: list[Array]) -> list[Array]:
        """Returns whom each of these fighters' links holds, or its owner where it holds no one."""
        found = []
        for who, own_states in zip(fighters, states, strict=True):
            for link in hook.calls.links:
                held = self.tables.field(link.name)[own_states]
                found.append(np.where(held == NONE, who, held))
        return found

    def _change_any(self, who: Array, columns: Array, before: Array, changes: Array) -> None:
        """Changes fighters who may be of either side."""
        for side, members in enumerate(self.battle.sides):
            if len(places := indexes_of((who >= members.start) & (who < members.stop))):
                self.change(side, who[places], columns[places], before[places], changes[places], False)

    def change_actor(self, columns: Array, changes: Array) -> None:
        """Changes the actor without a hook, as a cost does. `changes` are numbers of `tables.changes`."""
        self.change(self.side, among(self.actor, columns), columns, self.own_states(columns), changes, False)

    def numbered_powers(self, codes: Array) -> Array:
        return self.tables.powers.number(codes[:, None])

    def answer_in_all_states(self, ask: Callable[[str, Array], Array], name: str, columns: Array) -> Any:
        """Returns what `ask` says of the actor if that is the same in all its states, and else None.

        It asks only where the states are few, or far fewer than the columns, so that it saves time.
        """
        states = len(self.tables.states)
        if not isinstance(self.actor, int) or states > max(_FEW_STATES, len(columns) / _COLUMNS_PER_STATE):
            return None
        known, answer = self._answers_in_all.get((name, self.actor), (0, None))
        if known < states:
            answer = None
            with suppress(OddsmithError):  # perhaps in a state in which it is never asked
                answers = ask(name, self.tables.standing_namesakes(self.states[self.actor, columns[0]]))
                answer = answers[0] if (answers == answers[0]).all() else None
            self._answers_in_all[name, self.actor] = states, answer
        return answer

    def still_acting(self, columns: Array) -> Array:
        """Returns those of the columns in which the actor stands and the fight is on."""
        if not self.has_news:
            return columns
        self.has_news = False
        acting = self.read(self.up, among(self.actor, columns), columns) & at(self.going, columns)
        return columns if acting.all() else columns[acting]
