"""`compare`: two rules side by side, or a game and its edition."""

from collections.abc import Collection, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.balance.comparing.game_changes import changes_between
from oddsmith.balance.differences import book_edition, is_amended
from oddsmith.balance.subjects import shared_out
from oddsmith.engine.chance.intervals import difference_margins
from oddsmith.engine.results.provenance import ACCOUNT_COLUMNS, APPLIES, GIVEN_CHANCE
from oddsmith.engine.results.result import warn_of_unresolved
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError
from oddsmith.inputs.editions import Edition, edition
from oddsmith.inputs.names import is_collection
from oddsmith.sweeps import condition_or_parameter, reading, run_sweep
from oddsmith.sweeps.grid import IS_EVENT, MAX_CELLS, RESULT_COLUMNS, as_rule, column_of, too_many_cells
from oddsmith.text.language import say
from oddsmith.text.notes import merge_readings

if TYPE_CHECKING:
    import pandas as pd


def compare(
    first: Any,
    second: Any = None,
    /,
    *,
    versus: Mapping[str, Any] | None = None,
    measure: str | None = None,
    given: str | None = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    **parameters: Any,
) -> "pd.DataFrame":
    """Two rules side by side, or one rule as it is and with the settings in `versus`.

    The result is a sweep with the column `variant`: the first, the second, and "difference", which is
    the second less the first. It goes into `table` and the plots like any other. A condition `given`
    is put on both sides.

    Given a game and an edition, or a game and `versus`, it ranks every rule that moves: a row for each, with
    `rule`, `measure`, `largest_change`, `before`, `after` and `where`. `attrs["unchanged"]` lists the rest.
    An edition alone is compared with its game.
    """
    if _is_game(first):
        if given is not None:
            raise OddsmithError(
                say("a condition is on the measures of one rule; name the rule, not its game")
            )
        other_game = None if second is None else edition(second)
        before, after = two_editions(edition(first), other_game, versus or {})
        effort = Effort.checked(method, trials, seed)
        return changes_between(before, after, parameters, effort, measure).to_frame()
    (rule, settings), (other, its_settings) = as_rule(first), as_rule(first if second is None else second)
    sides = [(rule, settings), (other, its_settings | dict(versus or {}))]
    given, parameters = condition_or_parameter(given, parameters, rule, other)
    frame = side_by_side(sides, parameters, Effort.checked(method, trials, seed, given=given), measure)
    warn_of_unresolved(frame.attrs["rule"], float(frame["unresolved"].max()), frame.attrs["cut_off"])
    return frame


def _is_game(source: Any) -> bool:
    return isinstance(source, ModuleType | Edition) or (isinstance(source, str) and is_collection(source))


def two_editions(
    first: Edition, second: Edition | None, versus: Mapping[str, Any]
) -> tuple[Edition, Edition]:
    """Before and after. `versus` changes the last one named."""
    if versus:
        return first, edition(second or first, versus, name="")
    if second is not None:
        return first, second
    if not is_amended(first):
        raise OddsmithError(
            say("there is nothing to compare: name an edition, or settings for the game to differ in")
        )
    return book_edition(first), first


def _names(
    sides: Sequence[tuple[Definition, Mapping[str, Any]]],
    shared: Mapping[str, Any],
    labels: Sequence[str] | None,
) -> list[str]:
    """What tells the two apart: the rule, the settings, or both."""
    (rule, settings), (other, its_settings) = sides
    differing = [
        n for n in {**settings, **its_settings} if repr(settings.get(n)) != repr(its_settings.get(n))
    ]
    if labels is None and rule.name == other.name and rule.edition is not other.edition:
        labels = [
            (each.edition.name or say("edition")) if each.edition else say("book") for each in (rule, other)
        ]
    names, labels = [], labels or [rule.name, other.name]
    for (each, own), label in zip(sides, labels, strict=True):
        values = {n: own.get(n, shared.get(n, each.parameter(n).default)) for n in differing if each.takes(n)}
        shown = ", ".join(f"{name}={say('as given') if v is None else v}" for name, v in values.items())
        names.append(shown if labels[0] == labels[1] else f"{label} {shown}".strip())
    if names[0] == names[1]:
        if rule is other:
            raise OddsmithError(
                say("there is nothing to compare: name a second rule, or settings for it to differ in")
            )
        return [f"{rule.name} (1)", f"{other.name} (2)"]
    return names


def _check_size(first: "pd.DataFrame", second: "pd.DataFrame", shared: Sequence[str]) -> None:
    """Each value of a parameter that only one side has meets each of those that only the other has."""
    size = len(first) * len(second)
    if size > MAX_CELLS and shared:
        size //= len(first.drop_duplicates(shared))
    if size > MAX_CELLS:
        raise too_many_cells(size)


def _paired(
    first: "pd.DataFrame", second: "pd.DataFrame", replaced: Collection[str]
) -> tuple["pd.DataFrame", "pd.DataFrame", "pd.DataFrame"]:
    """The parameters of both, and row for row each side's results. The second has `replaced` some values."""
    import pandas as pd

    names = reading.parameters(first)
    shared = [name for name in names if name in second]
    for name in shared:
        if pd.api.types.is_numeric_dtype(first[name]) != pd.api.types.is_numeric_dtype(second[name]):
            raise OddsmithError(
                say("{name} is a number on one side only, so the two cannot share its values", name=name)
            )
    _check_size(first, second, shared)
    # A value that is replaced is part of the first side's name.
    first = first.drop(columns=[name for name in names if name in replaced and first[name].nunique() == 1])
    account = [name for name in ACCOUNT_COLUMNS if name in first or name in second]
    first, second = (
        side.reindex(columns=side.columns.union(account, sort=False)) for side in (first, second)
    )
    both = first.merge(second, "inner" if shared else "cross", shared or None, suffixes=("<1", "<2"))
    results = [*RESULT_COLUMNS, IS_EVENT, *account]
    one, two = (both[[f"{name}<{n}" for name in results]].set_axis(results, axis=1) for n in (1, 2))
    return both[[name for name in both.columns if "<" not in name]], one, two.assign(measure=one["measure"])


def _difference(one: "pd.DataFrame", two: "pd.DataFrame") -> "pd.DataFrame":
    with np.errstate(invalid="ignore"):
        value = two["value"] - one["value"]
    down, up = difference_margins(*((each["value"], each["low"], each["high"]) for each in (one, two)))
    trials = np.maximum(one["trials"], two["trials"])
    return one.assign(
        value=value,
        low=value - down,
        high=value + up,
        trials=trials,
        method=np.where(reading.is_simulated(one) | reading.is_simulated(two), "simulate", "exact"),
        unresolved=np.maximum(one["unresolved"], two["unresolved"]),
        **{name: np.nan for name in (GIVEN_CHANCE, APPLIES) if name in one},  # each side has its own
    )


def side_by_side(
    sides: Sequence[tuple[Definition, Mapping[str, Any]]],
    parameters: Mapping[str, Any],
    effort: Effort,
    measure: str | None,
    labels: Sequence[str] | None = None,
) -> "pd.DataFrame":
    """`labels` stand in for the rules' names."""
    import pandas as pd

    usual = {
        name: each.usual
        for rule, own in sides
        for name, each in rule.own.items()
        if each.required and each.usual and name not in own and name not in parameters
    }
    shares = shared_out([rule for rule, _ in sides], usual | dict(parameters))
    frames = [
        run_sweep(rule, share | dict(own), effort) for (rule, own), share in zip(sides, shares, strict=True)
    ]
    common = [name for name in reading.measures(frames[0]) if name in reading.measures(frames[1])]
    first, second = (
        reading.one_measure(frame, measure or next(iter(common), None))[1].drop(
            columns=list(map(column_of, own)), errors="ignore"
        )
        for frame, (_, own) in zip(frames, sides, strict=True)
    )
    axes, one, two = _paired(first, second, replaced=list(map(column_of, sides[1][1])))
    names = [*_names(sides, parameters, labels), reading.DIFFERENCE]
    variants = zip(names, (one, two, _difference(one, two)), strict=True)
    parts = [pd.concat([axes.assign(**{reading.VARIANT: name}), rows], axis=1) for name, rows in variants]
    frame = pd.concat(parts, ignore_index=True)
    a, b = (each.attrs for each in frames)
    readings = dict(a["readings"])
    merge_readings(readings, b["readings"])
    frame.attrs = a | {
        "rule": a["rule"] if a["rule"] == b["rule"] else f"{a['rule']} / {b['rule']}",
        "readings": readings,
        "seed": b["seed"] if a["seed"] is None else a["seed"],
        "assumptions": list(dict.fromkeys(a["assumptions"] + b["assumptions"])),
        "cut_off": a["cut_off"] or b["cut_off"],
    }
    return frame
