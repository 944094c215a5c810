"""Valid notation by which people often mean something else. Each caution says how to write both."""

from collections.abc import Iterator
from math import inf

from oddsmith.engine.dice.arithmetic import COMPARISONS
from oddsmith.engine.notation.dialects import COUNTS, EXPLOSIONS, KEEPS, REROLLS, Dialect
from oddsmith.engine.notation.grammar import parse
from oddsmith.engine.notation.syntax import Braces, Chain, Comparison, Dice, Modifier, Tree, literal, walk
from oddsmith.engine.notation.wording import excerpt
from oddsmith.text.language import say


def cautions_about(text: str, dialect: Dialect) -> list[str]:
    found: list[str] = []
    for tree in walk(parse(text, dialect)[0]):
        if isinstance(tree, Comparison):
            found += _comparison(text, tree, dialect)
        elif isinstance(tree, Dice):
            found += _dice(text, tree, dialect)
    return list(dict.fromkeys(found))


def _last_term(tree: Tree) -> Tree:
    return _last_term(tree.links[-1].operand) if isinstance(tree, Chain) else tree


def _comparison(text: str, tree: Comparison, dialect: Dialect) -> Iterator[str]:
    right = tree.right.first if isinstance(tree.right, Chain) else tree.right
    term, number, typed = _last_term(tree.left), literal(right), tree.typed
    if dialect.is_roll20:
        if typed in "<>":
            yield say(
                "{sign} compares the total here and, as always in Roll20, means {sign}=. To count the dice "
                "that reach a number, write it straight after them, as in 6d10>8; for the total, "
                "write {sign}=.",
                sign=typed,
            )
        return
    if typed in ("==", "≠"):  # no tabletop has these
        return
    if number is None or not isinstance(term, Dice | Braces) or any(m.kind in COUNTS for m in term.modifiers):
        return
    sides = literal(term.sides) if isinstance(term, Dice) else None
    count = literal(term.count) if isinstance(term, Dice) else None
    shown, symbol = excerpt(text[term.at : term.end]), {">": ">=", "<": "<="}.get(typed, tree.symbol)
    words = {"typed": f"{shown}{typed}{number}", "total": f"({shown}) {tree.symbol} {number}"}
    can_show = sides is None or number <= sides
    last = term.modifiers[-1] if term.modifiers else None
    bare = last.typed if last and last.typed.startswith("!") and last.number is None else ""
    if tree.tight and can_show and isinstance(term, Dice) and (bare or typed == "!="):
        marks, sign = (bare + "!", "=") if typed == "!=" else (bare, symbol)
        stem = shown.removesuffix(bare)
        yield say(
            "{typed} compares the total. In Roll20 it says which faces explode; for that, write {other}. "
            "For the total, write {total}.",
            other=f"{stem}{'x' * marks.count('!')}{sign}{number}",
            **words,
        )
        return
    single = count == 1 or any(m.kind[0] == "k" and literal(m.number) in (None, 1) for m in term.modifiers)
    # So low a total is a foregone conclusion, with or without spaces.
    foregone = count is not None and count >= 4 and number <= 2 * count and term is tree.left
    if can_show and not single and typed != "!=" and (tree.tight or foregone):
        yield say(
            "{typed} compares the total. In Roll20 it counts the dice that meet the number; for that, write "
            "{other}. For the total, write {total}.",
            other=f"{shown}cs{symbol.replace('==', '=')}{number}",
            **words,
        )
    elif tree.tight and typed in "<>" and single and not dialect.is_tabletop:
        yield say(
            "{typed} leaves out {number} itself. Roll20 includes it; for that, write {other}. "
            "To leave it out, write {total}.",
            number=number,
            other=f"{shown} {symbol} {number}",
            **words,
        )


def _dice(text: str, dice: Dice, dialect: Dialect) -> Iterator[str]:
    shown, count, sides = excerpt(text[dice.at : dice.end]), literal(dice.count), literal(dice.sides)
    kinds = [each.kind for each in dice.modifiers]
    for each in dice.modifiers:
        number = literal(each.number)
        if each.typed == "d" and text[each.at - 1].isspace() and number != 1:
            yield say("{dice} drops dice. Is a + missing? To drop them, write dl.", dice=shown)
        elif each.typed == "d" and 0 < (count or 0) <= (number or 0) and not {*kinds} & {*EXPLOSIONS}:
            yield say("{dice} drops every die, and so is always 0.", dice=shown)
        if each.kind in EXPLOSIONS and _never_explodes(each, dice, dialect):
            yield say("{dice} never explodes, since no die ends on such a face.", dice=shown)
        if each.typed == "cs" and dialect.is_roll20 and (count or 0) > 2:
            yield say("In Roll20, cs only marks criticals. To count successes, write 6d10>8 or the like.")
        counts_single_dice = each.kind == "count" and not each.typed and "compound" not in kinds
        if counts_single_dice and (number or 0) > (sides or inf):
            yield say(
                "{dice} counts single dice, and none of them can show {number}. To compare the total, "
                "put the dice in round brackets.",
                dice=shown,
                number=number,
            )
        if not dialect.is_tabletop:
            yield from _as_roll20_has_it(shown, each, kinds, count == 1 and sides == 20)
        if each.typed == "x" and not dialect.is_tabletop and not each.sign and number not in (None, sides):
            yield say(
                "{dice} explodes on {number}. To multiply, write *{number}; to explode, x={number}.",
                dice=shown,
                number=number,
            )
    if dialect.is_foundry and sum(kind in COUNTS for kind in kinds) > 1:
        yield say(
            "In {dice}, only the last count holds. To take failures off the successes, write df.", dice=shown
        )


def _as_roll20_has_it(shown: str, modifier: Modifier, kinds: list[str], is_a_d20: bool) -> Iterator[str]:
    number = literal(modifier.number)
    if modifier.typed == "!" and {*kinds} & {*KEEPS}:
        yield say(
            "In {dice}, each explosion is a die of its own when dice are kept. Players often mean that a "
            "die's explosions are added up first; for that, write !! in place of !. "
            "For dice of their own, write x.",
            dice=shown,
        )
    is_roll20s = modifier.typed == "ro" or (modifier.typed == "r" and number == 2)
    if is_roll20s and modifier.sign in ("<", ">") and number is not None:
        yield say(
            "{dice} does not reroll {number} itself. Roll20 does; for that, write {other}. "
            "To leave it out, write {own}.",
            dice=shown,
            number=number,
            other=f"{modifier.typed}{modifier.sign}={number}",
            own=f"{modifier.typed}{modifier.sign}={number + (1 if modifier.sign == '>' else -1)}",
        )
    if modifier.kind in COUNTS and modifier.sign in ("<", ">") and is_a_d20:
        yield say(
            "{dice} counts the die as 1 or 0. In Roll20, cs and cf only mark criticals; for that, leave them "
            "out. To count, write >= or <=.",
            dice=shown,
        )


def _never_explodes(explosion: Modifier, dice: Dice, dialect: Dialect) -> bool:
    lowest, sides = (-1, 1) if dice.sides == "f" else (1, literal(dice.sides))
    face = sides if explosion.number is None else literal(explosion.number)
    if sides is None or face is None:
        return False
    if explosion.symbol != "==":
        return not any(COMPARISONS[explosion.symbol](end, face) for end in (lowest, sides))
    rerolls = [each for each in dice.modifiers if each.kind == REROLLS[0] and not dialect.in_written_order]
    numbers = [(each.symbol, literal(each.number)) for each in rerolls]
    return not lowest <= face <= sides or any(n is not None and COMPARISONS[s](face, n) for s, n in numbers)
