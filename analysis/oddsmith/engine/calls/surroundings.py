"""What a call needs of the rules around it."""

from typing import Protocol

from oddsmith.engine.dice.node import Node
from oddsmith.engine.dice.usage import Usage


class Surroundings(Protocol):
    @property
    def usage(self) -> Usage:
        """Where what is read of the rules is noted."""

    def adopted(self, node: Node) -> Node:
        """The node as it is thrown here."""
