"""Finding the value that comes nearest to a target."""

import math
import numbers
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from oddsmith.balance.solving.search import AT_ONCE, FEW, Trail
from oddsmith.balance.wording import too_close
from oddsmith.combat.encounters import Encounter
from oddsmith.combat.thrift import for_one_of_many
from oddsmith.engine import Roll
from oddsmith.engine.chance.budget import AFFORDABLE
from oddsmith.engine.chance.intervals import Z
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rolls import node_of
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.running.obtaining import obtain
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError, TooLargeError, quoted
from oddsmith.sweeps import reading, run_sweep
from oddsmith.sweeps.grid import Grid, as_rule, listed
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing, Shown

if TYPE_CHECKING:
    import pandas as pd

FIRST_TRIALS = 20_000
# Trials are quadrupled this often at most.
STAGES = 4
# Three standard errors and not two, since the same question is asked at every stage.
CLEAR = 3 / Z
_ROUNDING = 1e-9
_GLANCE, _NOISE, _DOUBLINGS = 400, 0.06, 6
_SMALL_FIGHT = replace(
    AFFORDABLE, **{size: getattr(AFFORDABLE, size) // 30 for size in ("states", "transitions", "operations")}
)


@dataclass(frozen=True, repr=False)
class Solution(Shown):
    """`reached` is false if the target is out of reach, and `clear` if a simulation is too close to call."""

    solution: dict[str, Any]
    value: float
    reached: bool
    clear: bool
    neighbours: list[dict[str, Any]]
    message: str
    table: "pd.DataFrame"
    _shown: Listing = field(repr=False)
    _account: dict[str, Any] = field(repr=False)

    def _listings(self) -> list[Listing]:
        return [self._shown]

    def _document(self) -> dict[str, Any]:
        names = ("solution", "value", "reached", "clear", "neighbours", "message")
        return {name: getattr(self, name) for name in names} | self._account

    def _notes(self) -> Sequence[str]:
        return self._shown.notes


def solve(
    rule: Any,
    vary: str | Mapping[str, Any],
    goal: float | Roll | None = None,
    /,
    *,
    measure: str | None = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    lang: str | None = None,
    **settings: Any,
) -> Solution:
    """The value of one parameter that brings a measure nearest to a goal.

    `vary` is the parameter's name, or {name: values}. The goal is a number, or a roll to draw level with:
    `solve(entaria.check, "wm", entaria.two_rolls(7), attribute=7)`.
    """
    found, preset = as_rule(rule)
    effort = Effort.checked(method, FIRST_TRIALS if trials is None else trials, seed)
    with language.speaking(lang):
        return find_solution(found, vary, goal, preset | settings, effort, measure)


def _searched(rule: Definition, vary: str | Mapping[str, Any]) -> tuple[str, Sequence[Any]]:
    if isinstance(vary, Mapping) and len(vary) == 1:
        ((name, values),) = vary.items()
        name = rule.parameter(name).name
        return name, listed(name, values)
    if not isinstance(vary, str):
        raise OddsmithError(
            say("solve varies one parameter: give its name, or {example}", example="{name: values}")
        )
    name, usual = rule.parameter(vary).name, rule.parameter(vary).usual
    if not usual:
        raise OddsmithError(
            say("{rule}: {name} has no usual range; give one, such as 1..12", rule=rule.name, name=name)
        )
    return name, listed(name, usual)


def _far_enough(
    rule: Definition, settings: Mapping[str, Any], name: str, goal: float, seed: int, measure: str | None
) -> range:
    """The usual LP or number of fighters, doubled for as long as a short simulation nears the goal."""
    usual, glance = rule.parameter(name).usual, Effort("simulate", _GLANCE, seed)

    def excess(value: int) -> float:
        frame = run_sweep(rule, {**settings, name: [value]}, glance, measure)
        return float(reading.one_measure(frame, measure)[1]["value"].iloc[0]) - goal

    end = usual[-1]
    with suppress(OddsmithError):  # too many fighters; any other fault is met again
        first = nearest = excess(usual[0])
        for top in (usual[-1] * 2**times for times in range(_DOUBLINGS + 1)):
            if abs(last := excess(top)) < abs(nearest) - _NOISE or first * last < 0:
                end, nearest = top, last
            # Only just past the goal may be chance.
            if (first * last < 0 and abs(last) > _NOISE) or first * (last - first) > _NOISE * abs(first):
                break
    return range(usual[0], end + 1)


def _nearest(distance: Array, values: Array) -> int:
    """Among equals, the one next to a different value: where a plateau begins."""
    tied = np.flatnonzero(distance <= distance.min() + _ROUNDING)
    changes = np.abs(np.diff(np.nan_to_num(values))) > _ROUNDING
    at_an_edge = np.append(changes, False) | np.append(False, changes)
    return int(next((place for place in tied if at_an_edge[place]), tied[0]))


def _is_worth_a_search(
    rule: Definition, settings: Mapping[str, Any], name: str, candidates: Sequence[Any], effort: Effort
) -> bool:
    """Other rules work out a whole range at once, and a small fight is exact as soon as it is simulated."""
    if not isinstance(rule, Encounter) or effort.method == "exact" or len(candidates) <= 3 * FEW:
        return False
    if effort.method == "simulate" or len(candidates) > AT_ONCE:
        return True
    try:
        for value in (candidates[-1], candidates[0]):
            Grid(rule, {**settings, name: [value]}).node(0).marginals(_SMALL_FIGHT)
    except TooLargeError:
        return True
    return False


def find_solution(
    rule: Definition,
    vary: str | Mapping[str, Any],
    goal: Any,
    settings: Mapping[str, Any],
    effort: Effort,
    measure: str | None,
) -> Solution:
    name, candidates = _searched(rule, vary)
    if name in (rule.parameter(each).name for each in settings):
        raise OddsmithError(say("{name} is what is solved for, so it cannot be set as well", name=name))
    for other, each in rule.own.items():
        if other != name and each.required and other not in settings:
            raise OddsmithError(say("{rule}: needs one value for {name}", rule=rule.name, name=other))
    if several := [other for other, value in settings.items() if len(listed(other, value)) > 1]:
        raise OddsmithError(
            say("{other} takes one value here; only {name} is varied", other=several[0], name=name)
        )
    is_open_ended = isinstance(rule, Encounter) and name.endswith((".lp", ".count")) and isinstance(vary, str)
    if is_open_ended and isinstance(goal, int | float):
        candidates = _far_enough(rule, settings, name, goal, effort.seed, measure)

    spared: set[int] = set()  # fights that did not get the whole budget, being many

    def measured(places: list[int], effort: Effort) -> "pd.DataFrame":
        values = candidates if len(places) == len(candidates) else [candidates[at] for at in places]
        spared.difference_update(places)
        if isinstance(rule, Encounter) and effort.method == "auto" and len(places) > FEW:
            effort = for_one_of_many(effort)
            spared.update(places)
        return reading.one_measure(run_sweep(rule, {**settings, name: values}, effort, measure), measure)[1]

    targets: dict[int, tuple[float, float]] = {}

    def aim(frame: "pd.DataFrame") -> tuple[float, float]:
        if effort.trials not in targets:
            found = frame["measure"].iloc[0]
            targets[effort.trials] = _target(goal, found, reading.is_event(frame, found), effort)
        return targets[effort.trials]

    trail = Trail(candidates, measured)
    if _is_worth_a_search(rule, settings, name, candidates, effort):
        trail.search(effort, aim)
    else:
        trail.look(range(len(candidates)), effort)
    stage = 0
    while True:
        frame = trail.table
        verdict = _judged(frame, *aim(frame))
        best = frame.index[verdict.best]
        around = range(max(best - 1, 0), min(best + 2, len(candidates)))
        if waiting := trail.waiting(around):
            trail.look(waiting, effort)
        elif verdict.clear or stage == STAGES:
            return _solution(trail, name, verdict, aim(frame)[0])
        else:
            stage, effort = stage + 1, replace(effort, trials=4 * effort.trials)
            if again := frame.index[verdict.rivals & (frame["trials"] > 0)].tolist():
                may_be_exact = spared.issuperset(again) and len(again) <= FEW
                trail.look(again, effort if may_be_exact else replace(effort, method="simulate"))


class _Verdict(NamedTuple):
    """`best` and `runner_up` are rows of the table, and `rivals` those that may be as near as the best."""

    best: int
    runner_up: int | None
    rivals: Array
    reached: bool
    clear: bool


def _judged(frame: "pd.DataFrame", target: float, slack: float) -> _Verdict:
    values = frame["value"].to_numpy()
    noise = CLEAR * np.nan_to_num((frame["high"] - frame["low"]).to_numpy()) / 2 + slack
    distance = np.abs(values - target)
    best = _nearest(distance, values)
    rivals = (distance - noise < distance[best] + noise[best]) & (noise + noise[best] > 0)
    if values[best] in (0, 1):  # where no trial went the other way, more trials would only say so again
        rivals &= (values != values[best]) | (np.arange(len(values)) == best)
    below, above = values + noise <= target + _ROUNDING, values - noise >= target - _ROUNDING
    reach_is_clear = (below.any() and above.any()) or (below | above).all()
    reached = (values - noise).min() <= target + _ROUNDING and (values + noise).max() >= target - _ROUNDING
    others = [int(row) for row in np.flatnonzero(rivals) if row != best]
    runner_up = min(others, key=lambda row: distance[row], default=None)
    return _Verdict(best, runner_up, rivals, bool(reached), bool(rivals.sum() <= 1 and reach_is_clear))


def _target(goal: Any, measure: str, event: bool, effort: Effort) -> tuple[float, float]:
    """The goal as a number, and how far off that may be."""
    slack = 0.0
    if isinstance(goal, Roll):
        result = obtain(node_of(goal), effort)
        found = result[measure if measure in result else next(iter(result))]
        goal, slack = found.mean, CLEAR * (found.interval[1] - found.interval[0]) / 2
    if not isinstance(goal, numbers.Real) or not math.isfinite(goal):
        raise OddsmithError(
            say(
                "the goal, solve's third argument, must be a number or a roll, not {value}",
                value=quoted(goal),
            )
        )
    if event and not 0 <= float(goal) <= 1:
        raise OddsmithError(
            say(
                "'{measure}' is a probability, so the target must be from 0 to 1, as in 0.75 or 75%",
                measure=measure,
            )
        )
    return float(goal), slack


def _search_notes(trail: Trail, table: "pd.DataFrame") -> list[str]:
    notes = []
    glanced = table[~table.index.isin(trail.thorough)]
    if len(glanced):
        notes.append(
            say(
                "Ruled out by a short simulation: {count} more values, with at least {trials} trials each "
                "and seed {seed}.",
                count=len(glanced),
                trials=language.count(int(glanced["trials"].min())),
                seed=table.attrs["seed"],
            )
        )
    if skipped := len(trail.candidates) - len(table):
        notes.append(
            say(
                "Not tried: {count} values between those. A sudden jump there would go unseen; "
                "the exact method tries every value.",
                count=language.count(skipped),
            )
        )
    return notes


def _solution(trail: Trail, name: str, verdict: _Verdict, target: float) -> Solution:
    table = trail.table
    best, runner_up, _, reached, clear = verdict
    frame, place = table.reset_index(drop=True), table.index[best]
    event = reading.is_event(frame, frame["measure"].iloc[0])
    near = frame[(abs(table.index - place) <= 2) & table.index.isin(trail.thorough)]
    rows = dict(zip(near.index, near.to_dict("records"), strict=True))
    shown = {at: language.estimate(row["value"], row["low"], row["high"], event) for at, row in rows.items()}
    words = {
        "setting": language.settings({name: rows[best][name]}),
        "measure": language.term(rows[best]["measure"]),
        "value": shown[best],
        "target": language.figure(target, event),
    }
    if not reached:
        message = say(
            "A target of {target} is out of reach: the nearest is {setting}, with “{measure}” at {value}.",
            **words,
        )
    else:
        message = say("{setting} comes nearest to {target}, with “{measure}” at {value}.", **words)
    if not clear and runner_up is not None:
        other = language.settings({name: frame[name].iloc[runner_up : runner_up + 1].tolist()[0]})
        message += " " + too_close(other)
    elif not clear:
        message += " " + say("Whether the target is within reach is too close to call.")
    if not message.startswith(name.partition(".")[0] + ":"):  # a fighter's name stays as it is spelt
        message = language.capitalised(message)
    lines = [
        [
            language.word(row[name]),
            shown[at],
            language.interval(row["low"], row["high"], event) if row["trials"] else "",
            "<" if at == best else "",
        ]
        for at, row in rows.items()
    ]
    method, *rest = reading.notes(frame[table.index.isin(trail.thorough)])
    notes = [method, *_search_notes(trail, table), *rest]
    listing = Listing(message, [language.term(name), words["measure"], "", ""], lines, notes, labels=0)
    neighbours = [
        {name: row[name], **{key: row[key] for key in ("value", "low", "high", "method", "trials")}}
        for at, row in rows.items()
        if abs(at - best) == 1
    ]
    how = {key: rows[best][key] for key in ("measure", "low", "high", "method", "trials")}
    how |= {"target": target, **{key: frame.attrs[key] for key in ("rule", "readings", "seed")}}
    solution, value = {name: rows[best][name]}, rows[best]["value"]
    return Solution(solution, value, reached, clear, neighbours, message, frame, listing, how)
