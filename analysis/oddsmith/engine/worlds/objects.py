"""Objects in a table of worlds: their classes, their attributes, and the cells that functions share."""

from types import CellType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from oddsmith.engine.calls.freezing import ObjectKind
from oddsmith.engine.calls.keys import SIMPLE, is_plain_class
from oddsmith.engine.calls.watching import READ, bits_of, unwatched
from oddsmith.engine.worlds import arithmetic
from oddsmith.engine.worlds.arithmetic import NOT_BY_COLUMNS
from oddsmith.engine.worlds.steps import GiveUp
from oddsmith.engine.worlds.table import HeapObject, Items, Ref, Value, WorldColumn, WorldTable

CELL = ObjectKind(CellType)
MISSING: Any = object()


class StepInto(Exception):
    """The operation is a call of this function, as that of a property is."""


class SplitBy(Exception):
    """The operation can be done once the table is split by this column's values."""


def class_of(table: WorldTable, value: Value) -> type | None:
    """The value's class. None for a column of codes, whose atoms may be of any class."""
    if type(value) is Ref:
        return table.heap[value].kind.cls
    if type(value) is WorldColumn:
        return None if value.type is object else value.type
    return value.cls if type(value) is Items else type(value)


def member_of(cls: type, name: str) -> Any:
    """A member as it stands in the class or its bases, with no descriptor called.

    MISSING if there is none.
    """
    for base in cls.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return MISSING


def put(table: WorldTable, ref: Ref, place: int, value: Value) -> None:
    """Replace one part of an object on the heap."""
    kind, parts = table.heap[ref]
    table.heap[ref] = HeapObject(kind, (*parts[:place], value, *parts[place + 1 :]))


def _note_use(table: WorldTable, owner: Ref, name: str) -> None:
    """Note that a field was used, if the object's class keeps such notes, as a fighter's does."""
    kind, parts = table.heap[owner]
    if (bit := bits_of(kind.cls).get(name)) and READ in kind.names:
        place = kind.names.index(READ)
        put(table, owner, place, arithmetic.either(table, parts[place], bit))


def get_attribute(table: WorldTable, owner: Value, name: str) -> Value:
    """`owner.name`, where it is a plain field, a class's member or a property."""
    if isinstance(owner, ModuleType) or (isinstance(owner, type) and member_of(owner, name) is not MISSING):
        return outside(table, getattr(owner, name))
    if type(owner) not in (Ref, Items):
        return NOT_BY_COLUMNS
    cls: Any = class_of(table, owner)
    member = member_of(cls, name)
    if type(member_of(unwatched(cls), "__getattribute__")) is FunctionType:
        return NOT_BY_COLUMNS
    if type(member) is property and type(member.fget) is FunctionType:
        raise StepInto(member.fget)
    if type(owner) is Items:
        is_field = type(member).__name__ == "_tuplegetter" and name in cls._fields
        return owner.parts[cls._fields.index(name)] if is_field else NOT_BY_COLUMNS
    kind, parts = table.heap[owner]
    if type(member) is not MemberDescriptorType and hasattr(type(member), "__get__"):
        return NOT_BY_COLUMNS
    if name in kind.names:
        _note_use(table, owner, name)
        return parts[kind.names.index(name)]
    return (
        NOT_BY_COLUMNS
        if member is MISSING or type(member) is MemberDescriptorType
        else outside(table, member)
    )


def set_attribute(table: WorldTable, owner: Value, name: str, value: Value) -> Value:
    """`owner.name = value`, where no code of the class has a say in it."""
    if type(owner) is not Ref:
        raise GiveUp  # what is not on the heap is one for all worlds
    kind, parts = table.heap[owner]
    member = member_of(kind.cls, name)
    is_slot = type(member) is MemberDescriptorType
    if member_of(unwatched(kind.cls), "__setattr__") is not object.__setattr__ or (
        hasattr(type(member), "__set__") and not is_slot
    ):
        return NOT_BY_COLUMNS
    if name in kind.names:
        put(table, owner, kind.names.index(name), value)
    elif is_plain_class(kind.cls) and (is_slot or kind.cls.__dictoffset__):
        table.heap[owner] = HeapObject(ObjectKind(kind.cls, (*kind.names, name)), (*parts, value))
    else:
        return NOT_BY_COLUMNS
    _note_use(table, owner, name)
    return None


def outside(table: WorldTable, value: Any) -> Any:
    """Mark a global, or a member of a module or a class: it is itself in every world, and never a copy."""
    if type(value) not in SIMPLE:
        table.atoms.outside[id(value)] = value
    elif type(value) is str:
        table.atoms.sole_words.setdefault(value, value)
    return value


def type_of(table: WorldTable, *values: Value) -> Value:
    cls = class_of(table, values[0]) if len(values) == 1 else None
    return NOT_BY_COLUMNS if cls is None else unwatched(cls)


def is_instance(table: WorldTable, value: Value, classes: Value) -> Value:
    cls = class_of(table, value)
    return issubclass(cls, classes) if cls and type(classes) is type else NOT_BY_COLUMNS


def read_cell(table: WorldTable, cell: Value) -> Value:
    if type(cell) is CellType:
        return outside(table, cell.cell_contents)
    return parts[0] if (parts := table.heap[cell].parts) else NOT_BY_COLUMNS


def write_cell(table: WorldTable, cell: Value, value: Value) -> Value:
    if type(cell) is not Ref:
        raise GiveUp
    table.heap[cell] = HeapObject(CELL, (value,))
