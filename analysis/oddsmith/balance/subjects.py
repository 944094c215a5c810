"""Which rules a tool looks at, and where in their parameters."""

import copy
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from types import ModuleType
from typing import Any

from oddsmith.balance.ranges import NoRangeError, Region, are_numbers, cells, middle, only, ranges_of
from oddsmith.balance.surfaces import Surface, Surfaces
from oddsmith.balance.wording import method_note
from oddsmith.engine import Number
from oddsmith.engine.calls.keys import key_of
from oddsmith.engine.dice.usage import Usage
from oddsmith.engine.results.result import warn
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError, RuleWarning
from oddsmith.inputs.editions import Edition
from oddsmith.inputs.names import rules_of
from oddsmith.sweeps.grid import Grid, as_rule, listed
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.notes import (
    applies_note,
    condition_note,
    never_held_note,
    rare_percent,
    reading_notes,
    span,
)
from oddsmith.text.spelling import unknown

MAX_CELLS = 200_000
MAX_SLOW_CELLS = 10_000


class Subject:
    """A rule, the values that the user gave it, and the usual values of its other numbers."""

    def __init__(self, rule: Definition, given: Mapping[str, Any], effort: Effort) -> None:
        self.rule, self.effort = rule, effort
        grid = Grid(rule, {**rule.typical(), **given})
        named = {rule.parameter(name).name for name in given}
        check_size(rule, {axis.parameter.name: axis.given for axis in grid.axes}, effort)
        self.given = {
            axis.parameter.name: [axis.at(place) for place in range(len(axis.given))]
            for axis in grid.axes
            if axis.parameter.name in named
        }
        self._grid, self.surfaces = grid, Surfaces(rule, effort)
        free = {
            name: each for name, each in rule.own.items() if name not in named and each.default is not None
        }
        self.usual = {
            name: list(each.usual)
            for name, each in free.items()
            if are_numbers(each.usual) and not each.is_of_the_game
        }
        self.required = {name: list(each.usual) for name, each in free.items() if each.required}
        self.guessed: list[str] = []  # what needs a value, and has no usual ones
        self.left_out: list[str] = []  # rules that were to be looked at with it, and could not be
        self.is_too_large = False  # for a review
        self.actions: Any = None  # what a review found of a fight's actions
        self.uncrossed: list[str] = []  # what a review stepped through at the centre alone
        # For values far from the usual ones, which must cost little and leave no trace in the account.
        self.remote = Surfaces(rule, Effort("auto", 1))
        self._known: dict[str, Surface] = {}
        self._twins: dict[Hashable, Subject] = {}

    @property
    def usage(self) -> Usage:
        return self.surfaces.usage

    @property
    def trials(self) -> set[int]:
        """Those of the cells that were simulated so far."""
        return self.surfaces.trials - {0}

    @property
    def readings(self) -> dict[str, Any]:
        """Those read so far. Each has its own value, which comes before any that is tried against it."""
        read = self._grid.readings(self.usage)
        tried = [name for name in read if name not in self.given and isinstance(read[name], list)]
        return read | {name: read[name][0] for name in tried}

    @property
    def pinned(self) -> dict[str, Any]:
        """What was given one value."""
        return {name: values[0] for name, values in self.given.items() if len(values) == 1}

    @property
    def swept(self) -> dict[str, list[Any]]:
        """What was given several values."""
        return {name: values for name, values in self.given.items() if len(values) > 1}

    @cached_property
    def ranges(self) -> dict[str, list[Any]]:
        """Every number that can be stepped through, in the rule's own order."""
        given = {n: v for n, v in self.given.items() if are_numbers(v) and n not in self.rule.readings}
        stepped = {name: sorted(set(values)) for name, values in given.items()} | self.usual
        return {name: stepped[name] for name in self.rule.parameters if name in stepped}

    @cached_property
    def words(self) -> dict[str, list[Any]]:
        """Every list of words or dice that can be stepped through. Readings are no such lists."""
        own = {
            name: self.required.get(name, list(each.usual))
            for name, each in self.rule.own.items()
            if not each.is_of_the_game and each.default is not None
        }
        ranges, readings = self.ranges, self.rule.readings
        return {n: v for n, v in (own | self.given).items() if len(v) > 1 and n not in (*ranges, *readings)}

    def under(self, settings: Mapping[str, Any]) -> "Subject":
        """The same, with some constants or readings set. What it reads is not noted here."""
        key = (*settings, key_of(list(settings.values())))
        if key not in self._twins:
            self._twins[key] = twin = copy.copy(self)
            twin.given = self.given | only(settings)
            twin.surfaces, twin._known, twin._twins = Surfaces(self.rule, self.effort), {}, {}
        return self._twins[key]

    def follow(self, settings: Mapping[str, Any]) -> None:
        """Take the usual values that an edition with these further settings would have."""
        settings = {**(self.rule.edition.settings if self.rule.edition else {}), **settings}
        for ranges in (self.usual, self.required):
            ranges.update({name: list(self.rule.own[name].under(settings).usual) for name in ranges})

    def centre(self, name: str) -> Any:
        """A parameter's default, or else the middle of its values."""
        each = self.rule.parameters[name]
        values = self.given.get(name)
        if values is None:
            return middle(each.usual) if each.required else each.default
        return each.default if repr(each.default) in map(repr, values) else middle(values)

    @property
    def held(self) -> dict[str, Any]:
        """The numbers and words that stay at their defaults, for want of usual values."""
        varied = {*self.given, *self.ranges, *self.words}
        return {
            name: parameter.default
            for name, parameter in self.rule.own.items()
            if name not in varied
            and not parameter.is_of_the_game
            and type(parameter.default) in (int, float, str)
        }

    def at_centre(self) -> dict[str, Any]:
        return {name: self.centre(name) for name in (*self.required, *self.given)}

    def allows(self, name: str, value: float) -> bool:
        kind = self.rule.parameters[name].kind
        return not isinstance(kind, Number) or bool(kind.allows(value))

    def _completed(self, axes: Region) -> Region:
        region = {**axes, **only({name: each for name, each in self.at_centre().items() if name not in axes})}
        check_size(self.rule, region, self.effort)
        return region

    def surface(self, axes: Region) -> Surface:
        """The rule over `axes`, with everything else at its centre."""
        if (key := repr(axes)) not in self._known:
            self._known[key] = self.surfaces.over(self._completed(axes), axes)
        return self._known[key]

    def expect(self, regions: Iterable[Region], is_sure: bool = False) -> None:
        """These are quicker together, and will likely be asked for. One that fails does so when it is."""
        if (
            (is_sure or self.rule.node_type.takes_arrays)
            and not self.trials
            and self.effort.method != "simulate"
        ):
            with suppress(OddsmithError):
                self.surfaces.work_out(list(map(self._completed, regions)))


def check_size(rule: Definition, region: Region, effort: Effort) -> None:
    quick = rule.node_type.takes_arrays and effort.method != "simulate"
    limit = MAX_CELLS if quick else MAX_SLOW_CELLS
    if cells(region) > limit:
        widest = sorted(region, key=lambda name: -len(region[name]))[:2]
        ranges = (
            say("{name} ({count} values)", name=name, count=language.count(len(region[name])))
            for name in widest
            if len(region[name]) > 1
        )
        raise OddsmithError(
            say(
                "{rule}: {count} cells are past the limit of {most}; narrow {ranges}",
                rule=rule.name,
                count=language.count(cells(region)),
                most=language.count(limit),
                ranges=f" {say('or')} ".join(ranges),
            )
        )


def shared_out(rules: Sequence[Definition], given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each rule's share of the settings. One that no rule has is an error."""
    shares: list[dict[str, Any]] = [{} for _ in rules]
    for name, value in given.items():
        takers = [share for rule, share in zip(rules, shares, strict=True) if rule.takes(name)]
        if not takers:
            valid = dict.fromkeys(each for rule in rules for each in rule.parameters)
            raise unknown("parameter or reading", name, valid, rules[0].name if len(rules) == 1 else "")
        for share in takers:
            share[name] = value
    return shares


def subjects_of(source: Any, given: Mapping[str, Any], effort: Effort) -> list[Subject]:
    """From a rule, a game's module, or several rules."""
    if isinstance(source, ModuleType | Edition):
        source = rules_of(source)
    sources = list(source) if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    if not sources:
        raise OddsmithError(say("there is no rule to look at"))
    rules, presets = zip(*map(as_rule, sources), strict=True)
    subjects, left_out = [], []
    for rule, preset, share in zip(rules, presets, shared_out(rules, given), strict=True):
        try:
            subjects.append(_with_guesses(rule, preset | share, effort))
        except NoRangeError as error:
            if rule is rules[-1] and not subjects:
                raise
            warn(say("left out: {cause}", cause=error), RuleWarning)
            left_out.append(rule.name)
    subjects[0].left_out = left_out
    # A rule that takes no dice still has the attributes that go with the game's.
    pinned = {name: value for subject in subjects for name, value in subject.pinned.items()}
    for subject in subjects:
        subject.follow(pinned)
    return subjects


def _with_guesses(rule: Definition, given: Mapping[str, Any], effort: Effort) -> Subject:
    region = {rule.parameter(name).name: listed(name, values) for name, values in given.items()}
    if all(each.usual or name in region for name, each in rule.own.items() if each.required):
        return Subject(rule, given, effort)
    ranges = ranges_of(rule, region)
    guessed = {name: values for name, values in ranges.needed.items() if name in ranges.guessed}
    subject = Subject(rule, {**given, **guessed}, ranges.fitted(effort))
    subject.guessed = list(guessed)
    return subject


def condition_notes(subjects: Sequence[Subject]) -> list[str]:
    """What the rules' figures are conditional on, and how likely that was in the cells looked at."""
    notes = []
    for subject in subjects:
        seen, own = subject.surfaces, []
        if seen.chances and min(seen.chances) < 1:
            own.append(
                condition_note(seen.condition, span(min(seen.chances), max(seen.chances), rare_percent))
            )
        elif seen.condition and not seen.chances:
            own.append(never_held_note(seen.condition, bool(subject.trials)))
        for name, shares in seen.applies.items():
            own.append(applies_note(name, span(min(shares), max(shares), rare_percent)))
        notes += [
            f"({language.title(subject.rule.name)}) {note}" if len(subjects) > 1 else note for note in own
        ]
    return notes


def account(subjects: Sequence[Subject]) -> list[str]:
    """How all their numbers were obtained."""
    method = method_note(trials_of(subjects), subjects[0].effort.seed)
    guesses = (
        say(
            "{rule} has no usual values for {name}, so {low} to {high} were tried.",
            rule=language.title(each.rule.name),
            name=language.term(name),
            low=min(each.given[name]),
            high=max(each.given[name]),
        )
        for each in subjects
        for name in each.guessed
    )
    return [
        method,
        *condition_notes(subjects),
        *guesses,
        *reading_notes(readings_of(subjects), assumptions_of(subjects)),
    ]


def trials_of(subjects: Sequence[Subject]) -> set[int]:
    return {each for subject in subjects for each in subject.trials}


def method_of(subjects: Sequence[Subject]) -> dict[str, Any]:
    if trials := trials_of(subjects):
        return {"method": "simulate", "trials": max(trials), "seed": subjects[0].effort.seed}
    return {"method": "exact", "trials": 0, "seed": None}


def readings_of(subjects: Sequence[Subject]) -> dict[str, Any]:
    return {name: value for subject in subjects for name, value in subject.readings.items()}


def assumptions_of(subjects: Sequence[Subject]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for subject in subjects for text in subject.usage.assumptions))
