"""Rolls, rules and processes, worked out exactly or simulated. It knows no game.

These are the names that a game is written with.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

from oddsmith.engine.calls.choosing import choose
from oddsmith.engine.chance.budget import MAX_DICE, common
from oddsmith.engine.dice.composite import repeated_if
from oddsmith.engine.results.distribution import Distribution
from oddsmith.engine.results.result import Result
from oddsmith.engine.rolls import Roll, d, pool
from oddsmith.engine.rules.constants import assume, constant, totals
from oddsmith.engine.rules.decorators import process, rule
from oddsmith.engine.rules.formulas import roll, roll_with
from oddsmith.engine.rules.parameters import YES_NO, Choice, Dice, Number, Reading
from oddsmith.engine.rules.rule import Rule
from oddsmith.engine.rules.stepping import Done

# A vectorised rule gets a NumPy number or an array, as the engine sees fit.
Values: TypeAlias = Any
Measures: TypeAlias = Mapping[str, Values]

__all__ = [
    "MAX_DICE", "YES_NO", "Choice", "Dice", "Distribution", "Done", "Measures", "Number", "Reading",
    "Result", "Roll", "Rule", "Values", "assume", "choose", "common", "constant", "d", "pool", "process",
    "repeated_if", "roll", "roll_with", "rule", "totals",
]  # fmt: skip
