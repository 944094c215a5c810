"""Dice with any steps: rerolled, exploded, kept and scored, in the order given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from oddsmith.engine.chance.budget import MAX_DICE, Budget
from oddsmith.engine.chance.outcomes import VALUE, Array, Outcomes, Sample, column
from oddsmith.engine.dice.die import Die
from oddsmith.engine.dice.node import BLOCK, Node, portions
from oddsmith.engine.dice.pools import Pool
from oddsmith.engine.modifiers.keeping import Kept
from oddsmith.engine.modifiers.steps import Again, Handful, Keep, Step, rescored, window
from oddsmith.engine.modifiers.totals import total_of
from oddsmith.errors import OddsmithError
from oddsmith.text import language
from oddsmith.text.language import say

MAX_GROWTH = 100


def modified(handfuls: Sequence[Handful], shared: Sequence[Step] = ()) -> Node:
    """The total after each handful's own steps, and then those that all the dice share."""
    if len(handfuls) == 1:
        handfuls, shared = [replace(handfuls[0], steps=(*handfuls[0].steps, *shared))], ()
        if (simple := _simple(handfuls[0])) is not None:
            return simple
    return Modified(handfuls, shared)


def _simple(handful: Handful) -> Node | None:
    """The faster node, where at most the top face explodes and one end is kept."""
    die, steps, label = handful.die, list(handful.steps), repr(handful)
    if handful.compounds:
        if steps:
            return None
        steps = [handful.compounds]
    if not steps and handful.count == 1:
        return die
    explodes = False
    if steps and isinstance(first := steps[0], Again):
        if first != Again(first.when, die) or first.when(die.faces[:-1]).any():
            return None
        explodes, steps = bool(first.when(die.faces)[-1]), steps[1:]
    faces, scores, keeps = die.faces, die.faces, []
    for step in steps:
        if isinstance(step, Again):
            return None
        if isinstance(step, Keep):
            keeps.append(step)
        else:
            faces, scores = rescored(step, faces, scores)
    if len(keeps) > 1:
        return None
    pool = Pool(handful.count, die, scores, explodes, label)
    return Kept(pool, keeps[0]) if keeps else pool


class _Thrown(NamedTuple):
    """The dice of all trials in one list, each with the trial that it belongs to."""

    trials: Array
    faces: Array
    scores: Array

    def chosen(self, which: Array) -> "_Thrown":
        return _Thrown(self.trials[which], self.faces[which], self.scores[which])


def _together(parts: Sequence[_Thrown]) -> _Thrown:
    return _Thrown(*map(np.concatenate, zip(*parts, strict=True)))


def _throw(die: Die, trials: Array, rng: Generator) -> _Thrown:
    faces = die.sample(len(trials), rng).values.astype(np.int64) if len(trials) else trials
    return _Thrown(trials, faces, faces)


def _places(owners: Array, trials: int) -> tuple[Array, Array]:
    """For dice that are sorted by trial: each one's place within its trial, and each trial's size."""
    sizes = np.bincount(owners, minlength=trials)
    return np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners], sizes


def _again(dice: _Thrown, step: Again, trials: int, rng: Generator) -> _Thrown:
    die, once = step.die, step.once
    if step.replaces and not once and step.most is None:  # straight to the face that stands
        die, once = Die(die.faces[~step.when(die.faces)], ""), True
    done, left, penalty = [], np.full(trials, step.most or 0), 0
    while len(dice.faces):
        met = step.when(dice.faces + penalty)
        if step.most is not None:
            asking = np.flatnonzero(met)
            asking = asking[np.argsort(dice.trials[asking], kind="stable")]
            places, sizes = _places(dice.trials[asking], trials)
            met[asking] = places < left[dice.trials[asking]]
            left -= sizes
        done.append(dice.chosen(~met) if step.replaces else dice)
        new, penalty = _throw(die, dice.trials[met], rng), step.penalty
        dice = _Thrown(new.trials, new.faces - penalty, new.faces - penalty)
        if once:
            break
    return _together([*done, dice])


def _after(dice: _Thrown, steps: Sequence[Step], trials: int, rng: Generator) -> _Thrown:
    for step in steps:
        if isinstance(step, Again):
            dice = _again(dice, step, trials, rng)
        elif not isinstance(step, Keep):
            dice = _Thrown(dice.trials, *rescored(step, dice.faces, dice.scores))
        elif len(dice.faces):
            dice = dice.chosen(np.argsort(dice.trials * (np.ptp(dice.faces) + 1) + dice.faces))
            places, sizes = _places(dice.trials, trials)
            start, stop = window([step], sizes)
            dice = dice.chosen((places >= start[dice.trials]) & (places < stop[dice.trials]))
    return dice


def _totals(dice: _Thrown, trials: int) -> Array:
    return np.bincount(dice.trials, dice.scores, trials).astype(np.int64)


class Modified(Node):
    costly_parts = 1

    def __init__(self, handfuls: Sequence[Handful], shared: Sequence[Step]) -> None:
        self.handfuls, self.shared = tuple(handfuls), tuple(shared)
        self._dice = sum(each.count * each.growth for each in handfuls)
        if max(each.growth for each in handfuls) > MAX_GROWTH + 1e-6 or self._dice > 2 * MAX_DICE + 1e-6:
            raise OddsmithError(
                say(
                    "with its explosions, a pool is limited to {dice} dice on average, and to {growth} for "
                    "each die thrown",
                    dice=language.count(2 * MAX_DICE),
                    growth=MAX_GROWTH,
                )
            )

    def __repr__(self) -> str:
        return f"modified({self.handfuls}, {self.shared})"

    def work_out(self, budget: Budget) -> Outcomes:
        return total_of(self.handfuls, self.shared, budget).outcomes()

    def _rolled(self, trials: int, rng: Generator) -> Array:
        parts = []
        for handful in self.handfuls:
            owners = np.repeat(np.arange(trials), handful.count)
            dice = _throw(handful.die, owners, rng)
            if handful.compounds:
                alone = dice._replace(trials=np.arange(len(owners)))
                faces = _totals(_again(alone, handful.compounds, len(owners), rng), len(owners))
                dice = _Thrown(owners, faces, faces)
            parts.append(_after(dice, handful.steps, trials, rng))
        return _totals(_after(_together(parts), self.shared, trials, rng), trials)

    def roll_out(self, trials: int, rng: Generator) -> Sample:
        sizes = portions(trials, self.batch)
        return Sample.of({VALUE: column(np.concatenate([self._rolled(size, rng) for size in sizes]))})

    @property
    def batch(self) -> int:
        return min(BLOCK, int(4 * BLOCK / max(self._dice, 1)))
