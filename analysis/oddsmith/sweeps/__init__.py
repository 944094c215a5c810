"""A rule over a grid of parameters, as a tidy DataFrame. Start with `sweep`, in this file.

A *cell* is one combination of the parameters' values, and the *grid* (`grid.py`) is all of them.
`evaluation.py` fills the grid with each measure's mean, and `frames.py` makes the DataFrame of that: one row
for each cell and measure. Tables, plots, exports and the balance tools all read this one shape, through
`reading.py`.
"""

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
    """Work out a rule's odds for every combination of the values given.

    Parameters
    ----------
    rule : Rule, Roll or str
        A rule, an `encounter`, or dice notation with names in it, such as "2d6 + bonus >= 10".
    **parameters
        One value or several for each parameter, reading or constant, as in `bonus=range(5)`. A parameter that
        has no default and is left out runs over its usual values. One that has the name of an option below,
        or of a column of the result, goes by that name with an underscore: `trials_`, `low_`.
    measure : str or list of str, optional
        The measures to keep. Unless told, all are kept.
    given : str, optional
        A condition, such as "hit" or "damage >= 5". Only the cases in which it holds count.
    method : {"auto", "exact", "simulate"}, default "auto"
        With "auto", each cell is exact where that is affordable, and simulated otherwise.
    trials : int, optional
        The trials of each simulated cell, 100,000 unless told.
    seed : int, optional
        Repeats a simulation. Unless told, one is drawn and reported.
    precision : float, optional
        In place of `trials`: simulate until no 95% interval is wider than this.
    jobs : int, default 1
        Worker processes on this machine. The result is the same for any number.
    executor : Executor or Dask client, optional
        Workers of your own, to use instead.

    Returns
    -------
    DataFrame
        One row for each cell and measure. It has a column for each parameter, and then these:

        measure     what the row is about; "value" for notation, and for a rule that returns one number
        value       the chance of an event, or the mean of a quantity
        low, high   the 95% interval of a simulated value; an exact one has the value twice
        method      "exact" or "simulate"
        trials      how many trials the value comes from, or 0
        unresolved  the probability that was not followed to an end
        is_event    whether the value is a chance

        Under a condition it also has `given_that` and `given_chance`, and `value` is NaN where the condition
        never holds. Its `attrs` hold the `rule`, the `readings` and the `seed`.

    See Also
    --------
    table, plot_lines, plot_heatmap, export : Show or save the result.

    Examples
    --------
    >>> from oddsmith import sweep
    >>> sweep("d20 + bonus >= 15", bonus=[0, 2, 4])[["bonus", "value", "method"]]
       bonus  value method
    0      0    0.3  exact
    1      2    0.4  exact
    2      4    0.5  exact

    A rule may have several measures. This is how often a successful check is a critical one:

    >>> from oddsmith.games import entaria
    >>> odds = sweep(entaria.check, attribute=[3, 6], measure="critical", given="success")
    >>> odds["value"].round(3).tolist()
    [0.333, 0.167]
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
    warn_of_unresolved(found.name, float(evaluation.unresolved.max()), evaluation.cut_off)
    return frame


def _told_apart(
    rule: Definition, settings: Mapping[str, Any], parameters: Mapping[str, Any], options: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the rule's parameters and the sweep's options, where a parameter has an option's name.

    `trials_=` is always the parameter. `trials=` is the parameter if the rule cannot do without it, and is
    refused as ambiguous if it can.
    """

    def own_name(typed: str) -> str:
        bare = typed.removesuffix("_")
        return bare if bare in rule.own and typed not in rule.own else typed

    parameters = {own_name(name): values for name, values in parameters.items()}
    options, defaults = dict(options), sweep.__kwdefaults__ or {}
    for name in (options.keys() & rule.own.keys()) - parameters.keys() - settings.keys():
        was_not_passed = type(options[name]) is type(defaults[name]) and options[name] == defaults[name]
        if was_not_passed:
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
    """Returns the condition and the parameters. A rule with a parameter `given` takes `given=` for that."""
    if given is not None and any("given" in rule.own for rule in rules):
        return None, {**parameters, "given": given}
    return given, dict(parameters)


def evaluate(
    rule: Definition,
    parameters: Mapping[str, Any],
    effort: Effort,
    measure: str | Sequence[str] | None = None,
) -> Evaluation:
    """Returns a sweep's numbers as arrays over its cells, for callers that need no DataFrame."""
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
    """As `sweep`, for our own use: no parameter clashes with an option, and the caller does the warning."""
    return tidy(evaluate(rule, parameters, effort, measure))


def distributions(
    rule: Definition, parameters: Mapping[str, Any], effort: Effort, measure: str | None
) -> list[tuple[dict[str, Any], Distribution]]:
    """Returns each cell's swept values, and one measure's whole distribution there.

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
                distribution = result[measure or next(iter(result))]
                if not len(distribution.outcomes):
                    raise never_applies(distribution)
            except NeverHoldsError:
                if not found and cell == grid.size - 1:
                    raise
                empty.append(grid.labels(cell))
            else:
                found.append((grid.labels(cell), distribution))
    return [(labels, leaving_out(distribution, empty)) for labels, distribution in found]


def _checked_in_all(grid: Grid, effort: Effort, given: Given) -> Given:
    """Checks a condition's names against the whole grid. A measure that one cell lacks is just 0 there."""
    with warnings.catch_warnings(action="ignore", category=RuleWarning):  # each cell will give its own
        Evaluation(grid, effort, None)
    return replace(given, is_checked=True)


def leaving_out(distribution: Distribution, cells: Sequence[Mapping[str, Any]]) -> Distribution:
    """Returns the distribution with a remark that names the cells beside it in which no case counts."""
    if not cells:
        return distribution

    def remark() -> str:
        return say(
            "Left out, since no case counts there: {cells}.", cells="; ".join(map(language.settings, cells))
        )

    how = provenance_of(distribution)
    distribution._provenance = replace(how, remarks=(*how.remarks, Worded(remark)))
    return distribution
