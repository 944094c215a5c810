"""Dice notation such as `2d6+1`, `4d6kh3` or `1w12 + ew >= 13`. It is parsed, and never evaluated as code."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.engine.dice.composite import Measure
from oddsmith.engine.dice.node import Node
from oddsmith.engine.notation.dialects import Dialect, dialect_named
from oddsmith.engine.notation.grammar import parse
from oddsmith.engine.notation.meaning import Builder
from oddsmith.engine.notation.pitfalls import cautions_about
from oddsmith.engine.notation.syntax import Name, fault, walk
from oddsmith.engine.notation.wording import reading_of
from oddsmith.engine.results.provenance import Provenance
from oddsmith.engine.results.result import warn
from oddsmith.engine.rolls import running
from oddsmith.errors import RuleWarning
from oddsmith.text.language import Worded, say, translated
from oddsmith.text.notes import caution_notes

_MOST_CAUTIONS = 5


class Formula:
    """Notation in a dialect. Its `remarks` say how it is read, and what else may have been meant."""

    def __init__(self, text: str, dialect: str | None = None) -> None:
        self.text, self.dialect = text, dialect_named(dialect)
        self._places, self._cautions, self.remarks = _account_of(text, self.dialect)
        self.names = list(self._places)

    @property
    def label(self) -> str:
        return " ".join(self.text.split())

    def warned(self) -> "Formula":
        """Warn of what may have been meant otherwise. A running rule collects that, and warns once."""
        for caution in self._cautions:
            if caller := running.get():
                caller.caution(caution.rstrip("."))
            else:
                warn(str(translated(caution)), RuleWarning)
        return self

    def require(self, values: Mapping[str, Any]) -> None:
        for name, place in self._places.items():
            if name not in values:
                raise fault(self.text, place, say("'{name}' has no value (give {name}=...)", name=name))

    def bind(self, values: Mapping[str, Any]) -> Node:
        self.require(values)
        tree, _ = parse(self.text, self.dialect)
        return Builder(self.text, self.dialect, values, self.dialect.is_tabletop).build(tree)


def _caution(text: str, dialect: Dialect, place: int, as_note: bool = False) -> str:
    caution = cautions_about(text, dialect)[place]
    return caution_notes([caution])[0] if as_note else caution


@lru_cache(maxsize=256)  # a rule reads its notation anew in every call
def _account_of(text: str, dialect: Dialect) -> tuple[dict[str, Name], list[str], tuple[str, ...]]:
    """Where each name first stands, the cautions, and the notes for a result."""
    places: dict[str, Name] = {}
    for each in walk(parse(text, dialect)[0]):
        if isinstance(each, Name):
            places.setdefault(each.name, each)
    found = range(min(len(cautions_about(text, dialect)), _MOST_CAUTIONS))
    cautions = [partial(_caution, text, dialect, place) for place in found]
    notes = [partial(reading_of, text, dialect), *(partial(each, as_note=True) for each in cautions)]
    return places, [Worded(each) for each in cautions], tuple(map(Worded, notes))


class Written(Measure):
    """A roll that goes by its notation."""

    def __init__(self, formula: Formula) -> None:
        super().__init__(formula.bind({}), VALUE, formula.label)
        self.provenance = Provenance(formula.label, remarks=formula.remarks)


@lru_cache(maxsize=32)
def closed(text: str, dialect: str | None = None) -> Node | None:
    """The node for notation, or None if it has names that need values."""
    formula = Formula(text, dialect)
    return None if formula.names else Written(formula)
