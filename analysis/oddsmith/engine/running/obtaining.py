"""From a node to its result, by the method asked for."""

from collections.abc import Sequence
from dataclasses import replace

from oddsmith.engine.chance.outcomes import Marginals
from oddsmith.engine.dice import summaries
from oddsmith.engine.dice.faces import brief
from oddsmith.engine.dice.node import NUMBERS, Node
from oddsmith.engine.dice.usage import Usage
from oddsmith.engine.results.faces import result_for
from oddsmith.engine.results.provenance import Provenance
from oddsmith.engine.results.result import Result, warn
from oddsmith.engine.running.simulation import Effort, simulate
from oddsmith.errors import RuleWarning, TooLargeError


def obtain(node: Node, effort: Effort, measures: Sequence[str] | None = None) -> Result:
    """The result by the method asked for. A precision applies to `measures`, if they are named."""
    node = node.under(None)  # what a kept roll's rules read may have changed since its last answer
    if effort.method != "simulate":
        try:
            return _warned(result_of(node, node.marginals(effort.budget), node.usage()), node.usage())
        except TooLargeError as error:
            if effort.method == "exact":
                raise TooLargeError(f"{_account(node).rule}: {error}") from None
    ((_, counts, trials, usage),) = simulate([node], 1, effort, measures)
    return _warned(result_of(node, counts, usage, trials, effort.seed), usage)


def _warned(result: Result, usage: Usage) -> Result:
    for caution in usage.cautions:
        warn(caution, RuleWarning)
    return result


def _account(node: Node) -> Provenance:
    """A rule's node knows its name and parameters. Any other goes by its notation."""
    lists_faces = node.shows != NUMBERS or isinstance(node, summaries.Summary | summaries.Repeated)
    return getattr(node, "provenance", None) or Provenance(brief(node) if lists_faces else repr(node))


def result_of(node: Node, marginals: Marginals, usage: Usage, trials: int = 0, seed: int = 0) -> Result:
    how = replace(
        _account(node),
        readings=usage.named(),
        assumptions=tuple(usage.assumptions),
        cautions=tuple(usage.cautions),
    )
    return result_for(node, marginals, how.simulated(trials, seed) if trials else how)
