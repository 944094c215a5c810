"""`compare`: two rules side by side, or a game and its edition."""

from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.balance.comparing.game_changes import changes_between
from oddsmith.balance.differences import book_edition, is_amended
from oddsmith.balance.subjects import shared_out
from oddsmith.engine.chance.intervals import difference_margins
from oddsmith.engine.results.result import warn_of_unresolved
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError
from oddsmith.inputs.editions import Edition, edition
from oddsmith.inputs.names import is_collection
from oddsmith.sweeps import reading, run_sweep
from oddsmith.sweeps.grid import MAX_CELLS, RESULT_COLUMNS, as_rule, too_many_cells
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
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    **parameters: Any,
) -> "pd.DataFrame":
    """Two rules side by side, or one rule as it is and with the settings in `versus`.

    The result is a sweep with the column `variant`: the first, the second, and "difference", which is
    the second less the first. It goes into `table` and the plots like any other.

    Given a game and an edition, or a game and `versus`, it ranks every rule that moves: a row for each, with
    `rule`, `measure`, `largest_change`, `before`, `after` and `where`. `attrs["unchanged"]` lists the rest.
    An edition alone is compared with its game.
    """
    if _is_game(first):
        before, after = two_editions(
            edition(first), None if second is None else edition(second), versus or {}
        )
        effort = Effort.checked(method, trials, seed)
        return changes_between(before, after, parameters, effort, measure).to_frame()
    (rule, settings), (other, its_settings) = as_rule(first), as_rule(first if second is None else second)
    sides = [(rule, settings), (other, its_settings | dict(versus or {}))]
    frame = side_by_side(sides, parameters, Effort.checked(method, trials, seed), measure)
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
        name
        for name in {**settings, **its_settings}
        if repr(settings.get(name)) != repr(its_settings.get(name))
    ]
    if labels is None and rule.name == other.name and rule.edition is not other.edition:
        labels = [
            (each.edition.name or say("edition")) if each.edition else say("book") for each in (rule, other)
        ]
    names, labels = [], labels or [rule.name, other.name]
    for (each, own), label in zip(sides, labels, strict=True):
        values = {n: own.get(n, shared.get(n, each.parameter(n).default)) for n in differing if each.takes(n)}
        shown = ", ".join(
            f"{name}={'as given' if value is None else value}" for name, value in values.items()
        )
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
    if (size := len(first) * len(second)) > MAX_CELLS:
        if shared:
            size //= len(first.drop_duplicates(shared))
        if size > MAX_CELLS:
            raise too_many_cells(size)


def side_by_side(
    sides: Sequence[tuple[Definition, Mapping[str, Any]]],
    parameters: Mapping[str, Any],
    effort: Effort,
    measure: str | None,
    labels: Sequence[str] | None = None,
) -> "pd.DataFrame":
    """`labels` stand in for the rules' names."""
    import pandas as pd

    rules = [rule for rule, _ in sides]
    usual = {
        n: p.usual
        for rule, own in sides
        for n, p in rule.own.items()
        if p.required and p.usual and n not in own
    }
    shares = shared_out(
        rules, {name: each for name, each in usual.items() if name not in parameters} | dict(parameters)
    )
    frames = [
        run_sweep(rule, share | dict(own), effort) for (rule, own), share in zip(sides, shares, strict=True)
    ]
    common = [name for name in reading.measures(frames[0]) if name in reading.measures(frames[1])]
    first, second = (reading.one_measure(frame, measure or next(iter(common), None))[1] for frame in frames)
    keys = [
        [name for name in reading.parameters(frame) if name not in own]
        for frame, (_, own) in zip(frames, sides, strict=True)
    ]
    first, second = (frame[[*its, *RESULT_COLUMNS]] for frame, its in zip((first, second), keys, strict=True))
    on = [name for name in keys[0] if name in keys[1]]
    for name in on:
        if pd.api.types.is_numeric_dtype(first[name]) != pd.api.types.is_numeric_dtype(second[name]):
            raise OddsmithError(
                say("{name} is a number on one side only, so the two cannot share its values", name=name)
            )
    # A value that `versus` replaces is part of the first side's name.
    replaced = [name for name in keys[0] if name in sides[1][1] and first[name].nunique() == 1]
    _check_size(first, second, on)
    both = first.drop(columns=replaced).merge(
        second, "inner" if on else "cross", on or None, suffixes=("<1", "<2")
    )
    axes = both[[name for name in both.columns if "<" not in name]]
    one, two = (
        both[[f"{name}<{n}" for name in RESULT_COLUMNS]].set_axis(RESULT_COLUMNS, axis=1) for n in (1, 2)
    )
    two["measure"] = one["measure"]
    with np.errstate(invalid="ignore"):
        value = two["value"] - one["value"]
    down, up = difference_margins(*((each["value"], each["low"], each["high"]) for each in (one, two)))
    trials = np.maximum(one["trials"], two["trials"])
    difference = one.assign(value=value, low=value - down, high=value + up, trials=trials).assign(
        method=np.where(trials > 0, "simulate", "exact"),
        unresolved=np.maximum(one["unresolved"], two["unresolved"]),
    )
    variants = zip(
        [*_names(sides, parameters, labels), reading.DIFFERENCE], (one, two, difference), strict=True
    )
    frame = pd.concat(
        [pd.concat([axes.assign(**{reading.VARIANT: n}), rows], axis=1) for n, rows in variants],
        ignore_index=True,
    )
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
