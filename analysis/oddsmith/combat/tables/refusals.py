"""The slips of a hook that show while its table is filled, and the user's line for each."""

import ast
import sys
import traceback
from collections.abc import Iterable, Sequence
from types import FrameType
from typing import Any

from oddsmith.combat.actions import shown
from oddsmith.combat.class_code import code_of
from oddsmith.combat.roles import Returns
from oddsmith.combat.tables.hook_context import HookContext
from oddsmith.engine.calls.error_location import RuleError, at_line, is_ours
from oddsmith.engine.calls.slips import KeepsSomething
from oddsmith.engine.calls.source_code import tree_of
from oddsmith.engine.calls.sources import Odds, Source
from oddsmith.engine.dice.node import Node
from oddsmith.errors import OddsmithError, TooLargeError
from oddsmith.text.language import say


class _DiceRefused(Exception):
    """A hook that may throw no dice has thrown one. `frames` is the stack at that throw."""

    def __init__(self, frames: list[tuple[FrameType, int]]) -> None:
        self.frames = frames


class NoDice(Odds):
    """Refuses every throw but that of a rule which has a single outcome."""

    def source(self, node: Node, scope: Any = None) -> Source:
        if node.rules and (found := super().source(node, scope)).size == 1:
            return found
        raise _DiceRefused(list(traceback.walk_stack(sys._getframe())))


class BadChange(OddsmithError):
    """A hook has given an attribute a value that it may not have."""

    name = ""


def never_returns() -> OddsmithError:
    return OddsmithError(say("it may never return, or throws a roll that may never end"))


def _lines_that_set(name: str, functions: Sequence[Any]) -> list[tuple[str, int]]:
    """Returns the file and line of each place where these functions set an attribute of that name."""
    lines = []
    for function in functions:
        tree = tree_of(function.__code__)
        for node in ast.walk(tree) if tree else ():
            match node:
                # A cached property sets the attribute of its own name.
                case ast.Attribute(attr=found, ctx=ast.Store()) | ast.FunctionDef(name=found) if (
                    found == name
                ):
                    lines.append((function.__code__.co_filename, node.lineno))
    return lines


def explained(error: Exception, context: HookContext, hook: str, fighters: Sequence[str]) -> Exception:
    """Returns an error of a hook as the user should see it, with the line and the call.

    `fighters` are the names of those in the call. An error that has its line already stays as it is.
    """
    if isinstance(error, KeepsSomething):
        cause = say(
            "'{name}' is changed by a hook, but hooks are not called in the order of one fight. Keep it "
            "in a field of the fighter; scene.round has the number of the round",
            name=error.mention.name,
        )
        return RuleError(at_line(error.mention.code.co_filename, error.mention.line, cause))
    if isinstance(error, RuleError | TooLargeError):
        return error
    frames: Iterable[tuple[FrameType, int]] = reversed(list(traceback.walk_tb(error.__traceback__)))
    cause = str(error) if isinstance(error, OddsmithError) else f"{type(error).__name__}: {error}"
    if isinstance(error, _DiceRefused):
        frames = error.frames
        cause = say("this hook may throw no dice; throw them in another, and keep the result in a field")
        if context.system.roles[hook].returns is Returns.ANY_TRUTH:
            cause = say(
                "when= says who can be a target, and throws no dice. Throw them in the action; or in "
                "start_turn, and keep the result in a field"
            )
    helpers = [helper for helper in context.references.helpers if not is_ours(helper)]
    if not helpers and not isinstance(error, _DiceRefused):  # a system of ours
        return OddsmithError(f"{fighters[-1]}: {cause}") if isinstance(error, OddsmithError) else error
    code, files = code_of(context.system.hooks[hook]), {helper.__code__.co_filename for helper in helpers}
    places = [(frame.f_code.co_filename, line) for frame, line in frames if frame.f_code.co_filename in files]
    if isinstance(error, BadChange):
        places = _lines_that_set(error.name, helpers)
    file, line = places[0] if places else (code.co_filename, code.co_firstlineno)
    given = ", ".join(f"{name}={fighter}" for name, fighter in zip(code.co_varnames, fighters, strict=False))
    return RuleError(at_line(file, line, cause, f"{shown(hook)}({given})"))
