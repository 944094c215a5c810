"""@rule and @process."""

from collections.abc import Callable
from typing import Any, Unpack, overload

from oddsmith.engine.rules.array_rules import ArrayNode
from oddsmith.engine.rules.declarations import Declarations, declared_by
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.rules.plain_rules import PlainNode
from oddsmith.engine.rules.played import PlayedProcess, PlayedRule
from oddsmith.engine.rules.processes import ProcessNode
from oddsmith.engine.rules.rule import Rule
from oddsmith.engine.rules.signatures import names_taken_by, parameters_of
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown

Function = Callable[..., Any]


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
        declared = declared_by(function, declarations)
        if declared.aim:
            return Rule(Definition(function, PlayedRule, declared))
        return Rule(Definition(function, ArrayNode if vectorized else PlainNode, declared))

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
        declared = declared_by(function, declarations)
        if not (own := parameters_of(function, declared.usual, declared.readings)):
            raise OddsmithError(
                say("{rule}: a process takes the state as its first parameter", rule=function.__name__)
            )
        del own[next(iter(own))]
        for name in names_taken_by(start):
            if name not in own:
                raise unknown("parameter", name, own, f"{function.__name__}, start")
        node_type = PlayedProcess if declared.aim else ProcessNode
        return Rule(Definition(function, node_type, declared, own=own, start=start))

    return decorate
