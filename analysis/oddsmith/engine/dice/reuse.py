"""Caching nodes. A rule makes its dice anew in every call, and gets the same nodes again, with their odds."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

from oddsmith.engine.chance.budget import TABLE_SIZE, Budget
from oddsmith.engine.chance.outcomes import Outcomes
from oddsmith.engine.dice.node import Node

Build = TypeVar("Build", bound=Callable[..., Node])


class _HasRules(Exception):
    pass


@lru_cache(maxsize=1024, typed=True)  # a sweep over several pools meets each again and again
def _built(build: Callable[..., Node], *arguments: Any) -> Node:
    if any(isinstance(argument, Node) and argument.rules for argument in arguments):
        raise _HasRules  # so that nothing is kept
    return build(*arguments)


def reused(build: Build) -> Build:
    """Cache a function that builds a node from nodes and plain values.

    Nodes with rules in them are never kept, since what a rule reads may change.
    """

    @wraps(build)
    def node(*arguments: Any) -> Node:
        try:
            return _built(build, *arguments)
        except _HasRules:
            pass
        return build(*arguments)

    return cast(Build, node)


class Reused(Node):
    """A node that may outlive its question, and so keeps its odds only if they are small."""

    def cases(self, budget: Budget) -> Outcomes:
        found = super().cases(budget)
        if len(found) > TABLE_SIZE:
            self._known_odds.clear()
        return found
