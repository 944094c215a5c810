"""Plain calls of a function that throws nothing itself, as is usual where its dice are parameters.

Such a call needs no tape, and takes a third of the time without one. The function is simply called for each
case and each throw of those dice, until it asks for anything more. The enumeration takes over from that case.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from operator import itemgetter
from typing import Any

from oddsmith import progress
from oddsmith.engine.calls.call import Call, Interrupt, Unscored
from oddsmith.engine.calls.cases import Cases
from oddsmith.engine.calls.enumeration import Enumeration
from oddsmith.engine.calls.job import Job
from oddsmith.engine.calls.results import Results
from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.engine.dice.node import NUMBERS, Node

Throw = tuple[tuple[Any, ...], float]  # a face of each of the job's dice, and the chance of those
_FEWEST_CALLS, _MOST_THROWS, _CALLS_PER_REPORT = 8, 10_000, 2000


class _Asks(BaseException):
    pass


class StopsAtAThrow(Call):
    """Breaks a call off as soon as it asks for anything. Until then it has no state, and needs no `begin`."""

    def _stop(self, *_: Any, **__: Any) -> Any:
        self.broken_off = _Asks()
        raise self.broken_off

    face = draw = decide = given = _stop


def throws_of_its_dice(job: Job, enumeration: Enumeration, cases: Cases) -> list[Throw]:
    """Every way that the job's dice can fall.

    It is empty unless dice and cases are numbers, and the calls are neither very few nor too many.
    """
    if job.copied or job.vectorised or not cases.are_numbers:
        return []
    sources = []
    for node in job.dice.values():
        if not isinstance(node, Node) or node.shows != NUMBERS or node.holds_objects:
            return []
        try:
            if node.rules and enumeration.calls(node.under(job.scope)):
                return []
        except Interrupt:  # the enumeration will come to that, too
            return []
        sources.append(enumeration.odds.source(node, job.scope))
    ways = math.prod([source.size for source in sources])
    fits = _FEWEST_CALLS <= ways * cases.size <= enumeration.calls_left and ways <= _MOST_THROWS
    if not fits or not all(source.is_a_number for source in sources):
        return []
    throws: list[Throw] = [((), 1.0)]
    for source in sources:
        assert source.chances is not None
        faces = list(zip(source.columns[VALUE].tolist(), source.chances.tolist(), strict=True))
        throws = [((*shown, face), so_far * chance) for shown, so_far in throws for face, chance in faces]
    return throws


def until_a_throw(
    job: Job, call: StopsAtAThrow, cases: Cases, throws: Sequence[Throw], found: Results
) -> int:
    """Add the results of the first cases, for as long as nothing more is thrown. Return how many they are.

    The `call` is the one that is running.
    """
    function, arguments = _by_position(job, cases)
    rows, finish, per_report = found.rows, job.finish, 1 + _CALLS_PER_REPORT // len(throws)
    rests = [((*faces, *job.fixed.values()), chance) for faces, chance in throws]
    call.scores = {} if job.has_scores else None
    for case, row in enumerate(cases.numbers.rows):
        try:
            for rest, chance in rests:
                form, numbers = finish(call, function(*arguments(row + rest)))
                rows[case, form, numbers] += chance
                if call.scores:
                    call.scores = {}
            if call.broken_off:
                raise call.broken_off
        except (Exception, _Asks, Interrupt, Unscored):  # the enumeration knows what to do about each
            _forget(found, case)
            return case
        if not case % per_report:
            progress.still_working()
    return cases.size


def _forget(found: Results, case: int) -> None:
    """Take the rows of the latest case out again."""
    for key in list(takewhile(lambda key: key[0] == case, reversed(found.rows))):
        del found.rows[key]


def _by_position(job: Job, cases: Cases) -> tuple[Callable[..., Any], Callable[[Any], Sequence[Any]]]:
    """The function with its arguments in order, which is far quicker than by name; and what picks those.

    They are picked from a tuple of a case's numbers, the faces of the dice, and the fixed arguments.
    """
    others = enumerate([*job.dice, *job.fixed], len(cases.form.types))
    places = {name: place for place, name in others} | cases.places
    function, code = job.function, job.function.__code__
    names = code.co_varnames[: code.co_argcount]
    by_name = places.keys() - names
    if len(names) > 1 and places.keys() >= set(names) and by_name.isdisjoint([*job.dice, *cases.names]):
        fixed = {name: job.fixed[name] for name in by_name}
        return partial(function, **fixed) if fixed else function, itemgetter(
            *[places[name] for name in names]
        )
    # Two more places make it a tuple however few the arguments are, and the names leave those out again.
    pick = itemgetter(*places.values(), slice(0), slice(0))
    return lambda *values: function(**dict(zip(places, values, strict=False))), pick
