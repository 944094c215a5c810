"""The audit: some hundred calls of plain play, checked one by one against the hooks' tables.

The tables are a shortcut, and a shortcut can miss something that a user's code does. So each call that plain
play makes must be possible in its hook's table, and the calls together must fit the table's chances. The
seeds are fixed, so an audit always has the same verdict.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from oddsmith.combat.actions import shown
from oddsmith.combat.battle import Battle
from oddsmith.combat.class_code import code_of
from oddsmith.combat.fighter import Fighter, Scene
from oddsmith.combat.plain.fight import PlainFights
from oddsmith.combat.referee import Referee, blamed_on
from oddsmith.combat.system import System
from oddsmith.combat.tables.hook_context import SCENE
from oddsmith.combat.tables.indexes import indexes_of
from oddsmith.combat.tables.successors import applied
from oddsmith.combat.tables.system_tables import Tables
from oddsmith.engine.calls.error_location import RuleError
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.chance import randomness
from oddsmith.engine.chance.fit import fits
from oddsmith.engine.chance.outcomes import Array
from oddsmith.errors import OddsmithError, TooLargeError
from oddsmith.text.language import Worded, phrase, say, translated

CALLS_WITH_DICE = 300
# A question of many fights gets so many audits. Each makes some twenty tests of fit at most, so that
# together they raise a false alarm less than once in a billion.
_MOST_AUDITS = 4
_CALLS_OF_A_PAIR = 40  # with so many calls, two fighters get a test of fit of their own
# Most calls only ask, such as who is out. An audit ends after this many times as many calls of any kind.
_CALLS_PER_THROW = 2.5
_SEEDS_TO_REPEAT = 6
_Row = tuple[int, ...]
_of_a_scene = attrgetter(*SCENE)


class _Step(NamedTuple):
    """One call, in the codes of the tables: each operand before it and after it, and its result."""

    hook: str
    on_self: bool
    before: tuple[_Row, ...]
    after: tuple[_Row, ...] = ()
    result: float = 0.0


class _Enough(Exception):
    """The recorder has all the calls that it wants."""


class _Recorder(Referee):
    """A referee who keeps each call in `steps`. A call that fails is the last, and has no `after`."""

    def __init__(self, tables: Tables, play: PlainPlay, calls_with_dice: int) -> None:
        super().__init__(tables.system, tables.context.settings, play)
        self.steps: list[_Step] = []
        self._tables, self._context = tables, tables.context
        self._throws_left, self._most_calls = calls_with_dice, _CALLS_PER_THROW * calls_with_dice
        self._rows: dict[int, _Row] = {}  # each fighter's present codes, by its id
        self._fighters: list[Fighter] = []  # kept, so that nothing else gets such an id

    def fighter(self, values: Mapping[str, Any]) -> Fighter:
        self._fighters.append(fighter := super().fighter(values))
        self._rows[id(fighter)] = tuple(self._context.coded(values))
        return fighter

    def assign(self, fighter: Fighter, values: Mapping[str, Any]) -> None:
        super().assign(fighter, values)
        self._rows[id(fighter)] = tuple(self._context.coded(vars(fighter)))

    def _coded(self, operand: Any) -> _Row:
        if row := self._rows.get(id(operand)):
            return row
        if isinstance(operand, Scene):
            return tuple(map(self._context.codes.of, _of_a_scene(operand)))
        return (self._context.codes.of(operand),)

    def call(self, hook: str, *given: Any) -> Any:
        """Calls the hook and records the call. Raises _Enough once the audit has enough calls."""
        if not self._throws_left or len(self.steps) >= self._most_calls:
            raise _Enough
        on_self = len(given) > 1 and given[1] is given[0] and self._tables.needs_a_table_on_self(hook)
        operands = (given[0], *given[2:]) if on_self else given
        if self.system.links:
            calls = self._tables.hook(hook, on_self).calls
            held = [vars(own)[link.name] or own for own in operands[: calls.own] for link in calls.links]
            operands = (*operands[: calls.own], *held, *operands[calls.own :])
        before = after = tuple(map(self._coded, operands))
        try:
            returned = super().call(hook, *given)
        except OddsmithError:
            self.steps.append(_Step(hook, on_self, before))
            raise
        if self.changed:
            after = self._after(operands, before)
        result = self._context.coded_result(self.system.roles[hook], returned)
        self.steps.append(_Step(hook, on_self, before, after, result))
        self._throws_left -= self.play.throws > 0
        return returned

    def _after(self, operands: Sequence[Any], before: tuple[_Row, ...]) -> tuple[_Row, ...]:
        """Returns the operands after a call. A fighter who is there twice is changed where it comes first."""
        after, ids = list(before), list(map(id, operands))
        for fighter in self.changed:
            self._rows[id(fighter)] = row = tuple(self._context.coded(vars(fighter)))
            if id(fighter) in ids:
                after[ids.index(id(fighter))] = row
        return tuple(after)


def _by_operand(calls: Iterable[tuple[_Row, ...]]) -> list[Array]:
    return [np.array(rows, np.int64) for rows in zip(*calls, strict=True)]


def _entries(tables: Tables, step: _Step, before: Sequence[Array]) -> Array:
    """Returns the entry of each call of that step's hook. `before` has the rows of each operand."""
    hook = tables.hook(step.hook, step.on_self)
    return hook.entries(*map(tables.numbered, hook.calls.operands, before))


def _played(tables: Tables, battles: Sequence[Battle], seed: int, calls_with_dice: int) -> list[_Step]:
    """Plays the fights plainly, again and again until there are enough calls, and returns the calls."""
    rng = randomness.generator(seed, "audit", 0)
    recorder = _Recorder(tables, PlainPlay(tables.context.scope, rng), calls_with_dice)
    try:
        while True:
            calls = len(recorder.steps)
            list(PlainFights(battles, recorder, rng).fights())
            if len(recorder.steps) == calls:
                return recorder.steps
    except _Enough:
        return recorder.steps
    except OddsmithError:
        for last in recorder.steps[-1:]:
            with suppress(TooLargeError):  # the table names the very line, and plain play only the hook
                _entries(tables, last, _by_operand([last.before]))
        raise


def _chances(tables: Tables, steps: Sequence[_Step]) -> tuple[Array, Array]:
    """Returns for each call of one hook the chance of the outcomes before its own, and that of its own.

    The chances are by the hook's table. A call that the table holds to be impossible has the chance 0.
    """
    before = _by_operand(step.before for step in steps)
    is_idle = all(step.after is step.before for step in steps)
    after = before if is_idle else _by_operand(step.after for step in steps)
    entries = _entries(tables, steps[0], before)
    table = tables.hook(steps[0].hook, steps[0].on_self).outcomes
    calls, outcomes = table.every(entries)
    results = np.array([step.result for step in steps])
    came_up = table.results.array[outcomes] == results[calls]
    for fighter, change_of in enumerate(table.change_of):
        rows = indexes_of(came_up)
        changes = tables.changes.rows.take(change_of.array[outcomes[rows]], axis=0)
        old, new = (operands[fighter].take(calls[rows], axis=0) for operands in (before, after))
        came_up[rows] = (applied(old, changes) == new).all(axis=1)
    chances = table.chances.array[outcomes]
    if len(outcomes) == len(steps):  # each call has just one
        return np.zeros(len(steps)), chances * came_up
    # Setting a field to what it has is no change, so several outcomes may look like the one that came up.
    # One of them is drawn by its chance, as if the call had shown which it was.
    race = randomness.generator(0, "audit", 1).exponential(size=len(calls)) / chances
    soonest = np.full(len(steps), np.inf)
    np.minimum.at(soonest, calls[came_up], race[came_up])
    came_up &= race == soonest[calls]
    earlier = np.cumsum(chances) - chances
    earlier -= earlier[np.searchsorted(calls, calls)]
    return np.bincount(calls, earlier * came_up), np.bincount(calls, chances * came_up)


def _fit(tables: Tables, steps: Sequence[_Step]) -> bool:
    """Tells whether the calls of one hook fit its table.

    The calls between the same two fighters are also tested by themselves, since the others could drown them
    out.
    """
    below, chances = _chances(tables, steps)
    is_uncertain = chances < 1  # a certain outcome says nothing about chances
    name, by_names = tables.context.place_of["name"], defaultdict(list)
    fighters = len(tables.hook(steps[0].hook, steps[0].on_self).outcomes.change_of)
    for call in np.flatnonzero(is_uncertain).tolist():
        by_names[tuple(fighter[name] for fighter in steps[call].after[:fighters])].append(call)
    groups: list[Any] = [calls for calls in by_names.values() if len(calls) >= _CALLS_OF_A_PAIR]
    return all(fits(below[calls], chances[calls]) for calls in (is_uncertain, *groups))


def _misfit(tables: Tables, steps: Iterable[_Step]) -> str | None:
    """Returns the first hook whose calls do not fit its table, if any."""
    by_table = defaultdict(list)
    for step in steps:
        by_table[step.hook, step.on_self].append(step)
    for (hook, on_self), its_steps in by_table.items():
        if tables.hook(hook, on_self).is_unlisted:  # it is called with dice, and has no table to check
            continue
        if tables.system.roles[hook].is_question:  # it has no dice, so a repeated answer tells nothing new
            its_steps = list(dict.fromkeys(its_steps))
        with suppress(TooLargeError):
            if not _fit(tables, its_steps):
                return hook
    return None


def _check_repeatable(tables: Tables, battles: Sequence[Battle]) -> None:
    """Refuses a system for which the same dice do not always give the same fights."""
    seeds = range(1, 1 + _SEEDS_TO_REPEAT)
    first = {seed: _played(tables, battles, seed, CALLS_WITH_DICE) for seed in seeds}
    for seed in reversed(seeds):
        again = _played(tables, battles, seed, CALLS_WITH_DICE)
        for ours, theirs in itertools.zip_longest(first[seed], again):
            if ours != theirs:
                cause = say(
                    "this hook does something else when a fight is played again with the same dice. So it "
                    "draws random numbers of its own, or reads what an earlier fight has left behind. "
                    "Throw dice as in d(6).throw(), and keep whatever changes in a field of the fighter"
                )
                raise RuleError(blamed_on(tables.system, (ours or theirs).hook, cause))


def misfit(tables: Tables, battles: Sequence[Battle], calls_with_dice: int = CALLS_WITH_DICE) -> str | None:
    """Returns a hook whose table does not agree with plain play of these fights, or None if all do.

    A system for which plain play has no one answer is refused.
    """
    hook = _misfit(tables, _played(tables, battles, 0, calls_with_dice))
    if hook:
        _check_repeatable(tables, battles)
    return hook


def _played_plainly(misfit: str) -> str:
    return say("{misfit} So each trial was played call by call, which is slower.", misfit=translated(misfit))


@dataclass
class Audits:
    """The audits of one question. `misfit` is a sentence on the hook whose table has failed, if any."""

    made: int = 0
    misfit: str = ""

    def wants_more(self, system: System) -> bool:
        return not system.is_built_in and not self.misfit and self.made < _MOST_AUDITS

    def check(self, tables: Tables, battles: Sequence[Battle]) -> None:
        """Audits the tables on these fights. The built-in systems are audited by the tests instead."""
        if tables.system.is_built_in or self.misfit:
            return
        self.made += 1
        if hook := misfit(tables, battles):
            code = code_of(tables.system.hooks[hook])
            self.misfit = phrase(
                "{file}, line {line}: the odds that were worked out for {hook}() do not agree with "
                "playing it.",
                file=code.co_filename,
                line=code.co_firstlineno,
                hook=shown(hook),
            )
        tables.note_audit()

    @property
    def note(self) -> str:
        """The caution for a result that was played plainly after a failed audit."""
        return Worded(partial(_played_plainly, self.misfit))
