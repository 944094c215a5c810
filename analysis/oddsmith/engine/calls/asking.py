"""A choice on a path: its lanes become situations, and the path forks into one for each option.

The player knows every throw so far, but what follows often depends on little of it: on whether a lead is
above 0, say, and not on its size. So a factor that is not tied to the inputs is *set aside*, on the bet that
nothing after the choice tells its rows apart, and they share one situation. When the bet is lost, all that
came of the choice is thrown away, and it is asked again with that factor split up or taken in.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oddsmith.engine.calls.choosing import Choices, Decided, Question, history
from oddsmith.engine.calls.factors import Factor, flat_weights
from oddsmith.engine.calls.lanes import values_of
from oddsmith.engine.calls.paths import LookedBack, Path
from oddsmith.engine.chance.outcomes import Array, distinct_rows
from oddsmith.engine.dice.deferred import pinned

_WORTH_A_BET = 2000
_MOST_SPLITS, _MOST_WAYS = 3, 4


@dataclass(frozen=True)
class Bet:
    """The path before the choice, and how much of everything there was then."""

    before: Path
    waiting: int
    batches: int
    blocks: int
    edges: int


def ask(path: Path, question: Question, choices: Choices, batches: int) -> int:
    """Go on with the first option, and leave the others waiting."""
    bet = Bet(path.copy(), len(path.waiting), batches, len(choices.blocks), len(choices.edges))
    held = [path.current(each) for each in path.still_held()]
    in_hand = {factor for each in held for factor in each.axes}
    free = [each for each in path.factors if each not in path.aside]
    joined = {path.homes[0], *(path.homes[place] for place in path.taken_in)}
    joined |= {each for each in free if each.size == 1}
    if question.seen or path.lanes < _WORTH_A_BET:
        joined |= in_hand.intersection(free)
    while linked := {f for each in held if joined.intersection(each.axes) for f in each.axes} - joined:
        joined |= linked
    axes, columns = path.flat([each for each in held if joined.intersection(each.axes)], list(joined))
    weights = flat_weights(axes, path.weight(without=axes))
    origins, situations = path.origins(axes), np.arange(len(weights))
    rows = situations
    if path.origin or question.seen:  # what led here may be forgotten by now
        situations, rows = distinct_rows([*columns, path.flat_picks(axes, 0)])
    home = path.keep(axes, rows, np.ones(len(rows)))
    home.weights = None
    path.aside = path.aside | {each: bet for each in free if each not in joined}
    choices.edges.append((origins, situations + choices.situations, weights))
    _fork(path, choices.add(_with_numbers(path, question), home.size), home)
    return 0


def _with_numbers(path: Path, question: Question) -> Question:
    if question.seen is None:
        return question
    known: dict[str, Any] = {}
    for name, each in question.seen.known.items():
        values = values_of(each)
        known[name] = path.current(values).data if values else pinned(each)
    # A throw that is set aside here is one that the function has forgotten, so any of its rows will do.
    picks = [
        each if home is path.homes[0] else each[-1] for home, each in zip(path.homes, path.picks, strict=True)
    ]
    return question._replace(seen=question.seen._replace(known=known | history(path.tables[1:], picks[1:])))


def _fork(path: Path, decided: Decided, home: Factor) -> None:
    firsts: Array = np.arange(0, decided.size, decided.count)
    path.origin = len(path.tables)
    path.add(decided, home, firsts)
    for option in range(decided.count - 1, 0, -1):
        other = path.copy()
        other.answers.append(option)
        other.picks[-1] = firsts + option
        path.waiting.append(other)


def ask_again(path: Path, lost: LookedBack, choices: Choices, batches: list[Any]) -> None:
    bet: Bet = path.aside[lost.factor]
    del path.waiting[bet.waiting :], batches[bet.batches :]
    choices.forget(bet.blocks, bet.edges)
    before = bet.before
    if 0 < len(lost.ways) <= _MOST_WAYS and before.splits < _MOST_SPLITS:
        before.splits += 1
        for rows in lost.ways:
            part = before.copy()
            path.waiting.append(part)
            part.keep((lost.factor,), rows)
    else:
        before.taken_in = (*before.taken_in, before.homes.index(lost.factor))
        path.waiting.append(before)
