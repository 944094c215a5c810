"""Job: a function with all that it is called with, whichever way it is then run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oddsmith.engine.calls.blame import blamed
from oddsmith.engine.calls.call import Call, Interrupt
from oddsmith.engine.calls.choosing import Play
from oddsmith.engine.calls.endings import Parts
from oddsmith.engine.calls.freezing import Atoms, Shape, thawed
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.dice.node import Node

# What a parameter's dice are: one node, or a list of nodes and pinned faces.
ThrownDice = Node | tuple[Any, ...]


@dataclass
class Job:
    """
    finish:     from what the function returned to its form and numbers.
    fixed:      the arguments that are the same in every call.
    dice:       those that are thrown before each call.
    is_state:   for a shape and its atoms, whether `finish` would give just their `parts_of`.
    copied:     the names, shape and leaves of arguments that the function changes. Each call gets copies.
    vectorised: the function wants NumPy's numbers.
    is_trusted: it is built in, and needs neither vetting nor an audit.
    """

    function: Any
    scope: Surroundings
    finish: Callable[[Call, Any], Parts]
    atoms: Atoms
    fixed: Mapping[str, Any]
    dice: Mapping[str, ThrownDice] = field(default_factory=dict)
    play: Play | None = None
    is_state: Callable[[Shape, Iterable[Any]], bool] | None = None
    copied: tuple[tuple[str, ...], Shape, list[Any]] | None = None
    vectorised: bool = False
    is_trusted: bool = False

    def played(self, call: Call, varying: Mapping[str, Any]) -> Parts:
        """One plain call. The `call` has begun, and is the one that is running."""
        given = {**self.fixed, **varying}
        try:
            if self.copied:
                names, shape, leaves = self.copied
                given.update(zip(names, thawed(shape, iter(leaves), []), strict=True))
            if self.vectorised:
                given |= {name: np.asarray(value)[()] for name, value in varying.items()}
            if self.dice:
                call.upwards = True
                given |= faces_of(self.dice, call.face)
                call.upwards = False
            return self.finish(call, self.function(**given))
        except Interrupt as interrupt:
            raise interrupt.error from None
        except Exception as error:
            raise blamed(self.function, error, given) from None


def faces_of(dice: Mapping[str, ThrownDice], throw: Callable[[Node], Any]) -> dict[str, Any]:
    """The arguments for a function's dice."""
    return {
        name: tuple([throw(die) if isinstance(die, Node) else die for die in given])
        if isinstance(given, tuple)
        else throw(given)
        for name, given in dice.items()
    }


def places_of(dice: Mapping[str, ThrownDice]) -> tuple[tuple[str, int | None], ...]:
    """The parameter of each die, and its place if it is one of a list."""
    found: list[tuple[str, int | None]] = []
    for name, given in dice.items():
        if isinstance(given, tuple):
            found += [(name, place) for place, die in enumerate(given) if isinstance(die, Node)]
        else:
            found.append((name, None))
    return tuple(found)
