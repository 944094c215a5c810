"""Two rules side by side, and a rule's readings ranked by how much they matter."""

from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.balance.changes import changes_between
from oddsmith.balance.differences import book_edition, is_amended
from oddsmith.balance.subjects import Subject, account, cells, shared_out, subjects_of
from oddsmith.engine import Choice
from oddsmith.engine.chance.intervals import difference_margins
from oddsmith.engine.results.result import warn_of_unresolved
from oddsmith.engine.rules.definition import PLAY, Definition
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError
from oddsmith.inputs.editions import Edition, edition
from oddsmith.inputs.names import is_collection
from oddsmith.sweeps import reading, run_sweep
from oddsmith.sweeps.grid import RESULT_COLUMNS, as_rule
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.notes import merge_readings
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd

_WHOLE_GRID = 300
_RANKING = [
    "reading",
    "alternative",
    "rule",
    "measure",
    "largest_change",
    "before",
    "after",
    "event",
    "where",
    "at_most",
]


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


def rank_readings(
    rules: Any,
    /,
    *,
    measure: str | None = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    **ranges: Any,
) -> "pd.DataFrame":
    """Every other reading of a rule or a game, by the most that it moves the odds, and where.

    `largest_change` is a difference of probabilities. For a reading that moves no probability, it is the
    change of a mean, as a share of that mean's largest size. In a simulation it counts only what
    stands clear of the noise, and `at_most` is the largest change that the trials leave possible.
    """
    return ranking(subjects_of(rules, ranges, Effort.checked(method, trials, seed)), measure)


def _regions(subject: Subject) -> Iterator[dict[str, list[Any]]]:
    """The user's ranges. Without any, the usual ones: all together if that is small, else one at a time."""
    given = {
        name: values
        for name, values in subject.given.items()
        if len(values) > 1 and name not in subject.rule.readings
    }
    whole = given | subject.required
    if given or cells(whole) <= _WHOLE_GRID:
        yield whole
    if not given:
        yield from ({n: v} for n, v in subject.usual.items() if n not in whole or cells(whole) > _WHOLE_GRID)


def _situations(subject: Subject) -> Iterator[dict[str, list[Any]]]:
    """The values of each parameter that is a word, such as lying prone or not."""
    whole = subject.required if cells(subject.required) <= _WHOLE_GRID else {}
    for name, each in subject.rule.own.items():
        if isinstance(each.kind, Choice) and not each.is_reading and name not in subject.given:
            yield whole | {name: list(each.usual)}


def _changes(subject: Subject, name: str, measure: str | None) -> list[dict[str, Any]]:
    rows = list(_changes_in(_regions(subject), subject, name, measure))
    if not subject.given and not any(row["largest_change"] for row in rows):
        rows += _changes_in(_situations(subject), subject, name, measure)
    return rows


def _changes_in(
    regions: Iterator[dict[str, list[Any]]], subject: Subject, name: str, measure: str | None
) -> Iterator[dict[str, Any]]:
    base = subject.centre(name)
    others = [option for option in subject.given.get(name, [])[1:] if option != base] or [
        option for option in subject.rule.readings[name] if option != base
    ]
    for region in regions if others else ():
        before = subject.surface(region)
        for other in others:
            after = subject.surface({name: [other], **region})
            for key, old in before.measures.items():
                if key not in after.measures or measure not in (None, key):
                    continue
                new = after.measures[key]
                finite = np.isfinite(old.values) & np.isfinite(new.values[0])
                a, b = np.where(finite, old.values, 0), np.where(finite, new.values[0], 0)
                size = 1 if old.event else max(np.abs(a).max(), np.abs(b).max()) or 1
                moved = np.where(
                    np.abs(b - a) > np.hypot(old.noise, new.noise[0]) + 1e-11, np.abs(b - a) / size, 0
                )
                moved = np.where(np.isfinite(old.values) == np.isfinite(new.values[0]), moved, 1)
                down, up = difference_margins((a, old.low, old.high), (b, new.low[0], new.high[0]))
                possible = np.where(finite & (down + up > 0), np.maximum(b - a + up, a - b + down) / size, 0)
                place = np.unravel_index(np.round(moved, 12).argmax(), moved.shape)
                yield {
                    "reading": name,
                    "alternative": other,
                    "rule": subject.rule.name,
                    "measure": key,
                    "largest_change": float(moved[place]),
                    "before": float(old.values[place]),
                    "after": float(new.values[0][place]),
                    "event": old.event,
                    "where": {n: subject.centre(n) for n in subject.required} | before.at(place),
                    "at_most": float(np.maximum(moved, possible).max()),
                }


def _weightiest(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Chances count before means, and what was seen before what is only possible."""

    def weight(row: dict[str, Any]) -> list[tuple[bool, float]]:
        return [(row["event"] and row[key] > 0, round(row[key], 12)) for key in ("largest_change", "at_most")]

    best = max(rows, key=weight)
    return best | {"at_most": max(row["at_most"] for row in rows if row["event"] == best["event"])}


def ranking(subjects: Sequence[Subject], measure: str | None = None) -> "pd.DataFrame":
    import pandas as pd

    if measure is not None:
        known = dict.fromkeys(name for subject in subjects for name in subject.surface({}).measures)
        if measure not in known:
            raise unknown("measure", measure, known)
    # How well one plays is no open point of a game, and the others show best in rules without choices.
    known_readings = {PLAY, *(name for each in subjects if not each.rule.aim for name in each.rule.readings)}
    telling = [each for each in subjects if not each.rule.aim or set(each.rule.readings) - known_readings]
    changes: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for subject in telling or subjects:
        for row in (row for name in subject.rule.readings for row in _changes(subject, name, measure)):
            changes.setdefault((row["reading"], str(row["alternative"])), []).append(row)
    rows = sorted(
        map(_weightiest, changes.values()), key=lambda row: (-row["largest_change"], -row["at_most"])
    )
    frame = pd.DataFrame(rows, columns=_RANKING)
    frame.attrs = {"notes": {}}
    for lang in language.LANGUAGES:
        with language.speaking(lang):
            frame.attrs["notes"][lang] = account(subjects)
    return frame
