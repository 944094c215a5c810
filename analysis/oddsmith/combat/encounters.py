"""A party and its foes as a rule, so that a fight can be swept, solved and compared like any other.

`setups.py` turns the settings into battles. Here those get their odds: exactly or by simulation, through the
hooks' tables; or by plain play, if the tables fail their audit.
"""

import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from oddsmith.combat.audit import Audits
from oddsmith.combat.battle import PARTY, Battle
from oddsmith.combat.conditional import exact as conditional
from oddsmith.combat.conditional import trials as single_trials
from oddsmith.combat.conditional.names import CharacterNames
from oddsmith.combat.counting import play_and_count
from oddsmith.combat.exact.engine import ExactEngine
from oddsmith.combat.measures import FIGHTS_WON, party_name
from oddsmith.combat.outcome import FightResult
from oddsmith.combat.plain import trials as plain_play
from oddsmith.combat.planning.fight_plan import FightPlan, plan_of_a_fight
from oddsmith.combat.planning.kinds import with_plans
from oddsmith.combat.planning.search import FoundPlans, good_plans
from oddsmith.combat.referee import Referee
from oddsmith.combat.rosters import Roster
from oddsmith.combat.setups import FightRule, FightSetup
from oddsmith.combat.simulated.engine import SimulatedEngine, leaving_out_the_unlisted
from oddsmith.combat.strikes import odds_of_a_strike
from oddsmith.combat.tables.hooks import Unlisted
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.combat.tactics import GOOD, LISTED, sides_playing
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.chance.budget import AFFORDABLE, UTMOST, Budget
from oddsmith.engine.chance.means import Means
from oddsmith.engine.chance.outcomes import Marginals, Outcomes
from oddsmith.engine.results.conditions import Given
from oddsmith.engine.results.provenance import Provenance
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.rules.ruleset import Scope
from oddsmith.errors import NoBestPlayError, OddsmithError, TooLargeError
from oddsmith.text.language import say, translated

# A block of trials is played at once, so these bound the memory of a simulation.
_MOST_TRIALS_IN_A_BLOCK, _MOST_FIGHTERS_IN_A_BLOCK = 1 << 18, 1 << 21
_Found = TypeVar("_Found")


class Encounter(FightRule):
    """The rule behind `encounter(party, foes)`. `column_of` is as for `FightRule`.

    Its tables and audits serve one question, such as a sweep or a search. The next one takes it `afresh`.
    """

    is_just_read = False  # for the question that comes next, which then need not read the class again

    def __init__(
        self,
        system: Any,
        party: Roster,
        foes: Sequence[Roster],
        column_of: Callable[[str], str | None] | None = None,
    ) -> None:
        super().__init__(FightNode, system, party, foes, column_of)
        self.audits, self._column_of = Audits(), column_of
        self.good_plans: dict[Any, FoundPlans] = {}  # by the settings
        self._token = secrets.token_hex(16)  # by which a worker knows it again

    def measures(self) -> dict[str, bool]:
        """Returns the measures, and whether each is an event.

        Of the system's own, it knows only those that the party has as it starts.
        """
        node, own = self.converted_and_bound({}), {}
        battle = node.battles[0]
        with suppress(OddsmithError), node.tables() as tables:  # they need make sense only after a fight
            own = tables.measures(np.unique(battle.fresh(tables, PARTY).states))
        party = {party_name(name): values.dtype == bool for name, values in own.items()}
        of_a_row = {FIGHTS_WON: False} if len(self.foes) > 1 else {}
        return {"win": True, "rounds": False, **party, "party_out": True, "lp_left": False, **of_a_row}

    @property
    def is_trusted(self) -> bool:
        return not self.audits.misfit

    def audit(self, nodes: Iterable["FightNode"]) -> None:
        """Audits the tables on these fights too, besides the one that they were first used for."""
        for node in nodes if self.audits.wants_more(self.system) else ():
            battles = node.battles
            with node.tables() as tables:
                self.audits.check(tables, battles)

    def afresh(self) -> Definition:
        """Returns the encounter with its class read anew, and nothing kept from an earlier question."""
        if self.is_just_read:
            self.is_just_read = False
            return self
        fresh = Encounter(self.system.fighter, self.party, self.foes, self._column_of)
        return fresh.of_edition(self.edition) if self.edition else fresh

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self.edition:
            return super().__reduce_ex__(protocol)
        return _arrived, (self._token, self.audits, self.system, self.party, self.foes, self._column_of)


_latest: dict[str, Encounter] = {}


def _arrived(token: str, audits: Audits, *parts: Any) -> Encounter:
    """Unpickles an encounter. A worker keeps its latest one, so that its tables serve the next task too."""
    if (found := _latest.get(token)) is None:
        _latest.clear()
        found = _latest[token] = Encounter(*parts)
    found.audits.misfit = found.audits.misfit or audits.misfit
    return found


class FightNode(FightSetup):
    """A fight that is set up, with the ways to get its odds. It is what calling an Encounter gives."""

    rule: Encounter

    @cached_property
    def planned_rosters(self) -> list[Roster]:
        """The rosters, with the lists of actions that `tactics=good` has found."""
        if GOOD not in self.tactics:
            return self.rosters
        return with_plans(self.rule.system, self.rosters, self._good_plans.plans)

    @cached_property
    def _good_plans(self) -> FoundPlans:
        """The plans for `tactics=good`. The rule keeps them, since each block of trials has its own node."""
        known = {} if self._is_a_variant else self.rule.good_plans
        if (key := self.key[1:]) not in known:
            known[key] = good_plans(self.as_listed(), sides_playing(GOOD, self.tactics))
        return known[key]

    @cached_property
    def plan(self) -> FightPlan | None:
        """What to say of the plan, unless both sides go by their lists."""
        if self.tactics == (LISTED, LISTED) or not self.rule.system.has_action_column:
            return None
        good = self._good_plans if GOOD in self.tactics else None
        return plan_of_a_fight(self.as_listed(), self.tactics, good)

    def entered(self) -> Scope:
        scope = super().entered()
        if self.rule.audits.misfit:
            self.usage().cautions[self.rule.audits.note] = None
        return scope

    def work_out(self, budget: Budget) -> Outcomes:
        raise OddsmithError(say("a fight cannot be used as a die or inside another rule"))

    def tally(self, trials: int, rng: Generator) -> Outcomes:
        raise OddsmithError(say("a fight cannot be used as a die or inside another rule"))

    def marginals(self, budget: Budget) -> Marginals:
        """Returns the exact distribution of each measure, or raises TooLargeError."""
        if self._has_best_play and budget != UTMOST:
            budget = AFFORDABLE  # a smaller one saves nothing, with no simulation to fall back on
        try:
            return self._worked_out(budget)
        except TooLargeError:
            if not self._has_best_play:
                raise
        refusal = say("fight: too many states for {setting}=best.", setting=self._best_setting)
        further = [] if budget == UTMOST else [say("--method exact goes further.")]
        raise NoBestPlayError(" ".join([refusal, *further, self._instead_of_best()]))

    def _instead_of_best(self) -> str:
        if self._best_setting == "party.targeting":
            return say("--advise finds a good order of targets in a fight of any size.")
        return say("{setting}=good finds a good plan in a fight of any size.", setting=self._best_setting)

    def marginals_given(self, given: Given, budget: Budget) -> Marginals:
        """Returns the exact distribution of each measure, among the fights in which a condition holds."""
        if self._has_best_play:
            raise OddsmithError(
                say(
                    "fight: best play cannot be put under a condition. --advise finds a good order of "
                    "targets, which can"
                )
            )
        return self._worked_out(budget, given)

    def trials(self, trials: int, rng: Generator) -> single_trials.FightTrials:
        """Simulates the fight, and keeps each single trial."""
        by_tables = partial(single_trials.by_tables, self.battles, trials, rng)
        return self.played(trials, rng, by_tables, single_trials.plainly)

    def measures_to_ask(self, marginals: Marginals) -> list[str]:
        return CharacterNames(self.battles).to_ask(marginals)

    def _worked_out(self, budget: Budget, given: Given | None = None) -> Marginals:
        """Works the fight out. With the utmost budget, a hook that proves too large gets that budget too."""
        self.entered()
        try:
            return self._by_tables(budget, given, utmost=False)
        except Unlisted:
            if budget != UTMOST:
                raise
        return self._by_tables(budget, given, utmost=True)

    def _by_tables(self, budget: Budget, given: Given | None, utmost: bool) -> Marginals:
        """Works the fight out by the hooks' tables. If those fail their audit, there are no exact odds."""
        battles, audits = self.battles, self.rule.audits
        if not audits.misfit:
            with self.tables(utmost) as tables:
                if given:
                    found = conditional.marginals_given(battles, given, budget, tables)
                else:
                    found = play_and_count(battles, ExactEngine(tables, budget))
                if self.audit(tables):
                    return found
        refusal = NoBestPlayError if self._has_best_play else TooLargeError
        raise refusal(say("{misfit} So it can only be simulated", misfit=translated(audits.misfit)))

    def audit(self, tables: Tables) -> bool:
        """Tells whether the tables can be trusted. They are audited when they are first used."""
        if not tables.is_audited:
            self.rule.audits.check(tables, self.battles)
        return not self.rule.audits.misfit

    def means(self, budget: Budget) -> Means:
        return Means.of_marginals(self.marginals(budget))

    def battles_to_play(self) -> list[Battle]:
        """Returns the battles for a simulation or a replay. Best play has neither, and is refused."""
        self.entered()
        if self._has_best_play:
            refusal = say(
                "{setting}=best is worked out exactly, and cannot be simulated or replayed.",
                setting=self._best_setting,
            )
            raise NoBestPlayError(f"{refusal} {self._instead_of_best()}")
        return self.battles

    def played(
        self,
        trials: int,
        rng: Generator,
        by_tables: Callable[[Tables, set[str]], _Found],
        plainly: Callable[[list[Battle], Referee, int, Generator], _Found],
    ) -> _Found:
        """Returns what `by_tables` gives; or if the tables fail their audit, what `plainly` does.

        `by_tables` also gets the hooks that have too many outcomes for a table.
        """
        battles, start = self.battles_to_play(), rng.bit_generator.state
        with self.tables() as tables:
            if not self.rule.audits.misfit:
                found = leaving_out_the_unlisted(tables, rng, by_tables)
                if self.audit(tables):
                    return found
            rng.bit_generator.state = start
            self.entered()  # which now says so
            context = tables.context
            return plainly(
                battles, Referee(context.system, context.settings, PlainPlay(context.scope, rng)), trials, rng
            )

    def counts(self, trials: int, rng: Generator) -> Marginals:
        """Simulates the fight, and returns how many trials had each value of each measure."""

        def by_tables(tables: Tables, unlisted: set[str]) -> Marginals:
            return play_and_count(self.battles, SimulatedEngine(tables, trials, rng, unlisted))

        return self.played(trials, rng, by_tables, plain_play.counts)

    @property
    def block(self) -> int:
        fighters = max(len(battle.fighters) for battle in self.battles)
        return min(_MOST_TRIALS_IN_A_BLOCK, _MOST_FIGHTERS_IN_A_BLOCK // fighters)

    def result(self, marginals: Marginals, provenance: Provenance) -> FightResult:
        return FightResult(marginals, provenance, self)

    def strike_odds(self, attacker: int, victim: int) -> dict[int, float]:
        """Returns the chance of each amount of LP that one usual attack takes, as the last fight starts."""
        if misfit := self.rule.audits.misfit:
            raise TooLargeError(translated(misfit))
        battle = self.battles[-1]
        with self.tables() as tables:
            return odds_of_a_strike(tables, battle, attacker, victim)
