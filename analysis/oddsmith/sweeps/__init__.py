"""A rule over a grid of parameters, as a tidy DataFrame. Everything downstream reads this one shape."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from oddsmith.engine import Distribution, Roll, Rule
from oddsmith.engine.results.conditions import Given
from oddsmith.engine.results.histograms import never_applies
from oddsmith.engine.results.provenance import provenance_of
from oddsmith.engine.results.result import warn_of_unresolved
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.rules.formulas import is_a_dialect, roll
from oddsmith.engine.running.obtaining import obtain
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import NeverHoldsError, OddsmithError, RuleWarning, UnresolvedWarning
from oddsmith.sweeps.evaluation import Evaluation
from oddsmith.sweeps.frames import tidy
from oddsmith.sweeps.grid import Grid, as_rule, is_several
from oddsmith.text import language
from oddsmith.text.language import Worded, count, say

if TYPE_CHECKING:
    import pandas as pd

MAX_DISTRIBUTIONS = 500


def sweep(
    rule: Rule | Roll | str,
    /,
    *,
    measure: str | Sequence[str] | None = None,
    given: str | None = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    precision: float | None = None,
    jobs: int = 1,
    executor: Any = None,
    **parameters: Any,
) -> "pd.DataFrame":
    """Evaluate a rule, or dice notation, for every combination of the parameters and readings given.

    Each takes one value or several. The result has one row per cell and measure: the parameters, then
    `measure`, `value`, `low`, `high`, `method`, `trials`, `unresolved` and `is_event`. Its `attrs` hold the
    `rule`, the `readings` and the `seed`. A parameter that has the name of such a column, or of an option
    below, goes by that name with an underscore: `low_`, `trials_`.

    measure:   the measures to keep; all, unless told.
    given:     a condition such as "hit" or "damage >= 5". Only the cases in which it holds count. The frame
               then has `given_that` and `given_chance`, and `value` is NaN where it never holds.
    method:    "auto" (exact where affordable), "exact" or "simulate".
    trials:    per simulated cell; 100,000 unless told.
    precision: in place of trials, the greatest width of any 95% interval.
    jobs:      worker processes on this machine.
    executor:  a concurrent.futures executor or a Dask client to use instead.
    """
    if isinstance(rule, str) and is_a_dialect(parameters.get("dialect"), rule):
        rule = roll(rule, dialect=parameters.pop("dialect"))
    found, settings = as_rule(rule)
    options = {
        "measure": measure, "method": method, "trials": trials, "seed": seed, "precision": precision,
        "jobs": jobs, "executor": executor, "given": given,
    }  # fmt: skip
    parameters, options = _told_apart(found, settings, parameters, options)
    wanted = options.pop("measure")
    evaluation = evaluate(found, settings | parameters, Effort.checked(**options), wanted)
    if evaluation.grid.size == 1 and not any(map(is_several, parameters.values())):
        evaluation.require_a_case()
    frame = tidy(evaluation)
    warn_of_unresolved(found.name, float(frame["unresolved"].max()), frame.attrs["cut_off"])
    return frame


def _told_apart(
    rule: Definition, settings: Mapping[str, Any], parameters: Mapping[str, Any], options: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The rule's parameters and the sweep's options, where the rule has a parameter such as `trials`."""
    parameters = {
        name[:-1] if name.endswith("_") and name[:-1] in rule.own and name not in rule.own else name: values
        for name, values in parameters.items()
    }
    options, defaults = dict(options), sweep.__kwdefaults__ or {}
    for name in (options.keys() & rule.own.keys()) - parameters.keys() - settings.keys():
        if type(options[name]) is type(defaults[name]) and options[name] == defaults[name]:
            continue
        if not rule.own[name].required and name != "given":  # `given=` stays such a rule's own
            raise OddsmithError(
                say(
                    "{name} is both a parameter of {rule} and an option of sweep. Write {name}_= for the "
                    "parameter; beside that, {name}= is the option",
                    name=name,
                    rule=rule.name,
                )
            )
        parameters[name], options[name] = options[name], defaults[name]
    return parameters, options


def condition_or_parameter(
    given: Any, parameters: Mapping[str, Any], *rules: Definition
) -> tuple[Any, dict[str, Any]]:
    """The condition and the parameters. For a rule with a parameter `given`, `given=` is that parameter."""
    if given is not None and any("given" in rule.own for rule in rules):
        return None, {**parameters, "given": given}
    return given, dict(parameters)


def evaluate(
    rule: Definition,
    parameters: Mapping[str, Any],
    effort: Effort,
    measure: str | Sequence[str] | None = None,
) -> Evaluation:
    wanted = [measure] if isinstance(measure, str) else measure
    found = Evaluation(Grid(rule, parameters), effort, wanted or None)
    found.require_measures()
    return found


def run_sweep(
    rule: Definition,
    parameters: Mapping[str, Any],
    effort: Effort,
    measure: str | Sequence[str] | None = None,
) -> "pd.DataFrame":
    """`sweep` for our own use: no parameter clashes with an option, and the caller does the warning."""
    return tidy(evaluate(rule, parameters, effort, measure))


def distributions(
    rule: Definition, parameters: Mapping[str, Any], effort: Effort, measure: str | None
) -> list[tuple[dict[str, Any], Distribution]]:
    """Each cell's swept values, and one measure's whole distribution there.

    Cells in which no case counts are left out, and the others say so. If that is all of them, it is an error.
    """
    if (grid := Grid(rule, parameters)).size > MAX_DISTRIBUTIONS:
        raise OddsmithError(
            say(
                "{number} distributions are more than the limit of {limit}; fix more parameters",
                number=count(grid.size),
                limit=MAX_DISTRIBUTIONS,
            )
        )
    if effort.given and grid.size > 1:
        effort = replace(effort, given=_checked_in_all(grid, effort, effort.given))
    found: list[tuple[dict[str, Any], Distribution]] = []
    empty = []
    with warnings.catch_warnings(action="ignore", category=UnresolvedWarning):  # our callers print notes
        for cell in range(grid.size):
            try:
                result = obtain(grid.node(cell), effort, [measure] if measure else None)
                if not len((distribution := result[measure or next(iter(result))]).outcomes):
                    raise never_applies(distribution)
            except NeverHoldsError:
                if not found and cell == grid.size - 1:
                    raise
                empty.append(grid.labels(cell))
            else:
                found.append((grid.labels(cell), distribution))
    return [(labels, leaving_out(distribution, empty)) for labels, distribution in found]


def _checked_in_all(grid: Grid, effort: Effort, given: Given) -> Given:
    """A measure that only some cells have is 0 in the others, so no cell alone can refuse its name."""
    with warnings.catch_warnings(action="ignore", category=RuleWarning):  # each cell will give its own
        Evaluation(grid, effort, None)
    return replace(given, is_checked=True)


def leaving_out(distribution: Distribution, cells: Sequence[Mapping[str, Any]]) -> Distribution:
    """With a remark that names the cells beside it in which no case counts."""
    if not cells:
        return distribution

    def remark() -> str:
        return say(
            "Left out, since no case counts there: {cells}.", cells="; ".join(map(language.settings, cells))
        )

    how = provenance_of(distribution)
    distribution._provenance = replace(how, remarks=(*how.remarks, Worded(remark)))
    return distribution
