"""Choices that are none: an option that never pays, or one that always does.

A rule offers a choice through a parameter that it declares as `chosen`, or by asking with `choose`.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.balance.memory import remembered
from oddsmith.balance.ranges import are_numbers, cells, combinations, spread
from oddsmith.balance.reviewing.flaws.flaw import Chart, Flaw
from oddsmith.balance.reviewing.lines import Scale, regions_around
from oddsmith.balance.strategies.best_play import BestPlay
from oddsmith.balance.strategies.situations import Situations
from oddsmith.balance.subjects import Subject
from oddsmith.balance.wording import held, in_quotes, plain, sentences, what
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rules.declarations import BEST, PLAY, Aim
from oddsmith.errors import OddsmithError
from oddsmith.sweeps.grid import Grid
from oddsmith.text import language
from oddsmith.text.counts import counted, joined
from oddsmith.text.language import say, term, word

_SAME = 1e-9
# An option that loses less than this share of the stakes, even at its worst, is as good as the others.
_TRIFLE = 0.005
_MOST_GAMES, _MOST_NAMED, _MOST_LINES = 12, 4, 3


@dataclass(frozen=True)
class Offer:
    """What each option is worth: by measure, case and option. More is better, and NaN is not on offer."""

    parameter: str | None
    line: int  # of the `choose` in the rule's code
    options: Sequence[Any]
    measure: str
    event: bool
    sign: int
    worths: Array
    noise: Array | float = 0.0
    cases: Sequence[dict[str, Any]] = ()

    @cached_property
    def _leads(self) -> tuple[Array, Array]:
        """By case and two options, whether the first is surely better, and whether it may be as good."""
        noise = np.broadcast_to(self.noise, self.worths.shape)
        with np.errstate(invalid="ignore"):
            lead = self.worths[..., :, None] - self.worths[..., None, :]
            doubt = noise[..., :, None] + noise[..., None, :] + _SAME * self.stakes
            as_good = ~(lead < -doubt).any(axis=0)
            return (lead > doubt).any(axis=0) & as_good, as_good

    @cached_property
    def stakes(self) -> float:
        finite = np.abs(self.worths[0][np.isfinite(self.worths[0])])
        return 1.0 if self.event else float(finite.max(initial=0)) or 1.0

    @cached_property
    def losses(self) -> Array:
        """What each option loses against the best, by case."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.fmax.reduce(self.worths[0], axis=1, keepdims=True) - self.worths[0])

    @cached_property
    def always(self) -> int | None:
        """An option that is as good as any wherever it is offered, and somewhere better."""
        better, as_good = self._leads
        found = np.flatnonzero(as_good.all(axis=(0, 2)) & better.any(axis=(0, 2)))
        return int(found[0]) if len(found) else None

    @cached_property
    def _beaten(self) -> Array:
        return np.asarray(self._leads[0].any(axis=1))

    @cached_property
    def _needed(self) -> Array:
        """By case, the options that are unbeaten where another is beaten."""
        return np.asarray(~np.isnan(self.worths[0]) & ~self._beaten & self._beaten.any(axis=1, keepdims=True))

    @cached_property
    def never(self) -> list[int]:
        """The options that are beaten somewhere, and nowhere needed."""
        needed = self._needed
        if self.always is not None:
            needed = needed & np.isnan(self.worths[0][:, [self.always]])
        return list(np.flatnonzero(self._beaten.any(axis=0) & ~needed.any(axis=0)).tolist())

    @property
    def is_amount(self) -> bool:
        return self.parameter is not None and all(type(each) in (int, float) for each in self.options)

    @property
    def _is_a_scale(self) -> bool:
        return len(self.options) > 2 and are_numbers(self.options)

    @property
    def matters(self) -> bool:
        return bool(self._beaten.any())

    @property
    def only_loses(self) -> bool:
        """Whether it is a wager that no option wins."""
        is_wager = self.is_amount and self.sign > 0 and len(self.worths) == 1 and not self.event
        highest = self.worths + self.noise
        return bool(is_wager and highest.max() <= _SAME and highest.min() < -_SAME)

    @property
    def is_a_real_choice(self) -> bool:
        """Whether each option is needed somewhere, which no further case can undo."""
        is_real = self.matters if self._is_a_scale else bool(self._needed.any(axis=0).all())
        return is_real and self.always is None

    def places(self, kind: str) -> list[int]:
        """The options that a flaw of this kind is about."""
        return self.never if kind == "never_pays" else [self.always or 0]

    def best_case(self) -> dict[str, str]:
        case, option = np.unravel_index(self.worths[0].argmax(), self.worths[0].shape)
        settings = held(self.cases[case] | {str(self.parameter): self.options[option]})
        return {"value": language.figure(self.worths[0][case, option], self.event), "settings": settings}

    def kinds(self) -> list[str]:
        """What is wrong with it. A second kind is the first, seen from the other side."""
        if self.only_loses:
            return ["never_pays"]
        if self.is_amount or self._is_a_scale:
            # Some amount is always the best, and that is a flaw only at either end
            ends: dict[int | None, list[str]] = {0: ["never_pays"], len(self.options) - 1: ["always_pays"]}
            return ends.get(self.always, [])
        if self.always is None:
            return ["never_pays"] if self.never else []
        # Of two options, the first is mostly to leave it.
        both = ["always_pays", "never_pays"] if self.never else ["always_pays"]
        return both[::-1] if (self.always, len(self.options)) == (0, 2) else both


def _others(subject: Subject, scales: Sequence[Scale], but: str | None) -> dict[str, list[Any]]:
    """Who may be choosing. A modifier that can go either way is the game master's, and stays at 0."""
    modifiers = {
        name
        for scale in scales
        for name in list(scale.signs)[1:]
        if name in subject.usual and min(subject.usual[name]) < subject.centre(name) == 0
    }
    return {n: v for n, v in (subject.ranges | subject.words).items() if n != but and n not in modifiers}


def _chosen(subject: Subject, scales: Sequence[Scale], name: str) -> list[Offer]:
    """What a parameter offers, if it has values to choose among."""
    if not (options := (subject.ranges | subject.words).get(name)):
        return []
    others, aim, surfaces = _others(subject, scales, name), subject.rule.aim, []
    # With many, their ends and middles are enough to meet the best and the worst character.
    corners = {each: spread(values, 3) for each, values in others.items()}
    regions = regions_around(subject, others, len(options))
    if len(regions) > 1:
        regions += [each for each in regions_around(subject, corners, len(options)) if len(each) > 1]
    subject.expect(region | {name: options} for region in regions)
    for region in regions:
        with suppress(OddsmithError):
            surfaces.append(subject.surface(region | {name: options}))
    surfaces = surfaces or [subject.surface({name: options})]
    known = [each for each in surfaces[0].measures if all(each in other.measures for other in surfaces)]
    gains = [each for each in subject.rule.declared.gains if each in known]
    sign = aim.sign if aim and not gains else 1
    gains = gains or [aim.measure if aim else known[0]]

    by_gain = [[surface.measures[gain] for surface in surfaces] for gain in gains]
    values = np.array([np.vstack([m.values.reshape(-1, len(options)) for m in each]) for each in by_gain])
    noise = np.array([np.vstack([m.noise.reshape(-1, len(options)) for m in each]) for each in by_gain])
    named = [*subject.required, *(each for each in subject.usual if each not in others)]
    centre = {each: subject.centre(each) for each in named if each != name}
    regions = [{each: v for each, v in surface.axes.items() if each != name} for surface in surfaces]
    cases = [centre | case for region in regions for case in combinations(region)]
    event = by_gain[0][0].event
    return [Offer(name, 0, list(map(plain, options)), gains[0], event, sign, sign * values, noise, cases)]


def _games(others: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """The values at which to solve a rule, the lowest and the highest of all first."""
    if cells(others) > _MOST_GAMES:
        others = {name: spread(values, 3) for name, values in others.items()}
    games = [{name: values[end] for name, values in others.items()} for end in (0, -1)]
    if cells(others) > _MOST_GAMES:
        games += [{}, *({name: end} for name, values in others.items() for end in spread(values, 2))]
    else:
        games += combinations(others)
    return list({repr(each): each for each in games}.values())


def _worths(parts: Sequence[Situations]) -> tuple[list[Any], Array]:
    """The options of one `choose` in several games, and their worths in all its situations."""
    options = list(dict.fromkeys(option for each in parts for option in each.options))
    tables = []
    for each in parts:
        tables.append(np.full((len(each), len(options)), np.nan))
        # The solver knows which options tie, within its own precision.
        best = each.worths[np.arange(len(each)), each.best, None]
        tables[-1][:, list(map(options.index, each.options))] = np.where(each.is_best, best, each.worths)
    return options, np.concatenate(tables)


def _played(subject: Subject, aim: Aim, games: Sequence[dict[str, Any]]) -> list[Offer]:
    """The two extremes show what can be chosen at all. After them, it stops once each option is needed."""
    event = subject.surface({}).measures[aim.measure].event
    offers: list[Offer] = []
    found: dict[int, list[Situations]] = {}
    for place, game in enumerate(games):
        try:
            best = BestPlay(Grid(subject.rule, game), subject.effort, {}, subject.surfaces.scope)
        except OddsmithError:  # a rule may refuse all its extremes at once
            if place > 1:
                raise
            continue
        for situations in (each.situations for each in best.decisions if not each.situations.opponent):
            found.setdefault(situations.line, []).append(situations)
        offers = []
        for line, parts in sorted(found.items()):
            options, worths = _worths(parts)
            offers.append(Offer(None, line, options, aim.measure, event, aim.sign, aim.sign * worths[None]))
        if place and offers and all(each.is_a_real_choice for each in offers):
            break
    return offers


def _asked(subject: Subject, scales: Sequence[Scale]) -> list[Offer]:
    """Each `choose` of the player's, over all situations at the usual values, with best play afterwards."""
    if (aim := subject.rule.aim) is None or subject.centre(PLAY) != BEST:
        return []
    games = [subject.at_centre() | each for each in _games(_others(subject, scales, None))]
    question = "played", subject.effort.method, repr(games)
    return remembered(subject.surfaces.identity, question, lambda: _played(subject, aim, games))


@dataclass(eq=False, kw_only=True)
class NoChoice(Flaw):
    offer: Offer
    scales: Sequence[Scale]

    def _again(self, changed: Subject) -> Offer | None:
        name = self.offer.parameter
        offers = _chosen(changed, self.scales, name) if name else _asked(changed, self.scales)
        return next((each for each in offers if each.line == self.offer.line), None)

    def _named(self, places: Sequence[int]) -> str:
        name, options = self.offer.parameter, [self.offer.options[place] for place in places]
        if name and options == [True]:
            return in_quotes(term(name))
        names = [counted(name, each) if name else in_quotes(word(each)) for each in options]
        return joined(names if len(names) <= _MOST_NAMED else [*names[: _MOST_NAMED - 1], "…", names[-1]])

    def title(self) -> str:
        offer, name = self.offer, term(self.offer.parameter or "")
        if offer.only_loses:
            return say("players lose, whatever the {name}", name=name)
        if offer.is_amount and self.kind == "never_pays":
            return say("raising {name} never pays", name=name)
        if offer.is_amount:
            return say("raising {name} always pays", name=name)
        if self.kind == "always_pays" and offer.always is not None:
            return say("{option} is always the best choice", option=self._named([offer.always]))
        return say("it never pays to choose {option}", option=self._named(offer.never))

    def message(self) -> str:
        offer, subject = self.offer, what(self.offer.measure, self.offer.event)
        if offer.only_loses:
            text = say(
                "{what} is a loss at every usual value of {name}, for every character",
                what=subject,
                name=term(str(offer.parameter)),
            )
            best = say("the best case is {value}{settings}", **offer.best_case())
            return sentences(text, best, say("a player who does the sums will never try it"))
        worse = offer.never if self.kind == "never_pays" else np.arange(len(offer.options))
        words = {"what": subject, "most": language.change(np.nanmax(offer.losses[:, worse]), offer.event)}
        title = self.title() + ("" if offer.parameter else ", " + say("even with best play afterwards"))
        if self.kind == "never_pays":
            text = say("in no usual case is {what} better for it, and it can be worse by {most}", **words)
            return sentences(title, text, say("it is a trap for players who take it in good faith"))
        text = say(
            "in no usual case is {what} better with anything else, and it can be worse by {most}", **words
        )
        return sentences(title, text, say("there is nothing to decide, so it is a choice in name only"))

    def left_in(self, changed: Subject) -> float:
        if (offer := self._again(changed)) is None or not offer.matters:
            return np.inf  # a choice that makes no difference is no cure
        if not offer.kinds():
            return 0
        return _SAME + float(-offer.worths.mean() if offer.only_loses else np.nanmean(offer.losses))

    def outcome(self, fixed: Subject) -> str:
        if self.offer.only_loses and (offer := self._again(fixed)):
            return say("the best case is then {value}{settings}", **offer.best_case())
        return say("which option is best then depends on the case")

    def chart(self, fixed: Subject | None) -> Chart:
        offer, subject = self.offer, what(self.offer.measure, self.offer.event)
        if not offer.is_amount:
            best = (offer.losses <= _SAME * offer.stakes).sum(axis=0) / (~np.isnan(offer.losses)).sum(axis=0)
            marked = offer.places(self.kind)
            label = say("how often it is as good as any")
            across = term(offer.parameter or say("option"))
            return Chart(across, label, True, offer.options, {"": best}, marked, bars=True)
        values = offer.sign * offer.worths[0]
        order = spread(np.argsort(offer.worths[0].mean(axis=1), kind="stable").tolist(), _MOST_LINES)
        differing = [
            name for name in offer.cases[0] if len({repr(offer.cases[at].get(name)) for at in order}) > 1
        ]
        series = {
            ", ".join(counted(name, plain(offer.cases[at].get(name))) for name in differing[:2]): values[at]
            for at in order
        }
        if fixed and (after := self._again(fixed)) and len(after.cases) == len(offer.cases):
            label = f"{list(series)[-1]}, {say('with the fix')}" if differing else say("with the fix")
            series[label] = offer.sign * after.worths[0][order[-1]]
        level = 0 if offer.only_loses else None
        return Chart(term(str(offer.parameter)), subject, offer.event, offer.options, series, level=level)


def choices_of(subject: Subject, scales: Sequence[Scale]) -> Iterator[Flaw]:
    chosen = [each for name in subject.rule.declared.chosen for each in _chosen(subject, scales, name)]
    for offer in (*chosen, *_asked(subject, scales)):
        for rank, kind in enumerate(offer.kinds()):
            places = offer.places(kind)
            options = [offer.options[place] for place in places]
            where: dict[str, Any] = {"line": offer.line, "options": options}
            if offer.parameter:
                ends = [offer.options[0], offer.options[-1]]
                where = {offer.parameter: ends if offer.is_amount else options}
            losses = offer.losses[:, places] if kind == "never_pays" and not offer.is_amount else offer.losses
            size = 1 if offer.only_loses else float(np.nanmax(losses)) / offer.stakes
            yield NoChoice(
                kind,
                subject,
                offer.measure,
                offer.parameter,
                where,
                key=(kind, offer.parameter, offer.line),
                size=min(1, 4 * size),  # a quarter of the stakes is as bad as it gets
                minor=rank > 0 or size < _TRIFLE,
                offer=offer,
                scales=scales,
            )
