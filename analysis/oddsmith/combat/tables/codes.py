"""Any value of a field as one whole number, so that a fighter's state is a row of them.

A whole number is its own code. That of anything else comes from its looks, and so is the same whatever was
coded before it: outcomes are sorted by their codes, and a seed must always meet them in one order.
"""

import hashlib
import numbers
from typing import Any

from oddsmith.combat.fields import MAX_TEXT
from oddsmith.engine.dice.deferred import StandIn, pinned
from oddsmith.engine.rolls import Roll, node_of
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import count, say

MAX_FIELD = 10**12
NONE = 1 << 50  # codes from here on are no numbers; all of them fit a float


def unbounded(field: str) -> OddsmithError:
    return OddsmithError(
        say(
            "the field '{name}' grows without bound, past the limit of {limit}",
            name=field,
            limit=count(MAX_FIELD),
        )
    )


class Codes:
    def __init__(self) -> None:
        self._values: dict[int, Any] = {NONE: None}
        self._codes: dict[Any, int] = {}

    def of(self, value: Any) -> Any:
        """For a number with a stand-in, that stand-in."""
        if value is None:
            return NONE
        if isinstance(value, StandIn) and value.__class__ is int:  # type: ignore[comparison-overlap]
            return value
        value = pinned(value)
        if type(value) is not bool and isinstance(value, numbers.Integral):
            if abs(int(value)) > MAX_FIELD:
                raise OddsmithError(
                    say("a number grows without bound, past the limit of {limit}", limit=count(MAX_FIELD))
                )
            return int(value)
        if isinstance(value, Roll):
            value = Roll(node := getattr(node_of(value), "pinned", node_of(value)))
            key: Any = Roll, node.key
        elif isinstance(value, str | float | bool):
            key = type(value), value
        else:
            raise OddsmithError(say("{value} is no number, truth value, word or roll", value=quoted(value)))
        if key not in self._codes:
            if isinstance(value, str) and len(value) > MAX_TEXT:
                raise OddsmithError(
                    say(
                        "a text grows without bound, past the limit of {limit} letters", limit=count(MAX_TEXT)
                    )
                )
            digest = hashlib.blake2b(
                f"{type(value)}{value!r}".encode(errors="replace"), digest_size=6
            ).digest()
            code = NONE + 1 + int.from_bytes(digest)
            while code in self._values:  # two rules may look alike
                code += 1
            self._codes[key], self._values[code] = code, value
        return self._codes[key]

    def value(self, code: int, kind: type | None = None) -> Any:
        return self._values[code] if code >= NONE else bool(code) if kind is bool else code
