"""Where a simulated fight gets its random words of 32 bits."""

import hashlib
from collections.abc import Hashable

import numpy as np
from numpy.random import Generator

from oddsmith.combat.battle import Member
from oddsmith.engine.chance.outcomes import Array


def random_words(count: int, rng: Generator, kind: type = np.uint32) -> Array:
    words: Array = rng.bit_generator.random_raw((count * np.dtype(kind).itemsize + 7) // 8).view(kind)
    return words[:count]


def salt(*parts: Hashable) -> np.uint64:
    """A number for a fighter or a step that is the same in any encounter."""
    looks = repr([(each.side, each.row, each.number) if isinstance(each, Member) else each for each in parts])
    return np.uint64(int.from_bytes(hashlib.blake2b(looks.encode(errors="replace"), digest_size=8).digest()))


def hashed_words(keys: Array) -> Array:
    """A word for each key, by the mixing function of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ keys >> np.uint64(shift)) * np.uint64(factor)
    return (keys >> np.uint64(32)).astype(np.uint32)
