"""Slips that show in a function's code, whether or not they show in its results. Each is refused."""

import ast
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from oddsmith.engine.calls.error_location import RuleError, at_line, is_ours
from oddsmith.engine.calls.references import Mention, References, names_in
from oddsmith.engine.calls.source_code import FunctionTree, codes_in, nodes_in, tree_of
from oddsmith.text.language import say


def _refusal(mention: Mention, cause: str) -> RuleError:
    return RuleError(at_line(mention.code.co_filename, mention.line, cause))


class KeepsSomething(RuleError):
    """The refusal of a function that keeps something between calls. `mention` says what."""

    mention: Mention


def keeps_something(mention: Mention) -> RuleError:
    refusal = _refusal(
        mention,
        say(
            "'{name}' keeps something from one call to the next, but the calls are not played in "
            "order. Make it anew inside the function, or keep it in the state of a @process",
            name=mention.name,
        ),
    )
    error = KeepsSomething(*refusal.args)
    error.mention = mention
    return error


def changes_its_argument(mention: Mention) -> RuleError:
    return _refusal(
        mention,
        say(
            "'{name}' is changed, but here the rule is worked out apart from its caller. Throw it by itself, "
            "as in wound(foe).throw(), with no choices and no @process; or return what has changed",
            name=mention.name,
        ),
    )


def changed_for_another_rule(mention: Mention) -> RuleError:
    return _refusal(
        mention,
        say(
            "'{name}' is changed, and then read by a rule that is worked out apart from its caller. Hand the "
            "value to that rule as an argument",
            name=mention.name,
        ),
    )


def may_fill(references: References, store: object) -> bool:
    """Whether the code may put items into the dict itself, as code does that remembers its results."""
    names = {mention.name for known, mention in references.stores if known is store}
    for helper in references.helpers:
        code = helper.__code__
        # A helper may be handed the dict, or an object that holds it.
        handed = () if helper is references.helpers[0] else code.co_varnames[: code.co_argcount]
        if not _names_filled(code, code.co_filename).isdisjoint({*names, *handed}):
            return True
    return False


@lru_cache(maxsize=1024)
def _names_filled(code: CodeType, file: str) -> set[str]:
    """The names in front of `[...] =`, `.setdefault(` and `.update(`."""
    filled: list[ast.expr] = []
    for node in nodes_in(tree) if (tree := tree_of(code)) else ():
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            filled.append(node.value)
        elif receiver := _method_called(node, "setdefault") or _method_called(node, "update"):
            filled.append(receiver)
    return {getattr(part, "id", getattr(part, "attr", "")) for node in filled for part in ast.walk(node)}


def refuse_slips(references: References, deals: Collection[str] = ()) -> None:
    """Refuse own randomness, state kept in an iterator or a cache, `.throw` without brackets, and a deal
    given to several names.

    `deals` are the parameters of the first function that get a hand of cards.
    """
    if mention := references.own_chance:
        raise _refusal(
            mention,
            say(
                "'{name}' draws random numbers of its own, whose odds cannot be known. Throw a die, "
                "as in d(20).throw()",
                name=mention.name,
            ),
        )
    if references.iterator:
        raise keeps_something(references.iterator)
    for cache, mention in references.caches:
        if (
            isinstance(cache.__wrapped__, FunctionType)
            and "throw" in References([cache.__wrapped__], {}).names
        ):
            raise keeps_something(mention)
    for place, helper in enumerate(references.helpers):
        code = helper.__code__
        if is_ours(helper):
            continue
        if line := _uncalled_throw(code, code.co_filename):
            cause = say(
                "'{name}' is not called, so nothing is thrown. Write .throw(), with the brackets",
                name="throw",
            )
            raise RuleError(at_line(code.co_filename, line, cause))
        if line := _unpacked_deal(code, code.co_filename, tuple(deals) if place == 0 else ()):
            cause = say(
                "a deal is sorted, so the first name would always get the lowest card. Draw one card at a "
                "time, as in mine = cards.draw().throw() and yours = cards.without(mine).draw().throw(); "
                "or write sorted(...) around the deal if you mean that"
            )
            raise RuleError(at_line(code.co_filename, line, cause))


@lru_cache(maxsize=1024)
def _uncalled_throw(code: CodeType, file: str) -> int:
    """The line of a `.throw` that is used as if it were the face, or 0. It may be handed on, and called
    later.
    """
    if (tree := tree_of(code)) is None:
        return 0
    nodes = nodes_in(tree)
    if not any(type(node) is ast.Attribute and node.attr == "throw" for node in nodes):
        return 0
    passed = _handed_on(tree)
    for node in nodes:
        is_throw = isinstance(node, ast.Attribute) and node.attr == "throw" and isinstance(node.ctx, ast.Load)
        if is_throw and node not in passed and not _is_own_attribute(node):
            return node.lineno  # type: ignore[attr-defined,no-any-return]
    return 0


def _handed_on(tree: FunctionTree) -> list[ast.AST]:
    """The expressions that are called, or are put where they may be called later."""
    passed: list[ast.AST] = [*tree.args.defaults, *filter(None, tree.args.kw_defaults)]
    for node in nodes_in(tree):
        if isinstance(node, ast.Call):
            passed += [node.func, *node.args, *(keyword.value for keyword in node.keywords)]
        elif isinstance(node, ast.Dict):
            passed += node.values
        elif isinstance(node, ast.List | ast.Tuple | ast.Set):
            passed += node.elts
    names = {part.id for part in passed if isinstance(part, ast.Name)}
    for node in nodes_in(tree):
        if not isinstance(node, ast.Assign):
            continue
        if all(not isinstance(target, ast.Name) or target.id in names for target in node.targets):
            value = node.value
            passed += [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
            passed += [value.body] if isinstance(value, ast.Lambda) else []
    return passed


def _is_own_attribute(node: ast.AST) -> bool:
    """Whether the game has something of that name itself, as in `self.throw` or `Skill.throw`."""
    owner = getattr(getattr(node, "value", None), "id", "")
    return owner in ("self", "foe", "ally") or (owner[:1].isupper() and not owner.isupper())


def _method_called(node: ast.AST | None, name: str) -> ast.expr | None:
    """The receiver, if the node is a call of that method."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == name:
        return node.func.value
    return None


@lru_cache(maxsize=1024)
def _unpacked_deal(code: CodeType, file: str, given: tuple[str, ...]) -> int:
    """The line in which the cards of one deal are given to several names, or 0."""
    if (tree := tree_of(code)) is None:
        return 0
    deals, hands = set[str](), set(given)

    def is_deal(node: ast.AST | None) -> bool:
        return bool(_method_called(node, "deal")) or getattr(node, "id", None) in deals

    def is_hand(node: ast.AST) -> bool:
        return is_deal(_method_called(node, "throw")) or getattr(node, "id", None) in hands

    assignments = [node for node in nodes_in(tree) if isinstance(node, ast.Assign)]
    for node in sorted(assignments, key=lambda node: node.lineno):
        for target in node.targets:
            if isinstance(target, ast.Name):
                name = {target.id}
                deals, hands = (
                    deals | name if is_deal(node.value) else deals - name,
                    hands | name if is_hand(node.value) else hands - name,
                )
            elif len(getattr(target, "elts", ())) > 1 and is_hand(node.value):
                return node.lineno
    return 0


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes in the order in which Python first comes to their values."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Assign | ast.NamedExpr):
        children.reverse()
    elif generators := getattr(node, "generators", None):
        children = [*generators, *children[: -len(generators)]]
    for child in children:
        yield from _in_order(child)
    yield node


def refuse_dice_seen_early(
    function: Callable[..., Any], references: References, dice: Collection[str]
) -> None:
    """Refuse a default die that is first read after a choice.

    It is thrown before the function starts, so the player would know it before the rule does.
    """
    choosers = {"choose"}
    for _ in references.helpers:  # as often as it takes to follow the longest chain of calls
        for helper in references.helpers[1:]:
            if any(choosers.intersection(inner.co_names) for inner in codes_in(helper.__code__)):
                choosers.add(helper.__name__)
    code, unread, has_chosen = function.__code__, list(dice), False
    tree = tree_of(code)
    for node in _in_order(tree) if tree else ():
        if isinstance(node, ast.Call) and node.lineno >= getattr(tree, "lineno", 0):
            has_chosen |= (getattr(node.func, "id", None) or getattr(node.func, "attr", None)) in choosers
        elif isinstance(node, ast.Name) and node.id in unread:
            if has_chosen:
                raise _seen_early(Mention(code, node.lineno, node.id))
            unread.remove(node.id)
    if tree is None and unread:  # there is no telling
        raise _seen_early(Mention(code, code.co_firstlineno, unread[0]))


def _seen_early(mention: Mention) -> RuleError:
    return _refusal(
        mention,
        say(
            "'{name}' is thrown before the rule starts, so the player would know it when choosing. Throw it "
            "after the choice, as in {name} = d(20).throw(); or before it, if the player is to see it",
            name=mention.name,
        ),
    )


def refuse_shared_dice(step: Callable[..., Any], dice: Collection[str]) -> None:
    """Refuse a default die that both a process's `start` and its step read, since each gets a throw of its
    own.
    """
    code = step.__code__
    for name in dice:
        if tree_of(code) is None or name in names_in(code).variables:
            raise _refusal(
                Mention(code, names_in(code).variables.get(name, code.co_firstlineno), name),
                say(
                    "'{name}' is thrown for start, and then anew for each step. Keep the one throw in the "
                    "state, as in start=lambda {name}: ({name}, {name}), and read it from there",
                    name=name,
                ),
            )
