"""Where ways meet: tables whose variables have the same shapes become one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddsmith.engine.worlds.columns import Vector, stacked
from oddsmith.engine.worlds.table import Column, Factor, Flat, Ref, Table, Value, built

_GROWTH_WORTH_MERGING, _ROWS_WORTH_MERGING = 1.4, 20_000


def met(tables: list[Table], have_returned: bool = False) -> list[Table]:
    """Lists of different lengths, or a variable that only some have, keep tables apart."""
    for table in tables if have_returned else ():  # a function's variables are gone, so much will merge
        for factor in table.factors:
            if len(factor.weights) > _ROWS_WORTH_MERGING:
                table.tidied(factor)
    if len(tables) < 2:
        return tables
    tables[0].meter.charge_steps(2 * len(tables))
    groups: dict[Any, list[tuple[Table, list[Value]]]] = {}
    for table in tables:
        flat, layout = Flat(table.heap), []
        for frame in table.frames:
            names = sorted(frame)
            layout.append((tuple(names), tuple(flat.shapes([frame[name] for name in names]))))
        groups.setdefault(tuple(layout), []).append((table, flat.leaves))
    found = [group[0][0] if len(group) == 1 else _joined(layout, group) for layout, group in groups.items()]
    # The largest goes first, so that a step which is too much is refused before any work on it.
    found.sort(key=lambda table: -math.prod([len(factor.weights) for factor in table.factors]))
    if len(found) > 1:  # so many tables must fit into memory together
        factors = {id(factor.weights): factor for table in found for factor in table.factors}
        entries = sum(len(factor.weights) * len(factor.columns) for factor in factors.values())
        found[0].meter.require_room(entries)
    return found


def _is_the_same(leaves: Sequence[Value]) -> bool:
    first = leaves[0]
    return all(leaf is first for leaf in leaves)


def _joined(layout: Any, group: list[tuple[Table, list[Value]]]) -> Table:
    """The factors that all have in common stay as they are. The others become one, with all their rows."""
    tables = [table for table, _ in group]
    first, meter = tables[0], tables[0].meter
    places = list(zip(*[leaves for _, leaves in group], strict=True))
    differ = [not _is_the_same(leaves) for leaves in places]
    common = set.intersection(*[{id(factor.weights) for factor in table.factors} for table in tables])
    for leaves, is_different in zip(places, differ, strict=True):
        for table, leaf in zip(tables, leaves, strict=True) if is_different and common else ():
            if type(leaf) is Column:
                common.discard(id(table.home(leaf).weights))
    kept = [factor for factor in first.factors if id(factor.weights) in common]
    rests = [_rest_of(table, leaves, common) for table, leaves in group]
    sizes = [len(rest.weights) for rest in rests]
    meter.make_room(sum(sizes), 1 + max(len(rest.columns) for rest in rests))

    columns, found, made = {}, [], dict[tuple[int, ...], Value]()
    for leaves, is_different in zip(places, differ, strict=True):
        leaf = leaves[0]
        if is_different or (type(leaf) is Column and leaf in rests[0].columns):
            key = tuple(map(id, leaves))  # two variables with one column stay so
            if key not in made:
                vectors = [_vector(part, rest) for part, rest in zip(leaves, rests, strict=True)]
                made[key] = whole = stacked(vectors, sizes, meter.atoms)
                if type(whole) is Vector:
                    made[key] = column = Column(whole.type, whole.bound)
                    columns[column] = whole.array
            leaf = made[key]
        found.append(leaf)

    weights = np.concatenate([rest.weights * table.weight for rest, table in zip(rests, tables, strict=True)])
    factor = Factor(columns, weights, None, max(rest.merged_size for rest in rests))
    table, leaves_left, refs = Table(meter, [], [*kept, factor]), iter(found), list[Ref]()
    for names, shapes in layout:
        table.frames.append(
            {
                name: built(shape, leaves_left, table.heap, refs)
                for name, shape in zip(names, shapes, strict=True)
            }
        )
    if meter.is_exact and not columns:
        table.factors, table.weight = kept, float(weights.sum())
    elif len(weights) > _GROWTH_WORTH_MERGING * factor.merged_size:
        table.replace([factor], table.merged(factor, set(columns)))
    return table


def _rest_of(table: Table, leaves: list[Value], common: set[int]) -> Factor:
    """All its factors that are not common, as one."""
    factors = [factor for factor in table.factors if id(factor.weights) not in common]
    if len(factors) == 1:
        return factors[0]
    if not factors:
        return Factor({}, np.ones(1))
    return table.joined(factors, {leaf for leaf in leaves if type(leaf) is Column})


def _vector(leaf: Value, factor: Factor) -> Any:
    return Vector(factor.columns[leaf], leaf.type, leaf.bound) if type(leaf) is Column else leaf


def without_negligible(table: Table, older: set[int]) -> tuple[Table | None, float]:
    """What is left when worlds with next to no probability are dropped, and the most that this loses.

    The factors whose weights have the `older` ids are left alone, since they are to stay common with others.
    """
    live, negligible = table.live(), table.meter.budget.negligible
    table.forget_dead_factors(live)
    if (mass := table.mass()) < negligible:
        return None, mass
    lost = 0.0
    for factor in table.factors:
        if id(factor.weights) in older:
            continue
        others = mass / min(1.0, float(factor.weights.sum()))
        if factor.weights.min() * others < negligible:
            factor = table.tidied(factor)
            is_kept = factor.weights * others >= negligible
            lost += others * float(factor.weights[~is_kept].sum())
            if not is_kept.any():
                return None, lost
            table.replace([factor], factor.only(is_kept.nonzero()[0], live))
    return table, lost
