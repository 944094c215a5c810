"""Whom the party should strike to win most often, under any combat system.

Each fighter's turn is worked out once from every situation, with a choice before each of the party's
strikes. The turns are then laid end to end for each order of initiative, which the party knows, and solved
as any game is. Hooks that go by the round's number get a layer of turns for each round, until the chance
of lasting longer no longer matters.
"""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddsmith import progress
from oddsmith.combat.battle import FOES, PARTY, Battle
from oddsmith.combat.board import Who
from oddsmith.combat.exact.branching import Branching, Work
from oddsmith.combat.exact.situations import Situations, steps_of_a_round, take_step
from oddsmith.combat.tables.library import Tables
from oddsmith.engine.chance.best_play import Solver
from oddsmith.engine.chance.decisions import ChoiceGraph, Decisions
from oddsmith.engine.chance.outcomes import Array, distinct_rows

# The endings, of which the first two are those of every graph.
_ENDINGS, _TOO_LONG, _WON, _LOST = 4, 1, 2, 3
_FIRST_ROUNDS, _FAR, _NEAR = 24, 1000, 1e-10


class _Choosing(Branching):
    """A strike of the party's ends its column in a choice, and each option starts a new one.

    An origin is a situation or, below 0, the complement of an option's number.
    """

    graph: ChoiceGraph
    credits: list[tuple[Array, Array]]

    def pick(self, columns: Array, step: Hashable) -> tuple[Array, Who]:
        if self.side != PARTY:
            return super().pick(columns, step)
        graph, foes = self.graph, self.battle.sides[FOES]
        opening = [] if self.opening is None else [self.opening]
        numbers, some = distinct_rows([each[columns] for each in (*self.states, self.todo, *opening)])
        cases = np.full(len(columns), graph.TO_SITUATION)
        graph.add_edges(self.origins[columns], cases, graph.situations + numbers, self.weights[columns])
        self.weights[columns] = 0
        parents, victims = np.nonzero(self.up[foes.start : foes.stop, columns[some]].T)
        columns = self.split(columns[some], parents, np.ones(len(parents)))
        self.weights[columns], self.origins[columns] = 1, ~(graph.options + np.arange(len(columns)))
        graph.add_situations(np.bincount(parents), np.zeros(len(some), bool))
        return columns, victims + foes.start

    def credit(self, columns: Array, lp: Array) -> None:
        self.credits.append((self.origins[columns], self.weights[columns] * lp))


class _Turn:
    """One fighter's turn, or the start of a round, from the first `known` situations."""

    def __init__(self, actor: int, number: int) -> None:
        self.actor, self.round, self.known = actor, number, 0
        self.graph, self.credits = ChoiceGraph(), [(np.zeros(0, np.intp), np.zeros(0))]

    def extend(self, situations: Situations) -> None:
        sources, self.known = np.arange(self.known, len(situations)), len(situations)
        acts = situations.acts(self.actor, sources)
        idle, sources = sources[~acts], sources[acts]
        self.graph.add_edges(idle, idle * 0, idle, np.ones(len(idle)))
        if not len(sources):
            return
        arena = situations.arena(_Choosing, sources)
        arena.graph, arena.credits, arena.origins = self.graph, self.credits, sources.copy()
        take_step(arena, self.round, self.actor)
        arena.keep(np.flatnonzero(arena.weights))
        targets = situations.number(arena.states, arena.opening)
        self.graph.add_edges(arena.origins, targets * 0, targets, arena.weights)


@dataclass(frozen=True)
class _Block:
    """A turn in its place: `first` are its first situation, choice and option among those of all blocks."""

    turn: _Turn
    first: tuple[int, int, int]


class BestTargets:
    """It finds all the situations, and the best pick in each. `step` then gives a turn under those picks."""

    def __init__(
        self, tables: Tables, battle: Battle, work: Work, situations: Situations, orders: Array, start: Array
    ) -> None:
        self._tables, self._battle, self._work, self._situations = tables, battle, work, situations
        self._orders = [steps_of_a_round(tables, each) for each in orders.tolist()]
        self._layers: list[dict[int, _Turn]] = []
        self._steps: dict[tuple[int, int, int], tuple[Any, Array]] = {}
        self._explore(1)
        for rounds in (_FIRST_ROUNDS * 2**doublings for doublings in itertools.count()):
            if tables.goes_by_round:
                self._explore(rounds)
            solver, values = Solver(self._game()), []
            firsts = np.array([self._blocks[0, at, each[0]].first[0] for at, each in enumerate(self._orders)])
            for too_long in (_FAR, -_FAR) if tables.goes_by_round else (0,):
                solution = solver.solve(np.array([0.0, too_long, 1, 0]))
                values.append((start * solution.values[np.arange(len(start))[:, None] + firsts]).sum())
            if values[0] - values[-1] < _NEAR:
                break
        self._picks = solution.picks[solver.game.states :] - solver.game.states

    def _explore(self, rounds: int) -> None:
        actors, situations = self._orders[0], self._situations
        self._layers += [
            {actor: _Turn(actor, number + 1) for actor in actors}
            for number in range(len(self._layers), rounds)
        ]
        turns = [turn for layer in self._layers for turn in layer.values()]
        while behind := [each for each in turns if each.known < len(situations)]:
            for turn in behind:
                self._work.budget.spend("states", len(situations) * len(turns) * len(self._orders) / 3)
                progress.announce("Working out", 0)  # how many situations there are is not known yet
                turn.extend(situations)
        self._work.budget.spend("transitions", sum(each.graph.size for each in turns) * len(self._orders) / 2)

    def _game(self) -> Decisions:
        from scipy.sparse import csr_array

        self._blocks: dict[tuple[int, int, int], _Block] = {}
        size, first = len(self._situations), (0, 0, 0)
        for at, order in enumerate(self._orders):
            for layer, turns in enumerate(self._layers):
                for actor in order:
                    self._blocks[layer, at, actor] = _Block(turn := turns[actor], first)
                    first = first[0] + size, first[1] + turn.graph.situations, first[2] + turn.graph.options
        states, places = first[0], first[0] + first[1]
        going, has_won = self._situations.going, self._battle.fates(self._situations.up.T)[0]
        endings, parts = places + np.where(has_won, _WON, _LOST), []
        for (layer, at, actor), block in self._blocks.items():
            sources, cases, targets, chances = block.turn.graph.edges()
            following = self._following(layer, at, actor)
            onwards = places + _TOO_LONG if following is None else following.first[0] + np.arange(size)
            columns = np.where(going, onwards, endings).take(targets, mode="clip")
            rows = np.where(sources < 0, states + block.first[2] + ~sources, block.first[0] + sources)
            columns = np.where(cases, states + block.first[1] + targets, columns)
            parts.append((chances, rows.astype(np.int32), columns.astype(np.int32)))
        chances, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        moves = csr_array((chances, (rows, columns)), (states + first[2], places + _ENDINGS))
        counts = [np.ones(states, np.intp), *(each.turn.graph.counts for each in self._blocks.values())]
        return Decisions(moves, np.concatenate(counts), np.zeros(places, bool), states)

    def _following(self, layer: int, at: int, actor: int) -> _Block | None:
        order: Sequence[int] = self._orders[at]
        if actor != order[-1]:
            return self._blocks[layer, at, order[order.index(actor) + 1]]
        return self._blocks.get((layer + self._tables.goes_by_round, at, order[0]))

    def step(self, number: int, at: int, actor: int) -> tuple[Any, Array]:
        """In that round and order: the matrix [to, from] of a turn, and the LP that it deals."""
        if (key := (min(number, len(self._layers)) - 1, at, actor)) not in self._steps:
            self._steps[key] = self._played(self._blocks[key])
        return self._steps[key]

    def _played(self, block: _Block) -> tuple[Any, Array]:
        from scipy.sparse import csr_array

        graph, size = block.turn.graph, len(self._situations)
        sources, cases, targets, chances = graph.edges()
        earners, amounts = map(np.concatenate, zip(*block.turn.credits, strict=True))
        # The columns are the situations, the LP dealt, and the choices.
        sources, columns = (
            np.append(sources, earners),
            np.append(targets + (size + 1) * cases, earners * 0 + size),
        )
        moves = csr_array(
            (np.append(chances, amounts), (np.where(sources < 0, size + ~sources, sources), columns)),
            (size + graph.options, size + 1 + graph.situations),
        )
        picked = moves[
            size + self._picks[block.first[1] : block.first[1] + graph.situations] - block.first[2]
        ]
        found, passing = moves[:size, : size + 1], moves[:size, size + 1 :]
        while passing.nnz:
            onwards = passing @ picked
            found, passing = found + onwards[:, : size + 1], onwards[:, size + 1 :]
        return found[:, :size].T, found[:, [size]].toarray()[:, 0]
