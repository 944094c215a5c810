"""From text to a tree, with errors that point at their character.

    expression  sum [comparison sum]
    sum         products with + and -
    product     signed powers with *, / and %
    atom        number | name | call | (expression) | [[expression]] | dice | {expression, ...} modifiers
    dice        [count] d sides modifiers
    sides       number | % | F | {face [..face] [:times], ...}

Spaces and a dialect's rules decide what a character means, so the text is read without a lexer.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from oddsmith.engine.dice.arithmetic import MAX_RESULT, number_too_large
from oddsmith.engine.notation.dialects import Dialect, Takes
from oddsmith.engine.notation.syntax import (
    Braces,
    Bracket,
    Comparison,
    DiceTerm,
    FaceRun,
    Faces,
    FunctionCall,
    Link,
    Modifier,
    Name,
    Negative,
    Numeral,
    OperatorChain,
    Span,
    Tree,
    fault,
    is_rolled,
    respelt,
)
from oddsmith.errors import NotationError, quoted
from oddsmith.text import language
from oddsmith.text.language import phrase, say, translated

MAX_LENGTH = 2000
MAX_DEPTH = 50

_SYMBOLS = {"−": "-", "–": "-", "×": "*", "÷": "/", "=": "==", "≤": "<=", "≥": ">=", "≠": "!="}
_COMPARE = r"[<>=!]=|[<>=≤≥≠]"
_SIGN = r"[-+−–]"
_NAME = r"[^\W\d]\w*"
# A chat command such as /roll, a [label], and all that may stand between two parts without meaning anything.
_COMMAND = r"\s*/(r|roll|gmr|gr|gmroll|br|broll|blindroll|sr|selfroll|pr|publicroll)(?![^\W\ddw])"
_LABEL = r"\[(?!\[)[^\[\]]*\]"
_FILLER = rf"(\s+|{_LABEL}|&\{{\w+(:[-+\w]*)?\}})*"
# Names as the tabletops write them: @{name}, @name.part and ?{name|default}.
_ATTRIBUTE = r"@\{([^{}]+)\}|@([^\W\d]\w*(?:\.\w+)*)|\?\{([^{}|]+)(?:\|[^{}|]*)?\}"
_FOUNDRY_NAME = r"@[^\W\d][\w-]*(\.[\w-]+)*"
# Foundry's limit on new dice, as the 2 in x2>=9.
_LIMIT = rf"([0-9]{{1,18}}|{_FOUNDRY_NAME})[<>=]"
_OPENING = r"(?=[(@?]|\[\[)"
# With no count before it, "dfr" is a name.
_LONE_DIE = rf"[dw](?=[0-9%{{]|{_OPENING}|f(?!\w)|f(k|d[hl]|r[0-9or]|cs))"
_COUNTED_DIE = rf"[dw](?=[0-9%f{{]|{_OPENING})"
# Roll20 shows the words after a roll. What may be a stray modifier or die is not passed over.
_WORDS = r"(?<=[\s\]])(?!(k[hl]?|d[hlf]?|r[or]?|c[sf]|x)\b)[^\W\d_]+(?!\w)(?s:.*)"
_HINTS = {
    rf"(?<=\s)([0-9(]|{_LONE_DIE})": phrase("is a + missing before it?"),
    r"(?<=\s)([kr][hlo]?[0-9<>=]|kh|kl|d[hl]|c[sf])": phrase("leave no space before a modifier"),
    r"\[": phrase("a label is not closed"),
}


@lru_cache(maxsize=256)
def parse(text: str, dialect: Dialect) -> tuple[Tree, str]:
    """Return the tree of the text, and any words after it that were passed over."""
    if len(text) > MAX_LENGTH:
        reason = say(
            "notation is limited to {limit} characters, not {length}",
            limit=language.count(MAX_LENGTH),
            length=language.count(len(text)),
        )
        raise NotationError(reason, text, MAX_LENGTH, len(text), reason)
    if not text.strip():
        reason = say("the notation is empty; try 2d6")
        raise NotationError(reason, text, 0, len(text), reason)
    return _Parser(text, dialect).whole()


def is_a_name(text: str) -> bool:
    """Tell whether the text is just one name in our own notation, as most words are."""
    return text.isidentifier() and not _compiled(_LONE_DIE).match(text)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


class _Parser:
    """Reads by recursive descent. `at` is the next character, and `depth` the number of open brackets."""

    def __init__(self, text: str, dialect: Dialect) -> None:
        self.text, self.dialect, self.at, self.depth = text, dialect, 0, 0

    def _sees(self, pattern: str) -> re.Match[str] | None:
        """Match the pattern at the next character, without stepping over it."""
        return _compiled(pattern).match(self.text, self.at)

    def _take(self, pattern: str, filler: str = "") -> re.Match[str] | None:
        """Step over the filler and the pattern, or stay if the pattern is not there."""
        start = self._after(filler)
        if found := _compiled(pattern).match(self.text, start):
            self.at = found.end()
        return found

    def _after(self, filler: str) -> int:
        """Return the position after the filler, if any stands next."""
        found = self._sees(filler) if filler else None
        return found.end() if found else self.at

    def _stuck(self) -> NotationError:
        """Make the error for whatever stands next, with a hint if it is a known slip."""
        self.at = self._after(_FILLER)
        if self.at == len(self.text):
            end = len(self.text.rstrip())
            reason = say("a bracket is not closed") if self.depth else say("the notation ends too soon")
            return fault(self.text, Span(end, end), reason)
        table = re.compile(r"(?i)(?<![^\W\d])t\[").search(self.text) if self.dialect.is_roll20 else None
        self.at = table.start() if table else self.at
        for pattern, reason in self.dialect.beyond.items():
            if found := self._sees(pattern):
                return fault(self.text, Span(*found.span()), translated(reason))
        reason = say("unexpected {character}", character=repr(self.text[self.at]))
        for pattern, hint in {**self.dialect.hints, **_HINTS}.items():
            if self._sees(pattern):
                reason = f"{reason}; {translated(hint)}"
                break
        return fault(self.text, Span(self.at, self.at + 1), reason)

    def whole(self) -> tuple[Tree, str]:
        """Read the whole line."""
        self._take(_COMMAND)
        tree = self._expression()
        words = self._take(_WORDS if self.dialect.is_roll20 else "#(?s:.*)", _FILLER)
        if self._after(_FILLER) < len(self.text):
            raise self._stuck()
        return tree, words[0].strip("# ") if words else ""

    def _meaning(self, typed: str) -> str:
        """Return the comparison that a typed one stands for in this dialect."""
        symbol = _SYMBOLS.get(typed, typed)
        return f"{symbol}=" if self.dialect.inclusive and symbol in "<>" else symbol

    def _expression(self) -> Tree:
        left, end = self._sum(), self.at
        if not (found := self._take(_COMPARE, _FILLER)):
            return left
        right, at = self._sum(), found.start()
        return Comparison(at, self.at, left, self._meaning(found[0]), right, found[0], at == end)

    def _chain(self, operators: str, operand: Callable[[], Tree]) -> Tree:
        """Read operands with these operators between them."""
        first, links = operand(), []
        while found := self._take(operators, _FILLER):
            right = operand()
            links.append(Link(found.start(), self.at, _SYMBOLS.get(found[0], found[0]), right))
        return OperatorChain(first.at, self.at, first, tuple(links)) if links else first

    def _sum(self) -> Tree:
        operators = r"[*×/÷]|%(?!\{)" if self.dialect.is_tabletop else "[*×/÷]"
        return self._chain(_SIGN, lambda: self._chain(operators, self._signed))

    def _signed(self) -> Tree:
        """Read an atom with any signs before it and any power after it."""
        at, negative = self._after(_FILLER), False
        while sign := self._take(_SIGN, _FILLER):
            negative ^= sign[0] != "+"
        tree = self._atom()
        if self.dialect.is_tabletop and (power := self._take(r"\*\*", _FILLER)):
            self._descend(power.start())
            exponent = self._signed()
            tree = OperatorChain(tree.at, self.at, tree, (Link(power.start(), self.at, "**", exponent),))
            self.depth -= 1
        return Negative(at, self.at, tree) if negative else tree

    def _descend(self, at: int) -> None:
        """Count one more level of brackets, and refuse too many."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            reason = say("notation is limited to {limit} levels of brackets", limit=MAX_DEPTH)
            raise fault(self.text, Span(at, self.at), reason)

    def _within(self, closing: str, several: bool = False) -> tuple[Tree, ...]:
        """Read what stands between the bracket just read and its partner."""
        self._descend(self.at - 1)
        found = [self._expression()]
        while several and self._take(",", _FILLER):
            found.append(self._expression())
        if not self._take(closing, _FILLER):
            raise self._stuck()
        self.depth -= 1
        return tuple(found)

    def _amount(self, filler: str = "", digits: str = "[0-9]+") -> Tree | None:
        """Read what can stand for a number within a dice term. Return None if nothing does."""
        if found := self._take(digits, filler):
            value = float(found[0]) if "." in found[0] else int(found[0])
            if value > MAX_RESULT:
                raise fault(self.text, Span(*found.span()), str(number_too_large()))
            return Numeral(*found.span(), value)
        if found := self._take(r"\(", filler):
            (inner,) = self._within(r"\)")
            return Bracket(found.start(), self.at, inner)
        if found := self._take(r"\[\[", filler):
            self._take(_COMMAND)
            (inner,) = self._within(r"\]\]")
            return Bracket(found.start(), self.at, inner)
        if self.dialect.is_foundry and (found := self._take(_FOUNDRY_NAME, filler)):
            return self._foundry_name(found)
        if found := self._take(_ATTRIBUTE, filler):
            name = "_".join(re.findall(r"\w+", found[1] or found[2] or found[3]))
            return Name(*found.span(), name if re.match(_NAME, name) else f"_{name}")
        return None

    def _foundry_name(self, found: re.Match[str]) -> Name:
        """Make the name, or refuse a hyphen in it that looks like a minus.

        Foundry puts a name's value in before it reads the line, and a hyphen is part of the name.
        """
        span = Span(*found.span())
        if minus := _compiled(rf"-(?!{_NAME})|-(?=d[0-9])").search(self.text, span.at, span.end):
            hyphen = Span(*minus.span())
            advice = say(
                "To subtract, write {difference}. For one name, write {name}.",
                difference=respelt(self.text, span, {hyphen: " - "}),
                name=respelt(self.text, span, {hyphen: "_"}),
            )
            raise fault(
                self.text, span, say("Foundry takes {name} for one name", name=quoted(found[0])), advice
            )
        return Name(span.at, span.end, "_".join(re.findall(r"\w+", found[0])))

    def _atom(self) -> Tree:
        at = self.at = self._after(_FILLER)
        coin = "|d(?=c)" if self.dialect.is_foundry else ""
        if count := self._amount(digits=r"[0-9]*\.[0-9]+|[0-9]+"):
            return self._dice(at, count) if self._take(_COUNTED_DIE + coin, r"\s*") else count
        if self._take(_LONE_DIE):
            return self._dice(at, Numeral(at, at, 1))
        if self._take(r"\{"):
            members = self._within(r"\}", several=True)
            modifiers = self._modifiers()
            return Braces(at, self.at, members, modifiers)
        is_table = self.dialect.is_roll20 and self._sees(r"t\[")
        name = None if is_table else self._take(rf"(Math\.)?({_NAME})")
        if not name:
            raise self._stuck()
        if self._take(r"\(", r"\s*"):
            arguments = () if self._take(r"\)") else self._within(r"\)", several=True)
            return FunctionCall(at, self.at, name[2].lower(), arguments)
        return Name(at, self.at, name[0])

    def _dice(self, at: int, count: Tree) -> DiceTerm:
        """Read the sides and the modifiers, after the count and the letter d."""
        sides: Tree | Faces | str | None
        if found := self._take("[%fc]"):
            sides = Numeral(*found.span(), 100) if found[0] == "%" else found[0].lower()
        elif self._take(r"\{"):
            sides = self._faces(self.at - 1)
        elif (sides := self._amount()) is None:
            raise self._stuck()
        modifiers = self._modifiers()
        return DiceTerm(at, self.at, count, sides, modifiers)

    def _faces(self, at: int) -> Faces:
        """Read a die's own faces, after the opening brace."""
        if self.dialect.is_tabletop:
            reason = say(
                "{tabletop} has no dice with faces of their own; choose the dialect oddsmith",
                tabletop=self.dialect.title,
            )
            raise fault(self.text, Span(at, self.at), reason)
        self._descend(at)
        runs: list[FaceRun] = []
        while not runs or self._take(",", r"\s*"):
            first = self._number_among_faces()
            last = self._number_among_faces() if self._take(r"\.\.", r"\s*") else None
            times = self._number_among_faces() if self._take(":", r"\s*") else None
            runs.append(FaceRun(first.at, self.at, first, last, times))
        if not self._take(r"\}", r"\s*"):
            raise self._no_face()
        self.depth -= 1
        return Faces(at, self.at, tuple(runs))

    def _number_among_faces(self) -> Tree:
        start = self.at = self._after(r"\s*")
        number = None if self._sees(_LONE_DIE) else self._face(r"\s*", names=True)
        if number is None or is_rolled(number):
            self.at = start
            raise self._no_face()
        return number

    def _no_face(self) -> NotationError:
        """Make the error for something among a die's faces that is none."""
        at = self._after(r"\s*")
        if at == len(self.text):
            return self._stuck()
        reason = say("a die's own faces are whole numbers with commas between them, as in d{{-1, 0, 2..5}}")
        return fault(self.text, Span(at, at + 1), reason)

    def _modifiers(self) -> tuple[Modifier, ...]:
        found: list[Modifier] = []
        while modifier := self._modifier():
            found.append(modifier)
        return tuple(found)

    def _modifier(self) -> Modifier | None:
        """Read the next modifier, by the first of the dialect's spellings that fits."""
        space = "" if self.dialect.is_tabletop else r"\s*"
        for pattern, kind, takes in self.dialect.spellings:
            if found := self._take(pattern, f"({_LABEL})*{space}"):
                return self._completed(found.start(), kind, found[0].lower(), takes, space)
        return None

    def _completed(self, at: int, kind: str, typed: str, takes: Takes, space: str) -> Modifier:
        """Read what follows a modifier's letters: any limit, comparison and number."""
        sign, most, number = "", None, None
        if takes in (Takes.AMOUNT, Takes.NUMBER):
            number = self._amount(space) if takes is Takes.AMOUNT else self._face(space, names=False)
        elif takes is Takes.FACE:
            number = self._amount()
        elif takes is not Takes.NOTHING:
            if takes is Takes.LIMIT_AND_CONDITION and self._sees(_LIMIT):
                most = self._amount()
            needed = takes is Takes.CONDITION
            if found := self._take(_COMPARE, r"\s*" if needed or kind.startswith("count") else ""):
                sign = found[0]
            if sign or needed:
                number = self._face(r"\s*", names=bool(sign) or not self.dialect.is_tabletop)
            else:
                number = self._amount()
        if number is None and (sign or takes in (Takes.NUMBER, Takes.CONDITION)):
            reason = say(
                "{modifier} needs a number after it, as in {example}",
                modifier=quoted(typed + sign),
                example=f"{typed}{sign}1",
            )
            raise fault(self.text, Span(at, self.at), reason)
        return Modifier(at, self.at, kind, typed, self._meaning(sign or "="), sign, number, most)

    def _face(self, space: str, names: bool) -> Tree | None:
        """Read a number that may have a sign or, if `names` are allowed, be a bare name."""
        sign = self._take(_SIGN, space)
        face = self._amount(space)
        if face is None and names and (name := self._take(_NAME, space)):
            face = Name(*name.span(), name[0])
        return Negative(sign.start(), self.at, face) if face and sign and sign[0] != "+" else face
