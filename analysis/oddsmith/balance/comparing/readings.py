"""A rule's readings, ranked by how much they matter."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith import progress
from oddsmith.balance.ranges import cells
from oddsmith.balance.subjects import Subject, account, subjects_of
from oddsmith.balance.surfaces import Sampled, moved
from oddsmith.engine import Choice
from oddsmith.engine.chance.intervals import difference_margins
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rules.declarations import PLAY
from oddsmith.engine.running.simulation import Effort
from oddsmith.text.language import phrase
from oddsmith.text.notes import in_every_language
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
_COMPARING = phrase("Comparing")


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


def _regions(subject: Subject) -> list[dict[str, list[Any]]]:
    """The user's ranges. Without any, the usual ones: all together if that is small, else one at a time."""
    given = {name: values for name, values in subject.swept.items() if name not in subject.rule.readings}
    if given:
        return [given | subject.required]
    if cells(subject.required) > _WHOLE_GRID:
        return [{name: values} for name, values in subject.usual.items()]
    return [subject.required, *({n: v} for n, v in subject.usual.items() if n not in subject.required)]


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
    regions: Iterable[dict[str, list[Any]]], subject: Subject, name: str, measure: str | None
) -> Iterator[dict[str, Any]]:
    base = subject.centre(name)
    others = [option for option in subject.given.get(name, [])[1:] if option != base]
    others = others or [option for option in subject.rule.readings[name] if option != base]
    regions = list(regions) if others else []
    subject.expect([*regions, *({name: [other], **region} for region in regions for other in others)])
    centre = {each: subject.centre(each) for each in subject.required}
    for region, other in itertools.product(regions, others):
        before, after = subject.surface(region), subject.surface({name: [other], **region})
        for key, old in before.measures.items():
            if key not in after.measures or measure not in (None, key):
                continue
            new = after.measures[key].reshaped(lambda numbers: numbers[0])
            seen, possible = _shares(old, new)
            place = np.unravel_index(np.round(seen, 12).argmax(), seen.shape)
            yield {
                "reading": name,
                "alternative": other,
                "rule": subject.rule.name,
                "measure": key,
                "largest_change": float(seen[place]),
                "before": float(old.values[place]),
                "after": float(new.values[place]),
                "event": old.event,
                "where": centre | before.at(place),
                "at_most": float(np.maximum(seen, possible).max()),
            }


def _shares(old: Sampled, new: Sampled) -> tuple[Array, Array]:
    """The change in each cell as a share of the measure's size: what is seen, and what is possible."""
    finite = np.isfinite(old.values) & np.isfinite(new.values)
    a, b = np.where(finite, old.values, 0), np.where(finite, new.values, 0)
    size = 1 if old.event else max(np.abs(a).max(), np.abs(b).max()) or 1
    down, up = difference_margins((a, old.low, old.high), (b, new.low, new.high))
    possible = np.where(finite & (down + up > 0), np.maximum(b - a + up, a - b + down) / size, 0)
    return moved(old, new, size, rounding=1e-11), possible


def _weightiest(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Chances count before means, and what was seen before what is only possible."""

    def weight(row: dict[str, Any]) -> list[tuple[bool, float]]:
        return [(row["event"] and row[key] > 0, round(row[key], 12)) for key in ("largest_change", "at_most")]

    best = max(rows, key=weight)
    return best | {"at_most": max(row["at_most"] for row in rows if row["event"] == best["event"])}


@progress.leading(_COMPARING)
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
    telling = telling or list(subjects)
    for done, subject in enumerate(telling):
        progress.announce(_COMPARING, done / len(telling))
        names = [name for name in subject.rule.readings if name not in subject.rule.idle(subject.given)]
        for row in (row for name in names for row in _changes(subject, name, measure)):
            changes.setdefault((row["reading"], str(row["alternative"])), []).append(row)
    rows = sorted(
        map(_weightiest, changes.values()), key=lambda row: (-row["largest_change"], -row["at_most"])
    )
    frame = pd.DataFrame(rows, columns=_RANKING)
    frame.attrs["notes"] = in_every_language(lambda: account(subjects))
    return frame
