"""A job played plainly in many cases: once, for every way that its dice can fall, or for some trials."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice

from oddsmith import progress
from oddsmith.engine.calls.call import Call, active
from oddsmith.engine.calls.cases import Cases
from oddsmith.engine.calls.choosing import origin_of
from oddsmith.engine.calls.endings import Parts, names_in
from oddsmith.engine.calls.enumeration import Enumeration, Inconsistent, SharedTrials, estimated_ways
from oddsmith.engine.calls.error_location import RuleError
from oddsmith.engine.calls.job import Job
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.results import Results
from oddsmith.engine.calls.sources import Odds
from oddsmith.engine.calls.untaped import StopsAtAThrow, throws_of_its_dice, until_a_throw
from oddsmith.engine.chance.budget import AFFORDABLE, UTMOST
from oddsmith.engine.rolls import running
from oddsmith.errors import TooLargeError

# From a trial's number to the origin and the parts of its result.
Trial = Callable[[int], tuple[int, Parts]]
_TRIALS_PER_REPORT = 1024
_TRIALS_PER_WAY = 20  # with so many, it pays for trials that fall alike to share a call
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
    first = 0
    if whole == 1 and (throws := throws_of_its_dice(job, enumeration, cases)):
        with answering(job, no_dice := StopsAtAThrow(job.scope)):
            first = until_a_throw(job, no_dice, cases, throws, found)
        enumeration.made += first * len(throws)
        enumeration.odds.spend(first * len(throws))
    with answering(job, enumeration):
        for case, play in enumerate(_plays(job, enumeration, cases, first), first):
            enumeration.owner = case
            for (form, numbers), chance in enumeration.ways(play, whole):
                origin = origin_of(enumeration.tape, case) if records_choices else case
                rows[origin, form, numbers] += chance
    found.lost = enumeration.lost
    return found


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
