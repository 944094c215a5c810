"""A game master's next questions: who matters, whom to strike first, and what a point is worth."""

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from oddsmith import progress
from oddsmith.balance.advising.actions import actions_document, actions_listing, weighed_actions
from oddsmith.balance.advising.variations import (
    AS_IT_STANDS,
    WEIGHING_UP,
    Variation,
    Variations,
    one_more,
    rows_of,
)
from oddsmith.balance.advising.wording import filled_listing, points, span
from oddsmith.balance.wording import method_note, too_close
from oddsmith.combat.battle import FOES, PARTY, SIDES
from oddsmith.combat.encounters import Encounter, FightNode
from oddsmith.combat.tactics import GOOD, LISTED
from oddsmith.engine import Roll
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError
from oddsmith.fights import one_fight, read_encounter
from oddsmith.text import language
from oddsmith.text.language import say, term
from oddsmith.text.listings import Listing, Shown
from oddsmith.text.notes import caution_notes, reading_notes, unresolved_notes

if TYPE_CHECKING:
    import pandas as pd

ADVICE_TRIALS = 20_000
MAX_KINDS = 30
_ALL_ORDERS_UP_TO = 4
_MOST_ORDERS = 60
_ORDERS_SHOWN = 6


def _orders(node: FightNode, tried: Variations) -> tuple[list[Variation], bool]:
    """Orders of the kinds of foe, the best first, and whether those are all that there are."""
    each_fight = [{each.row for each in battle.foes} for battle in node.battles]
    kinds = list(dict.fromkeys(each.row for battle in node.battles for each in battle.foes))
    known: dict[Any, Variation] = {}

    def ranked(orders: Sequence[Sequence[str]]) -> list[Variation]:
        # Orders that differ only between foes who never meet are one and the same.
        keys = [tuple(tuple(n for n in order if n in names) for names in each_fight) for order in orders]
        found = [known.setdefault(k, Variation(targets=tuple(o))) for k, o in zip(keys, orders, strict=True)]
        tried.fight(found)
        return sorted(dict.fromkeys(found), key=lambda each: -round(tried.win(each).value, 12))

    if len(kinds) <= _ALL_ORDERS_UP_TO:
        return ranked(list(itertools.permutations(kinds))), True
    for settled in range(len(kinds) - 1):
        if len(known) < _MOST_ORDERS:
            first, rest = kinds[:settled], kinds[settled:]
            kinds = list(ranked([[*first, n, *(r for r in rest if r != n)] for n in rest])[0].targets)
    return ranked([each.targets for each in known.values()]), False


class Advice(Shown):
    """Its chances are those of winning, and `to_frame()` has each with its interval.

    win:     the chance as things stand.
    without: by character, the chance without them.
    targets: the kinds of foe, in the best order in which to strike them. It is empty if the party's
             tactics pick the targets.
    weights: by column, what one more point for the whole party adds to the chance.
    actions: if the party has several, by name: the times it is `used` a fight, and the chance `without` it.
    """

    @progress.leading(WEIGHING_UP)
    def __init__(self, rule: Encounter, settings: Mapping[str, Any], effort: Effort) -> None:
        node = one_fight(rule, settings)
        party, *foes = rows_of(listed := node.as_listed())
        kinds_of_foe = len({entry.name for rows in foes for entry, _ in rows})
        if max(len(party), kinds_of_foe) > MAX_KINDS:
            raise OddsmithError(say("advice is limited to {most} kinds of fighter on a side", most=MAX_KINDS))
        self._absent = {Variation(without=at): members for at, (_, members) in enumerate(party) if members}
        self._points = [
            Variation(side=side, column=name)
            for side in (PARTY, FOES)
            for name, field in rule.system.columns.items()
            if field.type in (int, Roll) and name != "count" and one_more(listed, side, name)
        ]
        named = {rule.parameter(name).name: value for name, value in settings.items()}
        self._tried = tried = Variations(rule, named, effort)
        tried.fight([*self._absent, *self._points], to_come=min(math.factorial(kinds_of_foe), _MOST_ORDERS))
        self._actions, self._keeps_plans = weighed_actions(node, tried), GOOD in node.tactics
        self._orders, self._all_orders = (
            _orders(node, tried) if node.tactics[PARTY] == LISTED else ([], False)
        )
        self._points.sort(key=lambda each: (each.side, -round(abs(tried.change(each).value), 12)))
        node.entered()
        self._usage, self._lang = node.usage(), language.current()
        self.win = tried.win(AS_IT_STANDS).value
        self.without = {
            m.name: tried.win(each).value for each, members in self._absent.items() for m in members
        }
        self.targets = list(self._orders[0].targets) if self._orders else []
        self.actions = actions_document(self._actions)
        self.weights = {each.column: tried.change(each).value for each in self._points if each.side == PARTY}

    def _rows(self) -> list[dict[str, Any]]:
        asked = [("now", "", AS_IT_STANDS)]
        asked += [("without", m.name, each) for each, members in self._absent.items() for m in members]
        asked += [("targets", ">".join(each.targets), each) for each in self._orders]
        asked += [("weights", f"{SIDES[each.side]}.{each.column}", each) for each in self._points]
        rows = [
            {"question": question, "answer": answer, **self._tried.record(each)}
            for question, answer, each in asked
        ]
        for name, worth in self._actions.items():
            used = dict(zip(("used", "used_low", "used_high"), worth.used, strict=True))
            rows.append(
                {"question": "actions", "answer": name, **self._tried.record(Variation(lacking=name)), **used}
            )
        return rows

    def to_frame(self) -> "pd.DataFrame":
        """A row for each fight that was tried: its `win`, and its `change` from now, with their intervals."""
        import pandas as pd

        frame = pd.DataFrame(self._rows())
        frame.attrs = {"readings": self._usage.named(), "seed": self._tried.seed}
        return frame

    def _document(self) -> dict[str, Any]:
        answers = {name: getattr(self, name) for name in ("win", "without", "targets", "weights", "actions")}
        return answers | {
            "all_orders_tried": self._all_orders,
            "seed": self._tried.seed,
            "assumptions": list(map(language.translated, self._usage.assumptions)),
            "intervals": self._rows(),
        }

    def _table(self, title: str, corner: str, rows: Sequence[tuple[str, Variation]]) -> Listing:
        def cells(each: Variation) -> list[str]:
            win, change = self._tried.win(each), self._tried.change(each)
            digits = 2 if change.high - change.low < 0.002 else 1
            spans = span(win, language.percent), span(change, partial(points, digits=digits))
            return [language.estimate(*win, True), spans[0], points(change.value), spans[1]]

        lines = [[label, *cells(each)] for label, each in rows]
        header = [corner, term("win"), say("95% interval"), say("change in points"), say("95% interval")]
        return filled_listing(title, header, lines)

    def _targets_listing(self) -> list[Listing]:
        if len(self._orders) < 2:
            return []
        best, second = self._orders[:2]
        title = say("The best order in which to strike is {order}.", order=" > ".join(best.targets))
        lead = self._tried.change(best, second)
        if lead.low < lead.high and lead.low <= 0:
            title += " " + too_close(" > ".join(second.targets))
        if not self._all_orders:
            title += " " + say(
                "That is the best of the {count} orders that were tried.", count=len(self._orders)
            )
        rows = [(" > ".join(each.targets), each) for each in self._orders[:_ORDERS_SHOWN]]
        return [self._table(title, term("targeting"), rows)]

    def _method(self) -> list[str]:
        remarks = unresolved_notes(self._tried.cut_off, self._tried.cut_off)
        if self._keeps_plans:
            remarks.append(
                say("Without an action, the plan is searched for again. All else is played by the same plan.")
            )
        if self._tried.seed is None:
            return [say("Exact."), *remarks]
        same_dice = say("Each change is measured on the same dice. A figure without an interval is exact.")
        return [method_note([self._tried.effort.trials], self._tried.seed), same_dice, *remarks]

    def _notes(self) -> list[str]:
        readings = reading_notes(self._usage.named(), tuple(self._usage.assumptions))
        return [*self._method(), *readings, *caution_notes(self._usage.cautions)]

    def _listings(self) -> list[Listing]:
        return [*self._tables(), Listing("", [], [], self._notes())]

    def _tables(self) -> list[Listing]:
        win = self._tried.win(AS_IT_STANDS)
        absent = [
            (say("one {name}", name=members[0].row) if len(members) > 1 else members[0].name, each)
            for each, members in self._absent.items()
        ]
        raised = [(term(f"{SIDES[each.side]}.{each.column}"), each) for each in self._points]
        title = say(
            "As things stand, the party wins {win} of the time. Without one of its characters:",
            win=language.estimate(*win, True),
        )
        tables = [self._table(title, say("without"), absent), *self._targets_listing()]
        if self._actions:
            tables.append(actions_listing(say("What the party's actions are worth:"), self._actions))
        if raised:
            title = say("What one more point is worth, for everyone on that side:")
            tables.append(self._table(title, "", raised))
        return tables


def tables_beside_a_fight(advice: Advice) -> list[Listing]:
    """Without the readings, which the fight's own account names. The last has the notes on the method."""
    return [*advice._tables(), Listing("", [], [], advice._method())]


def advise(
    party: Any,
    foes: Any,
    /,
    *more_foes: Any,
    rules: Any = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    precision: float | None = None,
    jobs: int = 1,
    executor: Any = None,
    lang: str | None = None,
    **settings: Any,
) -> Advice:
    """The chance to win without each character, the best order of targets, and the worth of each column.

    It takes what `fight` takes. Each fight that it simulates gets 20,000 trials, unless told.
    """
    trials = ADVICE_TRIALS if trials is None and precision is None else trials
    effort = Effort.checked(method, trials, seed, precision, jobs, executor)
    with language.speaking(lang):
        return Advice(read_encounter(party, foes, *more_foes, rules=rules), settings, effort)
