"""Calling a hook with real dice in each trial, where its outcomes are too many for a table.

Many trials go over a table of worlds, with one world for each. Where that is slower or cannot be, Python
calls the hook on ordinary fighters, as in plain play.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from oddsmith.combat.fighter import Scene
from oddsmith.combat.referee import Referee
from oddsmith.combat.tables.hook_calls import HookCalls
from oddsmith.combat.tables.hook_context import FIGHTER, POWER, SCENE, HookContext
from oddsmith.combat.tables.hook_outcomes import HookOutcomes
from oddsmith.combat.tables.hooks import Hook
from oddsmith.combat.tables.outcomes import Entries
from oddsmith.combat.tables.refusals import never_returns
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.worlds import thresholds


def _scene(values: Sequence[Any]) -> Scene:
    scene = Scene()
    vars(scene).update(zip(SCENE, values, strict=True))
    return scene


class RealDice:
    """Throws the dice of the hooks that have no table, in one block of trials."""

    def __init__(self, context: HookContext, rng: Generator) -> None:
        self._context, self._play = context, PlainPlay(context.scope, rng)
        self._referee = Referee(context.system, context.settings, self._play)
        self._too_few: dict[Hook, int] = {}  # the most calls for which a table of worlds has not paid

    def thrown(self, hook: Hook, states: Sequence[Array]) -> tuple[Entries, Array]:
        """Makes a call for each of the operands' `states`. Returns the outcomes, and which each call had."""
        cases, calls, found = hook.cases_of(states), hook.calls, None
        if calls.names_a_link:  # whose fighters must be joined up
            found = calls.thrown(cases, self._play)
        elif len(cases) > self._too_few.get(hook, thresholds.FEW_TRIALS):
            found = calls.thrown_together(cases, self._play)
            if found is None:
                self._too_few[hook] = 2 * len(cases)
        if found is None:
            found = calls.guarded(partial(self._one_by_one, calls, cases, states), cases)
        outcomes = hook.no_entries()
        outcomes.add_each(found)
        return outcomes, np.argsort(found.cases)  # each case has one outcome

    def _makers(self, kind: str, rows: Array, states: Array) -> list[Callable[[], Any]]:
        """Returns for each call a function that makes one of its operands, from that operand's codes."""
        _, firsts, which = np.unique(states, return_index=True, return_inverse=True)
        makers: list[Callable[[], Any]] = []
        for row in rows[firsts]:
            if kind == FIGHTER:
                makers.append(partial(self._referee.fighter, self._context.decoded(row)))
            elif kind == POWER:
                makers.append(partial(self._context.codes.value, row.item()))
            else:
                makers.append(partial(_scene, list(map(self._context.codes.value, row.tolist()))))
        return list(map(makers.__getitem__, which.tolist()))

    def _one_by_one(self, calls: HookCalls, cases: Array, states: Sequence[Array]) -> HookOutcomes:
        """Has the referee make each call, and notes what that has changed."""
        referee, context, results = self._referee, self._context, []
        makers = []
        for kind, span, its_states in zip(calls.operands, calls.spans, states, strict=True):
            makers.append(self._makers(kind, cases[:, span.start : span.stop], its_states))
        changed_cases, changed_places, new_codes = [], [], []
        for case, its_makers in enumerate(zip(*makers, strict=True)):
            operands = [make() for make in its_makers]
            returned = referee.call(calls.name, *operands[: calls.on_self], *operands)
            if self._play.unresolved_reason:
                raise never_returns()
            results.append(context.coded_result(calls.role, returned))
            for fighter, names in zip(referee.changed, referee.changed_fields, strict=True):
                start = 0 if fighter is operands[0] else calls.starts[1]
                for name in names:
                    changed_cases.append(case)
                    changed_places.append(start + context.place_of[name])
                    new_codes.append(context.code_in_a_field(vars(fighter)[name]))
        places, columns = np.unique(np.array(changed_places, np.intp), return_inverse=True)
        changes = np.zeros((len(cases), len(places)), np.int64)
        changes[changed_cases, columns] = np.array(new_codes, np.int64) - cases[changed_cases, changed_places]
        everyone, nowhere = np.arange(len(cases)), np.zeros(len(cases), bool)
        return HookOutcomes(
            everyone, places.tolist(), changes, np.array(results), nowhere, np.ones(len(cases)), set()
        )
