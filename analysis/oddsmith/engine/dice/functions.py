"""Arithmetic that leaves the whole numbers, and the rounding that leads back to them."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.dice.arithmetic import Calculation, check_size
from oddsmith.engine.dice.die import Fixed
from oddsmith.engine.dice.node import Node
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say

ROUNDINGS: dict[str, Callable[..., Any]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round": lambda values: np.floor(values + 0.5),
    "trunc": np.trunc,
    "sign": np.sign,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = ROUNDINGS | {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.fmod,
    "**": np.power,
    "abs": np.abs,
    "sqrt": np.sqrt,
}
_DENOMINATOR = 72_072_000  # a multiple of 1 to 16, and of 1,000


def tidied(values: Array) -> Array:
    """Without the noise of floats, by which 0.1 + 0.2 would be another outcome than 0.3."""
    nearest = np.round(values * _DENOMINATOR) / _DENOMINATOR
    close = (np.abs(nearest - values) < 1e-12 * np.minimum(1 + np.abs(values), 100)) & (np.abs(values) < 1e7)
    return np.asarray(np.where(close & ((nearest != 0) | (np.abs(values) < 1e-14)), nearest, values) + 0.0)


def _evaluate(name: str, whole: bool, *arguments: Any) -> Array:
    numbers = [np.asarray(each, float) for each in arguments]
    if name in ("/", "%") and not numbers[1].all():
        raise OddsmithError(say("division by zero"))
    with np.errstate(all="ignore"):
        values = _FUNCTIONS[name](*numbers)
    if np.isnan(values).any():
        raise OddsmithError(say("a negative number has no root"))
    check_size(np.abs(values).max(initial=0))
    return np.asarray(values).astype(np.int64) if whole else tidied(values)


def function_of(name: str, *arguments: Node) -> Node:
    whole = name in ROUNDINGS or (name in ("abs", "%") and all(each.is_whole for each in arguments))
    if name in ROUNDINGS and name != "sign" and arguments[0].is_whole:
        return arguments[0]
    if all(isinstance(each, Fixed) for each in arguments):
        return Fixed(_evaluate(name, whole, *(each.value for each in arguments))[()])  # type: ignore[attr-defined]
    return Function(name, arguments, whole)


class Function(Calculation):
    def __init__(self, name: str, arguments: Sequence[Node], whole: bool) -> None:
        super().__init__(arguments)
        self.name, self._whole = name, whole

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.terms))})"

    @property
    def is_whole(self) -> bool:
        return self._whole

    def calculated(self, values: list[Array]) -> Array:
        return _evaluate(self.name, self._whole, *values)

    @cached_property
    def key(self) -> Hashable:
        return "function", self.name, *(each.key for each in self.terms)
