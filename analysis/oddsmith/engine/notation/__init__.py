"""Dice notation such as `2d6+1`, `4d6kh3` or `1w12 + ew >= 13`. It is parsed, and never evaluated as code.

A `Formula` is a line of notation in one of the `dialects.py`. Its *names*, such as `ew`, get their values
later. Read `grammar.py` first, which makes the tree of `syntax.py`. Then `ambiguities.py` and `foundry.py`
refuse a line with two likely meanings, `meaning.py` builds the dice, and `wording.py` says in words how the
line was read.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain
from typing import Any

from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.engine.dice.composite import Measure
from oddsmith.engine.dice.node import Node
from oddsmith.engine.notation.ambiguities import ambiguities
from oddsmith.engine.notation.dialects import OURS, Dialect, dialect_named
from oddsmith.engine.notation.foundry import misreadings
from oddsmith.engine.notation.grammar import is_a_name, parse
from oddsmith.engine.notation.meaning import Builder
from oddsmith.engine.notation.syntax import Name, fault, is_rolled, walk
from oddsmith.engine.notation.wording import is_self_evident, reading_of
from oddsmith.engine.results.provenance import Provenance
from oddsmith.engine.rolls import Roll, node_of
from oddsmith.errors import NotationError
from oddsmith.text.language import Worded, say


class Formula:
    """Notation in a dialect. All notation is read here, so a line has one meaning wherever it is typed.

    A line with a mistake, or with two likely meanings, raises NotationError. `remarks` say how it is read.
    """

    def __init__(self, text: str, dialect: str | None = None) -> None:
        self.text, self.dialect = text, dialect_named(dialect)
        self._places = _read(text, self.dialect)
        self.names = list(self._places)

    @property
    def remarks(self) -> tuple[str, ...]:
        return _remarks(self.text, self.dialect)

    @property
    def label(self) -> str:
        return " ".join(self.text.split())

    def require(self, values: Mapping[str, Any]) -> None:
        """Refuses the line, and points at the name, if a name has no value."""
        for name, place in self._places.items():
            if name not in values:
                raise fault(self.text, place, say("'{name}' has no value (give {name}=...)", name=name))

    def bind(self, values: Mapping[str, Any]) -> Node:
        """Builds the roll with these values for its names."""
        self.require(values)
        tree, _ = parse(self.text, self.dialect)
        return Builder(self.text, self.dialect, values, self.dialect.is_tabletop).build(tree)


@lru_cache(maxsize=256)  # a rule reads its notation anew in every call
def _read(text: str, dialect: Dialect) -> dict[str, Name]:
    """Checks a line. Returns where each name first stands."""
    tree, _ = parse(text, dialect)
    refusals = chain(ambiguities(text, tree, dialect), misreadings(text, tree) if dialect.is_foundry else ())
    if first_refusal := next(refusals, None):
        raise first_refusal
    places: dict[str, Name] = {}
    for part in walk(tree):
        if isinstance(part, Name):
            places.setdefault(part.name, part)
    return places


@lru_cache(maxsize=256)
def _remarks(text: str, dialect: Dialect) -> tuple[str, ...]:
    return (Worded(partial(reading_of, text, dialect)),)


class Written(Measure):
    """A roll that goes by its notation."""

    def __init__(self, formula: Formula) -> None:
        super().__init__(formula.bind({}), VALUE, formula.label)
        self.formula = formula

    @property
    def provenance(self) -> Provenance:
        return Provenance(self.formula.label, remarks=self.formula.remarks)


@lru_cache(maxsize=32)
def closed(text: str, dialect: str | None = None) -> Node | None:
    """Returns the node for notation, or None if it has names that need values."""
    formula = Formula(text, dialect)
    return None if formula.names else Written(formula)


def remarks_on(values: Iterable[Any]) -> tuple[str, ...]:
    """Says how the dice among some settings or cells are read, unless that is plain, as for 1d8+3.

    Dice are rolls that were made from notation, or its text. Other values are passed over.
    """
    remarks: list[str] = []
    for value in values:
        if isinstance(value, Roll) and isinstance(node := node_of(value), Written):
            if not is_self_evident(node.formula.text, node.formula.dialect):
                remarks += node.formula.remarks
        elif isinstance(value, str) and not is_a_name(value):
            with suppress(NotationError):  # a word
                if is_rolled(parse(value, OURS)[0]) and not is_self_evident(value, OURS):
                    remarks += Formula(value).remarks
    return tuple(dict.fromkeys(remarks))
