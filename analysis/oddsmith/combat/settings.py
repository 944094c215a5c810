"""The settings that every fight has, whatever its combat system.

They are the order of turns, whom each side strikes, how it picks its actions, and how many fights follow each
other. Encounters, editions and the app's forms all take them from `fight_settings`. A system's own readings
and constants are in `System.parameters`, and the settings that change a roster's column in `changes.py`.
"""

from collections.abc import Sequence
from dataclasses import replace

from oddsmith.combat.battle import FOES, PARTY, SIDES
from oddsmith.combat.roles import BETWEEN_FIGHTS
from oddsmith.combat.system import System
from oddsmith.combat.tactics import BEST, LISTED, TACTICS
from oddsmith.combat.targeting import MEANING, POLICIES, SideTargeting, Targeting, policies_for
from oddsmith.engine.rules.parameters import Choice, Number, Parameter, Reading

MAX_FIGHTS = 100
ORDER = Reading(
    ("roll", "party", "foes"),
    "Initiative is rolled once a fight; or one side strikes first, in roster order.",
    "Tied initiative falls at random.",
)
TARGETING = Targeting(POLICIES, MEANING)
# These two are readings of the game, so an edition can set them. No hook reads them.
READINGS = ("order", "targeting")


def fight_settings(
    system: System, names: Sequence[Sequence[str]] = ((), ()), foe_rosters: int = 1
) -> dict[str, Parameter]:
    """Returns the settings of any fight under this system, by name.

    `names` are those in the rosters, by side; an order of targets may use them. With several rosters of foes,
    `fights` says how many of them are met. With one, it says how often that one is met.
    """
    policies = policies_for(system.hooks)
    order = ORDER if system.ties == "random" else replace(ORDER, assumed="")
    targeting = replace(TARGETING, usual=policies, enemies=[*names[FOES], *names[PARTY]])
    settings = [Parameter("order", order, ORDER.usual[0]), Parameter("targeting", targeting, policies[0])]
    if foe_rosters > 1:
        usual = range(1, foe_rosters + 1)
        settings.append(Parameter("fights", Number(low=1, high=foe_rosters), foe_rosters, usual))
    else:
        settings.append(Parameter("fights", Number(low=1, high=MAX_FIGHTS), None))
    for side, side_name in enumerate(SIDES):
        allowed = (*policies, BEST) if side == PARTY else policies
        kind = SideTargeting(allowed, names[1 - side])
        settings.append(Parameter(f"{side_name}.targeting", kind, None, policies))
        if "tactics" not in system.columns:  # else `party.tactics` sets the system's own column
            settings.append(Parameter(f"{side_name}.tactics", Choice(TACTICS), None, (LISTED,)))
    return {setting.name: setting for setting in settings}


def between_fights(system: System) -> list[str]:
    """Returns the readings and constants that count only between fights, such as how the party rests."""
    if system.hooks.keys().isdisjoint(BETWEEN_FIGHTS):
        return []
    in_a_fight = system.parameters(hook for hook in system.hooks if hook not in BETWEEN_FIGHTS)
    return [name for name in system.parameters() if name not in in_a_fight]
