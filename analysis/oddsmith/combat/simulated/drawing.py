"""The arena for simulations: each column is a trial, and each step is drawn from its hook's table."""

from collections.abc import Hashable

import numpy as np
from numpy.random import Generator

from oddsmith.combat.arena import Arena, Fallen, Who, among
from oddsmith.combat.battle import FOES, PARTY, SIDES, Aftermath, Battle, Condition
from oddsmith.combat.exact.branching import Work
from oddsmith.combat.exact.situations import SEARCH, Situations
from oddsmith.combat.patience import ROUNDS_PER_LOOK, Patience
from oddsmith.combat.simulated.dice import random_words
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.indexes import alike
from oddsmith.combat.tables.library import Tables
from oddsmith.engine.calls.luck import Dice
from oddsmith.engine.chance.outcomes import Array, ranked

_PLACE_BITS = 11
_MOSTLY_IDLE = ("start_turn", "start_round")


def tallied(values: Array) -> tuple[Array, Array]:
    """Some values, and how often each occurs."""
    ranks, distinct = ranked(values)
    return distinct, np.bincount(ranks, minlength=len(distinct))


class Drawing(Arena):
    """The hooks that are `unlisted` have no table, and are called with dice."""

    per_column = (*Arena.per_column, "dealt", "order", "trials")

    def __init__(
        self, tables: Tables, battle: Battle, party: Condition, rng: Generator, unlisted: set[str]
    ) -> None:
        states = np.empty((len(battle.fighters), round(party.weight)), np.intp)
        is_single = len(party.weights) in (1, states.shape[1])
        states[: len(battle.party)] = (
            party.states if is_single else party.states.repeat(party.weights.astype(int), 1)
        )
        states[len(battle.party) :] = battle.fresh(tables, FOES).states
        super().__init__(tables, battle, states)
        self.rng, self._unlisted, self.trials = rng, unlisted, party.trials
        self.dealt = np.zeros(states.shape, np.intp)
        self.order: Array | None = None  # a row for each place

    def words(self, columns: Array, step: Hashable) -> Array:
        return random_words(len(columns), self.rng)

    def resolve(
        self, hook: Hook, columns: Array, states: list[Array], other: Who | None, step: Hashable
    ) -> Fallen:
        if hook.name in self._unlisted:
            return Fallen(*hook.thrown(states, Dice(self.tables.cast.scope, self.rng)), columns)
        entries = hook.entries(*states)
        if (
            hook.name in _MOSTLY_IDLE
        ):  # its result is not needed, so columns in which nothing happens drop out
            busy = np.flatnonzero(hook.outcomes.is_busy.array.take(entries))
            columns = columns.take(busy)
            outcomes = hook.outcomes.draw(entries.take(busy), self.words(columns, (hook.name, step)))
            return Fallen(hook.outcomes, outcomes, columns, busy)
        # Whether words are drawn goes by these entries alone, and not by what else the table has.
        if hook.outcomes.are_certain(entries):
            return Fallen(hook.outcomes, hook.outcomes.first_of(entries), columns)
        return Fallen(
            hook.outcomes, hook.outcomes.draw(entries, self.words(columns, (hook.name, step))), columns
        )

    def one_of(self, columns: Array, counts: Array, step: Hashable) -> tuple[Array, Array]:
        return columns, counts * self.words(columns, ("target", step)) >> 32

    def credit(self, columns: Array, lp: Array) -> None:
        me = among(self.actor, columns)
        if isinstance(me, int):
            np.add.at(self.dealt[me], columns, lp)
        else:
            np.add.at(self.dealt.reshape(-1), me * self.width + columns, lp)

    def party(self) -> Condition:
        return Condition(self.states[: len(self.battle.party)], np.ones(self.width), self.trials)

    def roll_initiative(self) -> Array:
        """The order. A key holds the total's rank, whether it yields on a tie, a word, and the fighter."""
        everyone, keys = np.arange(self.width), np.zeros(self.states.shape[::-1], np.int64)
        rolls, ties = [], self.tables.system.ties
        for fighter, member in enumerate(self.battle.fighters):
            self.side, self.actor = member.side, fighter
            if self.tables.has("roll_initiative"):
                rolls.append(self.call("roll_initiative", everyone))
            yields = ties not in ("random", SIDES[member.side])
            words = self.words(everyone, "ties").astype(np.int64) >> 2
            keys[:, fighter] = (words | yields << 30) << _PLACE_BITS | fighter
        if rolls:
            totals = np.unique(
                np.concatenate([*{id(f.entries): -f.entries.results.array for f in rolls}.values()])
            )
            for fighter, fell in enumerate(rolls):
                ranks = totals.searchsorted(-fell.entries.results.array) << (31 + _PLACE_BITS)
                keys[:, fighter] |= ranks.take(fell.outcomes)
        keys.sort(axis=1)
        return np.ascontiguousarray(keys.T, np.int16) & np.int16((1 << _PLACE_BITS) - 1)

    def play_round(self) -> None:
        self.enter_round(self.round + 1)
        self.start_round()
        for fighter in self.battle.fixed_order or ():
            if len(columns := np.flatnonzero(self.up[fighter] & self.going)):
                self.turn(self.battle.side_of(fighter), fighter, columns)
        everyone = np.arange(self.width) if self.order is not None else None
        for place in () if self.order is None else self.order:
            actors, is_ours = place.astype(np.intp), place < len(self.battle.party)
            acts = self.going & self.read(self.up, actors, everyone)  # type: ignore[arg-type]
            for side, its in ((PARTY, acts & is_ours), (FOES, acts & ~is_ours)):
                if len(columns := np.flatnonzero(its)):
                    self.turn(side, actors, columns)

    def _endless(self) -> Array:
        columns = np.flatnonzero(self.going)
        states, opening = self.states[:, columns], None if self.opening is None else self.opening[columns]
        numbers, some = alike(states if opening is None else np.vstack([states, opening]))
        search = Situations(self.tables, self.battle, Work(SEARCH))
        endless = search.endless(search.number(states[:, some], None if opening is None else opening[some]))
        return np.asarray(columns[endless[numbers]])

    def _stop_the_hopeless(self, patience: Patience, on: int) -> int:
        """How many were cut off, though they might have ended."""
        lp = np.maximum(self.tables.lp.take(self.states.compress(self.going, axis=1)), 0).sum(axis=1)
        patience.note(self.round, on, np.add.reduceat(lp, [0, len(self.battle.party)]))
        if patience.is_suspicious:
            self.going[self._endless()] = False
        if not patience.is_spent(on):
            return 0
        cut_off, self.going[:] = int(np.count_nonzero(self.going)), False
        return cut_off

    def fight(self) -> Aftermath:
        self.open()
        if not self.battle.fixed_order:
            self.order = self.roll_initiative()
        on, patience, cut_off = self.width, Patience(), 0
        rounds = None if self.trials is None else np.zeros(self.trials.max() + 1)
        ended, standing = [], []
        standing_before: Array = np.zeros(len(self.states), np.intp)
        done: list[tuple[Array, Array, Array | None]] = []
        while True:
            ended.append(on - (on := int(np.count_nonzero(self.going))))
            standing.append(standing_before + [np.count_nonzero(row) for row in self.up])
            if on and self.round and self.round % ROUNDS_PER_LOOK == 0:
                cut_off += self._stop_the_hopeless(patience, on)
                on = int(np.count_nonzero(self.going))
            if on < 0.6 * self.width:  # those that have ended do no harm, so they are cleared away in batches
                over = np.flatnonzero(~self.going)
                trials = None if self.trials is None else self.trials[over]
                done.append((self.states.take(over, axis=1), self.dealt.take(over, axis=1), trials))
                self.keep(np.flatnonzero(self.going))
                standing_before = standing[-1] - [np.count_nonzero(row) for row in self.up]
            if not on:
                break
            if rounds is not None and self.trials is not None:
                rounds[self.trials[self.going]] += 1
            self.play_round()
        states, dealt = (np.hstack([each[part] for each in done]) for part in (0, 1))  # type: ignore[misc]
        trials = None if self.trials is None else np.concatenate([each[2] for each in done])
        size, weights, up = (
            len(self.battle.party),
            np.ones(states.shape[1]),
            (~self.tables.is_out).take(states),
        )
        party, ours, theirs = (
            Condition(states[:size], weights, trials),
            up[:size].any(axis=0),
            up[size:].any(axis=0),
        )
        won, lost, unfinished = (
            party.take(np.flatnonzero(each)) for each in (ours & ~theirs, ~ours, ours & theirs)
        )
        history = np.array(ended, float), np.array(standing, float)
        foes, tallies = Condition(states[size:], weights), [tallied(row) for row in dealt]
        return Aftermath(won, lost, unfinished, foes, *history, tallies, cut_off, rounds=rounds)
