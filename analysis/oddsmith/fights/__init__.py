"""Fights between rosters, under any combat system."""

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
    """A fight as a rule, for `sweep`, `solve` and the other tools. Rosters are paths or DataFrames.

    Its parameters change the rosters: `foes_count`, `party_lp`, or by name, `Oger_lp`. With several
    rosters of foes the fights follow each other, and `fights` says how many are fought. One roster
    is met that many times.
    `rules` is the combat system: a subclass of `Fighter`, a name, "file.py:Class", a game or an edition.
    """
    return Rule(read_encounter(party, *foes, rules=rules))


def read_encounter(party: Any, *foes: Any, rules: Any = None, folder: Path = Path()) -> Encounter:
    """An edition stands for its game's system. The path of a system's file starts at `folder`."""
    if (edition := rules if isinstance(rules, Edition) else None) is not None:
        rules = book_of(edition) if systems_in(book_of(edition)) else None
    system = find_system(rules, folder)
    sources = [each for given in foes for each in (given if isinstance(given, list | tuple) else [given])]
    rosters = read_roster(party, system, "party"), [read_roster(each, system, "foes") for each in sources]
    return cast(
        Encounter, applied_to_its_own(edition, Encounter(system, *rosters, headings_of(system).column_of))
    )


def one_fight(rule: Encounter, settings: Mapping[str, Any]) -> FightNode:
    for name, value in settings.items():
        is_several = isinstance(value, Iterable) and not isinstance(value, str | Roll | Mapping)
        if is_several and not (name.endswith("targeting") and set(rule.policies).isdisjoint(value)):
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
    """How a fight goes, or several in a row.

    The options are those of `sweep`, and the settings those of `encounter`. With `given="win"`, every
    figure is of the fights that the party wins. A condition can also name a character's measure, as in
    `not Knight.out`, and who goes first, as in `first_side == party`.
    """
    effort = Effort.checked(method, trials, seed, precision, jobs, executor, given)
    result = obtain(one_fight(read_encounter(party, foes, *more_foes, rules=rules), settings), effort)
    assert isinstance(result, FightResult)
    return result


def fought(
    rule: Definition, settings: Mapping[str, Any], effort: Effort, measures: Sequence[str] | None = None
) -> tuple[Evaluation, list[FightResult]]:
    """An encounter's sweep with the whole result of each cell. Several rosters of foes are swept, too.

    A cell in which a condition never holds has no result. If no cell has one, that is an error.
    """
    is_one_case = Grid(rule, settings).size == 1
    if rule.own["fights"].usual and "fights" not in settings:
        settings = {**settings, "fights": rule.own["fights"].usual}
    found = Evaluation(Grid(rule, settings), effort, measures, keep=True)
    found.require_a_case(found.grid.size - 1 if is_one_case else None)
    return found, cast(list[FightResult], list(map(found.result, found.cells_that_count)))
