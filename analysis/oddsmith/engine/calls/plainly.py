"""A job played plainly in many cases: once, for every way that its dice can fall, or for some trials."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice, takewhile
from typing import Any

from oddsmith import progress
from oddsmith.engine.calls.call import Call, Interrupt, Unscored, active
from oddsmith.engine.calls.cases import Cases
from oddsmith.engine.calls.choosing import origin_of
from oddsmith.engine.calls.endings import Parts, names_in
from oddsmith.engine.calls.enumeration import Enumeration, Inconsistent, SharedTrials, estimated_ways
from oddsmith.engine.calls.error_location import RuleError
from oddsmith.engine.calls.job import Job
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.results import Results
from oddsmith.engine.calls.sources import Odds
from oddsmith.engine.chance.budget import AFFORDABLE, UTMOST
from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.engine.dice.node import NUMBERS, Node
from oddsmith.engine.rolls import running
from oddsmith.errors import TooLargeError

# From a trial's number to the origin and the parts of its result.
Trial = Callable[[int], tuple[int, Parts]]
_TRIALS_PER_REPORT = 1024
_TRIALS_PER_WAY = 20  # with so many, it pays for trials that fall alike to share a call
_MANY_CALLS, _MOST_COMBINATIONS = 8, 10_000  # for calls without a tape
_CALLS_FOR_THE_ORDER = 400
_SMALL_BUDGET = AFFORDABLE.with_calls(10 * _CALLS_FOR_THE_ORDER)


@contextmanager
def answering(job: Job, call: Call) -> Iterator[None]:
    """Let this call answer the job's throws meanwhile."""
    call.scope, call.play, call.outside = job.scope, job.play, job.outside
    call.vectorised, call.is_trusted = job.vectorised, job.is_trusted
    token = running.set(call)
    try:
        yield
    finally:
        running.reset(token)


def _one_call(job: Job, call: Call, cases: Cases, case: int) -> Parts:
    return job.played(call, cases.arguments(case % cases.size, job.atoms))


def _plays(job: Job, call: Call, cases: Cases, first: int) -> Iterator[Callable[[], Parts]]:
    """For each case from the `first` on, a function that makes one call of it."""
    if (shared := cases.shared_arguments(first)) is None:
        return (partial(_one_call, job, call, cases, case) for case in range(first, cases.size))
    return map(partial(partial, job.played, call), shared)


def played(job: Job, call: Call, cases: Cases, picked: Sequence[int]) -> list[Parts]:
    """Make one call for each of the cases picked, and return their results."""
    found = []
    with answering(job, call):
        for case in picked:
            call.begin()
            found.append(_one_call(job, call, cases, case))
    return found


def enumerated(job: Job, enumeration: Enumeration, cases: Cases, whole: float = 1.0) -> Results:
    """Every way that the dice can fall in each case. The ways of a case share the weight `whole`."""
    found, records_choices = Results(cases.size), job.play is not None and job.play.solved
    enumeration.choices, rows = found.choices, found.rows
    first = _until_a_throw(job, enumeration, cases, found) if whole == 1 else 0
    with answering(job, enumeration):
        for case, play in enumerate(_plays(job, enumeration, cases, first), first):
            enumeration.owner = case
            for (form, numbers), chance in enumeration.ways(play, whole):
                origin = origin_of(enumeration.tape, case) if records_choices else case
                rows[origin, form, numbers] += chance
    found.lost = enumeration.lost
    return found


class _Throws(BaseException):
    pass


class _NoDice(Call):
    """Breaks a call off as soon as it asks for anything. Until then it has no state, and needs no `begin`."""

    def _stop(self, *_: Any, **__: Any) -> Any:
        self.broken_off = _Throws()
        raise self.broken_off

    face = draw = decide = given = _stop


def _combinations(
    job: Job, enumeration: Enumeration, cases: int
) -> list[tuple[dict[str, Any], float]] | None:
    """The job's fixed arguments with each way that its dice can fall, and the chance of that.

    None unless the dice show numbers, and the calls for all cases are neither very few nor too many.
    """
    sources = []
    for node in job.dice.values():
        if not isinstance(node, Node) or node.shows != NUMBERS or node.holds_objects:
            return None
        try:
            if node.rules and enumeration.calls(node.under(job.scope)):
                return None
        except Interrupt:
            return None
        sources.append(enumeration.odds.source(node, job.scope))
    ways = math.prod([source.size for source in sources])
    fits = _MANY_CALLS <= ways * cases <= enumeration.calls_left and ways <= _MOST_COMBINATIONS
    if not fits or not all(source.is_a_number for source in sources):
        return None
    found = [(dict(job.fixed), 1.0)]
    for name, source in zip(job.dice, sources, strict=True):
        assert source.chances is not None
        faces = list(zip(source.columns[VALUE].tolist(), source.chances.tolist(), strict=True))
        found = [(given | {name: face}, so_far * chance) for given, so_far in found for face, chance in faces]
    return found


def _until_a_throw(job: Job, enumeration: Enumeration, cases: Cases, found: Results) -> int:
    """Play the first cases for as long as the function throws nothing, and return how many those were.

    Such a call needs no tape, and takes far less time without one. It is usual where dice are parameters.
    """
    if job.copied or job.vectorised or (shared := cases.shared_arguments()) is None:
        return 0
    if (combinations := _combinations(job, enumeration, cases.size)) is None:
        return 0
    rows, call, done, function, finish = found.rows, _NoDice(job.scope), 0, job.function, job.finish
    call.scores, per_report = {} if job.has_scores else None, 1 + _TRIALS_PER_REPORT // len(combinations)
    with answering(job, call):
        for arguments in shared:
            try:
                for given, chance in combinations:
                    form, numbers = finish(call, function(**given, **arguments))
                    rows[done, form, numbers] += chance
                    if call.scores:
                        call.scores = {}
                call.unless_broken_off(None)
            except (Exception, _Throws, Interrupt, Unscored):
                # The case is played again in the usual way, which knows what to do about it.
                for key in list(takewhile(lambda key: key[0] == done, reversed(rows))):  # noqa: B023
                    del rows[key]
                break
            done += 1
            if not done % per_report:
                progress.still_working()
    enumeration.made += done * len(combinations)
    enumeration.odds.spend(done * len(combinations))
    return done


def ways_per_case(job: Job, odds: Odds, cases: Cases) -> float:
    """An estimate of how many calls an enumeration needs for each case."""
    with answering(job, scout := Enumeration(odds)):
        return estimated_ways(scout, partial(_one_call, job, scout, cases))


def simulated(job: Job, play: PlainPlay, cases: Cases) -> Results:
    """One trial of each case. Cases without arguments of their own all count as the first."""
    if cases.names:
        return repeated(job, play, cases.size, lambda case: (case, _one_call(job, play, cases, case)))
    one, ways = Cases.of_numbers({}, 1), math.inf
    if cases.size > 100 * _TRIALS_PER_WAY:
        with suppress(TooLargeError, Inconsistent):
            ways = ways_per_case(job, Odds(job.scope, _SMALL_BUDGET), one)
    if ways * _TRIALS_PER_WAY < cases.size:
        with suppress(Inconsistent):  # each call may make a deck of its own objects
            return enumerated(job, SharedTrials(Odds(job.scope, UTMOST), play), one, cases.size)
    return repeated(job, play, cases.size, lambda _: (0, job.played(play, {})))


def repeated(job: Job, play: PlainPlay, trials: int, trial: Trial) -> Results:
    """Play `trial` so many times, and count its results."""
    found, is_outermost = Results(trials), len(active.get()) == 1 and trials > _TRIALS_PER_REPORT
    rows = found.rows
    with answering(job, play):
        for number in range(trials):
            play.begin()
            origin, (form, numbers) = trial(number)
            rows[origin, form, numbers] += 1
            if is_outermost and not number % _TRIALS_PER_REPORT:
                progress.announce("Simulating", number / trials)
    return found


def measures_as_met(job: Job, cases: Cases, picked: Sequence[int], wanted: int) -> list[str]:
    """The measures in the order in which an enumeration of those cases meets them.

    It stops when it has the `wanted` number of them, or after some hundred calls.
    """
    enumeration, order = Enumeration(Odds(job.scope, _SMALL_BUDGET)), dict[str, None]()
    ways = (
        way for case in picked for way in enumeration.ways(partial(_one_call, job, enumeration, cases, case))
    )
    with suppress(TooLargeError, RuleError, Inconsistent), answering(job, enumeration):
        for (form, _), _ in islice(ways, _CALLS_FOR_THE_ORDER):
            order |= dict.fromkeys(names_in(form) or ())
            if len(order) >= wanted:
                break
    return list(order)
