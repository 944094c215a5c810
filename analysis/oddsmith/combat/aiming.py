"""For many fights at once: where an action is open, who can be its targets, and which of them is picked.

*Targets* are truth values, with a row for each member of the side that the action is on and a column for
each fight. None stands for the commonest case, which needs no array: every foe who stands, or the actor.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

from oddsmith.combat.actions import Action
from oddsmith.combat.battle import Move
from oddsmith.combat.board import Who, among
from oddsmith.combat.calling import Calling
from oddsmith.combat.plans import Proviso
from oddsmith.combat.tables.codes import NONE
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.indexes import at, indexes_of
from oddsmith.combat.targeting import AIM, Policy, first_best
from oddsmith.engine.chance.outcomes import Array

Targets = Array | None


def narrowed(targets: Targets, places: Array | None) -> Targets:
    """Returns the targets in the columns at these indexes. None for `places` means all."""
    return targets if targets is None or places is None else targets.take(places, axis=1, mode="clip")


class Aiming(Calling):
    """Finds the actor's open moves and picks their targets."""

    def members_for(self, action: Action) -> range:
        """Returns the fighters of the side that the actor's action is on."""
        return self.battle.sides[1 - self.side if action.is_against_foes else self.side]

    def rows_of(self, array: Array, members: range, columns: Array) -> Array:
        """Returns the part of an array by fighter and column that has these members and columns."""
        return array[members.start : members.stop].take(columns, axis=1, mode="clip")

    # Where an action is open.

    def open_in(self, move: Move, columns: Array) -> tuple[Array | None, Targets]:
        """Returns the indexes of the columns in which the actor can make the move, and its targets there.

        None for the indexes means all columns.
        """
        action, places = move.action, None
        need = action.when if action.goes_by_need else None
        if need and self.answer_in_all_states(self.tables.may_help, need, columns) == 0:
            return columns[:0], None
        if (is_ready := self._is_ready(move, columns)) is not None and not is_ready.all():
            if not len(places := indexes_of(is_ready)):
                return places, None
            columns = at(columns, places)
        has_any: Any
        if action.on == "self" and action.when and not move.wishes:  # so the others need no rows
            has_any, targets = self._answers_about_itself(action.when, columns) > 0, None
        elif (targets := self.targets_of(move, columns)) is None:
            return places, None
        else:
            has_any = targets.any(axis=0)
        if has_any.all():
            return places, targets
        found = indexes_of(has_any)
        return found if places is None else at(places, found), narrowed(targets, found)

    def _is_ready(self, move: Move, columns: Array) -> Array | None:
        """Tells by column whether the actor can pay and meets its own provisos. None means everywhere."""
        action = move.action
        if not (move.demands or action.goes_by_need):
            return None
        mine, is_ready = self.own_states(columns), np.ones(len(columns), bool)
        for proviso in move.demands:
            is_ready &= (
                self._count_meets(proviso, columns) if proviso.is_a_count else self._meets(proviso, mine)
            )
        if action.goes_by_need and action.when:
            is_ready &= self.tables.may_help(action.when, mine)
        return is_ready

    def _meets(self, proviso: Proviso, states: Array) -> Array:
        """Tells for each state whether a proviso on a field holds."""
        values, full_lp = self.tables.field(proviso.subject), self.tables.field("full_lp")
        if len(values) < states.size:  # it is quicker to ask of all the states there are
            return at(proviso.holds(values, full_lp) & (values != NONE), states)
        return np.asarray(proviso.holds(values[states], full_lp[states]) & (values[states] != NONE))

    def _count_meets(self, proviso: Proviso, columns: Array) -> Array:
        """Tells by column whether a proviso on the round, or on how many stand, holds."""
        self.tables.was_asked_the_round |= proviso.subject == "round"
        return np.asarray(proviso.holds(self.count_of(proviso.subject, columns)))

    def count_of(self, subject: str, columns: Array) -> Array:
        """Returns the number of the "round", or by column how many "allies" or "foes" stand."""
        if subject == "round":
            return np.asarray(self.round)
        side = self.side if subject == "allies" else 1 - self.side
        return len(self.battle.sides[side]) - self.count_out(at(self.fallen, columns))[side]

    def targets_of(self, move: Move, columns: Array) -> Targets:
        """Returns who can be a target of the move in these columns."""
        action, members = move.action, self.members_for(move.action)
        if action.on in ("foe", "self") and not (action.when or action.fallen or move.wishes):
            return None
        if action.on == "self":
            is_me = np.array(members)[:, None] == among(self.actor, columns)
            targets = np.broadcast_to(is_me, (len(members), len(columns))).copy()
        elif action.fallen:
            targets = np.ones((len(members), len(columns)), bool)
        else:
            targets = self.rows_of(self.up, members, columns)
        if action.when:
            targets &= self._answers(action.when, members, columns, targets) > 0
        if not move.wishes:
            return targets
        states, wanted = self.rows_of(self.states, members, columns), targets.copy()
        for proviso in move.wishes:
            wanted &= self._meets(proviso, states)
        return targets & wanted.any(axis=0) if action.reaches_all else wanted

    def _answers(self, name: str, members: range, columns: Array, asked: Array) -> Array:
        """Returns what the actor's hook says of each member. Where it is not `asked`, that is any number."""
        hook, me = self.tables.hook(name), among(self.actor, columns)
        if not hook.calls.role.takes:
            return np.broadcast_to(self._answers_about_itself(name, columns), asked.shape)
        if hook.calls.role.is_against_a_foe or not self.tables.needs_a_table_on_self(name):
            return self._answers_about_others(hook, members, columns, asked)
        is_me = np.broadcast_to(np.array(members)[:, None] == me, asked.shape)
        answers = self._answers_about_others(hook, members, columns, asked & ~is_me)
        if len(places := indexes_of((asked & is_me).any(axis=0))):
            own = self._answers_about_itself(name, at(columns, places))
            answers[among(me, places) - members.start, places] = own
        return answers

    def _answers_about_itself(self, name: str, columns: Array) -> Array:
        """Returns what the actor's hook says with the actor as its target, or with none if it takes none."""
        hook = self.tables.hook(name, on_self=bool(self.tables.system.roles[name].takes))
        return self._asked(hook, columns, [among(self.actor, columns)], [self.own_states(columns)])

    def _answers_about_others(self, hook: Hook, members: range, columns: Array, asked: Array) -> Array:
        """As `_answers`, by the table for a target who is not the actor."""
        if not asked.any():
            return np.zeros(asked.shape)
        mine, theirs = self.own_states(columns), self.rows_of(self.states, members, columns)
        if not hook.calls.links:
            entries = hook.entries_about(mine, theirs, asked)
            return at(hook.outcomes.answers.array, entries)
        answers, (rows, places) = np.zeros(asked.shape), np.nonzero(asked)
        fighters = [among(among(self.actor, columns), places), rows + members.start]
        answers[rows, places] = self._asked(
            hook, columns[places], fighters, [mine[places], theirs[rows, places]]
        )
        return answers

    def _asked(self, hook: Hook, columns: Array, fighters: list[Who], states: list[Array]) -> Array:
        """Returns a hook's answers about these fighters, who have these states in these columns."""
        held = [self.read(self.states, who, columns) for who in self.held_by(hook, fighters, states)]
        return hook.answers(*states, *held)

    # Which target is picked.

    def pick(
        self, move: Move, columns: Array, targets: Targets, step: Hashable
    ) -> tuple[Array, Who, Array | None]:
        """Picks the actor's target. Returns the columns, the target in each, and their parents."""
        action, members = move.action, self.members_for(move.action)
        if len(members) == 1:
            return columns, members.start, None
        policy = move.policy or (self.battle.policies[self.side] if action.is_against_foes else None)
        if targets is None and move.policy is None and policy and policy.name != AIM:
            return self._pick_as_usual(policy, columns, step)
        targets = self.rows_of(self.up, members, columns) if targets is None else targets
        if policy and policy.name == "random":
            columns, ranks, parents = self.one_of(columns, targets.sum(axis=0), step)
            so_far = np.cumsum(targets if parents is None else targets[:, parents], axis=0)
            return columns, (so_far <= ranks).sum(axis=0) + members.start, parents
        return columns, self._favourite(action, policy, columns, targets) + members.start, None

    def _pick_as_usual(
        self, policy: Policy, columns: Array, step: Hashable
    ) -> tuple[Array, Who, Array | None]:
        """As `pick`, among all foes who stand and by the side's policy, which the board keeps track of."""
        enemy, me = 1 - self.side, among(self.actor, columns)
        members = self.battle.sides[enemy]
        if self.queue is not None and policy.name == "random":
            standing = len(members) - self.count_out(at(self.fallen, columns))[enemy]
            columns, places, parents = self.one_of(columns, standing, step)
            return columns, self.read(self.queue, places + members.start, columns).astype(np.intp), parents
        victims = at(self.first[enemy], columns)
        if policy.name == "paired":
            opposite = self.battle.opposite[me]
            stands = self.read(self.up, int(opposite) if isinstance(me, int) else opposite, columns)
            victims = np.where((opposite >= 0) & stands, opposite, victims)
        return columns, victims, None

    def _favourite(self, action: Action, policy: Policy | None, columns: Array, targets: Array) -> Array:
        """Returns the best target's place in its side. Of equally good targets, it is the first."""
        members = self.members_for(action)
        if policy is None and action.goes_by_need and action.when:
            return first_best(self._answers(action.when, members, columns, targets), targets)
        if policy is None or policy.name == "weakest":
            lp = at(self.tables.lp, self.rows_of(self.states, members, columns))
            return first_best(-lp, targets)
        if policy.name == AIM:
            ranks = self.tables.ranked(self._answers(AIM, members, columns, targets))
            return first_best(ranks, targets)
        first = policy.first_choice(targets, None)
        if policy.name != "paired":
            return first
        own_place = among(self.actor, columns) - self.battle.sides[self.side].start
        is_opposite = targets & (np.arange(len(members))[:, None] == own_place)
        return np.where(is_opposite.any(axis=0), own_place, first)
