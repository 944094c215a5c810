"""A rule over a grid of parameters, as a tidy DataFrame. Everything downstream reads this one shape."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from oddsmith.engine import Distribution, Roll, Rule
from oddsmith.engine.results.result import warn_of_unresolved
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.rules.formulas import is_a_dialect, roll
from oddsmith.engine.running.obtaining import obtain
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError, UnresolvedWarning
from oddsmith.sweeps.evaluation import Evaluation
from oddsmith.sweeps.frames import tidy
from oddsmith.sweeps.grid import Grid, as_rule
from oddsmith.text.language import count, say

if TYPE_CHECKING:
    import pandas as pd

MAX_DISTRIBUTIONS = 500


def sweep(
    rule: Rule | Roll | str,
    /,
    *,
    measure: str | Sequence[str] | None = None,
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
        "jobs": jobs, "executor": executor,
    }  # fmt: skip
    parameters, options = _told_apart(found, settings, parameters, options)
    wanted = options.pop("measure")
    frame = run_sweep(found, settings | parameters, Effort.checked(**options), wanted)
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
        if not rule.own[name].required:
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


def evaluate(
    rule: Definition,
    parameters: Mapping[str, Any],
    effort: Effort,
    measure: str | Sequence[str] | None = None,
) -> Evaluation:
    wanted = [measure] if isinstance(measure, str) else measure
    return Evaluation(Grid(rule, parameters), effort, wanted or None)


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
    """Each cell's swept values, and one measure's whole distribution there."""
    if (grid := Grid(rule, parameters)).size > MAX_DISTRIBUTIONS:
        raise OddsmithError(
            say(
                "{number} distributions are more than the limit of {limit}; fix more parameters",
                number=count(grid.size),
                limit=MAX_DISTRIBUTIONS,
            )
        )
    found = []
    with warnings.catch_warnings(action="ignore", category=UnresolvedWarning):  # our callers print notes
        for cell in range(grid.size):
            result = obtain(grid.node(cell), effort, [measure] if measure else None)
            found.append((grid.labels(cell), result[measure or next(iter(result))]))
    return found
