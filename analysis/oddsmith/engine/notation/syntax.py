"""The tree that notation is parsed into, and errors that point at a part of it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

from oddsmith.errors import NotationError, OddsmithError, TooLargeError
from oddsmith.text.language import say
from oddsmith.text.listings import printable

_LONGEST_QUOTE = 60  # characters


@dataclass(frozen=True)
class Span:
    """A part of the text as it was typed."""

    at: int
    end: int


@dataclass(frozen=True)
class Number(Span):
    value: float


@dataclass(frozen=True)
class Name(Span):
    name: str


@dataclass(frozen=True)
class Bracket(Span):
    inner: "Tree"


@dataclass(frozen=True)
class Negative(Span):
    inner: "Tree"


@dataclass(frozen=True)
class Call(Span):
    name: str
    arguments: tuple["Tree", ...]


@dataclass(frozen=True)
class Link(Span):
    symbol: str
    operand: "Tree"


@dataclass(frozen=True)
class Chain(Span):
    """Operations of one rank, from left to right."""

    first: "Tree"
    links: tuple[Link, ...]


@dataclass(frozen=True)
class Comparison(Span):
    """`symbol` is what `typed` means. It is `tight` if no space stands before it."""

    left: "Tree"
    symbol: str
    right: "Tree"
    typed: str
    tight: bool


@dataclass(frozen=True)
class Modifier(Span):
    """`kind` is what it does, in any dialect. `typed` is its letters, and `sign` its comparison as typed."""

    kind: str
    typed: str
    symbol: str = "=="
    sign: str = ""
    number: "Tree | None" = None
    most: "Tree | None" = None  # of new dice, in Foundry


@dataclass(frozen=True)
class Run(Span):
    """One entry in a list of faces: `first`, or all from there to `last`; once, or so many `times`."""

    first: "Tree"
    last: "Tree | None" = None
    times: "Tree | None" = None


@dataclass(frozen=True)
class Faces(Span):
    """A die's own faces, as in d{0:2, 1..3}."""

    runs: tuple[Run, ...]


@dataclass(frozen=True)
class Dice(Span):
    """`sides` is "f" for Fate dice and "c" for coins."""

    count: "Tree"
    sides: "Tree | Faces | str"
    modifiers: tuple[Modifier, ...]


@dataclass(frozen=True)
class Braces(Span):
    members: tuple["Tree", ...]
    modifiers: tuple[Modifier, ...]


Tree: TypeAlias = Number | Name | Bracket | Negative | Call | Chain | Comparison | Dice | Braces


def numbers_in_sides(dice: Dice) -> list[Tree]:
    if isinstance(dice.sides, Faces):
        return [number for run in dice.sides.runs for number in (run.first, run.last, run.times) if number]
    return [] if isinstance(dice.sides, str) else [dice.sides]


def branches(tree: Tree) -> list[Tree]:
    match tree:
        case Bracket() | Negative():
            return [tree.inner]
        case Call():
            return list(tree.arguments)
        case Chain():
            return [tree.first, *(link.operand for link in tree.links)]
        case Comparison():
            return [tree.left, tree.right]
        case Dice() | Braces():
            own = (tree.count, *numbers_in_sides(tree)) if isinstance(tree, Dice) else tree.members
            numbers = (number for modifier in tree.modifiers for number in (modifier.most, modifier.number))
            return [each for each in (*own, *numbers) if each is not None]
    return []


def walk(tree: Tree) -> Iterator[Tree]:
    """The tree and all its parts, in the order written."""
    waiting = [tree]
    while waiting:
        yield (each := waiting.pop())
        waiting += reversed(branches(each))


def is_rolled(tree: Tree) -> bool:
    return any(isinstance(each, Dice) for each in walk(tree))


def literal(tree: Tree | Faces | str | None) -> float | None:
    """The number, if it is written out."""
    return tree.value if isinstance(tree, Number) else None


def signed_literal(tree: Tree | None) -> float | None:
    """The same, with any minus before it."""
    if isinstance(tree, Negative) and isinstance(tree.inner, Number):
        return -tree.inner.value
    return literal(tree)


def written_faces(dice: Dice) -> list[tuple[float, float]] | None:
    """The faces of a die as ranges from one to another, if they are written out."""
    if isinstance(dice.sides, str):
        return [(-1 if dice.sides == "f" else 0, 1)]
    if not isinstance(dice.sides, Faces):
        return None if (sides := literal(dice.sides)) is None else [(1, sides)]
    ranges = []
    for run in dice.sides.runs:
        first, last = signed_literal(run.first), signed_literal(run.last or run.first)
        if first is None or last is None or (run.times and not literal(run.times)):
            return None
        ranges.append((first, last))
    return ranges


def ends_of(dice: Dice) -> tuple[float, float] | None:
    """A die's lowest and highest face, if they are written out."""
    ranges = written_faces(dice)
    return (min(first for first, _ in ranges), max(last for _, last in ranges)) if ranges else None


def excerpt(text: str) -> str:
    text = "".join(map(printable, " ".join(text.split())))
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}…"


def respelt(text: str, term: Span, edits: Mapping[Any, str]) -> str:
    """The line with some spans of a `term` replaced. Of a long line, the term alone."""

    def between(at: int, end: int) -> str:
        edited = text[:end]
        for span in sorted(edits, key=lambda span: -span.at):
            edited = edited[: span.at] + edits[span] + edited[span.end :]
        return edited[at:]

    line = between(0, len(text))
    return excerpt(line if len(line) <= _LONGEST_QUOTE else between(term.at, term.end))


def fault(text: str, span: Span, reason: str, advice: str = "") -> NotationError:
    """`advice` is whole sentences on what to write."""
    start = max(0, span.at - 50)
    lead = "..." if start else ""
    quote = "".join(map(printable, text[start : span.at + 20]))
    pointer = " " * (len(lead) + span.at - start) + "^"
    said = say("{reason}, at character {place}", reason=reason, place=span.at + 1)
    if advice:
        said, reason = f"{said}. {advice}", f"{reason}. {advice}"
    return NotationError(f"{said}\n    {lead}{quote}\n    {pointer}", text, span.at, span.end, reason)


@contextmanager
def pointing(text: str, span: Span) -> Iterator[None]:
    """Give an error that is raised inside its place in the text."""
    try:
        yield
    except (NotationError, TooLargeError):
        raise
    except OddsmithError as error:
        raise fault(text, span, str(error).rstrip(".")) from None
