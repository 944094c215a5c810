"""Throwing everything again, for a rule on arrays, which cannot loop."""

from collections.abc import Mapping
from typing import Any

from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.engine.rolls import running
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say

REPEATS = "repeated_if(...)"  # it comes back as a measure, under a name that no rule would choose


def repeated_if(condition: Any, measures: Any) -> dict[str, Any]:
    """For a vectorised rule to return: `measures`, but where `condition` holds, its dice are thrown again.

        return repeated_if(mine == theirs, {"win": mine > theirs})

    Unlike `given`, this is part of the game, as a `while` loop would be. So the answer names no condition,
    every trial counts, and dice that can never settle it are said to go on for ever.
    """
    if not getattr(running.get(), "vectorised", False):
        raise OddsmithError(
            say("repeated_if(...) is for a rule with vectorized=True. In any other, write a while loop")
        )
    named = measures if isinstance(measures, Mapping) else {VALUE: measures}
    return {**named, REPEATS: condition != 0}
