"""Which of several plans serves a side best.

Plans race on the same dice: all get a few trials, and the better ones more, on fresh dice. The last few are
held against the plan so far. A lead must stand clear of the noise, or in a small fight hold exactly.
The dice are always the same, so a fight has one good plan whatever the seed of the answer.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from oddsmith.combat.battle import FOES, PARTY
from oddsmith.combat.measures import FIGHTS_WON
from oddsmith.combat.pairing import FOES_LP_LEFT, Playable, each_trial
from oddsmith.combat.planning.kinds import Plans, with_plans
from oddsmith.combat.planning.racing import COLUMNS_AT_ONCE, raced
from oddsmith.combat.rosters import Roster
from oddsmith.engine.chance.budget import AFFORDABLE, Budget
from oddsmith.engine.chance.outcomes import UNRESOLVED, VALUE, Array, Marginals
from oddsmith.errors import TooLargeError

_FIRST_SEED = 1 << 200  # beyond any that an answer uses, so the winner is played on fresh dice
_HEATS = ((500, 16), (3000, 4))  # trials, and how many plans go on
_TRIALS_OF_THE_FINAL = 13_000
_SETTLED_EXACTLY = 2  # of the plans in a final
# A plan under which a fight takes this many times as long as usual is taken to stall.
_PATIENCE, _LEAST_USUAL_ROUNDS = 12, 5
_FIGHTERS_AT_FULL_TRIALS, _FEWEST_TRIALS = 12, 50
_SURE = 0.999
_CLEAR_LEAD = 2.5  # standard errors
_SMALL = replace(AFFORDABLE, states=20_000, transitions=400_000)
# Where a side nearly always wins or loses, the LP left show which way is up.
_WEIGHT_OF_LP = 0.001
# A change is worth remembering if it gains this share of the chance to win or to lose, whichever is less.
_WORTH_REMEMBERING, _LEAST_GAIN = 0.002, 1e-5
# Work is counted in turns of one fighter in one trial, so that it is the same on any machine.
_WORK_OF_A_TURN_FOR_ALL_TRIALS, _WORK_OF_A_PLAIN_TURN = 3000, 500
MOST_WORK = 150_000_000


class Fight(Playable, Protocol):
    """What the search needs of a fight, in which both sides go by their lists."""

    rule: Any

    @property
    def rosters(self) -> list[Roster]: ...
    def with_rosters(self, rosters: Sequence[Roster]) -> "Fight": ...
    def marginals(self, budget: Budget) -> Marginals: ...


class Chance(NamedTuple):
    """It is exact if it took no `trials`."""

    value: float
    trials: int


class _Lead(NamedTuple):
    """What a plan gains over one with that `chance`, and the standard `error` of the gain."""

    gain: float
    error: float
    chance: float

    @classmethod
    def of(cls, scores: Array, before: Array) -> "_Lead":
        gains = scores - before
        return cls(gains.mean(), gains.std() / math.sqrt(len(gains)), before.mean())

    @property
    def is_clearly_worse(self) -> bool:
        return self.gain < -_CLEAR_LEAD * self.error

    @property
    def worth_remembering(self) -> float:
        return max(_WORTH_REMEMBERING * min(self.chance, 1 - self.chance), _LEAST_GAIN)

    @property
    def is_clear(self) -> bool:
        return self.gain > max(_CLEAR_LEAD * self.error, self.worth_remembering)

    @property
    def is_no_loss(self) -> bool:
        return self.gain - self.error >= -self.worth_remembering / 2


def _chance(marginals: Marginals, name: str) -> float:
    table = marginals.get(name)
    return float(table.mean(table.columns[VALUE] != 0)[0]) if table else 0.0


class Judge:
    """`tried` has the plans that were played, and `work` what that took."""

    def __init__(self, fight: Fight, share_of_work: float = 1) -> None:
        self._fight, self._seeds, self.battles = fight, itertools.count(_FIRST_SEED + 1), fight.battles
        self._fighters = max(len(battle.fighters) for battle in self.battles)
        self._lp = [
            sum(member.values["lp"] for member in side)
            for side in (self.battles[0].party, self.battles[0].foes)
        ]
        self._exact: dict[tuple[Any, ...], tuple[float, float]] | None = {}
        self.tried: set[tuple[Any, ...]] = set()
        self.work, self.most_work = 0.0, share_of_work * MOST_WORK

    @property
    def is_spent(self) -> bool:
        return self.work > self.most_work

    @cached_property
    def _usual_rounds(self) -> float:
        """How long the longest of the fights takes, by the lists."""
        party, *each_fight = self._fight.rosters[: 1 + len(self._fight.rule.foes)]
        alone = [self._fight.with_rosters([party, foes]) for foes in each_fight]
        rounds = np.array([each_trial(fight, _FEWEST_TRIALS, _FIRST_SEED)["rounds"] for fight in alone])
        return max(float(np.where(np.isfinite(rounds), rounds, 0).mean(axis=1).max()), _LEAST_USUAL_ROUNDS)

    def _played_with(self, plans: Plans) -> Fight:
        self.tried.add(tuple(plans.values()))
        return self._fight.with_rosters(with_plans(self._fight.rule.system, self._fight.rosters, plans))

    def _affordable(self, trials: int) -> int:
        """Fewer for a large fight, and for one that has to be played plainly."""
        share = _FIGHTERS_AT_FULL_TRIALS / (self._fighters * len(self.battles))
        return max(int(trials * min(share, 1) / (1 if self._fight.rule.is_trusted else 10)), _FEWEST_TRIALS)

    def _work_of(self, trials: int) -> float:
        """That of playing one plan."""
        turns = self._fighters * len(self.battles) * self._usual_rounds
        if not self._fight.rule.is_trusted:
            return turns * trials * _WORK_OF_A_PLAIN_TURN
        return turns * (trials + _WORK_OF_A_TURN_FOR_ALL_TRIALS / max(COLUMNS_AT_ONCE // trials, 1))

    def _scores(self, side: int, rivals: Sequence[Plans], trials: int) -> Iterator[Array]:
        """For each trial, about 1 if the side wins and else 0. A fight without an end is won by neither."""
        most_rounds, trials = round(_PATIENCE * self._usual_rounds), self._affordable(trials)
        for found in raced(list(map(self._played_with, rivals)), trials, next(self._seeds), most_rounds):
            self.work += self._work_of(trials)
            margin = found["lp_left"] / self._lp[PARTY] - found[FOES_LP_LEFT] / self._lp[FOES]
            margin = _WEIGHT_OF_LP * (margin + found.get(FIGHTS_WON, 0))
            is_lost = ~found["win"] & (found[UNRESOLVED] == 0)
            yield found["win"] + margin if side == PARTY else is_lost - margin

    def _exact_chance(self, side: int, plans: Plans) -> float | None:
        """None once a fight has turned out too large."""
        if self._exact is not None and (key := tuple(plans.values())) not in self._exact:
            known, self._exact = self._exact, None
            with suppress(TooLargeError):
                marginals = self._played_with(plans).marginals(_SMALL)
                win = _chance(marginals, "win")
                self._exact = known | {key: (win, 1 - win - _chance(marginals, UNRESOLVED))}
        return None if self._exact is None else self._exact[key][side == FOES]

    def _leads(self, side: int, now: Plans, others: Sequence[Plans]) -> list[tuple[_Lead, Plans]]:
        """That of each of the others over the plans as they are now."""
        before, *after = self._scores(side, [now, *others], _TRIALS_OF_THE_FINAL)
        return [(_Lead.of(own, before), plans) for own, plans in zip(after, others, strict=True)]

    def _settled(self, side: int, now: Plans, other: Plans, lead: _Lead) -> _Lead:
        """The exact lead, if the simulated one leaves doubt and the fight is small."""
        if abs(lead.gain) < _CLEAR_LEAD * lead.error:
            before, after = self._exact_chance(side, now), self._exact_chance(side, other)
            if before is not None and after is not None:
                return _Lead(after - before, 0, before)
        return lead

    def _finalists(self, side: int, now: Plans, others: Sequence[Plans]) -> Sequence[Plans]:
        """Those that are clearly worse drop out. Of plans whose trials all go alike, the first goes on."""
        for trials, places in _HEATS:
            if not others or (len(others) <= places and trials == _HEATS[0][0]):
                continue
            scores, distinct = self._scores(side, [now, *others], trials), dict[int, tuple[_Lead, Plans]]()
            before = next(scores)
            for plans, own in zip(others, scores, strict=True):
                distinct.setdefault(hash(own.tobytes()), (_Lead.of(own, before), plans))
            distinct.pop(hash(before.tobytes()), None)
            ranked = sorted(distinct.values(), key=lambda pair: -pair[0].gain)
            others = [plans for lead, plans in ranked if not lead.is_clearly_worse][:places]
        return others

    def is_sure_to_win(self, side: int, plans: Plans) -> bool:
        (scores,) = self._scores(side, [plans], _HEATS[-1][0])
        return bool(scores.round().mean() >= _SURE)

    def can_race(self, rivals: int) -> int:
        """How many of so many plans the work that is left is enough for."""
        return min(
            rivals, max(int((self.most_work - self.work) / self._work_of(self._affordable(_HEATS[0][0]))), 0)
        )

    def winner(self, side: int, now: Plans, others: Sequence[Plans]) -> Plans | None:
        """The best of the others, if it is clearly better than the plans as they are now."""
        if not (finalists := self._finalists(side, now, others)):
            return None
        leads = sorted(self._leads(side, now, finalists), key=lambda pair: -pair[0].gain)
        hopefuls = (pair for pair in leads[:_SETTLED_EXACTLY] if pair[0].gain > 0)
        return next(
            (plans for lead, plans in hopefuls if self._settled(side, now, plans, lead).is_clear), None
        )

    def first_as_good(self, side: int, now: Plans, others: Sequence[Plans]) -> Plans | None:
        """The first of the others that loses nothing worth remembering."""
        leads = self._leads(side, now, others) if others else ()
        return next(
            (plans for lead, plans in leads if self._settled(side, now, plans, lead).is_no_loss), None
        )

    def win(self, plans: Plans) -> Chance:
        """The party's chance, on dice that the search has not seen."""
        fight = self._played_with(plans)
        with suppress(TooLargeError):
            return Chance(_chance(fight.marginals(_SMALL), "win"), 0)
        trials = self._affordable(_TRIALS_OF_THE_FINAL)
        return Chance(float(each_trial(fight, trials, _FIRST_SEED)["win"].mean()), trials)
