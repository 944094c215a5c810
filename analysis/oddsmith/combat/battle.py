"""One fight's sides and settings, and what is left of them afterwards."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.combat.actions import Action
from oddsmith.combat.fields import PLACE
from oddsmith.combat.plans import ListEntry, Plan, Proviso
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.combat.tactics import BEST, LISTED
from oddsmith.combat.targeting import Order, Policy
from oddsmith.engine.chance.budget import AFFORDABLE
from oddsmith.engine.chance.outcomes import VALUE, Array
from oddsmith.engine.rolls import Roll, node_of

PARTY, FOES = 0, 1
SIDES = ("party", "foes")
LEAST_THROWN_LP = 1


@dataclass(frozen=True, eq=False)
class ThrownLP:
    """LP that a roster gives as `dice`. For each total, there are its chance and the fields to start with."""

    dice: Roll
    chances: Mapping[int, float]
    starts: Mapping[int, Mapping[str, Any]]

    @staticmethod
    def chances_of(dice: Roll) -> dict[int, float]:
        """Returns the chance of each number of LP that these dice give."""
        node = node_of(dice)
        odds, chances = node.odds(AFFORDABLE), defaultdict[int, float](float)
        totals = node.measure_in(odds.columns, VALUE)[:, 0].tolist()
        for total, chance in zip(totals, odds.probabilities[:, 0].tolist(), strict=True):
            chances[max(total, LEAST_THROWN_LP)] += chance
        return dict(chances)

    def values_for(self, total: int) -> Mapping[str, Any]:
        """Returns the fields for a thrown total. An exploding die's far tail counts as the highest listed."""
        return self.starts[min(max(total, LEAST_THROWN_LP), max(self.starts))]


@dataclass(frozen=True, eq=False)
class Member:
    """One fighter of a side, with the `values` of its fields as it starts, and its list of actions.

    It is the `number`th of those whom the roster calls `row`, and `name` is what results call it, as in "Rat
    2". If its LP are thrown, `values` are those of the likeliest throw.
    """

    name: str
    row: str
    number: int
    side: int
    values: Mapping[str, Any]
    thrown_lp: ThrownLP | None
    plan: Plan

    @property
    def lp_dice(self) -> Roll | None:
        return self.thrown_lp.dice if self.thrown_lp else None


@dataclass(frozen=True)
class Move:
    """A step of a fighter's list, as it is made in one battle. `policy` is its own way to pick targets."""

    action: Action
    provisos: tuple[Proviso, ...] = ()
    policy: Policy | None = None

    @cached_property
    def costs(self) -> list[Proviso]:
        """The action's cost, as provisos that the fighter has enough."""
        return [Proviso(field, ">=", amount, is_a_cost=True) for field, amount in self.action.cost.items()]

    @cached_property
    def demands(self) -> list[Proviso]:
        """The provisos that must hold whoever the target is, costs included."""
        return [*self.costs, *(proviso for proviso in self.provisos if not proviso.of_target)]

    @cached_property
    def wishes(self) -> list[Proviso]:
        """The provisos that a target must meet. For an action on all, it is enough that one target does."""
        return [proviso for proviso in self.provisos if proviso.of_target]


def starts_of(tables: Tables, member: Member) -> tuple[Array, Array]:
    """Returns the states that a fighter may start in, and their chances."""
    thrown = member.thrown_lp
    chances = thrown.chances if thrown else {0: 1.0}
    rows = [tables.context.coded(thrown.starts[lp] if thrown else member.values) for lp in chances]
    return tables.number(np.array(rows, np.int64)), np.array(list(chances.values()))


@dataclass(frozen=True, eq=False)
class Battle:
    """One fight, with its fighters lined up. They are numbered through both sides, the party first.

    `order` is "roll", "party" or "foes". `policies` and `tactics` are by the side that acts. Unless the fight
    `is_first`, the party comes to it from another. It `is_in_a_row` even if the row has been cut short to
    this one fight.
    """

    party: Sequence[Member]
    foes: Sequence[Member]
    order: str
    policies: tuple[Policy, Policy]
    system_actions: Mapping[str, Action]
    is_first: bool = True
    is_in_a_row: bool = False
    tactics: tuple[str, str] = (LISTED, LISTED)
    counts_uses: bool = False

    @cached_property
    def throwing_lp(self) -> list[int]:
        """The fighters who throw their LP as this fight starts."""
        new = range(0 if self.is_first else len(self.party), len(self.fighters))
        return [fighter for fighter in new if self.fighters[fighter].thrown_lp]

    @cached_property
    def fighters(self) -> list[Member]:
        return [*self.party, *self.foes]

    @cached_property
    def sides(self) -> tuple[range, range]:
        """The numbers of the party's fighters, and those of the foes."""
        return range(len(self.party)), range(len(self.party), len(self.fighters))

    def _move(self, side: int, step: ListEntry) -> Move:
        action = self.system_actions[step.action]
        targets = (self.party, self.foes)[1 - side if action.is_against_foes else side]
        names = [target.row for target in targets]
        setting = step.targets if isinstance(step.targets, str) else Order.of(step.targets)
        return Move(action, step.provisos, Policy.of(setting, names) if setting else None)

    @cached_property
    def _plans(self) -> dict[tuple[int, Plan], int]:
        plans = dict.fromkeys((fighter.side, fighter.plan) for fighter in self.fighters)
        return {plan: number for number, plan in enumerate(plans)}

    @cached_property
    def lists(self) -> list[list[Move]]:
        """The distinct lists of actions. Best play gets a list's actions, without provisos and targets."""
        lists = []
        for side, plan in self._plans:
            steps = map(ListEntry, plan.actions) if self.tactics[side] == BEST else plan.steps
            lists.append([self._move(side, step) for step in steps])
        return lists

    @cached_property
    def list_of(self) -> Array:
        """Which of the `lists` each fighter has."""
        return np.array([self._plans[fighter.side, fighter.plan] for fighter in self.fighters])

    @cached_property
    def actions(self) -> list[Action]:
        """The actions that anyone has on a list."""
        return list(dict.fromkeys(move.action for moves in self.lists for move in moves))

    def usual_attack(self, fighter: int) -> Action | None:
        """Returns the last action against foes on a fighter's list, which is what it falls back on."""
        for move in reversed(self.lists[int(self.list_of[fighter])]):
            if move.action.is_against_foes and move.action.power != "unleash":
                return move.action
        return None

    @property
    def has_links(self) -> bool:
        """Whether a fighter may come to hold another in a field."""
        return bool(self.foes[0].values.get(PLACE))

    @cached_property
    def has_best_play(self) -> bool:
        return BEST in (*self.tactics, self.policies[PARTY].name)

    def side_of(self, fighter: int) -> int:
        return self.fighters[fighter].side

    @cached_property
    def fixed_order(self) -> list[int] | None:
        """The fighters in the order of their turns, or None if initiative is rolled."""
        party, foes = self.sides
        return {"party": [*party, *foes], "foes": [*foes, *party]}.get(self.order)

    def first_in(self, order: Array | None) -> Array | int:
        """Returns who goes first. If initiative was rolled, `order` has a row for each place in it."""
        return self.fixed_order[0] if self.fixed_order else np.asarray(order)[0]

    @cached_property
    def opposite(self) -> Array:
        """Each fighter's enemy in the same roster place, or -1."""
        opposite, pairs = np.full(len(self.fighters), -1), np.array([*zip(*self.sides, strict=False)])
        opposite[pairs] = pairs[:, ::-1]
        return opposite

    def results(self, up: Array) -> tuple[Array, Array, Array]:
        """Returns by column whether the party has won, has lost, or neither. `up` has a row per fighter."""
        ours, theirs = (np.asarray(up[side.start : side.stop].any(axis=0)) for side in self.sides)
        return ours & ~theirs, ~ours, ours & theirs

    def fresh(self, tables: Tables, side: int) -> "SideStates":
        """Returns a side as its roster has it, in one column of weight 1."""
        members = (self.party, self.foes)[side]
        # Both sides are numbered at once, so that the tables can guess at all who will meet.
        distinct = {id(member.values): member.values for member in self.fighters}  # namesakes share theirs
        rows = [tables.context.coded(values) for values in distinct.values()]
        state_of = dict(zip(distinct, tables.number(np.array(rows, np.int64)).tolist(), strict=True))
        return SideStates(
            np.array([[state_of[id(member.values)]] for member in members], np.intp), np.ones(1)
        )


@dataclass(frozen=True)
class SideStates:
    """A side in many columns. `states` has a row per fighter, and `weights` are chances or counts of trials.

    `trials` has each column's trial, where single trials are followed. In a simulated row of fights, `dealt`
    has the LP that each fighter has dealt so far.
    """

    states: Array
    weights: Array
    trials: Array | None = None
    dealt: Array | None = None

    @classmethod
    def joined(cls, parts: Sequence["SideStates"]) -> "SideStates":
        """Returns the columns of all parts together, without their trials' numbers."""
        dealt = [part.dealt for part in parts if part.dealt is not None]
        return cls(
            np.hstack([part.states for part in parts]),
            np.concatenate([part.weights for part in parts]),
            dealt=np.hstack(dealt) if dealt else None,
        )

    def take(self, columns: Array) -> "SideStates":
        trials, dealt = (None if kept is None else kept[..., columns] for kept in (self.trials, self.dealt))
        return SideStates(self.states.take(columns, axis=1), self.weights[columns], trials, dealt)

    def weighted(self, weights: Array) -> "SideStates":
        """Returns the same states with other weights, leaving out the columns that have none."""
        possible = np.flatnonzero(weights)
        return SideStates(self.states[:, possible], weights[possible].astype(float))

    @property
    def weight(self) -> float:
        return float(self.weights.sum())


@dataclass(frozen=True)
class Aftermath:
    """How one fight went. All weights are on the scale of those that the party came with.

    The party has `won` or `lost`; or the fight is known to be `endless`; or it was `cut_off`, though it might
    have ended. `foes` has them in the first three cases. `tail` is a negligible rest that was not followed.

    `ended[t]` is the weight that ended in round t, and `standing[t, fighter]` that with the fighter not out
    after t rounds. Per fighter, `dealt` has amounts of LP and their weights; or if exact, the weighted sum.
    """

    won: SideStates
    lost: SideStates
    endless: SideStates
    cut_off: SideStates
    foes: SideStates
    foes_cut_off: SideStates
    ended: Array
    standing: Array
    dealt: Sequence[tuple[Array, Array]] | Array
    tail: float = 0.0
    used: Array | None = None  # by each of `battle.actions` and by fighter; if simulated, by trial too
    rounds: Array | None = None  # by the trial's number, where single trials are followed
