"""Kernel: from a plain function's arguments to the distribution of its results.

Plain play says what those are. Few calls are simply played, and many are run over a table of worlds, where
that is known to hold and is not slower. Such an answer on users' code is then audited. Whatever the table
cannot do is played plainly.

Work is counted in plain calls of a small function, never in seconds, so the way that is taken does not depend
on the machine.
"""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from oddsmith.engine.calls import plainly
from oddsmith.engine.calls.call import Interrupt
from oddsmith.engine.calls.cases import Cases
from oddsmith.engine.calls.choosing import Opposed
from oddsmith.engine.calls.endings import names_in
from oddsmith.engine.calls.enumeration import Enumeration, Inconsistent, TooManyWays
from oddsmith.engine.calls.error_location import RuleError, with_users_line
from oddsmith.engine.calls.freezing import Unfreezable
from oddsmith.engine.calls.job import Job
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.results import Results
from oddsmith.engine.calls.sources import Odds, Source
from oddsmith.engine.calls.vetting import MANY_CASES, Found, Vetting
from oddsmith.engine.chance.budget import AFFORDABLE, SplitGrid
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rules.audit import Audit
from oddsmith.engine.rules.pacing import Pacer, SlowerThanPlainPlay
from oddsmith.engine.running.simulation import DEFAULT_TRIALS
from oddsmith.engine.worlds import thresholds
from oddsmith.engine.worlds.entry import Worlds
from oddsmith.engine.worlds.lowering import program_for
from oddsmith.engine.worlds.steps import GiveUp
from oddsmith.errors import NoBestPlayError, OddsmithError, TooLargeError

_CALLS_TO_FIND_AN_ERROR, _CASES_FOR_THE_ORDER = 20_000, 400
# What a plain trial costs, in the calls that budgets count: for itself, and for each throw.
_CALLS_PER_TRIAL, _CALLS_PER_THROW = 0.7, 0.15
_SHARE_FOR_EXACT = 0.3  # of what plain trials would cost, the most for exact odds by default
_LEAST_FOR_EXACT, _MOST_FOR_EXACT = 80_000, 2_000_000  # the limits of that share, in calls
_CALLS_FOR_ANY_TABLE = 1000  # what a table of trials may cost besides its share
_ESTIMATE_MAY_BE_LOW_BY = 2
_FEW_RULES = 2
# These are no faults of the table: plain calls would raise them, too.
_PASSED_ON = (TooLargeError, SplitGrid, Opposed, RuleError, NoBestPlayError)


class _FewWays(Enumeration):
    """An enumeration that gives up early where a table would be quicker.

    That is where the dice of one call could fall in far too many ways, and where the `cases` so far promise
    too many calls. It is also where several cases throw other rules, since a table works out all of those
    together.
    """

    def __init__(
        self, odds: Odds, most: float, cases: int, most_for_a_call: float, most_rules: float
    ) -> None:
        super().__init__(odds, most)
        self._cases, self._most_for_a_call = cases, most_for_a_call
        self._new_rules, self._most_rules = 0, most_rules

    def calls(self, node: Node) -> bool:
        self._require_no_new_rule(node)
        return super().calls(node)

    def _require_no_new_rule(self, node: Node) -> None:
        if node.rules and self.odds.budget not in self.scope.adopted(node)._known_odds:
            self._new_rules += 1
            if self.owner > 1 or self._new_rules > self._most_rules:
                raise TooManyWays

    def _shares(self, node: Node) -> tuple[Source, Sequence[tuple[int, float]]]:
        self._require_no_new_rule(node)
        source, shares = super()._shares(node)
        ways = source.size * math.prod([getattr(thrown, "size", 1) for thrown, _ in self.tape])
        if ways > self._most_for_a_call or self.made * self._cases > (self.owner + 1) * self._most:
            raise TooManyWays
        return source, shares


class Kernel:
    """Runs one job in the quickest way that holds.

    `references` are those of the job's function, or None for a built-in one. It `is_repeated` if it is asked
    many times for one answer, as the step of a process is. `Vetting` says what the other arguments mean.
    """

    def __init__(
        self,
        job: Job,
        references: References | None,
        audit: Audit | None,
        changeable: Collection[str] | None = (),
        is_repeated: bool = False,
        may_change_outside: bool = True,
    ) -> None:
        self.job, self._audit = job, audit
        job.is_trusted = references is None
        job.atoms.outside |= references.objects if references else {}
        self._vetting = Vetting(job, references, changeable, may_change_outside) if references else None
        self._vetted = references.helpers if references else [job.function]
        self._is_repeated = is_repeated
        self._few_calls: float = thresholds.FEW_CALLS_EACH if is_repeated else thresholds.FEW_CALLS
        self._calls_before_a_table = thresholds.CALLS_BEFORE_A_TABLE if is_repeated else 0
        self._calls_per_case = 1.0  # as far as has been seen
        self._worlds: Worlds | None = None
        self._pacer = Pacer()
        self._table_has_lost = False  # whether plain calls were less work for the latest exact odds
        self.has_used_a_table = False  # for the latest odds
        self.is_plain = job.vectorised  # whether it may take no shortcut

    @property
    def takes_shortcuts(self) -> bool:
        """Whether many cases cost little more than one."""
        if self.is_plain or (self._vetting and self._vetting.changes_outside):
            return False
        return program_for(self.job.function.__code__, self.job.function.__globals__) is not None

    def odds(self, odds: Odds, cases: Cases) -> Results:
        """Every way that the dice can fall in each case."""
        found = self.guarded(partial(self._odds, odds, cases), cases, odds)
        found.lost = max(found.lost, odds.lost)
        return found

    def tried(self, odds: Odds, cases: Cases, most_work: float) -> Results | None:
        """The table's results for cases that play may never come to, which are not audited yet.

        It is None if anything goes wrong or is too much work, and then all is as it was.
        """
        assert self._worlds is not None and self._worlds.thrower is odds
        work, found = odds.work, None
        self._pacer.begin(most_work, spend=odds.spend)
        with suppress(Exception, Interrupt, GiveUp, SlowerThanPlainPlay):
            found = self._worlds.results(cases)
        if (self._vetting and self._vetting.undid_a_change()) or found is None:
            odds.work, odds.is_spent = work, False
            return None
        return found

    def confirmed(self, odds: Odds, cases: Cases, found: Results) -> Results:
        """As `odds`, for cases whose results were `tried` already."""

        def work() -> Results:
            if not unused:  # the function has turned out to need more care
                return self._odds(odds, cases)
            self._require_a_fit(unused.pop(), cases, is_sample=False, is_main=True)
            return self._in_order(found, cases)

        unused = [found]
        results = self.guarded(work, cases, odds)
        results.lost = max(results.lost, odds.lost)
        return results

    def trials(self, play: PlainPlay, cases: Cases) -> Results:
        """One trial of each case."""
        return self.guarded(partial(self._trials, play, cases), cases)

    def repeated(self, play: PlainPlay, trials: int, trial: plainly.Trial, like: Cases) -> Results:
        """Plain trials of the caller's own, which call the function with cases `like` those."""
        return self.guarded(partial(plainly.repeated, self.job, play, trials, trial), like)

    def guarded(self, work: Callable[[], Found], cases: Cases, odds: Odds | None = None) -> Found:
        """Do some work with the function, and refuse it if it keeps anything between calls."""
        return self._vetting.guarded(work, cases, odds) if self._vetting else work()

    @property
    def _throws_per_play(self) -> float:
        return self._vetting.throws_per_play if self._vetting else 0.0

    @property
    def _calls_per_trial(self) -> float:
        """The work of one plain play. A step of a process or a hook costs more, for making its arguments."""
        for_the_call = _CALLS_PER_TRIAL * (3 if self._is_repeated else 1)
        return for_the_call + _CALLS_PER_THROW * max(self._throws_per_play, 4)

    def _odds(self, odds: Odds, cases: Cases) -> Results:
        few_calls = max(self._few_calls, self._calls_before_a_table if cases.are_numbers else 0)
        if cases.size * self._calls_per_case <= few_calls:
            # Of many answers, the next would take as many calls again.
            most_for_a_call = 40 * few_calls if few_calls == self._few_calls else 2 * thresholds.FEW_CALLS
            is_a_sweep = cases.size >= MANY_CASES and not self._is_repeated
            most_rules = 0 if is_a_sweep else _FEW_RULES if cases.size > 2 else math.inf
            enumeration = _FewWays(odds, 2 * few_calls, cases.size, most_for_a_call, most_rules)
            try:
                return self._enumerated(enumeration, cases)
            except TooManyWays:
                self._calls_per_case = math.inf
            finally:
                self._calls_before_a_table -= enumeration.made
        if self.takes_shortcuts and (found := self._odds_over_worlds(odds, cases)) is not None:
            return found
        if math.isinf(self._calls_per_case):  # so that a refusal comes at once. The estimate may be too high.
            odds.spend(0, cases.size * plainly.ways_per_case(self.job, odds, cases) / 2)
        return self._enumerated(Enumeration(odds), cases)

    def _odds_over_worlds(self, odds: Odds, cases: Cases) -> Results | None:
        """By the table, or by plain calls if those turn out to be less work. None if the table cannot."""
        work = odds.work
        plain_work = self._plain_work(odds, cases) if self._table_has_lost else math.inf
        if math.isinf(plain_work):
            try:
                self._pacer.begin(
                    thresholds.WORK_OF_ANY_TABLE, partial(self._plain_work, odds, cases), odds.spend
                )
                return self._within_its_share(odds, cases)
            except SlowerThanPlainPlay:
                odds.work, plain_work, self._table_has_lost = work, self._pacer.limit, True
        try:  # that was only an estimate
            return self._enumerated(Enumeration(odds, _ESTIMATE_MAY_BE_LOW_BY * plain_work), cases)
        except (TooManyWays, TooLargeError):
            odds.work, odds.is_spent, self._table_has_lost = work, False, False
        self._pacer.begin(math.inf, spend=odds.spend)
        return self._within_its_share(odds, cases)

    def _plain_work(self, odds: Odds, cases: Cases) -> float:
        """About how much work plain calls would be. Infinite if they would not fit the budget."""
        scouted = Odds(odds.scope, odds.budget)
        try:
            ways = cases.size * plainly.ways_per_case(self.job, scouted, cases)
        except (OddsmithError, SplitGrid, Inconsistent):
            return math.inf
        work = ways * self._calls_per_trial
        return work if work < scouted.left - odds.work else math.inf

    def _within_its_share(self, odds: Odds, cases: Cases) -> Results | None:
        """By default, one case of a user's rule gets only a share of what simulating it would cost."""
        is_weighed = (
            self._vetting
            and not self._is_repeated
            and not (self.job.play and self.job.play.solved)  # best play cannot be simulated
            and cases.size == 1
            and odds.budget.calls == AFFORDABLE.calls
        )
        if not is_weighed:
            return self._over_worlds(odds, cases)
        share = _SHARE_FOR_EXACT * DEFAULT_TRIALS * self._calls_per_trial
        work = odds.work
        odds.allowance = min(max(share, _LEAST_FOR_EXACT), _MOST_FOR_EXACT) - odds.budget.calls
        try:
            return self._over_worlds(odds, cases)
        except TooLargeError:
            if not odds.is_spent:
                raise
            odds.work, odds.is_spent = work, False  # plain calls may yet fit the budget
            return None
        finally:
            odds.allowance = 0

    def _enumerated(self, enumeration: Enumeration, cases: Cases) -> Results:
        enumeration.odds.spend(0, cases.size)
        self.has_used_a_table = False
        found = plainly.enumerated(self.job, enumeration, cases)
        self._calls_per_case = enumeration.made / cases.size
        return found

    def _trials(self, play: PlainPlay, cases: Cases) -> Results:
        """By a table with a world for each trial, unless that turns out slower than plain play."""
        if cases.size > thresholds.FEW_TRIALS and self.takes_shortcuts:
            if (found := self.trials_by_table(play, cases, thresholds.SHARE_FOR_A_TABLE)) is not None:
                return found
            self.is_plain |= cases.size > 20 * thresholds.FEW_TRIALS  # with fewer, it may be the overhead
        return self._in_order(plainly.simulated(self.job, play, cases), cases)

    def trials_by_table(self, play: PlainPlay, cases: Cases, share: float) -> Results | None:
        """One trial of each case, or None if a table cannot do that in this `share` of plain play's work.

        It is for a kernel that `takes_shortcuts`, within `guarded`.
        """
        self._pacer.begin(_CALLS_FOR_ANY_TABLE + share * cases.size * self._calls_per_trial)
        try:
            return self._over_worlds(play, cases)
        except SlowerThanPlainPlay:
            return None

    def _over_worlds(self, thrower: Odds | PlainPlay, cases: Cases) -> Results | None:
        """Run the table, and audit its answer. None if the table cannot do it."""
        self._calls_before_a_table = 0
        if self._worlds is None or self._worlds.thrower is not thrower:
            self._worlds = Worlds(self.job, thrower, self._vetted, self._pacer.spend)
        try:
            try:
                found = self._worlds.results(cases)
            except Interrupt as interrupt:
                raise interrupt.error from None
        except (GiveUp, Unfreezable, Inconsistent, RecursionError):
            self.is_plain = True
            return None
        except _PASSED_ON:
            raise
        except Exception as error:
            self.is_plain = True
            line = self._worlds.line_in(self.job.function.__code__.co_filename)
            return self._after_error(
                thrower, cases, with_users_line(self.job.function, error, self.job.fixed, line)
            )
        self.has_used_a_table = True
        self._require_a_fit(found, cases, is_sample=isinstance(thrower, PlainPlay))
        return self._in_order(found, cases)

    def _after_error(self, thrower: Odds | PlainPlay, cases: Cases, error: Exception) -> Results | None:
        """Meet the table's error again in plain calls, which tell of it best, since they know their
        arguments.

        If those are too many, the table's own error is raised.
        """
        if isinstance(thrower, PlainPlay):
            return None
        with suppress(TooLargeError):
            few = type(thrower)(self.job.scope, thrower.budget.with_calls(_CALLS_TO_FIND_AN_ERROR))
            return self._enumerated(Enumeration(few), cases)
        raise error from None

    def _require_a_fit(self, found: Results, cases: Cases, is_sample: bool, is_main: bool = False) -> None:
        """Audit an answer on a user's code. Raises `Mismatch`."""
        if not self._audit or not self._vetting:
            return
        picked = self._audit.cases_to_play(found, cases.size, self._throws_per_play, is_sample, is_main)
        if picked is not None:
            self._vetting.require_no_change()
            plays = plainly.played(self.job, self._audit.player(self.job.scope), cases, picked.tolist())
            self._vetting.require_no_change()
            self._audit.check(found, picked, plays, is_sample)

    def _in_order(self, found: Results, cases: Cases) -> Results:
        """Order the measures as plain calls meet them, so that the headline is the same in either way."""
        if len({names_in(form) for form in found.forms()} - {None}) > 1:
            origins = np.concatenate([batch.origins for batch in found.as_batches() if names_in(batch.form)])
            ending = np.unique(found.choices.rows()[origins] if found.choices.situations else origins)
            picked = ending[: _CASES_FOR_THE_ORDER if cases.names else 1].tolist()
            found.order = plainly.measures_as_met(self.job, cases, picked, len(found.measures()))
        return found
