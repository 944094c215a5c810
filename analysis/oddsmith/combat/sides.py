"""Fights that come apart into their two sides.

Often nothing happens but strikes, a strike changes its victim alone, and it is the same for as long as the
attacker stands. Then whom a strike hits, and what it does, depends on the victims' side alone; and whether it
is made depends on the attacker's side alone. All this is found in the tables of the hooks, and no system says
it of itself.

A *side's state* is the states of all its members. With 100 of them on each side, a fight has 10,000
situations, but a strike is described by *edges* between just 100 states. Enemies are of one *kind* if they
strike alike. `exact/by_sides.py` and `simulated/by_sides.py` build on this.
"""

from dataclasses import dataclass

import numpy as np

from oddsmith.combat.battle import FOES, PARTY, Battle, SideStates
from oddsmith.combat.tables.codes import NONE
from oddsmith.combat.tables.hook_context import SCENE
from oddsmith.combat.tables.indexes import RowNumbers, runs
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.combat.targeting import AIM, Policy
from oddsmith.engine.chance.outcomes import Array
from oddsmith.errors import TooLargeError

_ENTANGLING = ("open_fight", "start_fight", "start_round", "start_turn")
_GUESSES = 256  # states in one step


@dataclass(frozen=True, eq=False)
class Edges:
    """What one strike does to a side: from its states `sources` to `targets`, with the LP `dealt`.

    They are in the order of the sources, and then of the hook's outcomes.
    """

    sources: Array
    targets: Array
    chances: Array
    dealt: Array


class Side:
    """All the states that a side can get into, as the columns of `states`. Their weights are the start.

    By state, `up` says who stands, `stands` whether anyone does, and `lp` has the sum. `struck` has the edges
    of each enemy's strike; enemies of one kind share theirs.
    """

    def __init__(self, tables: Tables, states: SideStates, struck: dict[int, Edges]) -> None:
        self.states, self.struck, self.size = states, struck, len(states.weights)
        self.up = ~tables.is_out.take(states.states)
        self.stands: Array = np.asarray(self.up.any(axis=0))
        self.lp = np.maximum(tables.lp.take(states.states), 0).sum(axis=0)


class NotSeparable(Exception):
    """The fight does not come apart, or not into tables that are of use."""


def _victims(tables: Tables, policy: Policy, states: Array, opposites: Array) -> tuple[Array, ...]:
    """Returns each way that a victim is picked: the attacker's kind, the column, the victim and the chance.

    `opposites` has for each kind the member who stands opposite it, or -1.
    """
    up = ~tables.is_out.take(states)
    if policy.name == "random":
        kinds, sources, victims = np.nonzero(np.broadcast_to(up.T, (len(opposites), *up.T.shape)))
        return kinds, sources, victims, 1 / up.sum(axis=0)[sources]
    kinds, sources = up.any(axis=0, keepdims=True).repeat(len(opposites), axis=0).nonzero()
    victims = policy.first_choice(up, tables.lp.take(states) if policy.name == "weakest" else None)[sources]
    if policy.name == "paired":
        opposite = opposites[kinds]
        victims = np.where((opposite >= 0) & up[opposite, sources], opposite, victims)
    return kinds, sources, victims, np.ones(len(sources))


def _struck(tables: Tables, policy: Policy, states: Array, kinds: Array) -> tuple[Array, ...]:
    """Returns each way that a strike can go, from each column of `states` and by each of the `kinds`.

    The arrays are the kind, the column, the members' states afterwards, the chance, and the LP dealt.
    """
    attackers, opposites = kinds
    which, sources, victims, shares = _victims(tables, policy, states, opposites)
    hook, before = tables.hook("strike"), states[victims, sources]
    entries = hook.entries(attackers[which], before)
    picks, outcomes = hook.outcomes.every(entries)
    if hook.outcomes.changes[0] and hook.outcomes.change_of[0].array.take(outcomes).any():
        raise NotSeparable
    sources = sources[picks]
    after = states.T[sources]
    changes = hook.outcomes.change_of[1].array.take(outcomes)
    before = before[picks]
    after[np.arange(len(picks)), victims[picks]] = wounded = tables.after(before, changes)
    chances = shares[picks] * hook.outcomes.chances.array.take(outcomes)
    return which[picks], sources, after, chances, tables.lp_lost(before, wounded)


def _further_down(tables: Tables, policy: Policy, states: Array, opposites: Array, step: int) -> Array:
    """Returns the columns of `states` with less LP for their victims, so that a side is listed in few steps.

    The LP go down by `step`. A state that never comes about does no harm: it has no chance.
    """
    _, sources, victims, _ = _victims(tables, policy, states, opposites)
    if not len(sources):
        return states[:, :0]
    hurt = states[victims, sources]
    counts = (tables.lp.take(hurt) // step).clip(0, _GUESSES)
    if counts.sum() > _GUESSES:  # only the one who is nearest to falling
        counts[np.arange(len(counts)) != counts.argmin()] = 0
    which, wounds = runs(np.ones_like(counts), counts)
    rows, guesses = tables.states.rows[hurt[which]], states[:, sources[which]]
    rows[:, tables.context.place_of["lp"]] -= step * wounds
    guesses[victims[which], np.arange(len(which))] = tables.number(rows)
    return guesses


def _kinds_of_enemies(
    tables: Tables, battle: Battle, side: int, enemies: SideStates
) -> dict[int, tuple[int, int]]:
    """Returns the kind of each enemy who stands: its state, and the member who is paired with it or -1."""
    kind_of, is_paired = {}, battle.policies[1 - side].name == "paired"
    for enemy, states in zip(battle.sides[1 - side], enemies.states, strict=True):
        if len(standing := states[~tables.is_out.take(states)]):
            opposite = int(battle.opposite[enemy]) if is_paired else -1
            kind_of[enemy] = int(standing[0]), opposite - battle.sides[side].start if opposite >= 0 else -1
    return kind_of


def _by_kind(edges: list[tuple[Array, ...]], states: int) -> list[Edges]:
    """Sorts parts that each have the arrays of Edges, after one of kinds, into the Edges of each kind."""
    kinds, *arrays = map(np.concatenate, zip(*edges, strict=True))
    order = np.argsort(kinds * states + arrays[0], kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(kinds))[:-1])
    return [Edges(*(array.take(rows) for array in arrays)) for rows in groups]


def _side(
    tables: Tables, battle: Battle, side: int, starts: list[SideStates], most: int, deepest: int
) -> Side:
    """Lists a side's states by a breadth-first search from its start. The limits are those of `apart`."""
    members, policy = battle.sides[side], battle.policies[1 - side]
    kind_of = _kinds_of_enemies(tables, battle, side, starts[1 - side])
    if not (kinds := list(dict.fromkeys(kind_of.values()))):
        raise NotSeparable
    known, edges, done = RowNumbers(len(members)), list[tuple[Array, ...]](), 0
    numbers = known.number(starts[side].states.T)
    by_column, step = np.array(kinds).T, 0  # all wounds so far are multiples of the step
    opposites = np.array(list({opposite for _, opposite in kinds}))
    while done < len(known):
        if step and len(known) - done <= 2 * _GUESSES:
            known.number(_further_down(tables, policy, known.rows[done:].T, opposites, step).T)
        first, done = done, len(known)
        is_too_wide = (done - first) * len(kinds) * len(members) > 64 * most
        if done > most or len(edges) > deepest or is_too_wide:
            raise TooLargeError
        which, sources, after, chances, dealt = _struck(tables, policy, known.rows[first:].T, by_column)
        edges.append((which, sources + first, known.number(after), chances, dealt))
        step = int(np.gcd.reduce(dealt, initial=step))
    states = np.ascontiguousarray(known.rows.T)
    beaten = np.flatnonzero(tables.is_out.take(states).all(axis=0))  # these stay as they are
    for kind in range(len(kinds)):
        edges.append(
            (np.full_like(beaten, kind), beaten, beaten, np.ones(len(beaten)), np.zeros_like(beaten))
        )
    by_kind = dict(zip(kinds, _by_kind(edges, len(known)), strict=True))
    weights = np.bincount(numbers, starts[side].weights, len(known))
    return Side(
        tables, SideStates(states, weights), {enemy: by_kind[kind] for enemy, kind in kind_of.items()}
    )


def _one_entry(tables: Tables, name: str, states: Array) -> int:
    """Returns a hook's entry, which must be the same in all these states and change nothing."""
    entries = tables.hook(name).entries(states)
    if (entries != entries[0]).any() or tables.hook(name).outcomes.is_busy.array[entries[0]]:
        raise NotSeparable
    return int(entries[0])


def _always_acts(tables: Tables, states: Array) -> bool:
    """Tells whether `acts` says yes in all these states, with no dice, change or look at the scene."""
    hook, scene = tables.hook("acts"), tables.scenes.number(np.array([[1, 1, 0, 1, 0, NONE]]))
    entries, outcomes = hook.entries(states, scene.repeat(len(states))), hook.outcomes
    is_sure = (outcomes.lengths.array[entries] == 1) & ~outcomes.is_busy.array[entries]
    sees_the_scene = any(hook.reads(len(hook.calls.operands) - 1, place) for place in range(len(SCENE)))
    return not sees_the_scene and bool((is_sure & (outcomes.answers.array[entries] != 0)).all())


def _strikes(tables: Tables, states: Array, victims: Array) -> int:
    """Returns how many strikes a fighter makes in a turn. They must be alike in all of its `states`."""
    if not len(states):
        return 0
    if tables.has("acts") and not _always_acts(tables, states):
        raise NotSeparable
    hook = tables.hook("strike")
    first, *others = dict(zip(hook.classes[0].of(states).tolist(), states, strict=True)).values()
    for other in others:
        ours, theirs = (hook.entries(np.full(len(victims), state), victims) for state in (first, other))
        if not np.array_equal(ours, theirs):
            raise NotSeparable
    if not tables.has("strikes"):
        return 1
    entry, outcomes = _one_entry(tables, "strikes", states), tables.hook("strikes").outcomes
    if outcomes.lengths.array[entry] > 1:
        raise NotSeparable
    return max(0, int(outcomes.answers.array[entry]))


def _distinct(states: Array) -> Array:
    return np.flatnonzero(np.bincount(states))


class SeparateSides:
    """A fight as its two `sides`. It raises NotSeparable if the fight does not come apart.

    By fighter, `strikes` has the number of them in a turn, and `initiative` the entry that it rolls on.
    """

    def __init__(self, tables: Tables, battle: Battle, party: SideStates, most: int, deepest: int) -> None:
        starts = [party, battle.fresh(tables, FOES)]
        if tables.has("acts") and not _always_acts(tables, _distinct(starts[FOES].states.ravel())):
            raise NotSeparable  # which spares listing the sides
        self.sides = [_side(tables, battle, side, starts, most, deepest) for side in (PARTY, FOES)]
        self.strikes: list[int] = []
        self.initiative: list[int] = []
        for side, start, enemy in zip(self.sides, starts, self.sides[::-1], strict=True):
            victims, counts = _distinct(enemy.states.states[enemy.up]), dict[bytes, int]()
            for states, up, first in zip(side.states.states, side.up, start.states, strict=True):
                if (key := (standing := _distinct(states[up])).tobytes()) not in counts:
                    counts[key] = _strikes(tables, standing, victims)
                self.strikes.append(counts[key])
                if not battle.fixed_order and tables.has("roll_initiative"):
                    self.initiative.append(_one_entry(tables, "roll_initiative", first))

    def stuck(self, battle: Battle) -> Array | None:
        """Tells by both sides' states where both stand and no one can harm their target. None for nowhere."""
        moves = []
        for members, own, enemy in zip(battle.sides, self.sides, self.sides[::-1], strict=True):
            harms = np.zeros((len(members), enemy.size), bool)
            for place, fighter in enumerate(members):
                if self.strikes[fighter]:
                    edges = enemy.struck[fighter]
                    harms[place, edges.sources[edges.sources != edges.targets]] = True
            if harms[:, enemy.stands].all():
                return None
            moves.append((own.up, harms))
        ours, theirs = (up.T.astype(np.float32) @ harms > 0 for up, harms in moves)
        return np.asarray(~ours & ~theirs.T & self.sides[PARTY].stands[:, None] & self.sides[FOES].stands)


def _has_strikes_alone(battle: Battle) -> bool:
    """Tells whether everyone's list is the hook `strike`, aimed by a policy that goes by victims alone."""
    if battle.throwing_lp or battle.counts_uses or battle.has_best_play or battle.has_links:
        return False
    is_plain = all(fighter.plan == "strike" for fighter in battle.fighters)
    is_aimed = any(policy.name == AIM for policy in battle.policies)
    return is_plain and battle.actions[0].does == "strike" and not is_aimed


def apart(tables: Tables, battle: Battle, party: SideStates, most: int, deepest: int) -> SeparateSides | None:
    """Returns the fight as its two sides, or None if it does not come apart.

    A side may have `most` states, which are at most `deepest` strikes from its start; else it is too large.
    """
    if tables.has(*_ENTANGLING) or tables.system.countdowns or not _has_strikes_alone(battle):
        return None
    try:
        return SeparateSides(tables, battle, party, most, deepest)
    except NotSeparable:
        return None
