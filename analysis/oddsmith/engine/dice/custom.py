"""Dice with faces of the user's own: numbers, words or symbols."""

import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any

import numpy as np

from oddsmith.engine.chance.budget import MAX_NAMES, MAX_SIDES
from oddsmith.engine.dice.die import Die, NamedDie
from oddsmith.engine.dice.faces import Symbols, counted, symbols_of, traits_of
from oddsmith.engine.dice.node import Node
from oddsmith.engine.dice.symbols import SymbolDie
from oddsmith.engine.dice.words import WordDie
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text import language
from oddsmith.text.language import say


def listed(given: Any) -> Node:
    """Build a die from what a user gave to `d`: its faces, or so many of each. Bad faces are refused."""
    faces = _faces_in(given)
    if faces and all(type(face) is dict or isinstance(face, Mapping) for face in faces):
        if len(faces) > MAX_NAMES:
            raise OddsmithError(
                say("a die is limited to {limit} faces with symbols", limit=language.count(MAX_NAMES))
            )
        return _with_symbols(tuple([tuple(symbols_of(face).amounts.items()) for face in faces]))
    if any(isinstance(face, Mapping) for face in faces):
        raise OddsmithError(say("if one face has symbols, all must be mappings. Write {{}} for a blank face"))
    if not faces or not all(map(_is_a_face, faces)):
        raise OddsmithError(
            say(
                "a die takes a number of sides or a list of whole numbers, words or symbols, not {value}",
                value=quoted(given),
            )
        )
    faces = [face.item() if isinstance(face, np.generic) else face for face in faces]
    numbers = [face for face in faces if isinstance(face, int)]
    if len(faces) > MAX_SIDES or max(map(abs, numbers), default=0) > MAX_SIDES:
        raise OddsmithError(
            say("a die's faces are limited to {limit} in number and in size", limit=language.count(MAX_SIDES))
        )
    return die_of(faces)


def die_of(faces: Sequence[Any]) -> Node:
    """Build the kind of die that suits faces or cards which are known to be sound."""
    if all(type(face) is int for face in faces):
        ordered = np.sort(np.array(faces, np.int64))
        return Die(ordered, f"d({ordered.tolist()})")
    if all(isinstance(face, int) for face in faces):
        counted(faces)  # which refuses 1 beside True
        return NamedDie(faces)
    if len(set(faces)) > MAX_NAMES:
        limit = language.count(MAX_NAMES)
        raise OddsmithError(
            say("a die is limited to {limit} different faces, if some are words", limit=limit)
        )
    return _with_words(tuple(faces), traits_of(faces)) if len(faces) <= MAX_NAMES else WordDie(faces)


def _faces_in(given: Any) -> list[Any]:
    """List the faces given, but only so many that a die past the limit is noticed."""
    if isinstance(given, Mapping):
        for face, weight in given.items():
            if not isinstance(weight, int | np.integer) or weight < 0:
                raise OddsmithError(
                    say(
                        "a die has each face a whole number of times, and not {face} {weight} times",
                        face=repr(face),
                        weight=quoted(weight),
                    )
                )
        given = (face for face, weight in given.items() for _ in range(weight))
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(itertools.islice(given, MAX_SIDES + 1)) if several else []


def _is_a_face(face: Any) -> bool:
    if isinstance(face, tuple):
        return all(part is None or isinstance(part, float) or _is_a_face(part) for part in face)
    return isinstance(face, int | np.integer | str | Enum)


# These are cached, since a rule makes its dice anew in every call.


@lru_cache(maxsize=32)
def _with_symbols(faces: tuple[tuple[tuple[str, int], ...], ...]) -> SymbolDie:
    if len({name for face in faces for name, _ in face}) > MAX_NAMES:
        raise OddsmithError(
            say("a die is limited to {limit} different symbols", limit=language.count(MAX_NAMES))
        )
    return SymbolDie([Symbols(dict(face)) for face in faces])


@lru_cache(maxsize=256)
def _with_words(faces: tuple[Any, ...], traits: Hashable) -> WordDie:
    """`traits` keep apart the faces of two dice that are equal and yet differ."""
    return WordDie(faces)
