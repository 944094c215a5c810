"""A roster's columns: what they may be called, and which a header has."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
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
# Words that games use for a column, and for other things too: `health` may be an attribute, beside `hp`.
# So they count only where no heading above does. Of two lines for one column, the first goes first.
_HIT_DICE = "hitdice hitdie hd trefferwuerfel trefferwurfel tw"
_SECOND_CHOICES = f"""
name: monster creature kreatur wesen foe enemy gegner npc nsc monstername creaturename hero held spielfigur
count: noappearing numberappearing appearing numappearing noapp noenc numberencountered noencountered
count: amount groupsize stueck stueckzahl auftreten gruppengroesse
lp: maxhp hpmax maxlp lpmax maxtp tpmax maxlep lepmax maxhitpoints maximumhitpoints hitpointmaximum totalhp
lp: avghp hpavg averagehp averagehitpoints hitpoint hitpts hps healthpoints hitprotection maxhealth
lp: lebensenergie lebenskraft lebenspunkt maxlebenspunkte gesundheitspunkte
lp: health gesundheit healthlevels healthboxes gesundheitsstufen
lp: wounds wunden woundpoints wundpunkte maxwounds woundthreshold wundschwelle
lp: vitality vitalitaet hits lifeforce lifeblood
lp: {_HIT_DICE}
attacks: noofattacks numberofattacks noattacks numattacks attacksperround anzahlangriffe anzahlderangriffe
damage: damagedice damageroll damageattack damageperattack attackdamage dam schadenswuerfel schadenswurf
tohit: hitbonus tohitbonus atkbonus attackmodifier attackmod
initiative: initiativebonus initiativemodifier initbonus initmod inibonus
armour: armourpoints armorpoints armourvalue armorvalue ruestungswert ruestungspunkte panzerung
"""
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


def is_of_hit_dice(heading: Any) -> bool:
    return _key(heading) in _HIT_DICE.split()


@dataclass
class Header:
    """What a table's headings stand for.

    positions: where each of the system's columns stands.
    guessed:   by column, a heading that games use for other things too.
    unused:    the headings that stand for no column.
    faults:    why a roster cannot be read with it, other than for `missing` columns.
    meant:     for each column at fault, the heading that may be meant.
    """

    positions: dict[str, int] = field(default_factory=dict)
    guessed: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    missing: list[Sequence[str]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    meant: dict[str, str | None] = field(default_factory=dict)


class Headings:
    """The columns of one combat system.

    needed: groups of columns; a roster needs one of each group.
    takes:  whether a column can hold a text that is no whole number.
    shy:    columns whose heading may mean something else, each with a test of whether a cell is meant for it.
    """

    def __init__(
        self,
        columns: Iterable[str],
        needed: Iterable[Sequence[str]] = (),
        declared: Mapping[str, Sequence[str]] | None = None,
        takes: Callable[[str, str], bool] = lambda _column, _text: False,
        shy: Mapping[str, Callable[[str], bool]] | None = None,
    ) -> None:
        self.takes, self._shy = takes, shy or {}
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

    @cached_property
    def _second_choices(self) -> dict[str, tuple[int, str]]:
        """For each such word, its rank and its column."""
        found: dict[str, tuple[int, str]] = {}
        for rank, line in enumerate(_SECOND_CHOICES.strip().splitlines()):
            usual, _, spellings = line.partition(": ")
            if column := self._spellings.get(usual):
                found |= dict.fromkeys(spellings.split(), (rank, column))
        return {key: choice for key, choice in found.items() if key not in self._spellings}

    def score(self, cells: Sequence[Any]) -> float:
        """How much a row looks like the header. Second choices only break a tie."""
        texts = [cell for cell in cells[:MAX_COLUMNS] if isinstance(cell, str)]
        seconds = self._second_choices.keys() & set(map(_key, texts))
        return len(set(map(self.column_of, texts)) - {None}) + len(seconds) / 100

    def _candidates(self, sheet: Sheet) -> dict[str, list[int]]:
        """For each column, the positions of the headings that have the best claim to it."""
        claims: dict[str, dict[int, list[int]]] = {}
        for at, heading in enumerate(sheet.header[1]):
            rank, column = -1, self.column_of(heading)
            if column is None and (choice := self._second_choices.get(_key(heading))):
                cells = [str(row[at]) for _, row in sheet.sample if at < len(row)]
                # "Health: good" holds no life points.
                if choice[1] == "name" or not cells or any(re.search(r"\d", cell) for cell in cells):
                    rank, column = choice
            if column and column in self._shy:
                cells = [str(row[at]) for _, row in sheet.sample if at < len(row) and not is_blank(row[at])]
                column = column if not cells or any(map(self._shy[column], cells)) else None
            if column:
                claims.setdefault(column, {}).setdefault(rank, []).append(at)
        return {column: by_rank[min(by_rank)] for column, by_rank in claims.items()}

    def positions(self, sheet: Sheet) -> dict[str, int]:
        """Where our columns stand, with no check of the header."""
        return {column: found[0] for column, found in self._candidates(sheet).items()}

    def _garbled(self, heading: str) -> str | None:
        """The column whose heading this would be, if its odd letters were umlauts."""
        parts = re.split(r"[^\x00-\x7f]+|\?+", heading)
        if not 1 < len(parts) <= 3:
            return None
        pattern = re.compile("(?:[aou]e|ss)".join(map(_key, parts)))
        spellings = {key: column for key, (_, column) in self._second_choices.items()} | self._spellings
        return next((column for key, column in spellings.items() if pattern.fullmatch(key)), None)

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

    def read(self, sheet: Sheet, chosen: Mapping[str, int] | None = None) -> Header:
        """`chosen` are the positions of the columns, where a user has settled them."""
        titles = ["" if is_blank(heading) else str(heading).strip() for heading in sheet.header[1]]
        candidates = self._candidates(sheet) if chosen is None else {c: [at] for c, at in chosen.items()}
        header = Header({column: found[0] for column, found in candidates.items()})
        claimed = {at for found in candidates.values() for at in found}
        header.unused = [title for at, title in enumerate(titles) if title and at not in claimed]
        for column, (first, *others) in candidates.items():
            is_guessed = chosen is None and not self.column_of(titles[first])
            if is_guessed and column == "name":
                header.unused += [titles[at] for at in others]  # any of them will do to tell rows apart
                continue
            if is_guessed:
                header.guessed[column] = titles[first]
            for at in others:
                header.meant[column] = titles[first]
                header.faults.append(
                    say(
                        "{first} and {second} are the same column, {column}; keep one",
                        first=quoted(titles[first]),
                        second=quoted(titles[at]),
                        column=column,
                    )
                )
        absent = set(self.columns) - set(candidates)
        for heading in header.unused if candidates and chosen is None else ():
            doubt = _doubtful_count(sheet, titles.index(heading)) if "count" in absent else None
            if slip := doubt or self._slip(heading, absent - self._shy.keys()):
                column, fault = slip
                header.faults.append(fault)
                header.meant[column] = heading
                absent.remove(column)
        header.missing = [group for group in self.needed if absent >= set(group)]
        return header

    def _slip(self, heading: str, absent: set[str]) -> tuple[str, str] | None:
        """The absent column that an unused heading was probably meant for, and what to say of it."""
        if (column := self._garbled(heading)) and column in absent:
            return column, say(
                "{heading} looks like the column '{column}' with garbled letters; correct it, "
                "and save the file as UTF-8",
                column=column,
                heading=quoted(heading),
            )
        if column := self._meant(heading, absent):
            return column, say(
                "the column '{column}' is missing, and {heading} is near it; correct or rename it",
                column=column,
                heading=quoted(heading),
            )
        return None

    def locate(self, sheet: Sheet) -> Header:
        """As `read`, for a header that must be sound. All faults are raised together."""
        header = self.read(sheet)
        faults = [*header.faults, *(_missing(column, instead) for column, *instead in header.missing)]
        if not header.positions:
            message = say(
                "found no header; a roster is a CSV, TSV or xlsx file with these columns: {columns}",
                columns=", ".join(group[0] for group in self.needed),
            )
            faults = [message]
        if faults:
            listed = [f"{sheet.where(sheet.header[0])}: {fault}" for fault in faults[:_MOST_SHOWN]]
            meant = header.meant | dict.fromkeys(group[0] for group in header.missing)
            raise OddsmithError("\n".join([*listed, *column_hints(sheet, meant)]))
        return header


def _doubtful_count(sheet: Sheet, at: int) -> tuple[str, str] | None:
    """As `Headings._slip`, for a column such as "No." whose numbers do not just run from 1."""
    heading = str(sheet.header[1][at]).strip()
    if heading != "#" and _key(heading) not in ("no", "nr", "num"):
        return None
    cells = [str(row[at]).strip() for _, row in sheet.sample if at < len(row) and not is_blank(row[at])]
    if all(cell.removesuffix(".0").rstrip(".") == str(place) for place, cell in enumerate(cells, 1)):
        return None
    return "count", say(
        "{heading} may say how many there are, or only number the rows; rename it 'count' or 'ID'",
        heading=quoted(heading),
    )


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
