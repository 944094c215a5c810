"""The odds of tabletop role-playing rules: exact or simulated, reviewed, and ready to print."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddsmith.balance.advising.advise import advise
    from oddsmith.balance.builds.builds import builds
    from oddsmith.balance.comparing.compare import compare
    from oddsmith.balance.comparing.readings import rank_readings
    from oddsmith.balance.encounters.encounters import encounters
    from oddsmith.balance.reviewing.review import review
    from oddsmith.balance.solving.best_buy import best_buy
    from oddsmith.balance.solving.solve import solve
    from oddsmith.balance.strategies.strategy import strategy
    from oddsmith.balance.targets.verify import verify
    from oddsmith.balance.tuning.tune import tune
    from oddsmith.combat import Column, Fighter, Rounds, Scene, action
    from oddsmith.engine import (
        Distribution,
        Done,
        Result,
        Roll,
        Rule,
        choose,
        constant,
        d,
        given,
        process,
        roll,
        rule,
        score,
    )
    from oddsmith.engine.decks import Deck, deck
    from oddsmith.engine.rolls import pool
    from oddsmith.engine.rules.constants import assume
    from oddsmith.engine.rules.parameters import Choice, Dice, Number, Reading
    from oddsmith.engine.rules.repeating import repeated_if
    from oddsmith.errors import OddsmithError, RuleWarning, UnresolvedWarning
    from oddsmith.fights import encounter, fight
    from oddsmith.inputs.editions import edition
    from oddsmith.output.exports.export import export
    from oddsmith.output.plots.builds import plot_builds
    from oddsmith.output.plots.distributions import plot_distribution, plot_fight
    from oddsmith.output.plots.strategies import plot_strategy
    from oddsmith.output.plots.sweeps import plot_heatmap, plot_lines
    from oddsmith.output.replays import replay
    from oddsmith.output.reports.report import report
    from oddsmith.output.tables import table
    from oddsmith.output.widgets import explore
    from oddsmith.sweeps import sweep
    from oddsmith.text.language import set_language

__version__ = "2.0.0"
__all__ = [
    "Choice", "Column", "Deck", "Dice", "Distribution", "Done", "Fighter", "Number", "OddsmithError",
    "Reading", "Result", "Roll", "Rounds", "Rule", "RuleWarning", "Scene", "UnresolvedWarning", "action",
    "advise", "assume", "best_buy", "builds", "choose", "compare", "constant", "d", "deck", "edition",
    "encounter", "encounters", "explore", "export", "fight", "given", "plot_builds", "plot_distribution",
    "plot_fight", "plot_heatmap", "plot_lines", "plot_strategy", "pool", "process", "rank_readings",
    "repeated_if", "replay", "report", "review", "roll", "rule", "score", "set_language", "solve", "strategy",
    "sweep", "table", "tune", "verify",
]  # fmt: skip

# Names load on first use, so that `oddsmith --help` does not wait for NumPy, pandas or Matplotlib.
_HOMES = {
    "balance.advising.advise": ["advise"],
    "balance.builds.builds": ["builds"],
    "balance.encounters.encounters": ["encounters"],
    "output.plots.builds": ["plot_builds"],
    "balance.comparing.compare": ["compare"],
    "balance.comparing.readings": ["rank_readings"],
    "balance.reviewing.review": ["review"],
    "balance.solving.best_buy": ["best_buy"],
    "balance.solving.solve": ["solve"],
    "balance.strategies.strategy": ["strategy"],
    "balance.targets.verify": ["verify"],
    "balance.tuning.tune": ["tune"],
    "combat": ["Column", "Fighter", "Rounds", "Scene", "action"],
    "engine": [
        "Distribution",
        "Done",
        "Result",
        "Roll",
        "Rule",
        "choose",
        "constant",
        "d",
        "given",
        "process",
        "roll",
        "rule",
        "score",
    ],
    "engine.decks": ["Deck", "deck"],
    "engine.rolls": ["pool"],
    "engine.rules.constants": ["assume"],
    "engine.rules.parameters": ["Choice", "Dice", "Number", "Reading"],
    "engine.rules.repeating": ["repeated_if"],
    "errors": ["OddsmithError", "RuleWarning", "UnresolvedWarning"],
    "fights": ["encounter", "fight"],
    "inputs.editions": ["edition"],
    "text.language": ["set_language"],
    "output.exports.export": ["export"],
    "output.plots.distributions": ["plot_distribution", "plot_fight"],
    "output.plots.sweeps": ["plot_heatmap", "plot_lines"],
    "output.replays": ["replay"],
    "output.reports.report": ["report"],
    "output.plots.strategies": ["plot_strategy"],
    "output.tables": ["table"],
    "output.widgets": ["explore"],
    "sweeps": ["sweep"],
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"oddsmith.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'oddsmith' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "games"]
