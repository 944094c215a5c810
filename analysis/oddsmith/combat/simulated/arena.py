"""The arena for simulations: each column is a trial, and each step is drawn from its hook's table."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np
from numpy.random import Generator

from oddsmith.combat.actions import Action, shown
from oddsmith.combat.arena import Arena
from oddsmith.combat.battle import FOES, PARTY, SIDES, Aftermath, Battle, SideStates
from oddsmith.combat.board import Who, among
from oddsmith.combat.calling import HookThrow
from oddsmith.combat.exact.arena import Work
from oddsmith.combat.exact.situations import SEARCH, FightSituations
from oddsmith.combat.logs import FightLog
from oddsmith.combat.roles import HOOKS
from oddsmith.combat.simulated.dice import random_words
from oddsmith.combat.simulated.pace import SAMPLE, Pace
from oddsmith.combat.simulated.real_dice import RealDice
from oddsmith.combat.stalls import StallDetector
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.indexes import at, indexes_of
from oddsmith.combat.tables.outcomes import bounds_of
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.engine.chance.outcomes import Array, ranked

_PLACE_BITS = 11  # enough for the number of any fighter
_MOSTLY_IDLE = ("start_turn", "start_round")  # hooks that mostly change nothing
# Trials that have ended do no harm, so they are cleared away only when no more than this share is still on.
_SHARE_TO_CLEAR_AT = 0.6


def _tallied(values: Array) -> tuple[Array, Array]:
    """Returns the distinct values, and how often each occurs."""
    ranks, distinct = ranked(values)
    return distinct, np.bincount(ranks, minlength=len(distinct))


def _occasion(hook: str) -> str:
    """Returns what a hook's dice are thrown for. All actions count as one, so plans meet the same luck."""
    return hook if hook in HOOKS else shown(hook).partition(".")[2] or "strike"


class SimulatedArena(Arena):
    """An arena whose columns are trials. The hooks that are `unlisted` have no table, and get real dice.

    By fighter and trial, `dealt` has the LP taken from foes, and `used` the uses of each action. `trials` has
    the number of each column's trial, where single trials are followed.
    """

    per_column = (*Arena.per_column, "dealt", "used", "order", "trials", "is_cut_off")

    def __init__(
        self, tables: Tables, battle: Battle, party: SideStates, rng: Generator, unlisted: set[str]
    ) -> None:
        states = np.empty((len(battle.fighters), round(party.weight)), np.intp)
        is_single = len(party.weights) in (1, states.shape[1])
        ours = party.states if is_single else party.states.repeat(party.weights.astype(int), axis=1)
        states[: len(battle.party)] = ours
        states[len(battle.party) :] = battle.fresh(tables, FOES).states
        super().__init__(tables, battle, states)
        self.rng, self._unlisted, self.trials = rng, unlisted, party.trials
        self.dealt = np.zeros(states.shape, np.intp)
        self._is_in_a_row = party.dealt is not None
        if party.dealt is not None:
            self.dealt[: len(battle.party)] = party.dealt
        self.used = np.zeros((battle.counts_uses * len(battle.actions), *states.shape), np.int32)
        self._set_aside: list[Array] = []
        self.is_cut_off = np.zeros(self.width, bool)
        self.order: Array | None = None  # a row for each place

    @cached_property
    def _real_dice(self) -> RealDice:
        return RealDice(self.tables.context, self.rng)

    def words(self, columns: Array, step: Hashable) -> Array:
        """Returns a random word for each column. A subclass may derive it from the `step`."""
        return random_words(len(columns), self.rng)

    def resolve(
        self, hook: Hook, columns: Array, states: list[Array], other: Who | None, step: Hashable
    ) -> HookThrow:
        """Draws one outcome of the hook for each column."""
        self.tables.number_ahead()
        if hook.name in self._unlisted:
            return HookThrow(*self._real_dice.thrown(hook, states), columns)
        entries, outcomes, busy = hook.entries(*states), hook.outcomes, None
        if hook.name in _MOSTLY_IDLE:  # they have no result, so columns in which nothing happens drop out
            busy = indexes_of(at(outcomes.is_busy.array, entries))
            if not len(busy):
                return HookThrow(outcomes, busy, busy, busy)
            columns, entries = at(columns, busy), at(entries, busy)
        elif outcomes.are_certain(entries):  # by these entries alone, so that a seed has one result
            return HookThrow(outcomes, outcomes.first_of(entries), columns)
        words = self.words(columns, (_occasion(hook.name), step))
        return HookThrow(outcomes, outcomes.draw(entries, words), columns, busy)

    def one_of(self, columns: Array, counts: Array, step: Hashable) -> tuple[Array, Array, None]:
        return columns, counts * self.words(columns, ("target", step)) >> 32, None

    def by_chances(self, chances: Array, step: Hashable) -> tuple[Array, Array]:
        everyone, bounds = np.arange(self.width), bounds_of(chances, np.array([len(chances)]))
        return everyone, bounds.searchsorted(self.words(everyone, step), side="right")

    def credit(self, columns: Array, before: Array, after: Array) -> None:
        me, lp = among(self.actor, columns), self.tables.lp_lost(before, after)
        if isinstance(me, int):
            np.add.at(self.dealt[me], columns, lp)
        else:
            np.add.at(self.dealt.reshape(-1), me * self.width + columns, lp)

    def count_use(self, action: Action, columns: Array) -> None:
        self.used[self.battle.actions.index(action), among(self.actor, columns), columns] += 1

    def set_aside(self, columns: Array) -> None:
        self._set_aside.append(columns)

    def take_back(self) -> Array:
        parts, self._set_aside = self._set_aside, []
        return parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, np.intp), *parts])

    def party(self) -> SideStates:
        """Returns the party as it is now, in all trials."""
        return self._party_in(self.states, self.dealt, self.trials)

    def _party_in(self, states: Array, dealt: Array, trials: Array | None = None) -> SideStates:
        size = len(self.battle.party)
        so_far = dealt[:size] if self._is_in_a_row else None
        return SideStates(states[:size], np.ones(states.shape[1]), trials, so_far)

    def roll_initiative(self) -> Array:
        """Returns the order of turns in each trial, with a row for each place in it.

        Each fighter gets a key to sort by. From its high bits down, that has the rank of the fighter's total,
        whether it yields on a tie, a random word, and its number.
        """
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
            tables = {thrown.entries for thrown in rolls}
            scores = np.unique(np.concatenate([table.results.array for table in tables]))
            places = np.unique(-self.tables.ranked(scores), return_inverse=True)[1]  # the highest first
            for fighter, thrown in enumerate(rolls):
                ranks = places[scores.searchsorted(thrown.entries.results.array)] << (31 + _PLACE_BITS)
                keys[:, fighter] |= ranks.take(thrown.outcomes)
        keys.sort(axis=1)
        return np.ascontiguousarray(keys.T, np.int16) & np.int16((1 << _PLACE_BITS) - 1)

    def play_round(self) -> None:
        """Plays one round. With rolled initiative, each place in the order is played side by side."""
        self.enter_round(self.round + 1)
        self.start_round()
        if self.order is None:
            for fighter in self.battle.fixed_order or ():
                if len(columns := indexes_of(self.up[fighter] & self.going)):
                    self.turn(self.battle.side_of(fighter), fighter, columns)
            return
        everyone = np.arange(self.width)
        for place in self.order:
            actors, is_ours = place.astype(np.intp), place < len(self.battle.party)
            acts = self.going & self.read(self.up, actors, everyone)
            for side, its in ((PARTY, acts & is_ours), (FOES, acts & ~is_ours)):
                if len(columns := indexes_of(its)):
                    self.turn(side, actors, columns)

    def _lp(self, columns: Array) -> Array:
        """Returns each side's LP in each of these columns."""
        lp = np.maximum(at(self.tables.lp, self.states.take(columns, axis=1)), 0)
        return np.add.reduceat(lp, [0, len(self.battle.party)])

    def _stop_the_hopeless(self, stalls: StallDetector) -> None:
        """Stops the trials that cannot end; and once the fight has stalled, cuts off all the others."""
        states = self.states.compress(self.going, axis=1)
        stalls.note(self._lp(indexes_of(self.going)).sum(axis=1))
        if stalls.is_suspicious:
            opening = None if self.opening is None else self.opening[self.going]
            search = FightSituations(self.tables, self.battle, Work(SEARCH))
            self.going[indexes_of(self.going)[search.endless(states, opening)]] = False
        if stalls.has_stalled:
            self.is_cut_off, self.going = self.going, np.zeros_like(self.going)

    def _standing(self) -> Array:
        """Returns in how many of the columns each fighter stands."""
        return np.array([np.count_nonzero(row) for row in self.up])

    def fight(self, log: FightLog | None = None) -> Aftermath:
        """Plays all trials to their end, and tells the `log` of each round."""
        self.open()
        if not self.battle.fixed_order:
            self.order = self.roll_initiative()
        if log and self.trials is not None:
            log.note_start(self.trials, self.battle.first_in(self.order))
        on, stalls, pace = self.width, StallDetector(self.width), Pace(self.width)
        rounds = None if self.trials is None else np.zeros(self.trials.max() + 1)
        ended, standing, cleared, done = [], [], np.zeros(len(self.states), int), []
        while True:
            was_on, on = on, int(np.count_nonzero(self.going))
            ended.append(was_on - on)
            standing.append(cleared + self._standing())
            if log and self.trials is not None:
                log.note_round(self.round, self.trials, self.states, self.going)
            pace.announce(self.round, on, lambda: self._lp(indexes_of(self.going)[:SAMPLE]).mean(axis=1))
            if stalls.wants_a_look(self.round, on):
                self._stop_the_hopeless(stalls)
                on = int(np.count_nonzero(self.going))
            if on < _SHARE_TO_CLEAR_AT * self.width:
                done.append(self._clear_away_the_ended())
                cleared = standing[-1] - self._standing()
            if not on:
                break
            if rounds is not None and self.trials is not None:
                rounds[self.trials[self.going]] += 1
            self.play_round()
        ends = [np.concatenate(parts, -1) for parts in zip(*done, strict=True)]
        return self._aftermath(ends, np.array(ended, float), np.array(standing, float), rounds, log)

    def _clear_away_the_ended(self) -> list[Array]:
        """Drops the columns whose fight is over, and returns what `_aftermath` needs of them."""
        over = indexes_of(~self.going)
        arrays = self.states, self.dealt, self.used, self.is_cut_off, self.trials
        ends = [array.take(over, axis=-1, mode="clip") for array in arrays if array is not None]
        self.keep(indexes_of(self.going))
        return ends

    def _aftermath(
        self, ends: list[Array], ended: Array, standing: Array, rounds: Array | None, log: FightLog | None
    ) -> Aftermath:
        """Sorts the trials by how they have ended. `ends` are the arrays of `_clear_away_the_ended`."""
        states, dealt, used, is_cut_off, *trials = ends
        if log:
            log.note_end(trials[0], dealt, is_cut_off)
        party = self._party_in(states, dealt, *trials)
        foes = SideStates(states[len(self.battle.party) :], party.weights, party.trials)
        has_won, has_lost, is_on = self.battle.results(at(~self.tables.is_out, states))
        won, lost, endless, cut_off = (
            party.take(indexes_of(result)) for result in (has_won, has_lost, is_on & ~is_cut_off, is_cut_off)
        )
        settled = foes.take(indexes_of(~is_cut_off)) if is_cut_off.any() else foes
        return Aftermath(
            won=won,
            lost=lost,
            endless=endless,
            cut_off=cut_off,
            foes=settled,
            foes_cut_off=foes.take(indexes_of(is_cut_off)),
            ended=ended,
            standing=standing,
            dealt=list(map(_tallied, dealt)),
            used=used,
            rounds=rounds,
        )
