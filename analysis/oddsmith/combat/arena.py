"""The course of a fight, for many fights at once. It follows `plain/fight.py` step by step.

Each fight is a *column* of some arrays, and a method takes the numbers of the columns that it applies to. The
arena is built in layers: `Board` holds the fighters, `Calling` looks up hooks, `Aiming` finds targets, and
`Arena` takes turns. A subclass says what chance does. `SimulatedArena` draws one outcome for each column, and
`ExactArena` splits a column into one for each outcome. So a step may return more columns than it was given,
together with their *parents*: for each new column, the index of the given one that it came from.
"""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from oddsmith.combat.actions import TENDING, Action
from oddsmith.combat.aiming import Aiming, Targets, narrowed
from oddsmith.combat.battle import PARTY, Battle, Move, starts_of
from oddsmith.combat.board import Who, among
from oddsmith.combat.roles import Returns
from oddsmith.combat.tables.codes import NONE
from oddsmith.combat.tables.indexes import at, indexes_of
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.engine.chance.outcomes import Array


class Arena(Aiming):
    """Plays the steps of a fight: its opening, the start of a round, a turn, and the rest before the next."""

    per_column = (*Aiming.per_column, "todo")

    def __init__(self, tables: Tables, battle: Battle, states: Array, opening: Array | None = None) -> None:
        super().__init__(tables, battle, states, opening)
        self.todo = np.zeros(self.width, np.intp)  # how often the action is done, where the columns differ

    # What a subclass supplies.

    def set_aside(self, columns: Array) -> None:
        """Marks columns in which the actor has yet to act. Their numbers may change meanwhile."""
        raise NotImplementedError

    def take_back(self) -> Array:
        """Returns the columns that were set aside, and forgets the marks."""
        raise NotImplementedError

    def count_use(self, action: Action, columns: Array) -> None:
        """Notes that the actor takes this action in these columns, if the battle counts uses."""

    # A fight.

    def _as_actor_in_turn(self, fighters: range, hook: str, while_going: bool = True) -> Iterator[Array]:
        """Makes each fighter the actor, and yields the columns in which it stands. Without the hook, none."""
        for fighter in fighters if self.tables.has(hook) else ():
            self.side, self.actor = self.battle.side_of(fighter), fighter
            if len(columns := indexes_of(self.up[fighter] & (self.going if while_going else True))):
                yield columns
                self.tidy(columns[:0])

    def _for_everyone(self, hook: str) -> None:
        for columns in self._as_actor_in_turn(range(len(self.states)), hook):
            self.call(hook, columns)

    def recover(self) -> None:
        """Lets the party tend its wounded and rest, between two fights."""
        party, tending = self.battle.sides[PARTY], Move(TENDING)
        for fighter in party if self.tables.system.links else ():  # the foes of the last fight are gone
            self.side, self.actor = PARTY, fighter
            self.change_actor(
                np.arange(self.width), self.tables.without_links_from(self.states[fighter], len(party))
            )
        for columns in self._as_actor_in_turn(party, "need_care", while_going=False):
            places, targets = self.open_in(tending, columns)
            if len(columns := among(columns, places)):
                columns, patients, _ = self.pick(tending, columns, targets, 0)
                self._do_to(TENDING, columns, patients, 0)
        for fighter in party if self.tables.has("rest") else ():
            self.side, self.actor = PARTY, fighter
            self.tidy(self.call("rest", np.arange(self.width)).columns)

    def open(self) -> None:
        """Plays all that comes before initiative: thrown LP, `open_fight` and `start_fight`."""
        for fighter in self.battle.throwing_lp:
            self.side, self.actor = self.battle.side_of(fighter), fighter
            states, chances = starts_of(self.tables, self.battle.fighters[fighter])
            columns, picks = self.by_chances(chances, "lp")
            self.place(fighter, columns, at(states, picks))
        if self.tables.has("open_fight"):
            self.side, self.actor = PARTY, 0
            thrown = self.call("open_fight", np.arange(self.width))
            self.opening = np.empty(self.width, np.intp)
            self.opening[thrown.columns] = self.numbered_powers(thrown.results)
            self.enter_round(0)  # the scenes so far have no opening
        self._for_everyone("start_fight")

    def start_round(self) -> None:
        self._for_everyone("start_round")

    # A turn.

    def turn(self, side: int, actor: Who, columns: Array) -> None:
        """Plays the actor's turn in columns where it stands and the fight is on.

        In an arena whose columns can split, those must be all the columns.
        """
        self.side, self.actor, self.has_news = side, actor, False
        acting, width = columns, self.width
        if self.tables.has("start_turn"):
            self.call("start_turn", acting)
            acting = self.still_acting(self._with_new(acting, width))
        if self.tables.has("acts") and len(acting):
            thrown = self.call("acts", acting)
            acting = self.still_acting(thrown.columns[thrown.results != 0])
        for moves, its_columns in self._by_list(acting):
            self.act(moves, its_columns)
        if self.tables.system.countdowns:
            self._count_down(np.arange(self.width) if len(columns) == width else columns)

    def _with_new(self, columns: Array, width: int) -> Array:
        """Returns the columns, and those that were split off since there were `width` in all."""
        return np.append(columns, np.arange(width, self.width)) if self.width > width else columns

    def _by_list(self, columns: Array) -> Iterator[tuple[Sequence[Move], Array]]:
        """Yields each list of actions that the actor has, with the columns in which it has that list."""
        lists, list_of = self.battle.lists, self.battle.list_of
        actors = [self.actor] if isinstance(self.actor, int) else self.battle.sides[self.side]
        numbers = dict.fromkeys(map(list_of.item, actors))
        its_list = at(list_of, among(self.actor, columns)) if len(numbers) > 1 else None
        for number in numbers:
            if len(found := columns if its_list is None else columns[its_list == number]):
                yield lists[number], found

    def act(self, moves: Sequence[Move], columns: Array) -> None:
        """Makes in each column the first of the moves that is open there."""
        for move in moves:
            places, targets = self.open_in(move, columns)
            if places is not None:
                if not len(places):
                    continue
                is_left = np.ones(len(columns), bool)
                is_left[places] = False
                self.set_aside(columns[is_left])
            self.perform(move, among(columns, places), targets)
            if not len(columns := self.take_back()):
                return

    def _count_down(self, columns: Array) -> None:
        """Takes a round off the actor's conditions."""
        changes = self.tables.counted_down(self.own_states(columns))
        if len(places := indexes_of(changes != 0)):
            self.change_actor(at(columns, places), at(changes, places))

    # An action.

    def perform(self, move: Move, columns: Array, targets: Targets) -> None:
        """Pays for the move, and does its action as often as is due. `targets` are from before paying."""
        action = move.action
        if action.cost:
            self.change_actor(columns, np.full(len(columns), self.tables.payment(action)))
        if not action.times:
            columns = self._once(move, columns, targets, 0)
        if self.battle.counts_uses:
            self.count_use(action, columns)
        if action.times:
            self._repeatedly(move, action.times, columns, targets)
        if action.power and self.power is not None:
            self.power[:] = 0

    def _repeatedly(self, move: Move, times: str, columns: Array, targets: Targets) -> None:
        """Does an action as often as the hook `times` says, with its targets found anew each time."""
        count = self.answer_in_all_states(self.tables.sure_answers, times, columns)
        fewest = most = int(count or 0)
        if count is None:
            thrown = self.call(times, columns)
            columns, counts, targets = thrown.columns, thrown.results, narrowed(targets, thrown.parents)
            fewest, most = int(max(counts.min(), 0)), int(max(counts.max(), 0))
            if fewest < most:
                self.todo[columns] = counts.clip(0)
        for made in range(most):
            before = columns
            if made >= fewest:
                columns = columns[at(self.todo, columns) > made]
            if not len(columns := self.still_acting(columns)):
                break
            if made:
                columns = self.tidy(columns)
                if (targets := self.targets_of(move, columns)) is not None:
                    places = indexes_of(targets.any(axis=0))
                    columns, targets = at(columns, places), narrowed(targets, places)
            elif targets is not None and len(columns) < len(before):
                targets = targets[:, np.isin(before, columns)]
            if len(columns):
                columns = self._once(move, columns, targets, made)
        if fewest < most:
            self.todo[:] = 0

    def _once(self, move: Move, columns: Array, targets: Targets, made: int) -> Array:
        """Does an action that was `made` so often before in this turn, and returns where it was done.

        A column in which the action's power calls it off is set aside.
        """
        action, target = move.action, None
        if action.picks_a_target:
            columns, target, _ = self.pick(move, columns, targets, made)
        if action.power and not made:
            columns, parents = self._throw_power(action.power, columns)
            target = None if target is None else among(target, parents)
            targets = narrowed(targets, parents) if action.reaches_all else None
        if not len(columns):
            return columns
        if action.reaches_all and targets is not None:
            return self._do_to_all(action, columns, targets, made)
        return self._do_to(action, columns, target, made)[0]

    def may_be_called_off(self, action: Action) -> bool:
        """Tells whether the action's power can be None, in which case the list goes on."""
        return bool(action.power and self.tables.system.roles[action.power].returns is Returns.VALUE_OR_NONE)

    def _throw_power(self, name: str, columns: Array) -> tuple[Array, Array | None]:
        """Throws an action's power. Returns the columns that have one, and their parents."""
        assert self.power is not None
        thrown = self.call(name, columns)
        columns, parents, powers = thrown.columns, thrown.parents, thrown.results
        if self.tables.system.roles[name].returns is Returns.VALUE_OR_NONE:
            self.set_aside(self.still_acting(columns[powers == NONE]))
            places = indexes_of(powers != NONE)
            columns, powers = at(columns, places), at(powers, places)
            parents = places if parents is None else at(parents, places)
        self.power[columns] = self.numbered_powers(powers)
        return columns, parents

    def _do_to(
        self, action: Action, columns: Array, target: Who | None, step: Hashable
    ) -> tuple[Array, Array | None]:
        """Does an action to one target. Returns the columns, perhaps in another order, and their parents."""
        if target is None or action.is_against_foes:
            thrown = self.call(action.does, columns, target, step)
            return thrown.columns, thrown.parents
        is_self = np.broadcast_to(target == among(self.actor, columns), columns.shape)
        after, parents = [], []
        for on_self, places in ((True, indexes_of(is_self)), (False, indexes_of(~is_self))):
            if len(places):
                other = None if on_self else among(target, places)
                thrown = self.call(action.does, at(columns, places), other, step, on_self)
                after.append(thrown.columns)
                parents.append(among(places, thrown.parents))
        return np.concatenate(after), np.concatenate(parents)

    def _do_to_all(self, action: Action, columns: Array, targets: Array, made: int) -> Array:
        """Does an action to all its targets, whatever becomes of the actor. Returns the columns."""
        for place, member in enumerate(self.members_for(action)):
            if not len(reached := indexes_of(targets[place])):
                continue
            width, step = self.width, self.battle.fighters[member]
            after, parents = self._do_to(action, at(columns, reached), member, (step, made) if made else step)
            if self.width > width and parents is not None:
                is_new = after >= width
                columns = np.append(columns, after[is_new])
                targets = np.hstack([targets, targets[:, reached[parents[is_new]]]])
        return columns
