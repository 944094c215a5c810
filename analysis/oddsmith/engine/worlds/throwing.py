"""Throwing dice in a table of worlds: every face with its chance, or one face for each trial."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from oddsmith.engine.calls.endings import RETURNED
from oddsmith.engine.calls.freezing import Freezer, ObjectKind
from oddsmith.engine.calls.keys import is_immutable
from oddsmith.engine.calls.sources import Odds, Source
from oddsmith.engine.chance.outcomes import UNRESOLVED, VALUE, Array, absent, totals_by, visible
from oddsmith.engine.dice.hands import Hand
from oddsmith.engine.dice.node import NUMBERS, SYMBOLS, Node
from oddsmith.engine.worlds.batched_throws import work_out_together
from oddsmith.engine.worlds.branches import (
    Branch,
    BranchTaken,
    branches_of,
    one_per_head,
    taken_by_all,
    taken_by_cases,
)
from oddsmith.engine.worlds.columns import Vector, distinct, vector_of_numbers
from oddsmith.engine.worlds.evaluation import Evaluator
from oddsmith.engine.worlds.steps import GiveUp
from oddsmith.engine.worlds.table import Value, WorldColumn, WorldTable, built

Keys = tuple[int | str, ...] | None
_CALLS_PER_SAMPLE = 10  # the work of drawing from one node


class TableThrower:
    """Throws nodes in a table, and remembers the branches of each."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._meter, self._thrower = evaluator, evaluator.meter, evaluator.thrower
        self._known: dict[Hashable, list[Branch]] = {}

    def thrown(self, table: WorldTable, nodes: Value, keys: Keys = None) -> list[tuple[WorldTable, Value]]:
        """Throw a node, or in each world the node that a column has there. Returns tables with their faces.

        With `keys`, only those items of the face will be read, so the others are left out.
        """
        table.held = [nodes]
        self._meter.charge_steps(1)
        if isinstance(self._thrower, Odds):
            found = self._every_face(table, nodes, keys, self._thrower)
        else:
            found = self._one_face(table, nodes, keys)
        return [(part, built(shape, iter(leaves), part.heap, [])) for part, shape, leaves in found]

    def _every_face(self, table: WorldTable, nodes: Value, keys: Keys, odds: Odds) -> list[BranchTaken]:
        if type(nodes) is not WorldColumn:
            return taken_by_all(table, self._odds_of(nodes, keys, odds))
        factor = table.tidied(table.factor_of(nodes))
        index, firsts = distinct([factor.columns[nodes]], self._meter)
        table.held, branches = (), []
        listed = table.real(nodes, factor.columns[nodes].take(firsts))
        work_out_together(listed, odds.budget)
        by_node = [self._odds_of(node, keys, odds) for node in listed]
        self._meter.charge_steps(sum(map(len, by_node)) / 2)
        heads = [branch.head for own in by_node for branch in own]
        if len(set(heads)) == len(heads):  # as for pools of different sizes
            # Their worlds go different ways anyway, and in each the faces can be a factor of their own.
            groups = np.split(index.argsort(kind="stable"), np.bincount(index).cumsum()[:-1])
            parts = zip(table.split(factor, groups), by_node, strict=True)
            return [taken for part, own in parts for taken in taken_by_all(part, own)]
        for case, own in enumerate(by_node):
            branches += [Branch(head, leaves, cases + case, chances) for head, leaves, cases, chances in own]
        return taken_by_cases(table, factor, index, len(firsts), one_per_head(branches, table.atoms))

    def _odds_of(self, node: Node, keys: Keys, odds: Odds) -> list[Branch]:
        """The node's faces with their chances, as the branches of one case."""
        source = odds.source(node, self._evaluator.scope)
        if (source, keys) not in self._known:
            assert source.chances is not None
            branches = [
                Branch(shape, leaves, np.zeros(len(rows), np.intp), source.chances.take(rows))
                for shape, leaves, rows, _ in self._faces(source, keys)
            ]
            self._known[source, keys] = [self._merged(branch) for branch in branches] if keys else branches
        return self._known[source, keys]

    def _merged(self, branch: Branch) -> Branch:
        """The branch with equal rows as one, as they may be once items are left out."""
        if not (arrays := [leaf.array for leaf in branch.leaves if type(leaf) is Vector]):
            return branch
        if len(arrays) == 1:  # as mostly, and for each cell of a sweep
            assert branch.chances is not None
            values, chances = totals_by(arrays[0], branch.chances)
            leaves = [
                Vector(values, leaf.type, leaf.bound) if type(leaf) is Vector else leaf
                for leaf in branch.leaves
            ]
            return Branch(branch.head, leaves, branch.cases[: len(values)], chances)
        index, firsts = distinct(arrays, self._meter)
        leaves = [
            Vector(leaf.array.take(firsts), leaf.type, leaf.bound) if type(leaf) is Vector else leaf
            for leaf in branch.leaves
        ]
        return Branch(branch.head, leaves, branch.cases[: len(firsts)], np.bincount(index, branch.chances))

    def _one_face(self, table: WorldTable, nodes: Value, keys: Keys) -> list[BranchTaken]:
        """Draw a face for each trial. A case is here a face that came up."""
        (factor,) = table.factors
        size = len(factor.weights)
        listed, groups = [nodes], [np.arange(size)]
        if type(nodes) is WorldColumn:
            index, firsts = distinct([factor.columns[nodes]], self._meter)
            listed = table.real(nodes, factor.columns[nodes].take(firsts))
            groups = np.split(index.argsort(kind="stable"), np.bincount(index).cumsum()[:-1])
        self._meter.spend(0, _CALLS_PER_SAMPLE * len(listed))
        index, cases, branches = np.empty(size, np.intp), 0, []
        for node, rows in zip(listed, groups, strict=True):
            source, picks = self._thrower.sample(node, len(rows))  # type: ignore[union-attr]
            self._meter.spend(_CALLS_PER_SAMPLE, 0)
            if len(listed) == 1:
                index = picks
            else:
                index[rows] = picks.astype(np.intp) + cases
            branches += [branch._replace(cases=branch.cases + cases) for branch in self._faces(source, keys)]
            cases += source.size
        table.held = ()
        return taken_by_cases(table, factor, index, cases, one_per_head(branches, table.atoms))

    def _faces(self, source: Source, keys: Keys) -> list[Branch]:
        """The faces that the source shows, as branches whose cases are its rows."""
        atoms, node, columns, rows = self._meter.atoms, source.node, source.columns, np.arange(source.size)
        if UNRESOLVED in columns and columns[UNRESOLVED].any():
            raise GiveUp
        self._meter.charge(source.size, len(columns))
        if source.is_a_number:
            return [Branch(None, [vector_of_numbers(columns[VALUE], atoms)], rows, None)]
        items = _items_of(source)
        if keys and all(key in items for key in keys):  # a dict of just those will do
            leaves = [leaf for key in keys for leaf in (key, vector_of_numbers(items[key], atoms))]
            return [Branch((ObjectKind(dict), *[None] * len(leaves)), leaves, rows, None)]
        if isinstance(node, Hand) and items:
            leaves = [vector_of_numbers(items[place], atoms) for place in range(node.size)]
            return [Branch((node.hand_type, *[None] * node.size), leaves, rows, None)]
        self._meter.spend(source.size * (1 + len(columns) / 4), 0)
        ways: list[Any] = []
        for pick in range(source.size):
            freezer = Freezer(atoms)
            ways.append([((freezer.shape(source.face(pick)), freezer.leaves), 1.0)])
            if not node.rules and not all(map(is_immutable, freezer.objects)):
                raise GiveUp  # a card that can change, and would be a copy of the one in the deck
        return branches_of(ways, atoms, are_sure=True)


def _items_of(source: Source) -> Mapping[int | str, Array]:
    """The columns that are items of the face just as they stand, by their index or their name."""
    node, columns = source.node, source.columns
    if isinstance(node, Hand):
        places = node.numbers_by_place(list(columns.values()))
        return {index: places[index] for index in range(-len(places), len(places))}
    names = [name for name in visible(columns) if absent(name) not in columns]
    has_measures = node.shows == NUMBERS and names != [VALUE] and RETURNED not in columns
    return {name: columns[name] for name in names} if has_measures or node.shows == SYMBOLS else {}
