"""Making a command of a function that only declares its arguments."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from oddsmith.answers.request import Request
from oddsmith.cli.options import Shared


def asking(*left_out: str, rosters: bool = False) -> Callable[[Callable[..., None]], Callable[..., int]]:
    """The command also gets the shared options, with --rules if it takes `rosters`.

    Each argument is the field of that name in a `Request`, but for `words` and `subject`.
    """
    left_out += () if rosters else ("rules",)
    shared = [
        inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default, annotation=f.type)
        for f in fields(Shared)
        if f.name not in left_out
    ]

    def decorate(declared: Callable[..., None]) -> Callable[..., int]:
        def command(**arguments: Any) -> int:
            from oddsmith.cli.delivery import deliver

            return deliver(_request(declared.__name__, arguments))

        parameters = [*inspect.signature(declared).parameters.values(), *shared]
        command.__name__, command.__doc__ = declared.__name__, declared.__doc__
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


def _request(command: str, arguments: dict[str, Any]) -> Request:
    from oddsmith.cli.words import names_and_settings

    given = {name: value for name, value in arguments.items() if value is not None}
    if "words" in given:
        given["names"], given["settings"] = names_and_settings(command, given.pop("words"))
    if "subject" in given:
        given["names"] = [given.pop("subject")]
    if isinstance(given.get("measure"), str):
        given["measure"] = [given["measure"]]
    if command == "report":
        given.setdefault("output", f"{Path(given['names'][0]).stem}.pdf")
    return Request(command, **given)
