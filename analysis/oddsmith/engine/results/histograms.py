"""A distribution as rows with bars, few enough to read."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from oddsmith.errors import NeverHoldsError
from oddsmith.text import language
from oddsmith.text.language import as_typed, say
from oddsmith.text.listings import Bar, Cell, Listing
from oddsmith.text.notes import (
    caution_notes,
    heading,
    infinite_notes,
    merge_readings,
    reading_notes,
    remark_notes,
    unresolved_notes,
)


class Distribution(Protocol):
    """What is needed of one. This module and the engine's class are two halves of how it is shown."""

    measure: str
    _provenance: Any

    @property
    def outcomes(self) -> Any: ...
    @property
    def probabilities(self) -> Any: ...
    @property
    def unresolved(self) -> float: ...
    @property
    def readings(self) -> dict[str, Any]: ...
    def quantile(self, share: float) -> float: ...
    def _between(self, first: float, last: float) -> tuple[float, float, float]: ...
    def _estimate(self, values: Any) -> tuple[float, float, float]: ...
    def _summary(self) -> str: ...
    def _heading(self) -> str: ...


MOST_ROWS = 48
_PERCENTILE = 100  # so many outcomes get a row each, since players of a d100 look up every one
CHANCES = EXACTLY, AT_LEAST, AT_MOST = "exactly", "at-least", "at-most"
_TAIL = 0.0005


def _round_width(least: float) -> float:
    """1, 2 or 5 times a power of ten, so that rows start at the numbers that one looks for."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def never_applies(distribution: Distribution) -> NeverHoldsError:
    return NeverHoldsError(
        say(
            "{rule}: '{measure}' is None in every case, so it has no distribution",
            rule=distribution._heading(),
            measure=distribution.measure,
        )
    )


def groups(distributions: Sequence[Distribution]) -> list[tuple[float, float]]:
    """Ranges that cover all the outcomes: one each if they are few, else thin tails and equal widths."""
    for distribution in distributions:
        if not len(distribution.outcomes):
            raise never_applies(distribution)
    outcomes = np.unique(np.concatenate([each.outcomes for each in distributions]))
    if len(outcomes) <= MOST_ROWS and all(each.probabilities.min() > 1e-9 for each in distributions):
        return [(outcome, outcome) for outcome in outcomes.tolist()]
    finite = outcomes[np.isfinite(outcomes)]
    first = min(each.quantile(_TAIL) for each in distributions)
    unended = [each.unresolved if each.unresolved < 0.99 else 0 for each in distributions]
    last = max(each.quantile(1 - _TAIL - rest) for each, rest in zip(distributions, unended, strict=True))
    body = finite[(finite >= first) & (finite <= last)]
    parts: list[Any] = [finite[finite < first]]
    if len(body) <= _PERCENTILE:
        parts += np.split(body, np.arange(1, len(body)))
    else:
        width = _round_width((float(body[-1]) - float(body[0])) / MOST_ROWS)
        parts += np.split(body, np.flatnonzero(np.diff(np.floor(body / width + 1e-9))) + 1)
    parts += [finite[finite > last], outcomes[np.isposinf(outcomes)]]
    return [(part[0].item(), part[-1].item()) for part in parts if len(part)]


def labels(ranges: Sequence[tuple[float, float]], distributions: Sequence[Distribution]) -> list[str]:
    def shown(outcome: float) -> str:
        if isinstance(outcome, bool):
            return language.word("yes" if outcome else "no")
        return language.word(outcome)

    texts = [shown(first) if first == last else f"{shown(first)}..{shown(last)}" for first, last in ranges]
    first, last = ranges[-1]
    # Where we stopped is not where it ends.
    if first != last and any(each.unresolved for each in distributions):
        texts[-1] = f"{shown(first)}+"
    return texts


def share(distribution: Distribution, first: float, last: float, digits: int = 2) -> tuple[float, str]:
    """The chance of a range of outcomes, and how it is printed."""
    chance, low, high = distribution._between(first, last)
    return chance, language.estimate(chance, low, high, True, digits)


def reaching(span: tuple[float, float], chance: str) -> tuple[float, float]:
    """The outcomes that count for a row."""
    first, last = span
    return {AT_LEAST: (first, math.inf), AT_MOST: (-math.inf, last)}.get(chance, span)


def chance_title(chance: str) -> str:
    return {AT_LEAST: say("chance of at least this"), AT_MOST: say("chance of at most this")}.get(chance, "")


def histogram(distribution: Distribution, chance: str = EXACTLY) -> Listing:
    """It has all three chances, and `chance` says which of them the bars show."""
    ranges = groups([distribution])
    bars = [share(distribution, *reaching(each, chance))[0] for each in ranges]
    rows: list[list[Cell]] = [
        [
            name,
            share(distribution, first, last)[1],
            share(distribution, first, math.inf)[1],
            share(distribution, -math.inf, last)[1],
            Bar(bar / max(bars)),
        ]
        for name, (first, last), bar in zip(labels(ranges, [distribution]), ranges, bars, strict=True)
    ]
    name = shared_measure([distribution])
    return Listing(
        distribution._heading(),
        [name, say("chance"), say("at least"), say("at most"), ""],
        rows,
        [f"{language.capitalised(name)}: {distribution._summary()}.", *distribution._provenance.notes()],
        labels=0,
    )


def _settings(distribution: Distribution) -> dict[str, Any]:
    return {**distribution._provenance.parameters, **distribution.readings}


def _one_rule(distributions: Sequence[Distribution]) -> bool:
    return len({each._provenance.rule for each in distributions}) == 1


def _asked(distribution: Distribution) -> str:
    premise = distribution._provenance.premise
    return premise.asked if premise else ""


def _shared(distributions: Sequence[Distribution], name: str) -> bool:
    return len({repr(_settings(each).get(name)) for each in distributions}) == 1


def shared_heading(distributions: Sequence[Distribution]) -> str:
    """The rule and the parameters that they all have in common."""
    how = distributions[0]._provenance
    held = {name: value for name, value in how.parameters.items() if _shared(distributions, name)}
    title = heading(how.rule, held) if _one_rule(distributions) else ""
    return how.titled(title) if len(set(map(_asked, distributions))) == 1 else title


def short_names(distributions: Sequence[Distribution]) -> list[str]:
    """What tells each from the others."""
    names, one_condition = [], len(set(map(_asked, distributions))) == 1
    for distribution in distributions:
        how = distribution._provenance
        if _one_rule(distributions):
            own = {n: v for n, v in _settings(distribution).items() if not _shared(distributions, n)}
            name = language.settings(own) or language.term(distribution.measure)
        else:
            name = heading(how.rule, how.parameters)
        names.append(name if one_condition else how.titled(name))
    return names


def shared_measure(distributions: Sequence[Distribution]) -> str:
    names = {each.measure for each in distributions}
    return language.term(names.pop()) if len(names) == 1 and "value" not in names else say("outcome")


def _condition_notes(distributions: Sequence[Distribution]) -> list[str]:
    """Once if they all have the same, and else each under its name."""
    notes = [distribution._provenance.condition_notes() for distribution in distributions]
    if all(own == notes[0] for own in notes):
        return list(notes[0])
    named = zip(short_names(distributions), notes, strict=True)
    return [f"({name}) {note}" for name, own in named for note in own]


def shared_notes(distributions: Sequence[Distribution]) -> list[str]:
    accounts = [each._provenance for each in distributions]
    readings: dict[str, Any] = {}
    for each in accounts:
        merge_readings(readings, each.readings)
    assumptions = tuple(dict.fromkeys(text for each in accounts for text in each.assumptions))
    worst = max(accounts, key=lambda each: each.unresolved)
    return [
        *dict.fromkeys(each.method_note() for each in accounts),
        *_condition_notes(distributions),
        *remark_notes(text for each in accounts for text in each.remarks),
        *reading_notes(readings, assumptions),
        *unresolved_notes(worst.unresolved, worst.cut_off),
        *infinite_notes(
            [each.measure for each in distributions if each.measure in each._provenance.infinite]
        ),
        *caution_notes(dict.fromkeys(text for each in accounts for text in each.cautions)),
    ]


def side_by_side(distributions: Sequence[Distribution], chance: str = EXACTLY) -> Listing:
    if len(distributions) == 1:
        return histogram(distributions[0], chance)
    ranges, names = groups(distributions), short_names(distributions)
    chances = [[share(each, *reaching(span, chance), digits=1) for each in distributions] for span in ranges]
    peak = max(size for row in chances for size, _ in row)
    has_bars = len(distributions) <= 4  # while there is room for them
    rows: list[list[Cell]] = [[label] for label in labels(ranges, distributions)]
    for row, shares in zip(rows, chances, strict=True):
        for size, printed in shares:
            row += [printed, Bar(size / peak)] if has_bars else [printed]
    short = max(map(len, names)) <= 16
    heads = names if short else [f"({number})" for number in range(1, len(names) + 1)]
    header, legend = [shared_measure(distributions)], []
    for head, name, each in zip(heads, names, distributions, strict=True):
        header += [head, ""] if has_bars else [head]
        legend.append(f"{name}: {each._summary()}" if short else f"{head} {name}: {each._summary()}")
    title = ": ".join(filter(None, [shared_heading(distributions), chance_title(chance)]))
    title = title if as_typed() else language.capitalised(title)
    return Listing(title, header, rows, [*legend, *shared_notes(distributions)], labels=0)


def face_label(outcome: Any) -> str:
    """A hand or a face as it lies on the table."""

    def one(face: Any) -> str:
        if isinstance(face, Mapping):
            shown = (name if amount == 1 else f"{amount} {name}" for name, amount in face.items())
            return " + ".join(shown) or say("blank")
        return " ".join(map(one, face)) if isinstance(face, tuple) else str(face) or say("blank")

    if not isinstance(outcome, tuple):
        return one(outcome)
    if len(outcome) > 12:
        return ", ".join(f"{count}× {one(face)}" for face, count in Counter(outcome).items())
    return ", ".join(map(one, outcome)) or "–"


def likeliest(distribution: Distribution, most: int) -> tuple[list[int], list[str]]:
    """The places of all outcomes if they are few, or else of the likeliest; and a note on the rest."""
    chances = distribution.probabilities
    if len(chances) <= most:
        return list(range(len(chances))), []
    # Rounding must not decide between equal chances.
    order = np.argsort(-chances.astype(np.float32), kind="stable")
    note = say(
        "These are the {shown} likeliest of {count} outcomes. The others together: {chance}.",
        shown=most // 2,
        count=language.count(len(chances)),
        chance=language.percent(float(chances[order[most // 2 :]].sum()), 2),
    )
    return order[: most // 2].tolist(), [note]


def faces_listing(distribution: Distribution) -> Listing:
    """For outcomes that are hands or words."""
    (places, notes), outcomes = likeliest(distribution, MOST_ROWS), distribution.outcomes
    found = [distribution._estimate(np.arange(len(outcomes)) == place) for place in places]
    peak = max(chance for chance, _, _ in found)
    digits = 2 if peak > 0.01 else 4
    rows: list[list[Cell]] = [
        [face_label(outcomes[place]), language.estimate(*each, True, digits), Bar(each[0] / peak)]
        for place, each in zip(places, found, strict=True)
    ]
    keep = 3 if max(len(str(row[0])) for row in rows) < 60 else 2  # bars, while there is room for them
    header, rows = [say("outcome"), say("chance"), ""][:keep], [row[:keep] for row in rows]
    return Listing(distribution._heading(), header, rows, [*notes, *distribution._provenance.notes()])
