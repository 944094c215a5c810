"""Best play, for people: what to choose when, what a mistake costs, and a rule of thumb."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith import progress
from oddsmith.balance import trees
from oddsmith.balance.decisions import Decision
from oddsmith.balance.situations import Block, Situations, blocks_of, situations_of
from oddsmith.balance.trees import option_text
from oddsmith.engine import Roll, Rule
from oddsmith.engine.chance.outcomes import Array
from oddsmith.engine.dice.usage import Usage
from oddsmith.engine.results.result import warn
from oddsmith.engine.rules.definition import HABIT, PLAY, Definition
from oddsmith.engine.rules.played import PlayedNode
from oddsmith.engine.rules.solving import Solved
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError, RuleWarning
from oddsmith.sweeps.grid import Grid, as_rule
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing, Shown
from oddsmith.text.notes import caution_notes, heading, reading_notes
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 500
_OWN_COLUMNS = ("line", "chooser", "best", "visits", "mistake_costs")


class Strategy(Shown):
    """What `strategy` gives. With several values of a setting, its figures are means over them."""

    def __init__(self, grid: Grid, effort: Effort, where: Mapping[str, Any]) -> None:
        self._grid, self._usage, self._cells = grid, Usage(), list[Solved]()
        self._where = dict(where)
        blocks: dict[tuple[Any, ...], list[Block]] = {}
        for cell in range(grid.size):
            node = grid.node(cell)
            assert isinstance(node, PlayedNode)
            self._cells.append(solved := node.solved(effort.budget, described=True))
            self._usage.add(node.usage())
            for opponent, block in blocks_of(solved, cell, self._settings(cell, swept=True)):
                seen = block.seen
                blocks.setdefault((opponent, seen.code.co_filename, seen.line), []).append(block)
            progress.announce("Working out", (cell + 1) / grid.size)
        visits = [each.solver.visits(each.solution.picks) for each in self._cells]
        found = (situations_of(blocks[key], key[0], self._cells, visits) for key in sorted(blocks))
        self._tables = [each for each in found if each]
        self.decisions = list(self._narrowed())
        for caution in self._usage.cautions:
            warn(caution, RuleWarning)

    def _settings(self, cell: int, swept: bool) -> dict[str, Any]:
        axes = zip(self._grid.axes, np.unravel_index(cell, self._grid.shape or 1), strict=False)
        return {axis.parameter.name: axis.labels[at] for axis, at in axes if (len(axis.given) > 1) == swept}

    def _narrowed(self) -> Iterator[Decision]:
        names = dict.fromkeys(name for found, _ in self._tables for name in found.known)
        for name in self._where:
            if name not in names:
                raise unknown("variable", name, names, f"{self._grid.rule.name}, where")
        is_met = not self._where
        for found, places in self._tables:
            is_kept = np.ones(len(found), bool)
            for name in self._where.keys() & found.known.keys():
                given, variable = self._where[name], found.known[name]
                wanted = [*given] if isinstance(given, list | tuple | range) else [given]
                wanted += [each == "yes" for each in wanted if each in ("yes", "no")]
                is_kept &= np.array([each in wanted for each in variable.values])[variable.codes]
            is_met |= bool(is_kept.any())
            if is_kept.all():
                yield Decision(found, places, self._cells)
            elif is_kept.any():
                yield Decision(found.of(np.flatnonzero(is_kept)), None, self._cells)
        if not is_met:
            raise OddsmithError(
                say(
                    "{rule}: no choice is made where {values}",
                    rule=self._grid.rule.name,
                    values=_typed(self._where),
                )
            )

    @property
    def aim(self) -> str:
        """The measure that the player wants most or least of."""
        return self._cells[0].aim.measure

    @property
    def value(self) -> float:
        """The aim's mean or chance under best play."""
        return float(np.mean([each.value for each in self._cells]))

    @property
    def within(self) -> float:
        """How far at most `value` is from that of perfect play, beyond rounding."""
        return max(each.solution.within for each in self._cells)

    @cached_property
    def habit_value(self) -> float | None:
        """The aim with `play="habit"`. None if that leads beyond the states that best play needs."""
        values = []
        for cell, solved in enumerate(self._cells):
            own = [(p, p.cells == cell) for found, p in self._tables if not found.opponent]
            places = np.concatenate([np.zeros(0, int), *(p.places[rows] for p, rows in own)])
            habits = np.concatenate([np.zeros(0, int), *(p.habits[rows] for p, rows in own)])
            values.append(solved.value_if(places, habits))
        return None if np.isnan(mean := float(np.mean(values))) else mean

    @property
    def readings(self) -> dict[str, Any]:
        return self._usage.named()

    @property
    def assumptions(self) -> tuple[str, ...]:
        return tuple(self._usage.assumptions)

    @property
    def choices(self) -> "pd.DataFrame":
        """A row for each situation: its variables, the `best` option, and what each option is worth.

        `visits` is how often best play comes there, and `mistake_costs` what the next best option loses.
        """
        import pandas as pd

        parts, known = [], dict[str, None]()
        for found in (each.situations for each in self.decisions):
            variables = {n + "_" * (n in _OWN_COLUMNS): each.column() for n, each in found.known.items()}
            known |= dict.fromkeys(variables)
            columns = {"line": found.line, "chooser": _chooser(found), **variables}
            columns |= {"best": np.array(found.options, object)[found.best], "visits": found.visits}
            worths = {f"worth of {label}": found.worths[:, at] for at, label in enumerate(found.options)}
            parts.append(pd.DataFrame(columns | {"mistake_costs": found.stakes} | worths))
        frame = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=_OWN_COLUMNS)
        frame = frame[list(dict.fromkeys([*_OWN_COLUMNS[:2], *known, *frame.columns]))].infer_objects()
        frame.attrs["notes"] = {}
        for lang in language.LANGUAGES:
            with language.speaking(lang):
                frame.attrs["notes"][lang] = self.account()
        return frame

    def to_frame(self) -> "pd.DataFrame":
        return self.choices

    def record(self) -> dict[str, Any]:
        """As plain data."""
        thumbs = [(each.situations.line, thumb) for each in self.decisions if (thumb := each.thumb)]
        return {
            "rule": self._grid.rule.name,
            "aim": self.aim,
            "direction": self._cells[0].aim.verb,
            "value": self.value,
            "habit_value": self.habit_value,
            "within": self.within,
            "method": "exact",
            "readings": self.readings,
            "rules_of_thumb": [{"line": line, "text": each.text, "loss": each.loss} for line, each in thumbs],
            "choices": [row for each in self.decisions for row in _records(each.situations)],
        }

    # In words.

    @property
    def is_event(self) -> bool:
        return all(each.is_event for each in self._cells)

    def figure(self, value: float) -> str:
        return language.figure(1.0 if self.is_event and value > 1 - 1e-14 else value, self.is_event, 2)

    def amount(self, loss: float) -> str:
        """A difference in the aim. One that is there is never shown as 0."""
        least = 1e-4 if self.is_event else 1e-3
        is_tiny = 0 < loss < least / 2
        return "<" * is_tiny + language.change(least if is_tiny else loss, self.is_event, 2)

    def title(self) -> str:
        settings = self._settings(0, swept=False)
        shown = {n: v for n, v in settings.items() if not self._grid.rule.parameter(n).is_of_the_game}
        return say("Best play: {rule}", rule=heading(self._grid.rule.name, shown))

    def summary(self, with_habit: bool = True) -> str:
        words = {"aim": language.term(self.aim), "value": self.figure(self.value)}
        if self.readings.get(PLAY) == HABIT:
            return say("{aim}: {value} by habit.", **words)
        if not with_habit or (by_habit := self.habit_value) is None:
            return language.capitalised(say("{aim}: {value} with best play.", **words))
        text = say("{aim}: {value} with best play, {habit} by habit.", **words, habit=self.figure(by_habit))
        return language.capitalised(text)

    def advice(self, decision: Decision) -> str | None:
        if (thumb := decision.thumb) is None:
            return None
        text = language.capitalised(thumb.text)
        if not thumb.loss:
            return say("{rule}. No play does better.", rule=text)
        return say(
            "{rule}. Best play does better by {loss} in “{aim}”.",
            rule=text,
            loss=self.amount(thumb.loss),
            aim=language.term(self.aim),
        )

    def caveats(self) -> list[str]:
        notes = []
        if self.within:
            near = f"{max(self.within, 1e-15):.0e}"
            notes.append(say("Worked out by iteration, to within {near} of perfect play.", near=near))
        if any(each.is_sure is not None for each in self._cells):
            notes.append(say("States too remote to make a difference were left out."))
        if swept := self._settings(0, swept=True):
            names = language.listed(map(language.term, swept))
            notes.append(say("Figures are means over all values of {names}.", names=names))
        if self._where:
            notes.append(say("Only the situations with {values}.", values=language.settings(self._where)))
        return notes + caution_notes(self._usage.cautions)

    def notes(self) -> list[str]:
        method = [] if self.within else [say("Exact.")]
        return [*method, *self.caveats(), *reading_notes(self.readings, self.assumptions)]

    def account(self) -> list[str]:
        """What goes with an export."""
        return [self.title(), self.summary(with_habit=False), *self.notes()]

    def heading(self, decision: Decision) -> str:
        found = decision.situations
        options = [trees.value_text(each) for each in found.options]
        listed = " / ".join(options if len(options) < 7 else [*options[:3], "…", options[-1]])
        if found.name and not isinstance(found.options[0], str):
            listed = f"{language.term(found.name)} {listed}"
        if found.opponent:
            return say("The opponent's choice: {options}", options=listed)
        return say("The choice: {options}", options=listed)

    def table(self, decision: Decision) -> Listing:
        """The short table, or else the map."""
        found = decision.situations
        if decision.lines is None:
            return decision.map.listing() if decision.map else Listing("", [], [])
        rest = say("otherwise") if len(decision.lines) > 1 else say("always")
        rows = [
            [
                trees.conditions_text(found, line.conditions) or rest,
                option_text(found, line.option),
                *map(self.amount, _mistakes(found, line.rows)),
            ]
            for line in decision.lines
        ]
        return Listing(
            "", [say("when"), say("choose"), say("a mistake costs"), say("at most")], rows, labels=2
        )

    def remarks(self, decision: Decision) -> list[str]:
        found, remarks = decision.situations, []
        if decision.lines is None:
            usually, most = map(self.amount, _mistakes(found, np.arange(len(found))))
            remarks.append(
                say("A mistake costs {mean} on average, and {most} at most.", mean=usually, most=most)
            )
        if (thumb := decision.thumb) and not thumb.is_near and decision.lines is None:
            remarks.append(say("No simple rule comes near. For one: {advice}", advice=self.advice(decision)))
        elif not thumb and decision.lines is None and not (found.opponent or self._where):
            remarks.append(say("No simple rule comes near."))
        elif thumb and thumb.is_near and thumb.lines is not decision.lines:
            remarks.append(say("Rule of thumb: {advice}", advice=self.advice(decision)))
        return remarks

    def _listings(self) -> list[Listing]:
        listings = [Listing(self.title(), [], [], paragraphs=[self.summary()])]
        for each in self.decisions:
            found, table = each.situations, self.table(each)
            about = say("line {line}, situations: {count}", line=found.line, count=language.count(len(found)))
            if found.opponent and table in listings:
                listings.append(Listing(say("The opponent does the same."), [], []))
                continue
            listings += [Listing(f"{self.heading(each)} ({about})", [], []), table]
            listings += [Listing("", [], [], paragraphs=remarks)] if (remarks := self.remarks(each)) else []
        nothing = [] if self.decisions else [say("There is nothing to choose with these settings.")]
        return [*listings, Listing("", [], [], self.notes(), paragraphs=nothing)]


def _typed(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items())


def _chooser(found: Situations) -> str:
    return "opponent" if found.opponent else "player"


def _mistakes(found: Situations, rows: Array) -> tuple[float, float]:
    """What the next best option loses, on average over the times that best play is there, and at most."""
    stakes, weights = found.stakes[rows], found.visits[rows] + 1e-30
    return float(np.average(stakes, weights=weights)), float(stakes.max())


def _records(found: Situations) -> Iterator[dict[str, Any]]:
    known = {name: [each.values[code] for code in each.codes.tolist()] for name, each in found.known.items()}
    rows = zip(found.best.tolist(), found.worths.tolist(), found.visits.tolist(), strict=True)
    for row, (best, worths, visits) in enumerate(rows):
        yield {
            "line": found.line,
            "chooser": _chooser(found),
            "situation": {name: each[row] for name, each in known.items() if each[row] is not None},
            "best": found.options[best],
            "options": {label: v for label, v in zip(found.options, worths, strict=True) if v == v},
            "visits": visits,
        }


def strategy_grid(rule: Definition, settings: Mapping[str, Any]) -> Grid:
    """The cells of a strategy, if there can be one."""
    if rule.aim is None:
        inner = [each.name for each in rule.builds_on if each.aim]
        if inner:
            text = say(
                "{rule} has no aim, and so no strategy. Ask for that of {inner}",
                rule=rule.name,
                inner=inner[0],
            )
        else:
            text = say(
                "{rule} has no aim, and so no strategy. Write {example}, and use choose()",
                rule=rule.name,
                example='@rule(maximise="win")',
            )
        raise OddsmithError(text)
    if (grid := Grid(rule, settings)).size > MAX_CELLS:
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
) -> Strategy:
    """It is worked out by any method, since a simulation would need it first."""
    return Strategy(strategy_grid(rule, settings), effort, where or {})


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
    return find_strategy(found, given | settings, Effort.checked(method), where)
