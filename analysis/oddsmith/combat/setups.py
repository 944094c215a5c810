"""Setting a fight up: from a system, rosters and settings to the battles that the engines play.

`FightRule` knows what can be set, and `FightSetup` is one choice of those settings. `encounters.py` builds on
both, and gets the odds.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice
from typing import Any, Self

from oddsmith.combat.battle import FOES, PARTY, SIDES, Battle
from oddsmith.combat.changes import ColumnChange, ColumnSettings, changed
from oddsmith.combat.lineup import check_settings, lined_up
from oddsmith.combat.list_checks import absent_targets, check_both_can_act
from oddsmith.combat.roles import BETWEEN_FIGHTS, HOOKS
from oddsmith.combat.rosters import Roster, RosterRow
from oddsmith.combat.settings import MAX_FIGHTS, READINGS, between_fights, fight_settings
from oddsmith.combat.system import System, system_of
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.combat.tables.table_cache import TableCache
from oddsmith.combat.tactics import BEST, GOOD, LISTED
from oddsmith.combat.targeting import (
    Policy,
    policies_for,
)
from oddsmith.engine import Roll
from oddsmith.engine.calls.keys import key_of
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.engine.rules.declarations import Declared
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.rules.parameters import Parameter
from oddsmith.engine.rules.ruleset import Ruleset, Scope
from oddsmith.errors import OddsmithError
from oddsmith.text.language import phrase, say

TARGETS_ASSUMED = "Targets are picked by a fixed policy."
LP_THROWN = phrase("LP that are dice are thrown for each fighter, and are at least 1.")


def _fight() -> None:
    """The fighters take turns until a side is out."""


class FightRule(Definition):
    """A system and its rosters as a rule, whose parameters are all that can be set in their fights.

    Those are the settings of every fight, the readings and constants `of_the_system`, and the settings that
    change the rosters' `columns`. `column_of` gives the column that a word such as HP stands for, if any.
    """

    def __init__(
        self,
        node_type: type["FightSetup"],
        system: Any,
        party: Roster,
        foes: Sequence[Roster],
        column_of: Callable[[str], str | None] | None,
    ) -> None:
        if not 1 <= len(foes) <= MAX_FIGHTS:
            raise OddsmithError(
                say("a fight needs from 1 roster of foes to the limit of {limit}", limit=MAX_FIGHTS)
            )
        self.system: System = system_of(system)
        self.party, self.foes = party, foes
        self.table_cache = TableCache(self.system)
        self.policies = policies_for(self.system.hooks)
        self.of_the_system = self.system.parameters()
        self.between_fights = between_fights(self.system)
        self.columns = ColumnSettings(self.system, party, foes, column_of)
        self._unread: dict[frozenset[str], set[str]] = {}
        hooks = [name for name in HOOKS if len(foes) > 1 or name not in BETWEEN_FIGHTS]
        assumes = (TARGETS_ASSUMED, *self.system.assumptions(hooks))
        super().__init__(_fight, node_type, Declared(assumes=assumes), "fight", self._all_parameters())

    def _all_parameters(self) -> dict[str, Parameter]:
        """Returns the parameters in the order in which they are listed, the readings first."""
        settings = fight_settings(self.system, self.columns.names, len(self.foes))
        of_columns = {parameter.name: parameter for parameter in self.columns.parameters()}
        for name in (settings.keys() | of_columns.keys()) & self.of_the_system.keys():
            raise OddsmithError(
                say(
                    "{system}: '{name}' is a setting of every fight; rename yours",
                    system=self.system.name,
                    name=name,
                )
            )
        settings = {name: replace(setting, positional=False) for name, setting in settings.items()}
        readings = {name: settings[name] for name in READINGS} | self.of_the_system
        return readings | {"fights": settings["fights"]} | of_columns | settings

    @cached_property
    def _named_rules(self) -> list[Definition]:
        return self.system.rules()

    def parameter(self, name: str) -> Parameter:
        """Returns a parameter. `Oger.lp` may also be written `foes.Oger.lp`, `oger.LP` or `Oger_lp`."""
        if name not in self.parameters:
            name = self.columns.spelt_out(name, self.own)
        return super().parameter(name)

    def idle(self, given: Container[str]) -> Sequence[str]:
        return () if len(self.foes) > 1 or "fights" in given else self.between_fights

    def read_by_other_actions(self, actions: frozenset[str]) -> set[str]:
        """Returns the readings and constants that do not count if the fighters have only these actions."""
        if actions not in self._unread:
            is_all = len(actions) == len(self.system.actions)
            read = self.of_the_system if is_all else self.system.parameters(self.system.hooks_for(actions))
            self._unread[actions] = self.of_the_system.keys() - read
        return self._unread[actions]

    def entries_changed_by(self, setting: str) -> list[RosterRow]:
        """Returns the rosters' rows that a setting such as `foes.lp` reaches. Other settings reach none."""
        if (change := self.columns.changes.get(setting)) is None:
            return []
        rosters = [self.party] if change.side == PARTY else self.foes
        return [entry for roster in rosters for entry in roster.entries if change.reaches(change.side, entry)]


class FightSetup(RuleNode):
    """A fight, or a row of fights, under one choice of settings.

    A *variant* is a copy with other rosters or tactics, which advice and the search for a plan make. It
    shares its rule's tables, and cannot be sent to a worker.
    """

    rule: FightRule
    _is_a_variant = _counts_uses = False

    def __init__(self, rule: FightRule, given: Mapping[str, Any], outer: Scope, is_inner: bool) -> None:
        super().__init__(rule, given, outer, is_inner)
        self.is_in_a_row, self.fights = self.arguments["fights"] is not None, self.arguments["fights"] or 1
        for name in () if self.is_in_a_row else rule.between_fights:
            if name in given and not rule.own[name].is_default(given[name]):
                raise OddsmithError(
                    say(
                        "{setting} counts only between fights. Add fights=2, or another roster of foes",
                        setting=name,
                    )
                )
            self._ruled.pop(name, None)  # so that the result does not name it

    @cached_property
    def _ruleset_of_hooks(self) -> Ruleset:
        """The ruleset without what only sets the fight up. Fights that differ in that share their tables."""
        edition, columns = self.scope.ruleset.edition, self.rule.columns.changes
        if edition:
            settings = {name: value for name, value in edition.settings.items() if name not in columns}
            edition = replace(edition, settings=settings)
        return Ruleset([setting for setting in self.scope.ruleset if setting.name not in READINGS], edition)

    @contextmanager
    def tables(self, utmost: bool = False) -> Iterator[Tables]:
        """Lends the hooks' tables under this fight's readings. What they read counts as read by the fight."""
        parameters = self.rule.of_the_system.items()
        settings = {name: parameter.kind.argument(self.arguments[name]) for name, parameter in parameters}
        with self.rule.table_cache.tables(self._ruleset_of_hooks, settings, utmost) as tables:
            yield tables
            self.usage().add(tables.context.scope.run.usage)

    def _policy(self, side: int, enemies: Sequence[Any]) -> Policy:
        """Returns how a side picks its targets among these enemies."""
        setting = self.arguments[f"{SIDES[side]}.targeting"] or self.arguments["targeting"]
        setting = "focus" if setting == BEST and len(enemies) == 1 else setting
        return Policy.of(setting, [enemy.row for enemy in enemies])

    @cached_property
    def _changes(self) -> dict[ColumnChange, Any]:
        """The columns that the settings change, and their values."""
        values = ((change, self.arguments[name]) for name, change in self.rule.columns.changes.items())
        return {change: value for change, value in values if value is not None}

    @cached_property
    def rosters(self) -> list[Roster]:
        """The party's roster and then that of each fight's foes, as the settings change them."""
        changes = self._changes
        foes = islice(cycle(self.rule.foes), self.fights)
        return [
            changed(self.rule.party, PARTY, changes),
            *(changed(roster, FOES, changes) for roster in foes),
        ]

    @cached_property
    def tactics(self) -> tuple[str, str]:
        """The party's tactics and the foes'. A system may have a column of that name instead."""
        is_ours = "tactics" not in self.rule.system.columns
        party, foes = (is_ours and self.arguments[f"{side}.tactics"] for side in SIDES)
        return party or LISTED, foes or LISTED

    @cached_property
    def planned_rosters(self) -> list[Roster]:
        """The rosters with the lists of actions that the sides go by. FightNode may search for those."""
        return self.rosters

    def as_listed(self) -> Self:
        """Returns the same fight, with both sides going by the lists in their rosters."""
        aims_best = self.arguments["party.targeting"] == BEST
        twin: Self = self.rule.bind({**self.given, "party.targeting": None} if aims_best else self.given)
        twin.rosters, twin.tactics, twin._is_a_variant = self.rosters, (LISTED, LISTED), self._is_a_variant
        return twin

    def as_planned(self) -> Self:
        """Returns the same fight, with the plans that were found as its lists. Its variants keep those."""
        if GOOD not in self.tactics:
            return self
        party, foes = (LISTED if tactics == GOOD else tactics for tactics in self.tactics)
        return self.with_rosters(self.planned_rosters, (party, foes))

    def with_rosters(self, rosters: Sequence[Roster], tactics: tuple[str, str] | None = None) -> Self:
        """Returns a variant of this fight with other rosters, and perhaps other tactics."""
        twin: Self = self.rule.bind(self.given)
        twin.rosters, twin.tactics, twin._is_a_variant = list(rosters), tactics or self.tactics, True
        return twin

    def under(self, scope: Scope | None) -> Node:
        """Returns the fight under another scope. A variant is part of one question, and stays as it is."""
        return self if self._is_a_variant else super().under(scope)

    def counting_uses(self) -> Self:
        """Returns a variant whose result also has how often each action is used."""
        twin = self.with_rosters(self.rosters)
        twin.battles = [replace(battle, counts_uses=True) for battle in self.battles]
        twin.planned_rosters, twin._counts_uses = self.planned_rosters, True
        return twin

    @cached_property
    def battles(self) -> list[Battle]:
        """A battle for each fight of the row. A setting that could have no effect is refused."""
        rosters, order, actions = self.planned_rosters, self.arguments["order"], self.rule.system.actions
        if self._best_setting and self.fights > 1:
            raise OddsmithError(
                say(
                    "{setting}=best is for one fight. For fights in a row, use --advise",
                    setting=self._best_setting,
                )
            )
        with self.tables() as tables:
            party, *each_fight = lined_up(tables, rosters)
            changes = self.rule.columns.changes.items()
            check_settings(
                tables, rosters, [(name, change) for name, change in changes if change in self._changes]
            )
            battles = []
            for number, foes in enumerate(each_fight):
                policies = self._policy(PARTY, foes), self._policy(FOES, party)
                battles.append(
                    Battle(party, foes, order, policies, actions, not number, self.is_in_a_row, self.tactics)
                )
                if not self._is_a_variant:
                    check_both_can_act(tables, battles[-1], [rosters[PARTY].place, rosters[1 + number].place])
        return battles

    def __repr__(self) -> str:
        # It names the seeded stream. Names and columns stay out, so that it is the same for any saved form.
        lp = [[fighter.values["lp"] for fighter in battle.fighters] for battle in self.battles]
        return f"fight({self.rule.system.name}, {lp})"

    @cached_property
    def key(self) -> Any:
        given = ((name, key_of(value)) for name, value in self.arguments.items() if value is not None)
        return self.rule, self.scope.ruleset.key, self._counts_uses, *given

    def entered(self) -> Scope:
        """Notes the cautions, assumptions and readings that this fight's result has to name."""
        self.usage().cautions |= dict.fromkeys(self.rule.system.cautions)
        self.usage().cautions |= dict.fromkeys(absent_targets(self.battles, self.rule.columns.names))
        actions = {action.name for battle in self.battles for action in battle.actions}
        self.usage().assumptions |= dict.fromkeys(self.rule.system.assumptions(actions))
        for name in self.rule.read_by_other_actions(frozenset(actions)):
            self._ruled.pop(name, None)  # so that the result does not name it
        if self.is_in_a_row:
            self.usage().assumptions |= dict.fromkeys(self.rule.system.assumptions(HOOKS))
        for side, tactics in zip(SIDES, self.tactics, strict=True):
            if tactics != LISTED:
                self.usage().read(f"{side}.tactics", tactics)
        if self.arguments["party.targeting"] == BEST:
            self.usage().read("party.targeting", BEST)
        lineups = [self.battles[0].party, *(battle.foes for battle in self.battles)]
        for roster, members in zip(self.rosters, lineups, strict=True):
            lp = {member.row: member.values["lp"] for member in members}
            self.usage().assumptions |= dict.fromkeys(roster.assumptions(self.rule.system.columns, lp))
            if any(isinstance(entry.values.get("lp"), Roll) for entry in roster.entries if entry.count):
                self.usage().assumptions[LP_THROWN] = None
        return super().entered()

    @property
    def _has_best_play(self) -> bool:
        return self.battles[0].has_best_play

    @property
    def _best_setting(self) -> str | None:
        """The first setting that asks for best play, if any does."""
        values = {f"{side}.tactics": tactics for side, tactics in zip(SIDES, self.tactics, strict=True)}
        values["party.targeting"] = self.arguments["party.targeting"]
        return next((setting for setting, value in values.items() if value == BEST), None)
