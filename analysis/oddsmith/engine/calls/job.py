"""Job: a function with all that it is called with, whichever way it is then run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oddsmith.engine.calls.call import Call, Excluded, Interrupt, Unscored, no_condition_here
from oddsmith.engine.calls.choosing import Play
from oddsmith.engine.calls.endings import Parts
from oddsmith.engine.calls.error_location import with_users_line
from oddsmith.engine.calls.freezing import Atoms, Shape, thawed
from oddsmith.engine.calls.scoring import no_score_here
from oddsmith.engine.calls.snapshots import Snapshot
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.chance.outcomes import CUT_OFF
from oddsmith.engine.dice.node import Node

# What a parameter's dice are: one node, or a list of nodes and pinned faces.
ThrownDice = Node | tuple[Any, ...]


@dataclass
class Job:
    """A function with all that it is called with.

    Attributes
    ----------
    finish : from what the function returned to its form and numbers.
    fixed : the arguments that are the same in every call.
    dice : those that are thrown before each call.
    play : how `choose` is answered, if the rule has an aim.
    is_state : for a shape and its atoms, whether `finish` would give just their `parts_of`.
    copied : the names, shape and leaves of arguments that the function changes. Each call gets copies.
    vectorised : the function wants NumPy's numbers.
    is_trusted : it is built in, and needs neither vetting nor an audit.
    excluded : the result where a condition of `given` fails. None if that is to be refused.
    has_scores : it is the step of a process, and so may call `score`.
    outside : all that a user's function refers to, as it was before any call. Its vetting sets that.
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
    excluded: Parts | None = None
    has_scores: bool = False
    outside: Snapshot | None = None

    def played(self, call: Call, varying: Mapping[str, Any]) -> Parts:
        """Make one plain call with these further arguments.

        The `call` has begun, and is the one that is running.
        """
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
            if self.has_scores:
                call.scores = {}
            try:
                returned = self.function(**given)
            except Exception:  # which may come of a throw that it broke off with a bare `except:`
                call.unless_broken_off(None)
                raise
            return self.finish(call, call.unless_broken_off(returned))
        except Interrupt as interrupt:
            raise interrupt.error from None
        except (Exception, Excluded, Unscored) as error:
            if type(error) is Excluded and self.excluded:
                # Where a throw was cut off, nobody knows whether the condition would have held.
                return self.finish(call, {}) if call.unresolved_reason == CUT_OFF else self.excluded
            raise with_users_line(self.function, misplaced(error, self.play is not None), given) from None


def misplaced(error: BaseException, has_choices: bool = False) -> Exception:
    """The error for a `given` or a `score` that has no meaning where it stands. Any other stays as it is."""
    if isinstance(error, Exception):
        return error
    refusal = no_condition_here(has_choices) if type(error) is Excluded else no_score_here()
    return refusal.with_traceback(error.__traceback__)


def faces_of(dice: Mapping[str, ThrownDice], throw: Callable[[Node], Any]) -> dict[str, Any]:
    """The arguments for a function's dice."""
    faces = {}
    for name, given in dice.items():
        if isinstance(given, tuple):
            faces[name] = tuple([throw(die) if isinstance(die, Node) else die for die in given])
        else:
            faces[name] = throw(given)
    return faces


def places_of(dice: Mapping[str, ThrownDice]) -> tuple[tuple[str, int | None], ...]:
    """The parameter of each die, and its place if it is one of a list."""
    found: list[tuple[str, int | None]] = []
    for name, given in dice.items():
        if isinstance(given, tuple):
            found += [(name, place) for place, die in enumerate(given) if isinstance(die, Node)]
        else:
            found.append((name, None))
    return tuple(found)
