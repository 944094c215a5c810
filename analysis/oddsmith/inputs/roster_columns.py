"""A roster's columns: what they may be called, and which a header has."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from oddsmith.errors import OddsmithError, quoted
from oddsmith.inputs.sheets import MAX_COLUMNS, Sheet, is_blank
from oddsmith.text.language import catalogue, say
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
_MOST_SHOWN = 30
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def _folded(text: Any) -> str:
    return unicodedata.normalize("NFKC", str(text)[:200]).casefold().translate(_UMLAUTS)


def letters_of(text: Any) -> str:
    """Only its letters and digits, so that "drache rot" finds "Drache, rot"."""
    return re.sub(r"[\W_]+", "", _folded(text))


def _words(heading: Any) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"\(.*?\)|\[.*?\]", "", _folded(heading)))


def _key(heading: Any) -> str:
    return "".join(_words(heading))


class Headings:
    """The columns of one combat system.

    needed: groups of columns; a roster needs one of each group.
    takes:  whether a column can hold a text that is no whole number.
    """

    def __init__(
        self,
        columns: Iterable[str],
        needed: Iterable[Sequence[str]] = (),
        declared: Mapping[str, Sequence[str]] | None = None,
        takes: Callable[[str, str], bool] = lambda _column, _text: False,
    ) -> None:
        self.takes = takes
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
        return len({self.column_of(cell) for cell in cells[:MAX_COLUMNS]} - {None})

    def positions(self, header: Sequence[Any]) -> dict[str, int]:
        """Where our columns stand, with no check of the header."""
        return {column: at for at, heading in enumerate(header) if (column := self.column_of(heading))}

    def _meant(self, heading: Any, absent: set[str]) -> str | None:
        """The absent column that an unknown heading is probably a slip for."""
        key, spellings = _key(heading), [each for each, name in self._spellings.items() if name in absent]
        if key in _NO_SLIPS or key in _GROUPS:
            return None
        swapped = (spelling for spelling in spellings if sorted(spelling) == sorted(key))
        # "max LP" would leave every character at the default without a word.
        vital = [each for each in spellings if self._spellings[each] in ("lp", "initiative")]
        within = (word for word in _words(heading) if word in vital)
        close = nearest(key, [each for each in spellings if each[0] == key[:1] or len(each) > 6], 0.8)
        found = next(swapped, None) or next(within, None) or close
        return self._spellings[found] if found else None

    def locate(self, sheet: Sheet) -> tuple[dict[str, int], list[str]]:
        """Each column's position, and the headings that are not ours. All faults are raised together."""
        line, header = sheet.header
        positions: dict[str, int] = {}
        faults, others = [], []
        meant: dict[str, str | None] = {}  # for each column at fault, the heading that may be meant
        for position, heading in enumerate(header):
            if (column := self.column_of(heading)) is None:
                if not is_blank(heading):
                    others.append(str(heading).strip())
            elif column in positions:
                first = header[positions[column]]
                meant[column] = str(first).strip()
                faults.append(
                    say(
                        "{first} and {second} are the same column, {column}; keep one",
                        first=quoted(first),
                        second=quoted(heading),
                        column=column,
                    )
                )
            else:
                positions[column] = position
        absent = set(self.columns) - set(positions)
        for heading in others if positions else ():
            if column := self._meant(heading, absent):
                faults.append(
                    say(
                        "the column '{column}' is missing, and {heading} is near it; correct or rename it",
                        column=column,
                        heading=quoted(heading),
                    )
                )
                meant[column] = heading
                absent.remove(column)
        for column, *instead in self.needed:
            if absent >= {column, *instead}:
                meant[column] = None
                faults.append(_missing(column, instead))
        if not positions:
            message = say(
                "found no header; a roster is a CSV, TSV or xlsx file with these columns: {columns}",
                columns=", ".join(group[0] for group in self.needed),
            )
            faults = [message]
        if faults:
            listed = [f"{sheet.where(line)}: {fault}" for fault in faults[:_MOST_SHOWN]]
            raise OddsmithError("\n".join([*listed, *column_hints(sheet, meant)]))
        return positions, others


def _missing(column: str, instead: Sequence[str]) -> str:
    if not instead:
        return say("the column '{column}' is missing", column=column)
    return say("the column '{column}' is missing (or {others})", column=column, others=" / ".join(instead))


def column_hints(sheet: Sheet, meant: Mapping[str, str | None]) -> list[str]:
    """The columns that a table has, and how to use them as they are."""
    titles = [quoted(each) for each in sheet.titles[:_MOST_SHOWN]]
    if len(sheet.titles) > _MOST_SHOWN:
        titles.append("...")
    found = [say("Its columns are {columns}.", columns=", ".join(titles))]
    if not sheet.is_a_frame:
        picks = [each for each in sheet.picks if each.partition("=")[0] not in meant]
        picks += [f"{column}={heading or say('HEADING')}" for column, heading in meant.items()]
        found.append(
            say(
                "To leave the file as it is, say which column to take, "
                'or one value for all rows: "{example}"',
                example=sheet.path_with(picks),
            )
        )
    return found
