"""Calling one hook for many cases: every way that its dice can fall, or a throw of them for each case.

A case is a row of codes: those of each operand (a fighter, the scene, a power), one after the other.
"""

import numbers
import sys
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from oddsmith.combat.system import HOOKS, QUESTIONS, System
from oddsmith.combat.tables.codes import MAX_FIELD, NONE, Codes, unbounded
from oddsmith.combat.tables.watched import SCENE, WatchedScene, made, watched_fighter
from oddsmith.engine.calls.blame import RuleError, at_line
from oddsmith.engine.calls.call import Call
from oddsmith.engine.calls.kernel import Kernel
from oddsmith.engine.calls.luck import Dice, Luck, Odds
from oddsmith.engine.calls.plain import Inputs
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.tables import Table
from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.outcomes import Array, distinct_rows
from oddsmith.engine.dice.deferred import StandIn, pinned
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rolls import Roll
from oddsmith.engine.rules.ruleset import Scope
from oddsmith.errors import OddsmithError, TooLargeError, quoted
from oddsmith.text.language import count, say

MAX_STRIKES = 1000
FIGHTER, THE_SCENE, POWER = "fighter", "scene", "power"
_PACKAGE = str(Path(__file__).parents[2])
_WITH_A_RESULT = ("out", "acts", "strikes", "aim", "roll_initiative", "need", "need_care", "measures")


class Cast:
    """A system under one ruleset: what all its hooks are called with."""

    def __init__(self, system: System, scope: Scope, settings: Mapping[str, Any]) -> None:
        self.system, self.scope, self.settings, self.codes = system, scope, settings, Codes()
        self.fighter = watched_fighter(system, settings)
        self.names = {FIGHTER: tuple(system.fields), THE_SCENE: SCENE, POWER: (POWER,)}
        self.place_of = {name: place for place, name in enumerate(system.fields)}

    def coded(self, values: Mapping[str, Any]) -> list[int]:
        return [
            int(value) if type(value := values[name]) is bool else self.codes.of(value)
            for name in self.system.fields
        ]

    def decoded(self, row: Array) -> dict[str, Any]:
        codes = zip(self.system.fields.items(), row.tolist(), strict=True)
        return {name: self.codes.value(code, field.type) for (name, field), code in codes}


@dataclass(frozen=True)
class Found:
    """Outcomes, not yet merged: of which case, how it changes the codes at `places`, and its result.

    It is `blind` if it never looked at the second operand.
    """

    cases: Array
    places: list[int]
    changes: Array
    results: Array
    blind: Array
    weights: Array
    read: set[int]


class _DiceRefused(Exception):
    def __init__(self, frames: list[tuple[FrameType, int]]) -> None:
        self.frames = frames


class _NoDice(Odds):
    def source(self, node: Node) -> Any:
        raise _DiceRefused(list(traceback.walk_stack(sys._getframe())))

    def per_case(self, roll: Any, cases: Any) -> None:
        return None


def _no_answer(hook: str, returned: Any) -> OddsmithError:
    if hook in ("out", "acts"):
        cause = say("it must return True or False, not {value}", value=quoted(returned))
    else:
        cause = say("it must return a number, not {value}", value=quoted(returned))
    if returned is None:
        cause = say("{cause}; does every branch return something?", cause=cause)
    return OddsmithError(cause)


class HookCalls:
    """With `on_self`, the ally is the fighter itself. Of what `measures` returns: `measure`, or the first."""

    def __init__(self, cast: Cast, name: str, on_self: bool = False, measure: str | None = None) -> None:
        self.cast, self.name, self._on_self, self.measure = cast, name, on_self, measure
        self.function = cast.system.hooks[name]
        others = [each if each in (THE_SCENE, POWER) else FIGHTER for each in HOOKS[name]]
        self.operands = [FIGHTER] if on_self else [FIGHTER, *others]
        self.starts = np.cumsum([0, *(len(cast.names[each]) for each in self.operands)]).tolist()
        fields = cast.system.fields
        self._columns = [
            (operand, name, fields[name].type if kind == FIGHTER else None)
            for operand, kind in enumerate(self.operands)
            for name in cast.names[kind]
        ]
        self._places = [
            {name: start + place for place, name in enumerate(cast.names[kind])}
            for kind, start in zip(self.operands, self.starts, strict=False)
        ]
        self._parameters = self.function.__code__.co_varnames[: 1 + len(others)]
        self._keywords = {each: cast.settings[each] for each in cast.system.keywords[name]}
        self._is_question = name in QUESTIONS
        makers = {
            FIGHTER: partial(made, cast.fighter, not self._is_question),
            THE_SCENE: partial(made, WatchedScene, False),
            POWER: itemgetter(POWER),
        }
        self._makers: list[Any] = [makers[kind] for kind in self.operands]
        self._given: list[Any] = []  # the operands of the latest call
        self.measures: dict[str, bool] = {}  # those that `measures` returned, and whether each is an event

    @cached_property
    def _reached(self) -> dict[str, Any]:
        return self.cast.system.members_reached([self.name])[0]

    @cached_property
    def takes_stand_ins(self) -> bool:
        """Whether many cases cost little more than one."""
        return not References([self.function], self._reached).opaque

    def _new_kernel(self) -> Kernel:
        return Kernel(self.cast.scope, self.function, self._finish, self._reached)

    _kernel = cached_property(_new_kernel)

    def listed(self, cases: Array, budget: Budget) -> Found:
        """Each case's outcomes."""
        odds = _NoDice if self._is_question or self.name == "prepare" else Odds
        return self._run(self._kernel, odds(self.cast.scope, budget), cases)

    def thrown(self, cases: Array, dice: Dice) -> Found:
        """A weight of 1 for each case, among its equals."""
        return self._run(self._new_kernel(), dice, cases)

    def _sources(self, case: Array) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = [{} for _ in self.operands]
        for (operand, name, kind), code in zip(self._columns, case.tolist(), strict=True):
            found[operand][name] = self.cast.codes.value(code, kind)
        return found

    def _arguments(
        self, sources: list[dict[str, Any]], varying: list[tuple[int, str]], call: Call, inputs: Inputs
    ) -> dict[str, Any]:
        sources = list(map(dict, sources)) if varying else sources
        for (operand, name), value in zip(varying, inputs[0], strict=True):
            sources[operand][name] = value
        self._given = given = [make(source) for make, source in zip(self._makers, sources, strict=True)]
        return dict(
            zip(self._parameters, given * 2 if self._on_self else given, strict=True), **self._keywords
        )

    def _finish(self, call: Call, returned: Any) -> Any:
        """The places that were used and those written; and the codes written, then the result."""
        result = self._result(call, returned)
        used, written, codes = [], [], []
        for kind, places, operand in zip(self.operands, self._places, self._given, strict=True):
            if kind == POWER:
                used.append(places[POWER])
                continue
            used += [places[name] for name in operand.__dict__ if name in places]
            for name, value in operand.__written__.items():
                written.append(places[name])
                codes.append(value if value.__class__ in (int, bool) else self.cast.codes.of(value))
        return (tuple(used), tuple(written), bool(call.fate)), (*codes, result)

    def _result(self, call: Call, returned: Any) -> Any:
        name = self.name
        if name in ("unleash", "open_fight"):
            value = call.value_of(returned) if isinstance(returned, Roll) else returned
            return NONE if name == "unleash" and not value else self.cast.codes.of(value)
        if name not in _WITH_A_RESULT or (returned is None and name.startswith("need")):
            return 0
        if name == "measures":
            if not isinstance(returned, Mapping) or not all(isinstance(key, str) for key in returned):
                raise OddsmithError(
                    say("it must return a dict of named measures, not {value}", value=quoted(returned))
                )
            self.measures = {key: each.__class__ in (bool, np.bool_) for key, each in returned.items()}
            self.measure = self.measure or next(iter(returned), None)
            returned = returned.get(self.measure, 0)
        if isinstance(returned, Roll):
            returned = call.value_of(returned)
        if not issubclass(type(returned), numbers.Real | StandIn | np.bool_) or returned != returned:
            raise _no_answer(name, returned)
        if name == "strikes" and (returned % 1 != 0 or returned > MAX_STRIKES):
            raise OddsmithError(
                say(
                    "it must return a whole number, up to the limit of {limit}, not {value}",
                    limit=count(MAX_STRIKES),
                    value=pinned(returned),
                )
            )
        return returned if isinstance(returned, StandIn) else float(returned)

    def _run(self, kernel: Kernel, luck: Luck, cases: Array) -> Found:
        # Only numbers can differ between the lanes of one call.
        others = np.where(cases >= NONE, cases, 0)
        groups = (
            distinct_rows(list(others.T))[0] if (others != others[0]).any() else np.zeros(len(cases), int)
        )
        batches = []
        for group in range(int(groups.max()) + 1):
            members = np.flatnonzero(groups == group)
            rows = cases[members]
            varying = np.flatnonzero((rows != rows[0]).any(axis=0)).tolist()
            columns = [
                rows[:, at].astype(bool if self._columns[at][2] is bool else np.int64) for at in varying
            ]
            arguments = partial(
                self._arguments, self._sources(rows[0]), [self._columns[at][:2] for at in varying]
            )
            try:
                results = kernel.results(luck, [Table(columns, len(rows))], arguments)
            except Exception as error:
                raise self._explained(error) from None
            batches += [(members[each.owners[0]], each) for each in results.as_batches()]
        return self._gathered(cases, batches)

    def _gathered(self, cases: Array, batches: list[tuple[Array, Any]]) -> Found:
        ended = [(owners, batch) for owners, batch in batches if not batch.shape[2]]
        if sum(batch.weights.sum() for _, batch in ended) < len(cases) * (1 - 1e-9):
            raise self._explained(
                OddsmithError(say("it may never return, or throws a roll that may never end"))
            )
        places = sorted({place for _, batch in ended for place in batch.shape[1]})
        changes, blind = [], []
        for owners, batch in ended:
            used, written, _ = batch.shape
            changes.append(np.zeros((len(owners), len(places)), np.int64))
            blind.append(np.full(len(owners), max(used, default=0) < self.starts[1]))
            for place, codes in zip(written, batch.leaves, strict=False):
                changes[-1][:, places.index(place)] = codes - cases[owners, place]
                if self._columns[place][2] is int and MAX_FIELD < np.abs(codes).max() != NONE:
                    raise self._explained(unbounded(self._columns[place][1]))
        return Found(
            np.concatenate([owners for owners, _ in ended]),
            places,
            np.concatenate(changes),
            np.concatenate([batch.leaves[-1] for _, batch in ended]).astype(float),
            np.concatenate(blind),
            np.concatenate([batch.weights for _, batch in ended]).astype(float),
            {place for _, batch in batches for place in batch.shape[0]},
        )

    def _explained(self, error: Exception) -> Exception:
        """With the user's line and the fighters, where the kernel has not put them in."""
        if isinstance(error, RuleError | TooLargeError):
            return error
        frames: Iterable[tuple[FrameType, int]] = reversed(list(traceback.walk_tb(error.__traceback__)))
        cause = str(error) if isinstance(error, OddsmithError) else f"{type(error).__name__}: {error}"
        if isinstance(error, _DiceRefused):
            frames = error.frames
            cause = say("this hook may throw no dice; throw them in another, and keep the result in a field")
        files = {each.__code__.co_filename for each in self._reached.values() if hasattr(each, "__code__")}
        files = {each for each in files if not each.startswith(_PACKAGE)}
        if not files and not isinstance(error, _DiceRefused):  # a system of ours
            if isinstance(error, OddsmithError) and self._given:
                return OddsmithError(f"{self._given[self.operands.count(FIGHTER) - 1]!r}: {cause}")
            return error
        code = self.function.__code__
        places = ((frame.f_code.co_filename, line) for frame, line in frames)
        file, line = next(
            (each for each in places if each[0] in files), (code.co_filename, code.co_firstlineno)
        )
        shown = ", ".join(
            f"{name}={each!r}"
            for name, kind, each in zip(self._parameters, self.operands, self._given, strict=False)
            if kind == FIGHTER
        )
        return RuleError(at_line(file, line, cause, f"{self.name}({shown})"))
