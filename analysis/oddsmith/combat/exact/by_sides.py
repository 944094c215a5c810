"""A fight that comes apart into its sides, worked out exactly.

The probability of all states is a table P[party's state, order, foes' state], and a strike is a small sparse
matrix applied along one axis, wherever the attacker is standing. No matrix over the whole is ever built.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from oddsmith.combat.battle import FOES, PARTY, Aftermath, Battle
from oddsmith.combat.exact.arena import CALL_COST, Work
from oddsmith.combat.exact.initiative import NO_ROLL, all_orders, chances_of, count_orders, totals_of
from oddsmith.combat.sides import Edges, SeparateSides, Side
from oddsmith.combat.stalls import TAIL, StallDetector
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.engine.chance.outcomes import Array

_DENSE = 64  # up to this many states, a plain matrix is quicker
_CELLS_OF_A_TURN = 50_000  # the most for the matrices of one side's whole turn


def _facing(side: int, table: Array) -> Array:
    """Turns the table so that this side is on the first axis; or turns such a table back."""
    return table.T if side == FOES else table


@dataclass(frozen=True)
class _Strike:
    """One attacker's strike, in the `orders` that have it at one place. Calling it applies it to a table.

    `matrix` is [to, from] and `lp` the mean LP dealt, by the state of the side `victims`. `attacker_is_out`
    is by the state of the attacker's side.
    """

    attacker: int
    victims: int
    matrix: Any
    lp: Array
    attacker_is_out: Array
    orders: Array | slice

    def __call__(self, table: Array) -> Array:
        table = np.ascontiguousarray(_facing(self.victims, table))  # where a sparse product is fastest
        before = table[:, self.orders]
        after = (self.matrix @ before.reshape(len(before), -1)).reshape(before.shape)
        np.copyto(after, before, where=self.attacker_is_out)
        if isinstance(self.orders, slice):
            return _facing(self.victims, after)
        table[:, self.orders] = after
        return _facing(self.victims, table)

    def dealt(self, table: Array) -> float:
        """Returns the mean LP that the strike deals from this table."""
        return float(
            self.lp @ _facing(self.victims, table)[:, self.orders].sum(axis=1) @ ~self.attacker_is_out
        )


def _matrix(edges: Edges) -> Any:
    if (size := int(edges.sources[-1]) + 1) <= _DENSE:
        return np.bincount(edges.targets * size + edges.sources, edges.chances, size**2).reshape(size, size)
    from scipy.sparse import csr_array

    return csr_array((edges.chances, (edges.targets, edges.sources)), (size, size))


def _round(battle: Battle, apart: SeparateSides, orders: Array) -> list[_Strike]:
    """Returns the strikes of one round, place by place in the orders."""
    strikes, matrix_of = list[_Strike](), cache(_matrix)
    for attackers in orders.T:
        here = []
        for attacker in sorted(set(attackers.tolist())):
            if not apart.strikes[attacker]:
                continue
            own = battle.side_of(attacker)
            edges = apart.sides[1 - own].struck[attacker]
            lp = np.bincount(edges.sources, edges.chances * edges.dealt)
            is_out = ~apart.sides[own].up[attacker - battle.sides[own].start]
            where = np.flatnonzero(attackers == attacker) if len(orders) > 1 else slice(None)
            strike = _Strike(attacker, 1 - own, matrix_of(edges), lp, is_out, where)
            here += [strike] * apart.strikes[attacker]
        # Go on with the side that is in front, so that the table is turned once per place at most.
        strikes += sorted(here, key=lambda strike: bool(strikes) and strike.victims != strikes[-1].victims)
    return strikes


def _turn(victims: int, matrices: Array, table: Array) -> Array:
    """Applies a side's whole turn: one matrix on the victims for each state of the attackers."""
    return _facing(1 - victims, _facing(1 - victims, table) @ matrices)


def _steps(strikes: list[_Strike], shape: tuple[int, ...]) -> Sequence[Callable[[Array], Array]]:
    """Returns a round as steps on a table of this shape.

    A small fight costs by its steps, so there a side's strikes in a row become one step.
    """
    if shape[1] > 1 or max(shape) > _DENSE or max(shape) ** 2 * min(shape[::2]) > _CELLS_OF_A_TURN:
        return strikes
    steps = []
    for victims, in_a_row in itertools.groupby(strikes, lambda strike: strike.victims):
        matrices = np.eye(shape[::2][victims])
        for strike in in_a_row:
            matrices = np.where(strike.attacker_is_out[:, None, None], matrices, matrices @ strike.matrix.T)
        steps.append(partial(_turn, victims, matrices))
    return steps


def possible_orders(tables: Tables, battle: Battle, apart: SeparateSides, work: Work) -> tuple[Array, Array]:
    """Returns the orders that can come about, one per row, and their chances."""
    orders = all_orders(battle)
    totals = [totals_of(tables, entry) for entry in apart.initiative] or [NO_ROLL] * len(battle.fighters)
    chances = chances_of(orders, totals, battle, tables, work)
    return orders[chances > 0], chances[chances > 0]


# The rows of a side's features. From _MEMBERS on, there is one for each member: whether it stands.
_STANDS, _BEATEN, _LP, _MEMBERS = range(4)


def _features(side: Side) -> Array:
    return np.vstack([side.stands, ~side.stands, side.lp * side.stands, side.up]).astype(float)


class _Survey:
    """Sums up a table. For each side, it gives each feature where the other side stands and where not."""

    def __init__(self, party: Side, foes: Side) -> None:
        self._party, self._foes = _features(party), _features(foes)
        self._party_fates, self._foes_fates = self._party[:_LP], self._foes[:_LP].T

    def __call__(self, table: Array) -> tuple[Array, Array]:
        chances = table.sum(axis=1) if table.shape[1] > 1 else table[:, 0]
        of_the_party = self._party.dot(chances.dot(self._foes_fates))
        of_the_foes = self._foes.dot(self._party_fates.dot(chances).T)
        return of_the_party, of_the_foes


def _dealt(strikes: list[_Strike], visits: Array, fighters: int) -> Array:
    """Returns the mean LP that each fighter deals. `visits` is the sum of the tables at each round's start.

    Every round is the same, so all of them together deal what one would from that sum.
    """
    dealt = np.zeros(fighters)
    for strike in strikes:
        dealt[strike.attacker] += strike.dealt(visits)
        visits = strike(visits)
    return dealt


def _history(surveys: list[Array], held: list[Array], battle: Battle) -> tuple[Array, Array]:
    """Returns by round the weight that ended in it, and who stands after it. What is `held` never ends."""
    sums = np.array(surveys)
    standing = sums[..., _STANDS] + sums[..., _BEATEN].cumsum(axis=0)
    if held:
        standing += np.array(held)[..., _STANDS]
    members = [place + _MEMBERS * (1 + fighter.side) for place, fighter in enumerate(battle.fighters)]
    return sums[:, _BEATEN].sum(axis=1) + sums[:, _STANDS, _BEATEN], standing[:, members]


def fight_by_sides(tables: Tables, battle: Battle, work: Work, apart: SeparateSides) -> Aftermath:
    """Works a fight out round by round, until what still goes on is negligible or has stalled."""
    (party, foes), whole = apart.sides, apart.sides[PARTY].states.weight
    work.budget.spend("states", party.size * count_orders(battle) * foes.size)
    orders, chances = possible_orders(tables, battle, apart, work)
    table = party.states.weights[:, None, None] * chances[:, None] * foes.states.weights
    strikes, stuck, survey = _round(battle, apart, orders), apart.stuck(battle), _Survey(party, foes)
    steps, cost = _steps(strikes, table.shape), 4 * table.size * sum(apart.strikes) + CALL_COST * len(strikes)
    going = (party.stands[:, None] & foes.stands)[:, None]
    # The sum over all rounds. Fights are cleared away when they end, so it has those that did just once.
    is_turned = steps is strikes and bool(strikes) and strikes[-1].victims == FOES  # as a round leaves it
    visits = np.zeros_like(table, order="F" if is_turned else "C")
    goes_on, held = np.ones_like(visits) * going, np.zeros_like(table)
    history, holds, stalls = [], [], StallDetector(whole, is_exact=True)
    for number in itertools.count():
        if stuck is not None:
            held += table * stuck[:, None]
            table *= ~stuck[:, None]
            holds.append(np.concatenate(survey(held)))
        history.append(np.concatenate(surveyed := survey(table)))
        visits += table
        table *= goes_on
        if stalls.wants_a_look(number, left := surveyed[PARTY].item(_STANDS, _STANDS)):
            stalls.note(np.array([of_a_side[_LP, _STANDS] for of_a_side in surveyed]), work.has_room)
        if left <= TAIL * whole or stalls.has_stalled:
            break
        work.enter_round(number + 1)
        work.spend("operations", cost)
        for step in steps:
            table = step(table)

    tail = left if left <= TAIL * whole else 0.0
    over, endless, cut_off = (part.sum(axis=1) for part in (visits * ~going, held, table * (left > tail)))
    ours = over.sum(axis=1)
    won, lost = party.states.weighted(ours * party.stands), party.states.weighted(ours * ~party.stands)
    ended, standing = _history(history, holds, battle)
    return Aftermath(
        won=won,
        lost=lost,
        endless=party.states.weighted(endless.sum(axis=1)),
        cut_off=party.states.weighted(cut_off.sum(axis=1)),
        foes=foes.states.weighted((over + endless).sum(axis=0)),
        foes_cut_off=foes.states.weighted(cut_off.sum(axis=0)),
        ended=ended,
        standing=standing,
        dealt=_dealt(strikes, (visits - table) * going, len(battle.fighters)),
        tail=tail,
    )
