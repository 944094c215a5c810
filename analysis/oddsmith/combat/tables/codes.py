"""Any value of a field as one whole number, so that a fighter's state is a row of them.

A whole number is its own code. That of anything else comes from its looks, and so is the same whatever was
coded before it: outcomes are sorted by their codes, and a seed must always meet them in one order.
"""

import hashlib
import numbers
from enum import Enum
from typing import Any

from oddsmith.combat.fields import MAX_FIELD, MAX_TEXT
from oddsmith.engine.calls.keys import is_immutable, key_of
from oddsmith.engine.rolls import Roll, unowned
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import count, say

NONE = 1 << 50  # codes from here on are no numbers; all of them fit a float


class Codes:
    def __init__(self) -> None:
        self._values: dict[int, Any] = {NONE: None}
        self._codes: dict[Any, int] = {}

    def of(self, value: Any) -> int:
        if value is None:
            return NONE
        if type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool | Enum)):
            if abs(int(value)) > MAX_FIELD:
                raise OddsmithError(
                    say("a number grows without bound, past the limit of {limit}", limit=count(MAX_FIELD))
                )
            return int(value)
        if not isinstance(value, Roll | str | float | bool | Enum | tuple) or not is_immutable(value):
            raise OddsmithError(say("{value} is no number, truth value, word or roll", value=quoted(value)))
        key, value = key_of(value), unowned(value)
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
        return self._values[code] if code >= NONE else bool(code) if kind is bool and code in (0, 1) else code
