"""Dice with faces of the user's own: numbers, words or symbols."""

import itertools
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from oddsmith.engine.chance.budget import MAX_NAMES, MAX_SIDES
from oddsmith.engine.dice.deferred import pinned
from oddsmith.engine.dice.die import Die
from oddsmith.engine.dice.faces import Symbols, symbols_of
from oddsmith.engine.dice.node import Node
from oddsmith.engine.dice.symbols import SymbolDie
from oddsmith.engine.dice.words import WordDie
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text import language
from oddsmith.text.language import say


def listed(faces: Any) -> Node:
    """A die with the faces given."""
    several = isinstance(faces, Iterable) and not isinstance(faces, str)
    found = [pinned(face) for face in itertools.islice(faces, MAX_SIDES + 1)] if several else []
    if found and all(type(face) is dict or isinstance(face, Mapping) for face in found):
        if len(found) > MAX_NAMES:
            raise OddsmithError(
                say("a die is limited to {limit} faces with symbols", limit=language.count(MAX_NAMES))
            )
        return _with_symbols(tuple([tuple(symbols_of(face).amounts.items()) for face in found]))
    if any(isinstance(face, Mapping) for face in found):
        raise OddsmithError(say("if one face has symbols, all must be mappings. Write {{}} for a blank face"))
    numbers = [int(face) for face in found if isinstance(face, int | np.integer)]
    words = [face for face in found if isinstance(face, str)]
    # The keys alone of a mapping would pass for equally likely words.
    if not found or len(numbers) + len(words) < len(found) or (words and isinstance(faces, Mapping)):
        raise OddsmithError(
            say(
                "a die takes a number of sides or a list of whole numbers, words or symbols, not {value}",
                value=quoted(faces),
            )
        )
    if len(found) > MAX_SIDES or max(map(abs, numbers), default=0) > MAX_SIDES:
        raise OddsmithError(
            say("a die's faces are limited to {limit} in number and in size", limit=language.count(MAX_SIDES))
        )
    if words:
        if len({*numbers, *words}) > MAX_NAMES:
            limit = language.count(MAX_NAMES)
            raise OddsmithError(
                say("a die is limited to {limit} different faces, if some are words", limit=limit)
            )
        return _with_words((*numbers, *words))
    ordered = np.sort(np.array(numbers, np.int64))
    return Die(ordered, f"d({ordered.tolist()})")


# A rule makes its dice anew in every call.


@lru_cache(maxsize=32)
def _with_symbols(faces: tuple[tuple[tuple[str, int], ...], ...]) -> SymbolDie:
    if len({name for face in faces for name, _ in face}) > MAX_NAMES:
        raise OddsmithError(
            say("a die is limited to {limit} different symbols", limit=language.count(MAX_NAMES))
        )
    return SymbolDie([Symbols(dict(face)) for face in faces])


@lru_cache(maxsize=32)
def _with_words(faces: tuple[str | int, ...]) -> WordDie:
    return WordDie(faces)
