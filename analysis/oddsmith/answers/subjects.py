"""What a request's names stand for: rules, or a fight between rosters, under its edition."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from oddsmith.answers.run import Run
from oddsmith.engine.rules.definition import Definition
from oddsmith.errors import OddsmithError, quoted
from oddsmith.inputs.files import is_roster
from oddsmith.inputs.names import find_rule, find_rules
from oddsmith.text.language import say

if TYPE_CHECKING:
    from oddsmith.combat.encounters import Encounter


def _of_the_edition(run: Run, rule: Definition) -> Definition:
    if run.edition is None:
        return rule
    from oddsmith.inputs.editions import applied_to_its_own

    return applied_to_its_own(run.edition, rule)


def rules_named(run: Run, name: str) -> list[Definition]:
    """Of a game or a file, it is enough that the edition is meant for one rule."""
    rules = find_rules(name)
    if (edition := run.edition) is None:
        return rules
    from oddsmith.inputs.editions import applied, fits

    if not any(fits(edition, each) for each in rules):
        _of_the_edition(run, rules[0])
    return [applied(edition, each) if fits(edition, each) else each for each in rules]


def _is_a_fight(run: Run, names: Sequence[str]) -> bool:
    if not names:
        raise OddsmithError(say("name a rule, such as entaria.check; `oddsmith rules` lists them"))
    if run.request.rules is not None and not is_roster(names[0]):
        raise OddsmithError(
            say(
                "--rules names a combat system, and goes with rosters, not with {name}", name=quoted(names[0])
            )
        )
    return is_roster(names[0])


def encounter_of(run: Run, names: Sequence[str]) -> "Encounter":
    from oddsmith.fights import read_encounter

    if len(names) < 2:
        raise OddsmithError(say("a fight needs two rosters: the party and its foes"))
    if run.request.rules is None:
        return read_encounter(*names, rules=run.edition)
    return cast("Encounter", _of_the_edition(run, read_encounter(*names, rules=run.request.rules)))


def one_rule(run: Run, names: Sequence[str] | None = None) -> Definition:
    """Of these names, or else of the request's."""
    if _is_a_fight(run, names := run.request.names if names is None else names):
        return encounter_of(run, names)
    rule = _of_the_edition(run, find_rule(names[0]))
    if len(names) > 1:
        raise OddsmithError(
            say("{word} is no setting; write it as name=value, without spaces", word=quoted(names[1]))
        )
    return rule


def many_rules(run: Run, names: Sequence[str]) -> list[Definition]:
    if _is_a_fight(run, names):
        return [encounter_of(run, names)]
    return [rule for name in names for rule in rules_named(run, name)]
