"""The course of a fight, for many fights at once: one per column.

This is the one place that says which hook is called when. A subclass says what chance does: it draws an
outcome for each column, or splits each column into all its outcomes.
"""

import itertools
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from oddsmith.combat.battle import FOES, PARTY, Battle
from oddsmith.combat.tables.codes import NONE
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.indexes import MISSING, PairIndex
from oddsmith.combat.tables.library import Tables
from oddsmith.combat.tables.outcomes import Entries
from oddsmith.combat.targeting import AIM
from oddsmith.engine.chance.outcomes import Array

# One fighter in all columns, or one for each.
Who = int | Array
_BLASTING = -1


class Fallen(NamedTuple):
    """How the dice fell: an outcome of `entries` in each of `columns`, which came from the `parents`th."""

    entries: Entries
    outcomes: Array
    columns: Array
    parents: Array | None = None

    @property
    def results(self) -> Array:
        return np.asarray(self.entries.results.array.take(self.outcomes))


def among(who: Any, places: Array | None) -> Any:
    return who if isinstance(who, int) or places is None else who.take(places)


class Arena:
    """`states` has a row for each fighter. Methods take the columns that they apply to."""

    per_column: tuple[str, ...] = (
        "states",
        "up",
        "going",
        "fallen",
        "first",
        "queue",
        "opening",
        "todo",
        "power",
    )

    def __init__(self, tables: Tables, battle: Battle, states: Array, opening: Array | None = None) -> None:
        self.tables, self.battle, self.states, self.round = tables, battle, states, 0
        self.opening = opening  # as a number of `tables.powers`
        width = states.shape[1]
        self.up = np.empty(states.shape, bool)
        self.going = np.empty(width, bool)
        self.fallen, self.first = np.zeros((2, 2, width), np.intp)  # by side: how many are out; who is next
        at_random = any(each.name == "random" for each in battle.policies)
        self.queue = np.zeros(states.shape, np.int16) if at_random else None  # those who stand come first
        self.todo = np.zeros(width, np.intp)  # strikes left in this turn
        self.power = np.zeros(width, np.intp) if tables.has("unleash") else None
        self.side: int = PARTY
        self.actor: Who = 0  # if an array, for all columns
        self._scenes: dict[int, PairIndex] = {}
        self._opposite = np.array(battle.opposite)
        self._has_news = False  # whether anyone may have fallen since the actor was last looked at
        self._take_stock()

    # What a subclass supplies.

    def resolve(
        self, hook: Hook, columns: Array, states: list[Array], other: Who | None, step: Hashable
    ) -> Fallen:
        raise NotImplementedError

    def one_of(self, columns: Array, counts: Array, step: Hashable) -> tuple[Array, Array]:
        """The columns, and for each a fair number below its count."""
        raise NotImplementedError

    def credit(self, columns: Array, lp: Array) -> None:
        """The actor has taken that many LP from a foe."""

    def tidy(self, columns: Array) -> Array:
        """A chance to merge equal columns. It gives the numbers that these have afterwards."""
        return columns

    # Columns and fighters.

    @property
    def width(self) -> int:
        return len(self.going)

    def keep(self, columns: Array) -> None:
        for name in self.per_column:
            if (array := getattr(self, name)) is not None:
                setattr(self, name, array.take(columns, axis=-1))

    def read(self, array: Array, who: Who, columns: Array) -> Array:
        return np.asarray(
            array[who].take(columns) if isinstance(who, int) else array.take(who * self.width + columns)
        )

    def write(self, array: Array, who: Who, columns: Array, values: Array) -> None:
        if isinstance(who, int):
            array[who][columns] = values
        else:
            array.reshape(-1)[who * self.width + columns] = values

    def _take_stock(self) -> None:
        np.take(~self.tables.is_out, self.states, out=self.up)
        for side in (PARTY, FOES):
            self._review(side, slice(None))

    def _review(self, side: int, columns: Any) -> None:
        """Someone of this side has fallen or risen, or there may be another weakest."""
        members, policy = self.battle.sides[side], self.battle.policies[1 - side]
        self._has_news = True
        rows = slice(members.start, members.stop)
        up = self.up[rows, columns] if isinstance(columns, slice) else self.up[rows].take(columns, axis=1)
        self.fallen[side][columns] = fallen = len(members) - up.sum(axis=0, dtype=np.int16)
        others = self.fallen[1 - side][columns] < len(self.battle.sides[1 - side])
        self.going[columns] = others & (fallen < len(members))
        if policy.name == "random":
            assert self.queue is not None
            self.queue[rows, columns] = np.argsort(~up, axis=0, kind="stable") + members.start
        else:
            lp = self.tables.lp.take(self.states[rows, columns]) if policy.name == "weakest" else None
            self.first[side][columns] = policy.first_choice(up, lp) + members.start

    def _change(
        self, side: int, who: Who, columns: Array, before: Array, changes: Array, stood: bool
    ) -> None:
        tables = self.tables
        self.write(self.states, who, columns, after := tables.after(before, changes))
        is_out = tables.is_out.take(after)
        moved = is_out.copy() if stood else is_out != tables.is_out.take(before)
        if len(places := np.flatnonzero(moved)):
            self.write(self.up, among(who, places), columns.take(places), ~is_out.take(places))
        if self.battle.policies[1 - side].name == "weakest":  # a wound leaves the weakest the weakest
            moved |= (self.first[side].take(columns) != who) | (
                tables.lp.take(after) > tables.lp.take(before)
            )
            places = np.flatnonzero(moved)
        if len(places):
            self._review(side, columns.take(places))

    def _scene(self, columns: Array) -> Array:
        sizes = [len(self.battle.sides[side]) for side in (self.side, 1 - self.side)]
        ours, theirs = self.fallen[self.side].take(columns), self.fallen[1 - self.side].take(columns)
        if self.opening is None and len(columns) > 64 * (sizes[0] + 1) * (sizes[1] + 1):
            # For many columns, numbering every scene that there can be is quicker than finding the new ones.
            every = itertools.product(range(sizes[0] + 1), range(sizes[1] + 1))
            scenes = np.array([(self.round, sizes[0], own, sizes[1], other, NONE) for own, other in every])
            ours *= sizes[1] + 1
            ours += theirs
            return np.asarray(self.tables.scenes.number(scenes).take(ours))
        index, second = self._scenes.setdefault(self.side, PairIndex()), theirs
        if self.opening is not None:
            second = self.opening.take(columns) * (sizes[1] + 1) + theirs
        index.fit(sizes[0] + 1, (sizes[1] + 1) * (1 if self.opening is None else len(self.tables.powers)))
        if (found := index.get(ours, second)).min() == MISSING:
            gaps = index.gaps(ours, second, found)
            opening = (
                NONE if self.opening is None else self.tables.powers.rows[self.opening[columns[gaps]], 0]
            )
            rows = np.stack(
                np.broadcast_arrays(self.round, sizes[0], ours[gaps], sizes[1], theirs[gaps], opening), 1
            )
            index.put(ours[gaps], second[gaps], self.tables.scenes.number(rows))
            found = index.get(ours, second)
        return found

    def _powers(self, codes: Array) -> Array:
        distinct, which = np.unique(codes, return_inverse=True)
        return np.asarray(self.tables.powers.number(distinct[:, None]).take(which))

    # Hooks.

    def call(
        self, name: str, columns: Array, other: Who | None = None, step: Hashable = 0, on_self: bool = False
    ) -> Fallen:
        """The actor's hook, with all that it changes. The columns may be more afterwards."""
        hook, me = self.tables.hook(name, on_self), among(self.actor, columns)
        fighters = [me] if other is None else [me, other]
        states = [self.read(self.states, who, columns) for who in fighters]
        if hook.calls.operands[-1] == "scene":
            states.append(self._scene(columns))
        elif name == "blast" and self.power is not None:
            states.append(self.power.take(columns))
        fell = self.resolve(hook, columns, states, other, step)
        is_attack = name in ("strike", "blast")
        for operand, who in enumerate(fighters):
            if fell.entries.changes[operand]:
                changes = fell.entries.change_of[operand].array.take(fell.outcomes)
                if not len(places := np.flatnonzero(changes != 0)):
                    continue
                sources, changed = (
                    places if fell.parents is None else fell.parents.take(places),
                    fell.columns.take(places),
                )
                side = 1 - self.side if operand and is_attack else self.side
                self._change(
                    side,
                    among(who, sources),
                    changed,
                    states[operand].take(sources),
                    changes.take(places),
                    name == "strike",
                )
                if operand and is_attack:
                    self.credit(changed, fell.entries.dealt.array.take(fell.outcomes.take(places)))
        return fell

    def _still_acting(self, columns: Array) -> Array:
        if not self._has_news:
            return columns
        self._has_news = False
        acting = self.read(self.up, among(self.actor, columns), columns) & self.going.take(columns)
        return columns if acting.all() else columns.compress(acting)

    def _needs(self, name: str, columns: Array) -> tuple[Array, Array]:
        """Where some ally's need is above 0, and whose is greatest."""
        me, members = among(self.actor, columns), self.battle.sides[self.side]
        mine = self.read(self.states, me, columns)
        places = np.flatnonzero(self.tables.may_help[name].of(mine) != 0)
        columns, me, mine = columns.take(places), among(me, places), mine.take(places)
        own = self.tables.hook(name, on_self=True).answers(mine)
        greatest, neediest = np.zeros(len(columns)), np.zeros(len(columns), np.intp)
        for ally in members if len(columns) else ():
            need = own
            if not isinstance(me, int):
                need, others = own.copy(), np.flatnonzero(me != ally)
                need[others] = self.tables.hook(name).answers(
                    mine[others], self.states[ally].take(columns[others])
                )
            elif ally != me:
                need = self.tables.hook(name).answers(mine, self.states[ally].take(columns))
            if len(more := np.flatnonzero(need > greatest)):
                greatest[more], neediest[more] = need.take(more), ally
        wanted = np.flatnonzero(greatest > 0)
        return places.take(wanted), neediest.take(wanted)

    def _help(self, asks: str, does: str, columns: Array) -> Array:
        """The columns in which the actor helped no one."""
        places, allies = self._needs(asks, columns)
        if not len(places):
            return columns
        helping = columns.take(places)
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
        if policy == "random":
            assert self.queue is not None
            columns, places = self.one_of(columns, len(members) - self.fallen[enemy].take(columns), step)
            return columns, self.read(self.queue, places + members.start, columns).astype(np.intp)
        victims = self.first[enemy].take(columns)
        if policy == "paired":
            opposite = self._opposite[me]
            has_one = (opposite >= 0) & self.read(
                self.up, int(opposite) if isinstance(me, int) else opposite, columns
            )
            return columns, np.where(has_one, opposite, victims)
        if policy == AIM:
            mine, best = self.read(self.states, me, columns), np.full(len(columns), -np.inf)
            for foe in members:
                stands = np.flatnonzero(self.up[foe].take(columns))
                scores = self.tables.hook(AIM).answers(
                    mine.take(stands), self.states[foe].take(columns.take(stands))
                )
                better = scores > best.take(stands)
                best[stands[better]], victims[stands[better]] = scores[better], foe
        return columns, victims

    # A fight.

    def _each_who_stands(self, fighters: range, while_going: bool = True) -> Any:
        for fighter in fighters:
            self.side, self.actor = self.battle.side_of(fighter), fighter
            if len(columns := np.flatnonzero(self.up[fighter] & (self.going if while_going else True))):
                yield columns
                self.tidy(columns[:0])

    def recover(self) -> None:
        """Between two fights."""
        party = self.battle.sides[PARTY]
        for columns in (
            self._each_who_stands(party, while_going=False) if self.tables.has("need_care") else ()
        ):
            self._help("need_care", "tend", columns)
        for fighter in party if self.tables.has("rest") else ():
            self.side, self.actor = PARTY, fighter
            self.tidy(self.call("rest", np.arange(self.width)).columns)

    def open(self) -> None:
        """All that comes before initiative."""
        if self.tables.has("open_fight"):
            self.side, self.actor = PARTY, 0
            fell = self.call("open_fight", np.arange(self.width))
            self.opening = np.empty(self.width, np.intp)
            self.opening[fell.columns] = self._powers(fell.results)
            self._scenes = {}  # those so far have no opening
        self._for_everyone("start_fight")

    def _for_everyone(self, name: str) -> None:
        for columns in self._each_who_stands(range(len(self.states))) if self.tables.has(name) else ():
            self.call(name, columns)

    def enter_round(self, number: int) -> None:
        self.round, self._scenes = number, {}

    def start_round(self) -> None:
        self._for_everyone("start_round")

    def turn(self, side: int, actor: Who, columns: Array) -> None:
        """In columns where the actor stands and the fight is on."""
        if len(columns := self.begin_turn(side, actor, columns)):
            self.strike_on(columns)
        self.blast()

    def begin_turn(self, side: int, actor: Who, columns: Array) -> Array:
        """All before its strikes. In the columns returned, it has `todo` strikes to make."""
        self.side, self.actor, self._has_news, has = side, actor, False, self.tables.has
        if has("start_turn") and len(columns):
            width = self.width
            self.call("start_turn", columns)
            columns = self._still_acting(
                np.append(columns, np.arange(width, self.width)) if self.width > width else columns
            )
        if has("acts") and len(columns):
            fell = self.call("acts", columns)
            columns = self._still_acting(fell.columns.compress(fell.results != 0))
        if has("need") and len(columns):
            columns = self._help("need", "aid", columns)
        if self.power is not None and len(columns):
            fell = self.call("unleash", columns)
            blasts = fell.results != NONE
            self.todo[fell.columns[blasts]] = _BLASTING
            self.power[fell.columns[blasts]] = self._powers(fell.results[blasts])
            columns = self._still_acting(fell.columns[~blasts])
        if has("strikes") and len(columns):
            fell = self.call("strikes", columns)
            columns, strikes = (
                fell.columns,
                fell.entries.results.array.clip(0).astype(np.intp).take(fell.outcomes),
            )
            self.todo[columns] = strikes
            columns = columns if strikes.min() > 0 else columns.compress(strikes > 0)
            columns = self._still_acting(columns)
        return columns

    def strike_on(self, columns: Array) -> None:
        several, made = self.tables.has("strikes"), 0
        while len(columns):
            columns, victims = self.pick(columns, made)
            columns, made = self.call("strike", columns, victims, made).columns, made + 1
            if not several or not (more := self.todo.take(columns) > made).any():
                break
            columns = self.tidy(self._still_acting(columns if more.all() else columns.compress(more)))

    def blast(self) -> None:
        """It reaches all who stand at once, whatever becomes of the actor."""
        if self.power is None:
            return
        for foe in self.battle.sides[1 - self.side]:
            if len(columns := np.flatnonzero((self.todo == _BLASTING) & self.up[foe])):
                self.tidy(self.call("blast", columns, foe, self.battle.fighters[foe]).columns)
        self.todo[:] = 0
