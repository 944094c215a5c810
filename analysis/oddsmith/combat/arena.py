"""The course of a fight, for many fights at once: one per column.

This is the one place that says which hook is called when. A subclass says what chance does: it draws an
outcome for each column, or splits each column into all its outcomes.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from oddsmith.combat.battle import PARTY, Battle, starts_of
from oddsmith.combat.board import Board, Who, among
from oddsmith.combat.tables.codes import NONE
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.indexes import at
from oddsmith.combat.tables.library import Tables
from oddsmith.combat.tables.outcomes import Entries
from oddsmith.combat.targeting import AIM
from oddsmith.engine.chance.outcomes import Array
from oddsmith.errors import OddsmithError

_BLASTING = -1
_COLUMNS_PER_STATE = 32


class Fallen(NamedTuple):
    """How the dice fell: an outcome of `entries` in each of `columns`, which came from the `parents`th."""

    entries: Entries
    outcomes: Array
    columns: Array
    parents: Array | None = None

    @property
    def results(self) -> Array:
        return at(self.entries.results.array, self.outcomes)


class Arena(Board):
    per_column = (*Board.per_column, "todo", "power")

    def __init__(self, tables: Tables, battle: Battle, states: Array, opening: Array | None = None) -> None:
        super().__init__(tables, battle, states, opening)
        self.todo = np.zeros(
            self.width, np.intp
        )  # the strikes of this turn, where the columns differ in that
        self.power = np.zeros(self.width, np.intp) if tables.has("unleash") else None
        self.side: int = PARTY
        self.actor: Who = 0  # if an array, for all columns

    # What a subclass supplies.

    def resolve(
        self, hook: Hook, columns: Array, states: list[Array], other: Who | None, step: Hashable
    ) -> Fallen:
        raise NotImplementedError

    def one_of(self, columns: Array, counts: Array, step: Hashable) -> tuple[Array, Array]:
        """The columns, and for each a fair number below its count."""
        raise NotImplementedError

    def by_chances(self, chances: Array, step: Hashable) -> tuple[Array, Array]:
        """All the columns, and for each a place among the chances."""
        raise NotImplementedError

    def credit(self, columns: Array, lp: Array) -> None:
        """The actor has taken that many LP from a foe."""

    def tidy(self, columns: Array) -> Array:
        """A chance to merge equal columns. It gives the numbers that these have afterwards."""
        return columns

    # Hooks.

    def call(
        self, name: str, columns: Array, other: Who | None = None, step: Hashable = 0, on_self: bool = False
    ) -> Fallen:
        """The actor's hook, with all that it changes. The columns may be more afterwards."""
        hook, me = self.tables.hook(name, on_self), among(self.actor, columns)
        fighters = [me] if other is None else [me, other]
        states = [self.read(self.states, who, columns) for who in fighters]
        if hook.calls.operands[-1] == "scene":
            states.append(self.scene(self.side, columns))
        elif name == "blast" and self.power is not None:
            states.append(at(self.power, columns))
        fell = self.resolve(hook, columns, states, other, step)
        for operand, who in enumerate(fighters):
            if not fell.entries.changes[operand]:
                continue
            changes = at(fell.entries.change_of[operand].array, fell.outcomes)
            if not len(places := np.flatnonzero(changes != 0)):
                continue
            sources = places if fell.parents is None else at(fell.parents, places)
            changed, before = at(fell.columns, places), at(states[operand], sources)
            is_foe = operand == 1 and name in ("strike", "blast")
            side = 1 - self.side if is_foe else self.side
            self.change(side, among(who, sources), changed, before, at(changes, places), name == "strike")
            if is_foe:
                self.credit(changed, at(fell.entries.dealt.array, at(fell.outcomes, places)))
        return fell

    def _powers(self, codes: Array) -> Array:
        return self.tables.powers.number(codes[:, None])

    def _foregone(self, ask: Callable[[str, Array], Array], name: str, columns: Array) -> Any:
        """The answer, if the actor gives the same in all its states. Those are fewer than the columns."""
        if isinstance(self.actor, int) and len(columns) > _COLUMNS_PER_STATE * len(self.tables.states):
            with suppress(OddsmithError):  # perhaps in a state in which it is never asked
                answers = ask(name, self.tables.standing_namesakes(self.states[self.actor, columns[0]]))
                if (answers == answers[0]).all():
                    return answers[0]
        return None

    def _still_acting(self, columns: Array) -> Array:
        if not self.has_news:
            return columns
        self.has_news = False
        acting = self.read(self.up, among(self.actor, columns), columns) & at(self.going, columns)
        return columns if acting.all() else columns[acting]

    def _needs(self, name: str, columns: Array) -> tuple[Array, Array]:
        """Where some ally's need is above 0, and whose is greatest."""
        me = among(self.actor, columns)
        mine = self.read(self.states, me, columns)
        if not len(places := np.flatnonzero(self.tables.may_help(name, mine))):
            return places, places
        columns, me, mine = at(columns, places), among(me, places), at(mine, places)
        hook, own = self.tables.hook(name), self.tables.hook(name, on_self=True).answers(mine)
        greatest, neediest = np.zeros(len(columns)), np.zeros(len(columns), np.intp)
        for ally in self.battle.sides[self.side]:
            if isinstance(me, int):
                need = own if ally == me else hook.answers(mine, at(self.states[ally], columns))
            else:
                need, others = own.copy(), np.flatnonzero(me != ally)
                need[others] = hook.answers(mine[others], at(self.states[ally], columns[others]))
            more = np.flatnonzero(need > greatest)
            greatest[more], neediest[more] = need[more], ally
        wanted = np.flatnonzero(greatest > 0)
        return places[wanted], neediest[wanted]

    def _help(self, asks: str, does: str, columns: Array) -> Array:
        """The columns in which the actor helped no one."""
        if self._foregone(self.tables.may_help, asks, columns) == 0:
            return columns
        places, allies = self._needs(asks, columns)
        if not len(places):
            return columns
        helping = columns[places]
        is_self = allies == among(self.actor, helping)
        if is_self.any():
            self.call(does, helping[is_self], on_self=True)
        if not is_self.all():
            self.call(does, helping[~is_self], allies[~is_self])
        return np.delete(columns, places)

    def pick(self, columns: Array, step: Hashable) -> tuple[Array, Who]:
        """The columns, and whom the actor strikes in each."""
        enemy, policy, me = 1 - self.side, self.battle.policies[self.side].name, among(self.actor, columns)
        members = self.battle.sides[enemy]
        if len(members) == 1:
            return columns, members.start
        if self.queue is not None and policy == "random":
            standing = len(members) - self.count_out(at(self.fallen, columns))[enemy]
            columns, places = self.one_of(columns, standing, step)
            return columns, self.read(self.queue, places + members.start, columns).astype(np.intp)
        victims = at(self.first[enemy], columns)
        if policy == "paired":
            opposite = self.battle.opposite[me]
            stands = self.read(self.up, int(opposite) if isinstance(me, int) else opposite, columns)
            return columns, np.where((opposite >= 0) & stands, opposite, victims)
        if policy == AIM:
            hook, mine = self.tables.hook(AIM), self.read(self.states, me, columns)
            scores = np.full((len(members), len(columns)), -np.inf)
            for place, foe in enumerate(members):
                stands = np.flatnonzero(at(self.up[foe], columns))
                scores[place, stands] = hook.answers(
                    at(mine, stands), at(self.states[foe], at(columns, stands))
                )
            ranks = self.tables.ranked(scores)
            is_best = (ranks == ranks.max(axis=0)) & (scores > -np.inf)
            victims = np.where(is_best.any(axis=0), is_best.argmax(axis=0) + members.start, victims)
        return columns, victims

    # A fight.

    def _each_who_stands(self, fighters: range, hook: str, while_going: bool = True) -> Iterator[Array]:
        for fighter in fighters if self.tables.has(hook) else ():
            self.side, self.actor = self.battle.side_of(fighter), fighter
            if len(columns := np.flatnonzero(self.up[fighter] & (self.going if while_going else True))):
                yield columns
                self.tidy(columns[:0])

    def _for_everyone(self, hook: str) -> None:
        for columns in self._each_who_stands(range(len(self.states)), hook):
            self.call(hook, columns)

    def recover(self) -> None:
        """Between two fights."""
        party = self.battle.sides[PARTY]
        for columns in self._each_who_stands(party, "need_care", while_going=False):
            self._help("need_care", "tend", columns)
        for fighter in party if self.tables.has("rest") else ():
            self.side, self.actor = PARTY, fighter
            self.tidy(self.call("rest", np.arange(self.width)).columns)

    def open(self) -> None:
        """All that comes before initiative."""
        for fighter in self.battle.throwing_lp:
            self.side, self.actor = self.battle.side_of(fighter), fighter
            states, chances = starts_of(self.tables, self.battle.fighters[fighter])
            columns, picks = self.by_chances(chances, "lp")
            self.place(fighter, columns, at(states, picks))
        if self.tables.has("open_fight"):
            self.side, self.actor = PARTY, 0
            fell = self.call("open_fight", np.arange(self.width))
            self.opening = np.empty(self.width, np.intp)
            self.opening[fell.columns] = self._powers(fell.results)
            self.enter_round(0)  # the scenes so far have no opening
        self._for_everyone("start_fight")

    def start_round(self) -> None:
        self._for_everyone("start_round")

    def turn(self, side: int, actor: Who, columns: Array) -> None:
        """In columns where the actor stands and the fight is on."""
        self.side, self.actor, self.has_news, has = side, actor, False, self.tables.has
        if has("start_turn"):
            width = self.width
            self.call("start_turn", columns)
            if self.width > width:
                columns = np.append(columns, np.arange(width, self.width))
            columns = self._still_acting(columns)
        if has("acts") and len(columns):
            fell = self.call("acts", columns)
            columns = self._still_acting(fell.columns[fell.results != 0])
        if has("need") and len(columns):
            columns = self._help("need", "aid", columns)
        if self.power is not None and len(columns):
            fell = self.call("unleash", columns)
            blasts = fell.results != NONE
            self.todo[fell.columns[blasts]] = _BLASTING
            self.power[fell.columns[blasts]] = self._powers(fell.results[blasts])
            columns = self._still_acting(fell.columns[~blasts])
        if len(columns):
            self._strike(columns)
        if self.power is not None:
            self._blast()

    def _strike(self, columns: Array) -> None:
        count = (
            self._foregone(self.tables.sure_answers, "strikes", columns) if self.tables.has("strikes") else 1
        )
        fewest = most = int(count or 0)
        if count is None:
            fell = self.call("strikes", columns)
            columns, counts = fell.columns, fell.results
            fewest, most = int(max(counts.min(), 0)), int(max(counts.max(), 0))
            if fewest < most:
                self.todo[columns] = counts.clip(0)
        for made in range(most):
            if made >= fewest:
                columns = columns[at(self.todo, columns) > made]
            columns = self._still_acting(columns)
            if not len(columns := self.tidy(columns) if made else columns):
                break
            columns, victims = self.pick(columns, made)
            columns = self.call("strike", columns, victims, made).columns

    def _blast(self) -> None:
        """It reaches all who stand at once, whatever becomes of the actor."""
        for foe in self.battle.sides[1 - self.side]:
            if len(columns := np.flatnonzero((self.todo == _BLASTING) & self.up[foe])):
                self.tidy(self.call("blast", columns, foe, self.battle.fighters[foe]).columns)
        self.todo[:] = 0
