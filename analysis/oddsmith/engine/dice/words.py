"""Dice with words on their faces, and asking any die whether it shows certain faces."""

from collections.abc import Hashable, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.engine.chance.budget import Budget
from oddsmith.engine.chance.outcomes import VALUE, Columns, Outcomes, Sample, column, objects
from oddsmith.engine.dice.composite import Composite
from oddsmith.engine.dice.faces import brief, counted, traits_of
from oddsmith.engine.dice.node import NUMBERS, WORDS, Derived, Node
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say

KIND = "<kind>"


def _name_of(face: Any) -> str:
    """Name the measure for a face. A leading "<" goes, since it marks the engine's own columns."""
    if not isinstance(face, str):
        face = face.name if isinstance(face, Enum) else str(face)
    return str.lstrip(face, "<") or "blank"


class WordDie(Node):
    """A die whose faces are words, or other things that are no numbers. Each face is an event."""

    shows, shows_its_value = WORDS, False

    def __init__(self, faces: Sequence[Hashable]) -> None:
        self.faces, self.copies = counted(faces)
        self.columns = {KIND: column(np.arange(len(self.faces)))}
        if any(isinstance(face, int) for face in self.faces):
            self.columns[VALUE] = column([face if isinstance(face, int) else 0 for face in self.faces])
        for kind, face in enumerate(self.faces):
            if not isinstance(face, int):
                name = _name_of(face)
                self.columns[name] = self.columns.get(name, False) | (self.columns[KIND] == kind)

    def __repr__(self) -> str:
        return f"d({objects(self.faces).repeat(self.copies).tolist()})"

    @cached_property
    def key(self) -> Hashable:
        return WORDS, self.faces, self.copies, traits_of(self.faces)

    def work_out(self, budget: Budget) -> Outcomes:
        return Outcomes(self.columns, column(self.copies).astype(float))

    @cached_property
    def table(self) -> Sample:
        return Sample(np.arange(len(self.faces), dtype=np.uint16).repeat(self.copies), self.columns)

    def face(self, row: Mapping[str, Any]) -> Any:
        return self.faces[row[KIND]]

    def is_no_number(self) -> OddsmithError:
        return OddsmithError(
            say(
                "{roll} shows words, which are no numbers. Ask whether it is one, as in == {face}",
                roll=brief(self),
                face=repr(self.faces[-1]),
            )
        )


class Shows(Derived, Composite):
    """The event that a roll shows one of some faces."""

    def __init__(self, source: Node, faces: Sequence[Any], label: str) -> None:
        self.source, self.faces, self.label = source, tuple(faces), label

    def __repr__(self) -> str:
        return self.label

    @cached_property
    def key(self) -> Hashable:
        return "shows", self.source.key, self.faces

    def apply(self, parts: list[Columns]) -> Columns:
        (columns,) = parts
        if self.source.shows == NUMBERS:
            self.source.require_numbers(columns)
            return {VALUE: np.isin(self.source.measure_in(columns, VALUE), self.faces)}
        wanted = set(self.faces)
        return {VALUE: column([face in wanted for face in self.source.faces_in(columns)])}


def compared(symbol: str, left: Any, right: Any) -> Node:
    """Build the event that a die with words shows a face, or does not. Other operators are refused."""
    die, face = (left, right) if isinstance(left, WordDie) else (right, left)
    if symbol not in ("==", "!=") or not isinstance(face, str | int | Enum | tuple):
        raise die.is_no_number()
    faces = [shown for shown in die.faces if (shown == face) == (symbol == "==")]
    return Shows(die, faces, f"{die!r} {symbol} {face!r}")
