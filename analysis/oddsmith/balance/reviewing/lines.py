"""A rule cut into lines: one parameter is stepped through while the others stand still.

Numbers that only count through their sum or difference, as an attribute and its modifier do, are found
by trial and stepped through as one, over all that they can add up to.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.balance.ranges import spread
from oddsmith.balance.subjects import Subject, cells
from oddsmith.balance.surfaces import Surface
from oddsmith.engine.chance.outcomes import Array
from oddsmith.errors import OddsmithError

# Up to so many cells, every combination of the usual values is looked at: of a rule, of a slow one,
# and of a process with choices.
_WHOLE_GRID, _WHOLE_SLOW_GRID, _WHOLE_PLAYED_GRID = 600, 150, 30
# Past that, a line is drawn at so many values of each other parameter; with many of those, at their ends.
_ACROSS, _FEW_SCALES = 5, 4
# A rule with more numbers than this, that also calls others, counts as slow.
_MANY = 5


@dataclass(eq=False)
class Scale:
    """What is stepped through: the first of `signs`, standing in for their signed sum."""

    signs: dict[str, int]
    steps: list[Any]
    offset: int = 0
    sum_name: str = ""
    hidden: set[str] = field(default_factory=set)
    of_words: bool = False
    # How many combinations of usual values lead to each sum.
    ways: Counter[Any] = field(default_factory=Counter)

    @property
    def parameter(self) -> str:
        return next(iter(self.signs))

    @property
    def shown(self) -> dict[str, int]:
        return {name: sign for name, sign in self.signs.items() if name not in self.hidden}

    @property
    def key(self) -> str:
        return " ".join(f"{'+' if sign > 0 else '-'} {name}" for name, sign in self.shown.items())[2:]

    @cached_property
    def xs(self) -> list[Any]:
        return self.steps if self.of_words else [step + self.offset for step in self.steps]

    def share(self, xs: Sequence[Any]) -> float:
        """How much of usual play these values are."""
        if self.of_words:
            return len(xs) / len(self.steps)
        return sum(self.ways[x] for x in xs) / self._all_ways

    @cached_property
    def _all_ways(self) -> int:
        return self.ways.total()


@dataclass(frozen=True)
class Line:
    """It is `central` if the parameters that the user gave no range stand at their centre."""

    scale: Scale
    measure: str
    event: bool
    headline: bool
    values: Array
    noise: Array
    unresolved: Array
    context: dict[str, Any]
    central: bool = True
    least_size: float = 0.0

    @property
    def xs(self) -> list[Any]:
        return self.scale.xs

    @cached_property
    def size(self) -> float:
        """What a change is measured against: a probability of 1, or a quantity's largest value."""
        largest = float(np.abs(self.values[np.isfinite(self.values)]).max(initial=self.least_size))
        return 1 if self.event else largest or 1

    def redrawn(self, subject: Subject, **changed: Any) -> "Line":
        """The same line of the rule under other settings, or through other values."""
        pinned = {name: values[0] for name, values in subject.given.items() if len(values) == 1}
        context = self.context | pinned | changed
        axes = {name: [value] for name, value in context.items()} | {self.scale.parameter: self.scale.steps}
        surface = subject.surface(axes)
        found, nothing = surface.measures.get(self.measure), np.zeros(len(self.scale.steps))
        values, noise = (found.values.ravel(), found.noise.ravel()) if found else (nothing, nothing)
        return replace(self, values=values, noise=noise, unresolved=surface.unresolved.ravel())


def is_slow(subject: Subject) -> bool:
    """Whether each cell is a simulation, or a chain or a game to solve, or a large web of rules."""
    if subject.rule.builds_on and len(subject.ranges) > _MANY:
        return True
    rules = (subject.rule, *subject.rule.builds_on)
    return bool(subject.trials) or any(each.node_type.has_steps or each.aim for each in rules)


def is_a_game(subject: Subject) -> bool:
    """A process with choices, of which each cell is a whole game to solve."""
    return bool(subject.rule.aim and subject.rule.node_type.has_steps)


def _most_cells(subject: Subject) -> int:
    if is_a_game(subject):
        return _WHOLE_PLAYED_GRID
    return _WHOLE_SLOW_GRID if is_slow(subject) else _WHOLE_GRID


def _signs_at_the_centre(subject: Subject, first: str, second: str) -> list[int]:
    """Those with which the lines of the two through the centre are one and the same."""
    try:
        lines = [subject.surface({name: subject.ranges[name]}).measures for name in (first, second)]
    except OddsmithError:
        return [1, -1]
    steps, other_steps = (np.array(subject.ranges[name]) - subject.centre(name) for name in (first, second))

    def agree(sign: int) -> bool:
        _, here, there = np.intersect1d(steps, sign * other_steps, return_indices=True)
        return all(
            np.allclose(lines[0][name].values[here], lines[1][name].values[there], 1e-9, 1e-12)
            for name in lines[0].keys() & lines[1].keys()
        )

    return list(filter(agree, (1, -1)))


def _relation(subject: Subject, first: str, second: str) -> int:
    """1 if the rule depends on the sum of the two alone, -1 if on their difference, else 0."""
    ranges = subject.ranges
    if not all(
        np.array_equal(np.diff(ranges[name]), np.ones(len(ranges[name]) - 1)) for name in (first, second)
    ):
        return 0

    if not (signs := _signs_at_the_centre(subject, first, second)):
        return 0

    def near(name: str, count: int) -> list[Any]:
        centre = ranges[name].index(subject.centre(name)) if subject.centre(name) in ranges[name] else 0
        return ranges[name][max(centre - 1, 0) :][:count]

    def fitting(surface: Surface) -> list[int]:
        tables = [each.values for each in surface.measures.values()]
        if any(each.noise.any() for each in surface.measures.values()):
            return []
        return [
            sign
            for sign in signs
            if all(np.allclose(t[:, ::sign][1:, :-1], t[:, ::sign][:-1, 1:], 1e-9, 1e-12) for t in tables)
        ]

    middle = {first: ranges[first], second: near(second, 3)}
    if is_slow(subject):
        middle = {name: near(name, 2) for name in (first, second)}
    # It must hold far from the centre, too, or a flaw in a corner would be hidden in the sum.
    rows = [ranges[first][:2], ranges[first][-2:]] if is_slow(subject) else [ranges[first]]
    corners = [
        {first: row, second: ends} for row in rows for ends in (ranges[second][:2], ranges[second][-2:])
    ]
    subject.expect([middle, *corners])
    signs = fitting(subject.surface(middle))
    along = subject.surface({first: ranges[first]} if is_slow(subject) else middle).measures.values()
    if not signs or all(np.allclose(each.values[1:], each.values[:-1], 1e-9, 1e-12) for each in along):
        return 0
    with suppress(OddsmithError):
        if any(signs[0] not in fitting(subject.surface(each)) for each in corners):
            return 0
    return signs[0]


def scales_of(subject: Subject) -> list[Scale]:
    ranges, parameters = subject.ranges, subject.rule.parameters
    scales: list[Scale] = []
    subject.surface({})
    tries = not subject.trials  # trial needs exact numbers
    if not is_a_game(subject):
        subject.expect({name: values} for name, values in (ranges | subject.words).items())
    for name, values in ranges.items():
        for scale in scales if tries and (values[0] < 0 or not is_a_game(subject)) else ():
            if sign := _relation(subject, scale.parameter, name):
                centre = subject.centre(name)
                shifts = [sign * (value - centre) for value in values]
                reach = range(int(scale.steps[0] + min(shifts)), int(scale.steps[-1] + max(shifts)) + 1)
                scale.steps = [step for step in reach if subject.allows(scale.parameter, step)]
                scale.signs[name] = sign
                scale.offset += sign * centre
                ways, scale.ways = scale.ways, Counter()
                for value in values:
                    scale.ways.update({x + sign * value: count for x, count in ways.items()})
                if len(scale.signs) > 2 and centre == 0:
                    scale.hidden.add(name)
                scale.sum_name = (
                    getattr(parameters[name].kind, "sum_name", "") if len(scale.signs) == 2 else ""
                )
                break
        else:
            scales.append(Scale({name: 1}, list(values), ways=Counter(values)))
    return scales + [Scale({name: 1}, values, of_words=True) for name, values in subject.words.items()]


def _cut(subject: Subject, scale: Scale, axes: Mapping[str, list[Any]], central: bool) -> Iterator[Line]:
    """The lines along one of the axes, those nearest to the centre first."""
    surface, others = subject.surface(axes), {n: v for n, v in axes.items() if n != scale.parameter}
    along = list(axes).index(scale.parameter)
    middle = [
        shown.index(centre) if (centre := repr(subject.centre(name))) in shown else (len(shown) - 1) / 2
        for name, shown in ((name, list(map(repr, values))) for name, values in others.items())
    ]
    places = sorted(
        np.ndindex(*map(len, others.values())),
        key=lambda at: sum(abs(one - other) for one, other in zip(at, middle, strict=True)),
    )
    held = {name: value for name, value in subject.at_centre().items() if name not in scale.signs}
    for place in places:
        context = held | {name: others[name][index] for name, index in zip(others, place, strict=True)}
        at = (*place[:along], slice(None), *place[along:])
        for rank, (name, found) in enumerate(surface.measures.items()):
            numbers = found.values[at], found.noise[at], surface.unresolved[at]
            yield Line(scale, name, found.event, rank == 0, *numbers, context, central)


def regions_around(subject: Subject, others: Mapping[str, list[Any]], steps: int) -> list[dict[str, Any]]:
    """Where else to draw a line of so many steps: at every combination of the others, or one at a time."""
    if not others:
        return []
    if cells(others) * steps <= _most_cells(subject):
        return [dict(others)]
    most = _ACROSS if len(others) < _FEW_SCALES and not is_slow(subject) else 2
    if len(others) == 1:
        most = max(most, _most_cells(subject) // steps)
    return [{name: spread(values, most)} for name, values in others.items()]


def crossed(subject: Subject, scales: Sequence[Scale]) -> Sequence[Scale]:
    """Those that are also drawn at each other's far values: all, or as many of the first as stays quick."""
    limit = _most_cells(subject)
    for count in range(len(scales), 1, -1):
        if sum(len(each.steps) for each in scales[:count]) * 2 * (count - 1) <= limit:
            return scales[:count]
    return scales[: 1 if is_a_game(subject) else 2]


def lines_of(subject: Subject, scales: Sequence[Scale], far_out: bool = True) -> Iterator[Line]:
    """For each scale, the line through the centre first, and then those further out."""
    values, far = subject.ranges | subject.words, crossed(subject, scales)
    subject.uncrossed = [each.parameter for each in scales[len(far) :]]
    planned: list[tuple[Scale, dict[str, list[Any]], bool]] = []
    for scale in scales:
        given = {n: v for n, v in subject.given.items() if len(v) > 1 and n not in scale.signs}
        line = {scale.parameter: scale.steps}
        planned.append((scale, given | line, True))
        others = {
            each.parameter: values[each.parameter]
            for each in far
            if each is not scale and scale in far and each.parameter not in given
        }
        for region in regions_around(subject, others, len(scale.steps)) if far_out else ():
            planned.append((scale, region | line, False))
    subject.expect(axes for _, axes, _ in planned)
    for scale, axes, central in planned:
        try:
            yield from _cut(subject, scale, axes, central)
        except OddsmithError:  # a rule may refuse some combinations, such as more LP than full LP
            if central:
                raise
            *names, _ = axes
            for at in itertools.product(*(axes[name] for name in names)):
                with suppress(OddsmithError):
                    one = {name: [value] for name, value in zip(names, at, strict=True)}
                    yield from _cut(subject, scale, axes | one, central)
