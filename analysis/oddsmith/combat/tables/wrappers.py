"""The functions that the engine runs in place of a hook, so that its result includes what it has changed."""

from collections.abc import Callable, Sequence
from typing import Any

from oddsmith.combat.fields import Field
from oddsmith.combat.tables.links import join, part
from oddsmith.engine.rolls import Roll


def called(
    hook: Callable[..., Any], operands: tuple[Any, ...], keywords: dict[str, Any], has_result: bool
) -> Any:
    """Calls the hook, and returns its result together with the operands as it has left them."""
    returned = hook(*operands, **keywords)
    if not has_result:
        return None, operands
    if isinstance(returned, Roll):
        return returned, operands, "to be thrown"  # a third item is irregular, so `HookCalls` sees it
    return returned, operands


def called_with_links(
    hook: Callable[..., Any],
    operands: tuple[Any, ...],
    keywords: dict[str, Any],
    has_result: bool,
    links: Sequence[Field],
    own: int,
    held: int,
) -> Any:
    """As `called`, for a hook that follows fields which hold fighters.

    The first `own` operands are the hook's fighters, and the next `held` are those in their fields.
    """
    is_on_self = own == 2 and operands[0] is operands[1]
    fighters = join(operands[is_on_self : own + held], own - is_on_self, links)
    returned = called(hook, operands[:own] + operands[own + held :], keywords, has_result)
    part(fighters, links)
    return returned[:1] + (operands,) + returned[2:]  # noqa: RUF005
