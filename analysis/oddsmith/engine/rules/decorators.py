"""@rule and @process."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack, overload

from oddsmith.engine.rules.array_rules import ArrayNode
from oddsmith.engine.rules.definition import Aim, Declared, Definition
from oddsmith.engine.rules.parameters import parameters_of, signature_of
from oddsmith.engine.rules.plain_rules import PlainNode
from oddsmith.engine.rules.played import PlayedProcess, PlayedRule
from oddsmith.engine.rules.processes import ProcessNode
from oddsmith.engine.rules.rule import Rule
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown

Function = Callable[..., Any]


class Declarations(TypedDict, total=False):
    usual: Mapping[str, Iterable[Any]]
    readings: Mapping[str, Sequence[Any]]
    assumes: str | Sequence[str]
    bought: str | Sequence[str]
    feeds: Mapping[str, str | Sequence[str]]
    chosen: str | Sequence[str]
    gains: str | Sequence[str]
    maximise: str
    minimise: str


def _declared(function: Any, options: Mapping[str, Any]) -> Declared:
    if not inspect.isfunction(function):
        raise OddsmithError(say("a rule is made from a function, not from {value}", value=repr(function)))
    fields: dict[str, Any] = {}
    for name, value in options.items():
        if name not in Declarations.__annotations__:
            raise unknown("option", name, Declarations.__annotations__, function.__name__)
        if name in ("maximise", "minimise"):
            if "aim" in fields or not isinstance(value, str):
                raise OddsmithError(
                    say(
                        '{rule}: a rule has one aim, a measure\'s name, as in {option}="win"',
                        rule=function.__name__,
                        option=name,
                    )
                )
            fields["aim"] = Aim(value, 1 if name == "maximise" else -1)
        elif name == "feeds":
            if not isinstance(value, Mapping) or not all(value.values()):
                example = 'feeds={"dexterity": ("attack", "reflex")}'
                raise OddsmithError(
                    say(
                        "{rule}: say what feeds which parameters, as in {example}",
                        rule=function.__name__,
                        example=example,
                    )
                )
            fields[name] = {key: (fed,) if isinstance(fed, str) else tuple(fed) for key, fed in value.items()}
        elif name in ("usual", "readings"):
            fields[name] = {
                key: each if isinstance(each, str) else tuple(each) for key, each in value.items()
            }
        else:
            fields[name] = (value,) if isinstance(value, str) else tuple(value)
    return Declared(**fields)


@overload
def rule(function: Function, /) -> Rule: ...
@overload
def rule(*, vectorized: bool = False, **declarations: Unpack[Declarations]) -> Callable[[Function], Rule]: ...
def rule(
    function: Function | None = None, /, *, vectorized: bool = False, **declarations: Unpack[Declarations]
) -> Rule | Callable[[Function], Rule]:
    """Turn a function into a rule. It throws dice, or has them as defaults, and returns its measures.

    vectorized: the function takes NumPy arrays of faces, and not Python's integers.
    usual:      each parameter's usual values, which are swept when it is left out.
    readings:   the parameters that settle an open point, each with its options.
    assumes:    sentences on what the rulebook does not back. Every result repeats them.
    bought:     parameters that cost a player the same, for `review` and `best_buy` to weigh.
    feeds:      what a player buys in their place, and the parameters that each point of it raises.
    chosen:     parameters that a player picks freely, for `review` to see whether that is a real choice.
    gains:      measures that a player wants more of, for `review` to watch meanwhile.
    maximise:   the measure that the player wants most of, where the rule asks with `choose`.
    minimise:   the same, for the least.
    """

    def decorate(function: Function) -> Rule:
        declared = _declared(function, declarations)
        node_type = PlayedRule if declared.aim else ArrayNode if vectorized else PlainNode
        return Rule(Definition(function, node_type, declared))

    return decorate if function is None else decorate(function)


def process(
    *arguments: Any, start: Any = None, **declarations: Unpack[Declarations]
) -> Callable[[Function], Rule]:
    """Turn a step function into a rule that repeats it, with fresh dice, until it returns `Done(...)`.

    The function's first parameter is the state. `start` is the first state, or a function of some of the
    other parameters that gives it. The rule also reports `steps`. The declarations are those of `rule`.
    """
    if arguments or start is None:
        raise OddsmithError(say("a process needs its first state: write @process(start=...)"))

    def decorate(function: Function) -> Rule:
        declared = _declared(function, declarations)
        if not (own := parameters_of(function, declared.usual, declared.readings)):
            raise OddsmithError(
                say("{rule}: a process takes the state as its first parameter", rule=function.__name__)
            )
        del own[next(iter(own))]
        for name in signature_of(start).parameters if inspect.isfunction(start) else ():
            if name not in own:
                raise unknown("parameter", name, own, f"{function.__name__}, start")
        return Rule(
            Definition(
                function, PlayedProcess if declared.aim else ProcessNode, declared, own=own, start=start
            )
        )

    return decorate
