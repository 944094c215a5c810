"""Plain play: Python calls a function with real values, and each `throw()` gives a real face."""

from collections.abc import Callable
from typing import Any

from numpy.random import Generator

from oddsmith.engine.calls.blame import blamed
from oddsmith.engine.calls.call import Call, Row
from oddsmith.engine.calls.luck import Dice
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rolls import Roll, running


class PlainPlay(Call):
    """Calls with random dice. `throws` counts those of the latest call."""

    def __init__(self, scope: Surroundings, rng: Generator) -> None:
        self.dice, self.throws = Dice(scope, rng), 0
        super().__init__(scope)

    def row(self, node: Node) -> tuple[Node, Row]:
        self.throws += 1
        source, ((pick, _),) = self.dice.split(node, 1)
        return source.node, source.mapping(pick)

    def call(self, function: Callable[..., Any], /, *values: Any, **named: Any) -> Any:
        """What the function returns. A roll that it returns is thrown, and an error gets the user's line."""
        self.begin()
        self.throws, token = 0, running.set(self)
        try:
            returned = function(*values, **named)
            return self.value_of(returned) if isinstance(returned, Roll) else returned
        except Exception as error:
            arguments = dict(zip(function.__code__.co_varnames, values, strict=False))
            raise blamed(function, error, arguments | named) from None
        finally:
            running.reset(token)
