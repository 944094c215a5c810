"""Which call of a rule has made a roll, and what it has done with it.

Inside a rule, a roll must be thrown before it is a number, and one that is used twice may be meant as one
throw or as two. To refuse such slips, a roll remembers its *owner*, the call that made it, and its
*operands*, the rolls that it was made from.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from oddsmith.engine.dice.faces import brief
from oddsmith.engine.dice.node import Node
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say

Tracked = TypeVar("Tracked", bound="TrackedRoll")


class RuleRunner(Protocol):
    """Whatever is running a rule's function, and answers when that asks what a roll shows.

    `token` stands for the call in progress, and `scope` has the readings in force.
    """

    scope: Any
    vectorised: bool
    token: object

    def throw(self, roll: Any) -> Any: ...
    def look(self, roll: Any, measure: str) -> Any: ...


running: ContextVar[RuleRunner | None] = ContextVar("running", default=None)


class TrackedRoll:
    """The fields of a `Roll`. `_use` is what its owner has done with it so far."""

    __slots__ = ("__weakref__", "_node", "_operands", "_owner", "_use")

    def __init__(self, node: Node, operands: Sequence[Any] = ()) -> None:
        runner = running.get()
        self._node, self._operands = node, operands
        self._owner = runner and runner.token
        self._use: Any = None


def is_vectorised() -> bool:
    """Tell whether a rule is running that takes arrays in place of numbers."""
    return getattr(running.get(), "vectorised", False)


def not_thrown(roll: TrackedRoll) -> OddsmithError:
    """Make the error for a roll that is used where a number is needed."""
    return OddsmithError(
        say(
            "{roll} has not been rolled yet. Inside a rule, throw it first, as in d(6).throw()",
            roll=brief(roll),
        )
    )


def require_two_dice(left: TrackedRoll, right: TrackedRoll) -> None:
    """Refuse a die that a rule has made and uses on both sides, which may be one throw or two."""
    if (runner := running.get()) is None:
        return
    others = {*map(id, family_of(right))}
    for roll in family_of(left):
        if id(roll) in others and roll._owner is runner.token:
            raise OddsmithError(
                say(
                    "one {roll} is used twice before it is thrown, which would be two throws. Throw it once "
                    "and use the number, as in x = d(20).throw(); or write .throw() both times",
                    roll=brief(roll),
                )
            )


def family_of(roll: Tracked) -> list[Tracked]:
    """List the roll, and every roll object that it was made from."""
    found = [roll]
    while len(roll._operands) == 1:  # a plain line, as most are, cannot have any roll twice
        found.append(roll := roll._operands[0])
    if not roll._operands:
        return found
    seen = {*map(id, found)}
    for member in found:
        for operand in member._operands:
            if id(operand) not in seen:
                seen.add(id(operand))
                found.append(operand)
    return found
