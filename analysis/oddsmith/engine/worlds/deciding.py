"""A choice in a table of worlds.

The worlds that no later step can tell apart are one *situation*. The chances of coming there are noted as
edges, and each option starts afresh from it, with all the probability, as a new origin.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from types import CellType
from typing import Any

import numpy as np

from oddsmith.engine.calls.choosing import Choices, PerSituation, Question, Seen, known_in, label_of, offered
from oddsmith.engine.calls.freezing import MAPPINGS, thawed
from oddsmith.engine.calls.references import contents
from oddsmith.engine.worlds.columns import distinct
from oddsmith.engine.worlds.machine import Machine, Results
from oddsmith.engine.worlds.meeting import met
from oddsmith.engine.worlds.table import Column, Factor, Flat, Items, Table, Value

ORIGIN, CELL = "<origin>", "<cell>"  # variables of the first frame
_FEW_OPTIONS = 4  # so many go on in tables of their own
_CHOSEN = "<chosen>"


@cache
def _offering(names: tuple[str, ...]) -> Any:
    def offer(*arguments: Any) -> Any:
        in_order = len(arguments) - len(names)
        options, habit, opponent = offered(
            *arguments[:in_order], **dict(zip(names, arguments[in_order:], strict=True))
        )
        return list(options), habit, opponent  # a long tuple would be one atom

    return offer


def decided(
    machine: Machine, table: Table, values: Sequence[Value], named: Mapping[str, Value], choices: Choices
) -> Results:
    """`choose(*values, **named)`, with each of its options."""
    table.held, found = [*values, *named.values()], []
    is_described = machine.evaluator.play.described
    for part, offer in machine.evaluator.computed(table, _offering(tuple(named))):
        listed, habit, opponent = offer.parts
        options = Items(part.heap[listed].parts)
        if len(options.parts) == 1:
            found.append((part, options.parts[0]))
            continue
        part.held = [options, opponent, *[habit] * is_described]
        for question in _one_question_each(part, is_described):
            found += _options_taken(machine, question, choices, is_described)
    return found


def _one_question_each(table: Table, is_described: bool) -> Iterator[Table]:
    """Tables in which it is the same who chooses and, for a strategy, all that is told in words."""
    settled = table.flat(table.held if is_described else table.held[1:]).columns
    if is_described and not settled:
        everything = table.flat(value for frame in table.frames[1:] for value in frame.values())
        settled = [column for column in everything.columns if column.type is object]
        for kind, parts in map(table.heap.__getitem__, everything.refs):
            keys = parts[len(parts) % 2 :: 2] if kind.cls in MAPPINGS else parts if kind.cls is set else ()
            settled += table.flat(keys).columns
    if not settled:
        yield table
        return
    for part, _ in table.split_by(settled[0]):
        yield from _one_question_each(part, is_described)


def _options_taken(machine: Machine, table: Table, choices: Choices, is_described: bool) -> Results:
    options, opponent, *_ = table.held
    live = table.live()
    table.forget_dead_factors(live)
    factor = table.multiplied(table.factors, live) if table.factors else Factor({}, np.ones(1))
    origin, size = table.frames[0].pop(ORIGIN), len(factor.weights)
    origins = factor.columns[origin] if type(origin) is Column else np.full(size, origin)
    live = table.live()
    arrays = [values for column, values in factor.columns.items() if column in live]
    situations, firsts = distinct(arrays or [np.zeros(size, int)], table.meter)
    choices.edges.append((origins, situations + choices.situations, factor.weights * table.weight))
    columns, count = factor.only(firsts, live).columns, len(options.parts)
    table.factors, table.weight = [Factor(columns, np.ones(len(firsts)))], 1.0
    table.meter.make_room(len(firsts) * count, 2)
    table.meter.charge_steps(count)
    seen = _seen(machine, table) if is_described else None
    first = choices.add(Question(count, opponent, seen), len(firsts)).first
    found = []
    for place, option in enumerate(options.parts):
        part, origin = table.copy(), Column(int, choices.origins)
        part.frames[0][ORIGIN], part.frames[-1][_CHOSEN], part.held = origin, option, ()
        own = {origin: first + place + count * np.arange(len(firsts))}
        part.factors = [Factor(columns | own, np.ones(len(firsts)), frozenset(own))]
        found.append(part)
    return [(part, part.frames[-1].pop(_CHOSEN)) for part in (met(found) if count > _FEW_OPTIONS else found)]


def _seen(machine: Machine, table: Table) -> Seen:
    """The variables as a person would see them, with an array for a number that is not always the same."""
    (factor,), (options, _, habit) = table.factors, table.held
    frames = table.frames[1:]
    flat = Flat(table.heap)
    shape = (tuple, *flat.shapes([options, *(Items(frame.values()) for frame in frames)]))
    arrays = {column: factor.columns[column].view(PerSituation) for column in flat.columns}
    real_options, *values = thawed(
        shape, (arrays[leaf] if type(leaf) is Column else leaf for leaf in flat.leaves), []
    )
    functions, unnamed = [], []
    for running, frame, real in zip(machine.stack, frames, values, strict=True):
        variables = dict(zip(frame, real, strict=True))
        functions.append(
            (running.code.co_name, {name: _out_of_cell(value) for name, value in variables.items()})
        )
        unnamed += [
            value
            for name, value in variables.items()
            if not name.isidentifier() and isinstance(value, int | PerSituation)
        ]
    known = known_in(functions[::-1]) | {f"<throw {place}": value for place, value in enumerate(unnamed, 1)}
    running = machine.stack[-1]
    return Seen(running.code, running.at[0].line, tuple(map(label_of, real_options)), habit, known)


def _out_of_cell(value: Any) -> Any:
    return contents(value) if type(value) is CellType else value
