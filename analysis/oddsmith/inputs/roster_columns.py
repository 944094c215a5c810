"""A roster's columns: what they may be called, and which a header has."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from oddsmith.errors import OddsmithError, quoted
from oddsmith.inputs.sheets import FORMATS, is_blank
from oddsmith.text.language import catalogue
from oddsmith.text.spelling import nearest

# Each line is one column. A system's field may have any name of a line, and answers to all of them.
_SYNONYMS = """
name namen names character charakter figur charaktername charactername
count anzahl anz number quantity qty menge
attack angriff atk att ang attacke
reflex reflexe reflexes ref
constitution konstitution kon con konst const
lp hp lebenspunkte lifepoints hitpoints leben life lep tp trefferpunkte
initiative ini init
body koerper korper koer
dexterity geschicklichkeit geschick ges dex
luck glueck gluck
medicine medizin med
attacks angriffe attacken
damage schaden dmg
armour armor ruestung rustung ruestungsschutz rs
rerolls wiederholungen wiederholungswuerfe neuwuerfe
heals heilungen
fleesat fliehtbei fliehtab fluchtbei fluchtab flucht
ranged fernkampf
melee nahkampf
dodge ausweichen
aimed gezielt
jokers joker
defense defence verteidigung abwehr
enhancement verstaerkung
stamina ausdauer
hardarmour hardarmor harteruestung
ac armourclass armorclass rk ruestungsklasse
tohit attackbonus angriffsbonus trefferbonus
venom gift giftig
potions traenke heiltraenke
morale moral
"""
_GROUPS = {spelling: line.split() for line in _SYNONYMS.splitlines() for spelling in line.split()}
# Headings in their own right, which happen to be a letter or two away from one of ours.
_NO_SLIPS = {"int", "in", "ge", "gs", "pl", "pt", "attr", "counter", "country", "county", "initial"}
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def _words(heading: Any) -> list[str]:
    text = unicodedata.normalize("NFKC", str(heading)[:200]).casefold().translate(_UMLAUTS)
    return re.findall(r"[^\W_]+", re.sub(r"\(.*?\)|\[.*?\]", "", text))


def _key(heading: Any) -> str:
    return "".join(_words(heading))


class Headings:
    """The columns of one combat system. `needed` has groups of them, and a roster needs one of each group."""

    def __init__(
        self,
        columns: Iterable[str],
        needed: Iterable[Sequence[str]] = (),
        declared: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.columns, self.needed, self._declared = list(columns), list(needed), declared or {}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        german = catalogue("de")["terms"]
        # Later ones win: a field's own name before those declared for it, its German one, and a synonym.
        found = {each: name for name in self.columns for each in _GROUPS.get(_key(name), ())}
        found |= {_key(german[name]): name for name in self.columns if name in german}
        found |= {_key(each): name for name, own in self._declared.items() for each in own}
        return found | {_key(name): name for name in self.columns}

    def column_of(self, heading: Any) -> str | None:
        if not isinstance(heading, str):
            return None
        return heading if heading in self.columns else self._spellings.get(_key(heading))

    def score(self, cells: Sequence[Any]) -> int:
        """How much a row looks like the header."""
        return len({self.column_of(cell) for cell in cells[:1024]} - {None})

    def _meant(self, heading: Any, absent: set[str]) -> str | None:
        """The absent column that an unknown heading is probably a slip for."""
        key, spellings = _key(heading), [each for each, name in self._spellings.items() if name in absent]
        if key in _NO_SLIPS:
            return None
        swapped = (spelling for spelling in spellings if sorted(spelling) == sorted(key))
        # "max LP" would leave every character at the default without a word.
        within = (
            word
            for word in _words(heading)
            if word in spellings and self._spellings[word] in ("lp", "initiative")
        )
        close = nearest(key, [each for each in spellings if each[0] == key[:1] or len(each) > 6], 0.8)
        found = next(swapped, None) or next(within, None) or close
        return self._spellings[found] if found else None

    def locate(self, header: Sequence[Any], place: str) -> tuple[dict[str, int], list[str]]:
        """Each column's position, and the headings that are not ours. All faults are raised together."""
        positions: dict[str, int] = {}
        faults, others = [], []
        for position, heading in enumerate(header):
            if (column := self.column_of(heading)) in positions:
                first = quoted(header[positions[column]])
                faults.append(f"{first} and {quoted(heading)} are the same column, {column}; keep one")
            elif column:
                positions[column] = position
            elif not is_blank(heading):
                others.append(str(heading).strip())
        if not positions:
            *most, last = (group[0] for group in self.needed)
            raise no_header(
                place, f"the columns {', '.join(most)} and {last}" if most else f"a column {last}"
            )
        absent = set(self.columns) - set(positions)
        for heading in others:
            if column := self._meant(heading, absent):
                near = f"{quoted(heading)} is near it; correct or rename it"
                faults.append(f"the column '{column}' is missing, and {near}")
                absent.remove(column)
        for column, *instead in self.needed:
            if absent >= {column, *instead}:
                faults.append(
                    f"the column '{column}' is missing" + (f" (or {' or '.join(instead)})" if instead else "")
                )
        if faults:
            raise OddsmithError("\n".join(f"{place}: {fault}" for fault in faults))
        return positions, others


def no_header(place: str, needed: str) -> OddsmithError:
    return OddsmithError(f"{place}: found no header; {FORMATS} with {needed}")
