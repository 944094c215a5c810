"""Instances that note which of their fields are used, so that a result can be kept by those alone."""

from collections.abc import Mapping, Sequence
from typing import Any

READ = "__read__"  # the attribute that has a bit for each field that was read or set
_BITS = "__bits__"
_NO_BITS: Mapping[str, int] = {}


def watched(cls: type, fields: Sequence[str], members: Mapping[str, Any]) -> type:
    """A subclass that passes for the class, and sets a bit in `READ` for each of the fields that is used.

    It has those `members` besides.
    """
    bits = {name: 1 << place for place, name in enumerate(fields)}
    noted = bits | {"__dict__": (1 << len(fields)) - 1}  # which `vars` and `copy` ask for
    get, put = object.__getattribute__, object.__setattr__

    def note(self: Any, bit: int) -> None:
        try:  # noqa: SIM105 (this runs for each field that is read, and suppress() would double its time)
            put(self, READ, get(self, READ) | bit)
        except AttributeError:  # an instance that a hook has made itself is not watched
            pass

    def read(self: Any, name: str) -> Any:
        if name in noted:
            note(self, noted[name])
        return cls if name == "__class__" else cls.__getattribute__(self, name)  # type: ignore[call-arg]

    def write(self: Any, name: str, value: Any) -> None:
        if name in bits:
            note(self, bits[name])
        cls.__setattr__(self, name, value)  # type: ignore[call-arg]

    own = {"__slots__": (READ,), "__module__": cls.__module__, "__getattribute__": read, "__setattr__": write}
    return type(cls)(cls.__name__, (cls,), {**members, **own, _BITS: bits})


def bits_of(cls: type) -> Mapping[str, int]:
    """The bit of each field. Empty unless the class is watched."""
    return cls.__dict__.get(_BITS, _NO_BITS)  # type: ignore[no-any-return]


def unwatched(cls: type) -> type:
    """The class that a watched one passes for."""
    return cls.__mro__[1] if _BITS in cls.__dict__ else cls
