"""Many duels at once, worked out exactly as races.

Where a fight comes apart into its sides (see `sides.py`), neither duellist's wounds change its blows. So the
round in which each would fall is independent of the other's, and the duel goes to whoever lasts longer.
With A(t) and B(t) the chances that the two still stand after t of the other's turns, the first wins with

    sum over t of (B(t - 1) - B(t)) * (q * A(t - 1) + (1 - q) * A(t)),

where q is the chance that it has the initiative. Duellists who strike alike, or are struck alike, share
these curves.

Whatever shows that the duels are no races raises `NotSeparable`, and they are then fought one by one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from oddsmith.combat.battle import PARTY, Battle, Member
from oddsmith.combat.encounters import FightNode
from oddsmith.combat.exact.initiative import totals_of
from oddsmith.combat.lineup import lined_up
from oddsmith.combat.rosters import Roster, RosterRow
from oddsmith.combat.sides import NotSeparable, apart
from oddsmith.combat.stalls import TAIL
from oddsmith.combat.tables.indexes import RowNumbers
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.combat.tactics import LISTED
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rolls import Roll
from oddsmith.errors import OddsmithError

_MOST_EDGES = 6_000_000
_MOST_STATES_OF_ONE = 10_000
_MOST_STRIKES_DEEP = 2000  # in the search for the states that strikes lead to
_MOST_ROUNDS = 20_000
_ROUNDS_AT_ONCE = 24
_PAIRS_AT_ONCE = 2048


class _TooManyStates(Exception):
    """These duels have too many states to be worked out together."""


def _strikes(tables: Tables, states: Array) -> Array:
    """Returns how many strikes a fighter in each of these states makes in a turn."""
    if not tables.has("strikes"):
        return np.ones(len(states), np.intp)
    counts = tables.sure_answers("strikes", states)
    if np.isnan(counts).any():
        raise NotSeparable
    return np.asarray(counts.clip(0), np.intp)


def _firsts_alike(*traits: Array) -> Array:
    """Returns for each fighter the place of the first who agrees with it in all these traits."""
    _, firsts, which = np.unique(np.column_stack(traits), axis=0, return_index=True, return_inverse=True)
    return np.asarray(firsts[which.ravel()])


def _representatives(tables: Tables, attackers: Array, victims: Array) -> list[Array]:
    """Finds for each attacker and each victim the first who is the same in all that hooks have read."""
    strikes, (striking, struck) = _strikes(tables, attackers), tables.hook("strike").classes
    falling = tables.hook("out").classes[0].of(victims) if tables.has("out") else tables.lp.take(victims)
    return [_firsts_alike(striking.of(attackers), strikes), _firsts_alike(struck.of(victims), falling)]


class _Survival:
    """Each victim under each attacker's strikes, as one Markov chain on pairs of an attacker and a state.

    There is a curve for each kind of attacker and kind of victim, and `curve_of[attacker, victim]` has its
    number. `wounded` has the places of the fields that strikes change in one who stays standing.
    """

    def __init__(self, tables: Tables, attackers: Array, victims: Array) -> None:
        from scipy.sparse import csr_array

        explored = [np.zeros(0), np.zeros(0)]
        while True:
            # Exploring may show that a hook reads more than had been seen. Then there are more kinds.
            kinds = _representatives(tables, attackers, victims)
            if all(map(np.array_equal, kinds, explored)):
                break
            explored = kinds
            strikers, rows = np.unique(kinds[0], return_inverse=True)
            struck, columns = np.unique(kinds[1], return_inverse=True)
            nodes = RowNumbers(2)  # each is an attacker and its victim's state
            pairs = attackers[strikers].repeat(len(struck)), np.tile(victims[struck], len(strikers))
            self._starts = nodes.number(np.column_stack(pairs))
            sources, targets, chances = self._explore(tables, nodes)
        self.curve_of = rows[:, None] * len(struck) + columns
        striker, state = nodes.rows.T
        is_up = ~tables.is_out.take(state)
        sources, targets, chances = (column[is_up[targets]] for column in (sources, targets, chances))
        # Each distinct change of state, found by packing its two states into one number.
        before, after = np.divmod(np.unique(state[sources] << 32 | state[targets]), 1 << 32)
        self.wounded = np.flatnonzero((tables.states.rows[before] != tables.states.rows[after]).any(axis=0))
        self._step = csr_array((chances, (sources, targets)), shape=(len(state),) * 2)
        self._strikes = _strikes(tables, striker)
        self._standing = is_up.astype(float)

    @staticmethod
    def _explore(tables: Tables, nodes: RowNumbers) -> tuple[Array, ...]:
        """Adds the nodes that strikes lead to, and returns the edges' sources, targets and chances."""
        hook = tables.hook("strike")
        edges: list[tuple[Array, ...]] = []
        done = size = 0
        while done < len(nodes):
            new, done = np.arange(done, len(nodes)), len(nodes)
            new = new[~tables.is_out.take(nodes.rows[new, 1])]
            strikers, before = nodes.rows[new].T
            entries, outcomes = hook.entries(strikers, before), hook.outcomes
            size += int(outcomes.lengths.array.take(entries).sum())
            if size > _MOST_EDGES:
                raise _TooManyStates
            picks, ways = outcomes.every(entries)
            changes_the_attacker = outcomes.change_of[0].array.take(ways).any()
            if changes_the_attacker or len(edges) > _MOST_STRIKES_DEEP:
                raise NotSeparable
            if len(picks):
                after = tables.after(before[picks], outcomes.change_of[1].array.take(ways))
                targets = nodes.number(np.column_stack([strikers[picks], after]))
                edges.append((new[picks], targets, outcomes.chances.array.take(ways)))
        return tuple(map(np.concatenate, zip(*edges, strict=True)))

    def can_fall(self) -> Array:
        """Tells for each curve whether the victim can ever go out."""
        falls = (self._step.sum(axis=1) < 1 - TAIL) & (self._strikes > 0)
        while True:
            or_leads_to_a_fall = falls | (self._step @ falls.astype(float) > 0)
            if np.array_equal(or_leads_to_a_fall, falls):
                return np.asarray(falls[self._starts])
            falls = or_leads_to_a_fall

    def next_rounds(self) -> Array:
        """Goes on by some turns. Returns the chance to stand before and after each, by curve and turn."""
        curves = [self._standing[self._starts]]
        for _ in range(_ROUNDS_AT_ONCE):
            for made in range(self._strikes.max()):
                self._standing = np.where(self._strikes > made, self._step @ self._standing, self._standing)
            curves.append(self._standing[self._starts])
        return np.column_stack(curves)


def _goes_first(tables: Tables, battle: Battle, party: Array, foes: Array) -> Array:
    """Returns q, the chance that the party's fighter has the initiative, with shape (party, foes)."""
    if battle.fixed_order:
        return np.full((len(party), len(foes)), float(battle.order == "party"))
    on_a_tie = {"random": 0.5, "party": 1.0, "foes": 0.0}[tables.system.ties]
    if not tables.has("roll_initiative"):
        return np.full((len(party), len(foes)), on_a_tie)
    hook = tables.hook("roll_initiative")
    entries, roll_of = np.unique(hook.entries(np.concatenate([party, foes])), return_inverse=True)
    if hook.outcomes.is_busy.array[entries].any():
        raise NotSeparable
    totals, weights = zip(*(totals_of(tables, entry) for entry in entries), strict=True)
    ranks = np.unique(tables.ranked(np.concatenate(totals)), return_inverse=True)[1]
    chances = np.zeros((len(entries), ranks.max() + 1))
    owners = np.repeat(np.arange(len(entries)), list(map(len, totals)))
    np.add.at(chances, (owners, ranks), np.concatenate(weights))
    # By roll and rank: the chance that this roll loses to a total of that rank.
    beaten = np.cumsum(chances, axis=1) - (1 - on_a_tie) * chances
    return np.asarray((chances @ beaten.T)[np.ix_(roll_of[: len(party)], roll_of[len(party) :])])


def _check_apart(tables: Tables, wounded: Array) -> None:
    """Raises NotSeparable if a wound can change how its victim strikes."""
    hooks = [tables.hook(name) for name in ("strike", "strikes") if tables.has(name)]
    if any(hook.reads(0, place) for hook in hooks for place in wounded.tolist()):
        raise NotSeparable


def _sums_of_products(first: Array, rows: Array, second: Array, other_rows: Array) -> Array:
    """Returns `first[rows[i]] @ second[other_rows[i]]` for each i, in pieces that fit the cache."""
    sums = []
    for start in range(0, len(rows), _PAIRS_AT_ONCE):
        piece = slice(start, start + _PAIRS_AT_ONCE)
        sums.append(
            np.einsum("pt,pt->p", first.take(rows[piece], axis=0), second.take(other_rows[piece], axis=0))
        )
    return np.concatenate(sums)


def _wins(tables: Tables, battle: Battle, party: Array, foes: Array) -> Array:
    """Works out the sum at the top for all pairs, with shape (party, foes). Those are the first states."""
    of_the_foes, of_the_party = _Survival(tables, party, foes), _Survival(tables, foes, party)
    _check_apart(tables, np.union1d(of_the_foes.wounded, of_the_party.wounded))
    first = _goes_first(tables, battle, party, foes).ravel()
    theirs, ours = of_the_foes.curve_of.ravel(), of_the_party.curve_of.T.ravel()
    wins, going = np.zeros(len(first)), np.flatnonzero(of_the_foes.can_fall()[theirs])
    for _ in range(0, _MOST_ROUNDS, _ROUNDS_AT_ONCE):
        if not len(going):
            return wins.reshape(len(party), len(foes)).clip(0, 1)
        foe, own = of_the_foes.next_rounds(), of_the_party.next_rounds()
        falls, foe_curves, own_curves = -np.diff(foe), theirs[going], ours[going]
        for share, stands in ((first[going], own[:, :-1]), (1 - first[going], own[:, 1:])):
            wins[going] += share * _sums_of_products(falls, foe_curves, stands.copy(), own_curves)
        # A duel is followed for as long as both may still stand.
        going = going[foe[foe_curves, -1] * own[own_curves, -1] > TAIL]
    raise NotSeparable


def _in_parts(tables: Tables, battle: Battle, party: Array, foes: Array) -> Array:
    """Does as `_wins`, and halves the longer side for as long as there are too many states."""
    try:
        return _wins(tables, battle, party, foes)
    except _TooManyStates:
        if len(party) == len(foes) == 1:
            raise NotSeparable from None
    if len(party) > len(foes):
        return np.vstack([_in_parts(tables, battle, half, foes) for half in np.array_split(party, 2)])
    return np.hstack([_in_parts(tables, battle, party, half) for half in np.array_split(foes, 2)])


def start_states(tables: Tables, members: Sequence[Member]) -> Array:
    """Returns the number of the state in which each member starts."""
    return tables.number(np.array([tables.context.coded(member.values) for member in members], np.int64))


def are_plain_duels(node: FightNode, rows: Iterable[RosterRow]) -> bool:
    """Whether each row is one fighter, with one state to start in, who does what its list says."""
    are_single = all(row.count == 1 and not isinstance(row.values.get("lp"), Roll) for row in rows)
    return are_single and node.rule.is_trusted and set(node.tactics) == {LISTED}


def race_wins(node: FightNode, party: Roster, foes: Roster) -> Array | None:
    """Returns the chance of each of the party's rows to win alone against each of the foes'.

    The shape is (party, foes), and the settings are those of `node`. It is None if the duels are no races,
    and each has to be fought for itself.
    """
    rows = [*party.entries, *foes.entries]
    if not are_plain_duels(node, rows) or len({row.values.get("actions") for row in rows}) > 1:
        return None
    first_pair = node.with_rosters([replace(side, entries=side.entries[:1]) for side in (party, foes)])
    try:
        (battle,) = first_pair.battles
        with node.tables() as tables:
            if not apart(
                tables, battle, battle.fresh(tables, PARTY), _MOST_STATES_OF_ONE, _MOST_STRIKES_DEEP
            ):
                return None
            ours, theirs = (start_states(tables, side) for side in lined_up(tables, [party, foes]))
            if tables.is_out[ours].any() or tables.is_out[theirs].any():
                return None
            try:
                return _in_parts(tables, battle, ours, theirs)
            except NotSeparable:
                return None
    except OddsmithError:  # a hook's own error is met again in the duel that leads to it
        return None
