"""`strategy`, and its result as a table and as JSON."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.balance.strategies.plans import Plan
from oddsmith.balance.strategies.situations import Situations
from oddsmith.engine import Roll, Rule
from oddsmith.engine.rules.definition import Definition
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError
from oddsmith.sweeps.grid import Grid, as_rule
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing, Shown
from oddsmith.text.notes import in_every_language

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 500
_OWN_COLUMNS = ("line", "chooser", "best", "visits", "mistake_costs")


class Strategy(Shown):
    """What `strategy` gives. With several values of a setting, its figures are means over them.

    aim:    the measure that the player wants most or least of.
    value:  its mean or chance under best play.
    within: how far at most that is from perfect play, beyond rounding.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.aim, self.value, self.within = plan.aim, plan.value, plan.within
        self.readings, self.assumptions = plan.readings, plan.assumptions

    @property
    def habit_value(self) -> float | None:
        """The aim with `play="habit"`. None if that leads beyond the states that best play needs."""
        return self._plan.habit_value

    @property
    def choices(self) -> "pd.DataFrame":
        """A row for each situation: its variables, the `best` option, and what each option is worth.

        `visits` is how often best play comes there, and `mistake_costs` what the next best option loses.
        """
        import pandas as pd

        parts, known = [], dict[str, None]()
        for found in (each.situations for each in self._plan.decisions):
            variables = {
                f"{n}_" if n in _OWN_COLUMNS else n: each.column() for n, each in found.known.items()
            }
            known |= dict.fromkeys(variables)
            columns = {"line": found.line, "chooser": _chooser(found), **variables}
            columns |= {"best": np.array(found.options, object)[found.best], "visits": found.visits}
            worths = {f"worth of {label}": found.worths[:, at] for at, label in enumerate(found.options)}
            parts.append(pd.DataFrame(columns | {"mistake_costs": found.stakes} | worths))
        frame = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=_OWN_COLUMNS)
        frame = frame[list(dict.fromkeys([*_OWN_COLUMNS[:2], *known, *frame.columns]))].infer_objects()
        frame.attrs["notes"] = in_every_language(self._notes)
        return frame

    def to_frame(self) -> "pd.DataFrame":
        return self.choices

    def _document(self) -> dict[str, Any]:
        thumbs = [(each.situations.line, each.thumb) for each in self._plan.decisions if each.thumb]
        return {
            "rule": self._plan.grid.rule.name,
            "aim": self.aim,
            "direction": self._plan.cells[0].aim.verb,
            "value": self.value,
            "habit_value": self.habit_value,
            "within": self.within,
            "method": "exact",
            "readings": self.readings,
            "rules_of_thumb": [{"line": line, "text": each.text, "loss": each.loss} for line, each in thumbs],
            "choices": [row for each in self._plan.decisions for row in _records(each.situations)],
        }

    def _listings(self) -> list[Listing]:
        return self._plan.listings()

    def _notes(self) -> list[str]:
        return [self._plan.title(), self._plan.summary(with_habit=False), *self._plan.notes()]


def plan_of(strategy: Strategy) -> Plan:
    return strategy._plan


def _chooser(found: Situations) -> str:
    return "opponent" if found.opponent else "player"


def _records(found: Situations) -> Iterator[dict[str, Any]]:
    known = {name: [each.values[code] for code in each.codes.tolist()] for name, each in found.known.items()}
    rows = zip(found.best.tolist(), found.worths.tolist(), found.visits.tolist(), strict=True)
    for row, (best, worths, visits) in enumerate(rows):
        yield {
            "line": found.line,
            "chooser": _chooser(found),
            "situation": {name: each[row] for name, each in known.items() if each[row] is not None},
            "best": found.options[best],
            "options": {
                label: v for label, v in zip(found.options, worths, strict=True) if not math.isnan(v)
            },
            "visits": visits,
        }


def strategy_grid(rule: Definition, settings: Mapping[str, Any]) -> Grid:
    """The cells of a strategy, if there can be one."""
    if rule.aim is None:
        if inner := next((each.name for each in rule.builds_on if each.aim), None):
            text = say(
                "{rule} has no aim, and so no strategy. Ask for that of {inner}", rule=rule.name, inner=inner
            )
        else:
            text = say(
                "{rule} has no aim, and so no strategy. Write {example}, and use choose()",
                rule=rule.name,
                example='@rule(maximise="win")',
            )
        raise OddsmithError(text)
    grid = Grid(rule, settings)
    if grid.size > MAX_CELLS:
        raise OddsmithError(
            say(
                "a strategy is limited to {most} combinations of settings, not {count}",
                most=MAX_CELLS,
                count=language.count(grid.size),
            )
        )
    return grid


def find_strategy(
    rule: Definition, settings: Mapping[str, Any], effort: Effort, where: Mapping[str, Any] | None = None
) -> Plan:
    """It is worked out by any method, since a simulation would need it first."""
    return Plan(strategy_grid(rule, settings), effort, where or {})


def strategy(
    rule: Rule | Roll, /, *, where: Mapping[str, Any] | None = None, method: str = "auto", **settings: Any
) -> Strategy:
    """Each situation in which a rule asks with `choose`, its best option, and what each option is worth.

    It shows as a short table or a map. It has `aim`, `value`, `habit_value`, and `choices`, a DataFrame.
    A setting with several values becomes part of the situation.

    where:  values of the rule's variables, to look at those situations alone.
    method: "exact" goes on to more states than "auto".
    """
    found, given = as_rule(rule)
    return Strategy(find_strategy(found, given | settings, Effort.checked(method), where))
