"""What the options of a rule's choices are worth, case by case.

A rule offers a choice through a parameter that it declares as `chosen`, or by asking with `choose`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from oddsmith.balance.memory import remembered
from oddsmith.balance.ranges import cells, combinations, spread
from oddsmith.balance.reviewing.cases import Case, surfaces_in, usual_cases
from oddsmith.balance.reviewing.lines import Scale, regions_around
from oddsmith.balance.reviewing.offers import Offer
from oddsmith.balance.strategies.best_play import BestPlay
from oddsmith.balance.subjects import Subject
from oddsmith.balance.wording import plain, plain_settings
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.rules.declarations import BEST, PLAY, Aim
from oddsmith.errors import OddsmithError
from oddsmith.sweeps.grid import Grid

_FIRST_GAMES = 12
_MOST_ROWS = 300_000  # situations in all the cases of one rule, which bounds the work on large games


class _Table(NamedTuple):
    """One choice in one case. Its arrays are by measure, situation and option."""

    line: int
    options: Sequence[Any]
    measure: str
    event: bool
    sign: int
    worths: Array
    noise: Array


_Found = tuple[Case, list[_Table]]
_Look = Callable[[Sequence[Case]], Iterable[_Found]]


def _modifiers(subject: Subject, scales: Sequence[Scale]) -> Case:
    """One that can go either way is the game master's, and stays at 0."""
    return {
        name: 0
        for scale in scales
        for name in list(scale.signs)[1:]
        if name in subject.usual and min(subject.usual[name]) < subject.centre(name) == 0
    }


def _chosen_in(subject: Subject, name: str, cases: Sequence[Case]) -> Iterator[_Found]:
    options, aim = (subject.ranges | subject.words)[name], subject.rule.aim
    known = subject.surface({name: options}).measures
    gains = [gain for gain in subject.rule.declared.gains if gain in known]
    sign = aim.sign if aim and not gains else 1
    gains = gains or [aim.measure if aim else next(iter(known))]
    event = known[gains[0]].event
    for case, surface in surfaces_in(subject, cases, {name: options}):
        found = [surface.measure(gain, event) for gain in gains]
        worths = sign * np.array([sampled.values.reshape(1, -1) for sampled in found])
        noise = np.array([sampled.noise.reshape(1, -1) for sampled in found])
        yield case, [_Table(0, list(map(plain, options)), gains[0], event, sign, worths, noise)]


def _played_in(subject: Subject, aim: Aim, cases: Sequence[Case]) -> Iterator[_Found]:
    """Each `choose` of the player's, in all its situations, with best play afterwards."""
    event = subject.surface({}).measures[aim.measure].event
    for case in cases:
        grid = Grid(subject.rule, subject.at_centre() | case)
        try:
            decisions = BestPlay(grid, subject.effort, {}, subject.surfaces.scope).decisions
        except OddsmithError:  # a rule may refuse some cases, which then count as not tried
            continue
        tables = []
        for found in (decision.situations for decision in decisions if not decision.situations.opponent):
            # The solver knows which options tie, within its own precision.
            best = found.worths[np.arange(len(found)), found.best, None]
            worths = aim.sign * np.where(found.is_best, best, found.worths)[None]
            tables.append(_Table(found.line, found.options, aim.measure, event, aim.sign, worths, 0 * worths))
        yield case, tables


def _offers(name: str | None, found: Sequence[_Found], usual: int, held: Case) -> list[Offer]:
    """For each choice, its tables in all the cases as one."""
    offers = []
    for line in sorted({table.line for _, tables in found for table in tables}):
        own = [(case, table) for case, tables in found for table in tables if table.line == line]
        options = list(dict.fromkeys(option for _, table in own for option in table.options))
        case_of_row = np.repeat(np.arange(len(own)), [table.worths.shape[1] for _, table in own])
        first = own[0][1]
        worths = np.full((len(first.worths), len(case_of_row), len(options)), np.nan)
        noise, row = np.zeros(worths.shape), 0
        for _, table in own:
            rows, columns = slice(row, row + table.worths.shape[1]), list(map(options.index, table.options))
            worths[:, rows, columns], noise[:, rows, columns] = table.worths, np.nan_to_num(table.noise)
            row = rows.stop
        cases = [plain_settings(case) for case, _ in own]
        what = name, line, options, first.measure, first.event, first.sign
        offers.append(Offer(*what, worths, noise, case_of_row, cases, usual, held, len(found)))
    return [offer.but_for_exceptions() for offer in offers]


def _first_cases(subject: Subject, others: dict[str, list[Any]], name: str | None) -> list[Case]:
    """Few cases, among which are the best and the worst character."""
    corners = {other: spread(values, 3) for other, values in others.items()}
    cases = [{other: values[end] for other, values in others.items()} for end in (0, -1)]
    if name is not None:
        steps = len((subject.ranges | subject.words)[name])
        regions = regions_around(subject, others, steps)
        if len(regions) > 1:
            regions += [region for region in regions_around(subject, corners, steps) if len(region) > 1]
    elif cells(corners) <= _FIRST_GAMES:
        regions = [dict(others) if cells(others) <= _FIRST_GAMES else corners]
    else:
        regions = [{}, *({other: spread(values, 2)} for other, values in others.items())]
    centre = {other: subject.centre(other) for other in others}
    return cases + [centre | case for region in regions for case in combinations(region)]


def _looked_at(
    subject: Subject, scales: Sequence[Scale], name: str | None, look: _Look, fully: bool
) -> list[Offer]:
    """First in a few cases. Then, for as long as some option seems pointless, in ever more of the rest."""
    held = {other: value for other, value in _modifiers(subject, scales).items() if other != name}
    others = {n: v for n, v in (subject.ranges | subject.words).items() if n != name and n not in held}
    first = _first_cases(subject, others, name)
    cases = list(
        {repr(case): case for case in (*first, *(usual_cases(subject, others) if fully else ()))}.values()
    )
    found: list[_Found] = []
    # Each case of a `choose` is a game to solve, and the two extremes often settle it.
    start, stop = 0, len({repr(case) for case in first}) if name else 2
    while True:
        found += look(cases[start:stop])
        offers = _offers(name, found, cells(others), held)
        is_settled = bool(offers) and all(offer.is_a_real_choice for offer in offers)
        rows = sum(len(offer.case_of_row) for offer in offers)
        if is_settled or stop >= len(cases) or rows > _MOST_ROWS or (not offers and stop > _FIRST_GAMES):
            return offers
        start, stop = stop, 2 * stop


def offers_of(subject: Subject, scales: Sequence[Scale], name: str | None, fully: bool) -> list[Offer]:
    """Of the parameter named, or else of each `choose`. Unless `fully`, in the first few cases alone."""
    if name is not None:
        has_options = name in subject.ranges | subject.words
        return (
            _looked_at(subject, scales, name, partial(_chosen_in, subject, name), fully)
            if has_options
            else []
        )
    if (aim := subject.rule.aim) is None or subject.centre(PLAY) != BEST:
        return []
    usual = repr((subject.at_centre(), subject.ranges, subject.words))
    work_out = partial(_looked_at, subject, scales, None, partial(_played_in, subject, aim), fully)
    return remembered(subject.surfaces.identity, ("played", subject.effort.method, fully, usual), work_out)
