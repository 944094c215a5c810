"""The search behind `tactics=good`: hill climbing over simple plans.

It starts from the lists in the rosters, and takes the best single change for as long as one clearly helps.
Orders of actions and of targets come first, since they are few and gain most. Provisos follow, unless
the side is sure to win already. At the end, whatever has become needless is taken out again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from oddsmith import progress
from oddsmith.combat.planning.judging import Fight, Judge
from oddsmith.combat.planning.kinds import FighterKind, Plans, kinds_in
from oddsmith.combat.planning.neighbours import Neighbours
from oddsmith.combat.plans import Plan
from oddsmith.errors import OddsmithError
from oddsmith.text.language import phrase, say

_PLANNING = phrase("Searching for a plan")
_MOST_PASSES = 6  # over the kinds of a side
# Where both sides plan, each answers the other's plan this often.
_REPLIES = 2
_Changes = Callable[[Plans], Iterable[Plans]]


@dataclass(frozen=True)
class Found:
    """The `plans` for some sides, the best of the `tried`. Unless it `is_complete`, it was cut short."""

    plans: Plans
    tried: int
    is_complete: bool


def _for_one(
    kind: FighterKind, changes: Callable[[FighterKind, Plan], Iterable[Plan]], now: Plans
) -> Iterator[Plans]:
    return ({kind: plan} for plan in changes(kind, now[kind]))


class _Search:
    def __init__(self, fight: Fight, sides: Sequence[int], share_of_work: float) -> None:
        self._judge, system = Judge(fight, share_of_work), fight.rule.system
        self._neighbours = Neighbours(system, self._judge.battles)
        self._plans = {kind: kind.listed for kind in kinds_in(system, fight.rosters) if kind.side in sides}
        self._races, self._is_complete = 0, True

    def _kinds(self, side: int) -> list[FighterKind]:
        return [kind for kind in self._plans if kind.side == side]

    def _candidates(self, changes: _Changes) -> list[Plans]:
        """The plans after each of the changes, the simplest first."""
        distinct = {
            tuple(plans.values()): plans
            for change in changes(self._plans)
            for plans in [{**self._plans, **change}]
        }
        distinct.pop(tuple(self._plans.values()), None)
        return sorted(distinct.values(), key=lambda plans: sum(map(self._neighbours.size_of, plans.values())))

    def _announce(self) -> None:
        """How many races there will be is not known, so the share nears 1 as they go on."""
        self._races += 1
        expected = 6 * len(self._plans)
        progress.announce(
            _PLANNING,
            max(self._races / (self._races + expected / 2), self._judge.work / self._judge.most_work),
        )

    def _climb(self, side: int, ways: Sequence[_Changes]) -> None:
        """Go round the ways of changing the plans, until none of them has helped since the last that did."""
        in_vain = 0
        for changes in [*ways] * _MOST_PASSES:
            if self._judge.is_spent:
                self._is_complete = False
                break
            candidates = self._candidates(changes)
            affordable = candidates[: self._judge.can_race(len(candidates))]
            self._is_complete &= len(affordable) == len(candidates)
            winner = self._judge.winner(side, self._plans, affordable)
            self._plans, in_vain = (dict(winner), 0) if winner else (self._plans, in_vain + 1)
            self._announce()
            if in_vain == len(ways) or (winner and self._judge.is_sure_to_win(side, winner)):
                break

    def _simplify(self, side: int) -> None:
        for kind in self._kinds(side):
            changes = partial(_for_one, kind, lambda _, plan: self._neighbours.simplified(plan))
            while not self._judge.is_spent:
                if not (simpler := self._judge.first_as_good(side, self._plans, self._candidates(changes))):
                    break
                self._plans = dict(simpler)

    def improve(self, side: int) -> None:
        near = self._neighbours

        def any_change(kind: FighterKind, plan: Plan) -> Iterable[Plan]:
            return chain(near.reordered(kind, plan), near.simplified(plan), near.with_a_proviso(kind, plan))

        for changes in (near.reordered, any_change):
            of_each_kind = [partial(_for_one, kind, changes) for kind in self._kinds(side)]
            self._climb(side, [*of_each_kind, partial(near.with_common_targets, side)])
            if self._judge.is_sure_to_win(side, self._plans):
                break
        self._simplify(side)

    def found(self) -> Found:
        return Found(self._plans, max(len(self._judge.tried), 1), self._is_complete)


@progress.leading(_PLANNING)
def good_plans(fight: Fight, sides: Sequence[int], share_of_work: float = 1) -> Found:
    """For these sides. Any other goes by its lists meanwhile."""
    if not (system := fight.rule.system).has_action_column:
        raise OddsmithError(
            say(
                "{system}: a plan goes into the column 'actions', so rename your field of that name",
                system=system.name,
            )
        )
    search = _Search(fight, sides, share_of_work)
    for side in [*sides] * (_REPLIES if len(sides) > 1 else 1):
        search.improve(side)
    return search.found()
