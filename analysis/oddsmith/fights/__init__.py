"""Fights between rosters, under any combat system: `fight` for one, and `encounter` for one as a rule.

This file reads the rosters and finds the system. The fighting is done in `oddsmith.combat`.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from oddsmith.combat.encounters import Encounter, FightNode
from oddsmith.combat.outcome import FightResult
from oddsmith.engine.rolls import Roll, node_of
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.rules.rule import Rule
from oddsmith.engine.running.obtaining import obtain
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError
from oddsmith.inputs.editions import Edition, applied_to_its_own, book_of
from oddsmith.inputs.rosters import headings_of, read_roster
from oddsmith.inputs.systems import find_system, systems_in
from oddsmith.sweeps.evaluation import Evaluation
from oddsmith.sweeps.grid import Grid
from oddsmith.text.language import say


def encounter(party: Any, /, *foes: Any, rules: Any = None) -> Rule:
    """Returns a fight as a rule, for `sweep`, `solve` and the other tools.

    Parameters
    ----------
    party : path or DataFrame
        The party's roster.
    *foes : path or DataFrame
        The foes' roster. With several, the fights follow each other.
    rules : optional
        The combat system: a subclass of `Fighter`, a name, "file.py:Class", a game or an edition. Without it,
        that is the one of `action_scenes`.

    Returns
    -------
    Rule
        Its parameters are the settings that `fight` takes.

    Examples
    --------
    >>> from oddsmith import encounter, sweep
    >>> boss = encounter("examples/party.csv", "examples/boss.csv")
    >>> sweep(boss, Ogre_lp=[20, 30], order="party", measure="win")["value"].round(3).tolist()
    [0.963, 0.763]
    """
    return Rule(read_encounter(party, *foes, rules=rules))


def read_encounter(party: Any, *foes: Any, rules: Any = None, folder: Path = Path()) -> Encounter:
    """Reads the rosters and the system. The path of a system's file starts at `folder`.

    An edition stands for its game's system, and its settings then hold in the fight.
    """
    edition = rules if isinstance(rules, Edition) else None
    if edition is not None:
        rules = book_of(edition) if systems_in(book_of(edition)) else None
    system = find_system(rules, folder)
    ours, theirs = read_roster(party, system, "party"), []
    for given in foes:
        for source in given if isinstance(given, list | tuple) else [given]:
            theirs.append(read_roster(source, system, "foes"))
    by_the_book = Encounter(system, ours, theirs, headings_of(system).column_of)
    return cast(Encounter, applied_to_its_own(edition, by_the_book))


def one_fight(rule: Encounter, settings: Mapping[str, Any]) -> FightNode:
    """Returns the fight under these settings. A setting with several values is refused."""
    for name, value in settings.items():
        is_several = isinstance(value, Iterable) and not isinstance(value, str | Roll | Mapping)
        is_an_order_of_names = (
            is_several and name.endswith("targeting") and set(rule.policies).isdisjoint(value)
        )
        if is_several and not is_an_order_of_names:
            raise OddsmithError(
                say(
                    "{name} takes one value here; for several, use sweep(encounter(party, foes), ...)",
                    name=name,
                )
            )
    return cast(FightNode, node_of(rule(**settings)))


def fight(
    party: Any,
    foes: Any,
    /,
    *more_foes: Any,
    rules: Any = None,
    given: str | None = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    precision: float | None = None,
    jobs: int = 1,
    executor: Any = None,
    **settings: Any,
) -> FightResult:
    """Works out how a fight goes, or several in a row.

    Parameters
    ----------
    party, foes : path or DataFrame
        The two rosters.
    *more_foes : path or DataFrame
        The foes of further fights, which the party meets one after the other.
    rules : optional
        The combat system: a subclass of `Fighter`, a name, "file.py:Class", a game or an edition. Without it,
        that is the one of `action_scenes`.
    given : str, optional
        A condition. With "win", every figure is of the fights that the party wins. It can also name a
        character's measure, as in "not Knight.out", or who goes first, as in "first_side == party".
    method, trials, seed, precision, jobs, executor : optional
        How the odds are obtained, as for `sweep`. By default they are exact if that is quick, and else
        simulated.
    **settings
        `order`, `targeting`, and the system's readings and constants. `fights` is how many of the rosters of
        foes are met; a single one is met that many times. Other settings change the rosters, as `foes_count`,
        `party_lp` and `Ogre_lp` do, or how a side plays, as `party_tactics` does.

    Returns
    -------
    FightResult
        The measures, such as `win` and `rounds`, and what becomes of each character.

    Examples
    --------
    >>> from oddsmith import fight
    >>> result = fight("examples/party.csv", "examples/boss.csv", Ogre_lp=30, order="party")
    >>> result.method, round(result["win"].mean, 3)
    ('exact', 0.763)
    """
    effort = Effort.checked(method, trials, seed, precision, jobs, executor, given)
    node = one_fight(read_encounter(party, foes, *more_foes, rules=rules), settings)
    node.rule.is_just_read = True
    result = obtain(node, effort)
    assert isinstance(result, FightResult)
    return result


def fought(
    rule: Definition, settings: Mapping[str, Any], effort: Effort, measures: Sequence[str] | None = None
) -> tuple[Evaluation, list[FightResult]]:
    """Returns an encounter's sweep, and the whole result of each cell. Several rosters of foes are swept too.

    A cell in which a condition never holds has no result. If no cell has one, that is an error.
    """
    is_one_case = Grid(rule, settings).size == 1
    if rule.own["fights"].usual and "fights" not in settings:
        settings = {**settings, "fights": rule.own["fights"].usual}
    found = Evaluation(Grid(rule, settings), effort, measures, keep=True)
    found.require_a_case(found.grid.size - 1 if is_one_case else None)
    return found, cast(list[FightResult], list(map(found.result, found.cells_that_count)))
