"""The page's question as a request, with the files that it names. So the command gives the same answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from oddsmith.answers.request import Request
from oddsmith.engine.notation import Formula
from oddsmith.errors import NotationError, OddsmithError, quoted
from oddsmith.inputs.systems import DEFAULT_SYSTEM
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.web import editions, grids
from oddsmith.web.questions import DiceOdds, EditionOdds, FightOdds, Goal, Odds, RuleOdds
from oddsmith.web.sources import Sources

_EDITION, _PARTY, _FOES = "edition.toml", "party.csv", "foes.csv"
_PAGES = ("sheet", "report", "pdf")
_PICTURES = ("png", "svg")


@dataclass
class Translated:
    """`request` is None if there is nothing to ask yet. `remarks` are for the form, such as its mistakes."""

    request: Request | None
    files: dict[str, bytes] = field(default_factory=dict)
    remarks: dict[str, Any] = field(default_factory=dict)


def _words(settings: Mapping[str, str]) -> list[str]:
    return [f"{name}={text.strip()}" for name, text in settings.items() if text.strip()]


def _dice(question: DiceOdds) -> Translated:
    """An expression with a mistake is marked and left out, so that the others stay in view."""
    sound, marks, names = [], [], dict[str, None]()
    given = {name: text for name, text in question.settings.items() if text.strip()}
    for place, text in enumerate(question.expressions):
        try:
            if text.strip():
                formula = Formula(text, question.dialect)
                names |= dict.fromkeys(formula.names)
                formula.require(given) if formula.names else formula.bind({})
                sound.append(formula)
        except NotationError as error:
            marks.append({"row": place, "start": error.start, "end": error.end, "reason": error.reason})
        except OddsmithError as error:
            marks.append({"row": place, "start": 0, "end": len(text), "reason": str(error)})
    used = {name: given[name] for each in sound for name in each.names}
    request = Request(
        "odds",
        list(dict.fromkeys(each.label for each in sound)),
        _words(used),
        dialect=question.dialect,
        chance=None if question.chance == "exactly" else question.chance,
        sheet=question.download in _PAGES,
    )
    return Translated(request if sound else None, remarks={"marks": marks, "names": list(names)})


def _rule(question: RuleOdds, sources: Sources) -> Translated:
    request = Request("table", [sources.rule(question.rule)], _words(question.settings))
    if question.view in ("review", "strategy"):
        sheet = question.view == "strategy" and question.download in _PAGES
        with_minor = question.view == "review" and question.download not in _PAGES
        return Translated(replace(request, command=question.view, sheet=sheet, with_minor=with_minor))
    request = replace(request, command="plot" if question.download in _PICTURES else "table")
    if question.view == "distribution":
        return Translated(replace(request, distribution=question.measure or "value"))
    return Translated(replace(request, measure=[question.measure] if question.measure else ()))


def _edition(question: EditionOdds, sources: Sources) -> Translated:
    game = [sources.source(question.edition.game)]
    if question.download in ("sheet", "report"):
        return Translated(Request("report", game, sheet=question.download == "sheet"))
    if question.view == "review":
        return Translated(Request("review", game, with_minor=True))
    return Translated(Request("compare", game))


def _sought(goal: Goal) -> str:
    name, values = f"{goal.who}.{goal.column}", goal.values.strip()
    return f"{name}={values}" if values else name


def _percent(text: str) -> str:
    found = re.fullmatch(r"\s*([0-9]{1,3}(?:[.,][0-9]{1,6})?)\s*%?\s*", text)
    if not found or float(number := found[1].replace(",", ".")) > 100:
        raise OddsmithError(
            say("The chance to win is a number from 0 to 100, not {text}.", text=quoted(text))
        )
    return f"{number}%"


def _fight(question: FightOdds, sources: Sources) -> Translated:
    name, system = sources.system_name(question.system), sources.system(question.system)
    sides = {"party": question.party, "foes": question.foes}
    marks = [{"side": side, **each} for side, rows in sides.items() for each in grids.faults_in(rows, system)]
    if marks:
        return Translated(None, remarks={"marks": marks})
    files = {_PARTY: grids.as_csv(question.party, system), _FOES: grids.as_csv(question.foes, system)}
    rules = None if name == DEFAULT_SYSTEM and not question.edition else name
    request = Request("fight", list(files), _words(question.settings), rules=rules)
    if goal := question.goal:
        sought, target = _sought(goal), _percent(goal.percent)
        request = replace(request, command="solve", solve_for=sought, target=target)
    else:
        request = replace(request, advise=question.view == "advice", replay=question.view == "replay")
    return Translated(request, files, {"marks": []})


def _seed(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text := text.strip() or "1"):
        raise OddsmithError(say("The seed is a whole number, 0 or more, not {text}.", text=quoted(text)))
    return int(text)


def translated(question: Odds, sources: Sources) -> Translated:
    match question:
        case DiceOdds():
            found = _dice(question)
        case RuleOdds():
            found = _rule(question, sources)
        case EditionOdds():
            found = _edition(question, sources)
        case FightOdds():
            found = _fight(question, sources)
    if found.request is None:
        return found
    if question.edition:
        found.files[_EDITION] = editions.as_toml(question.edition, sources)
    is_a_page, simulates = question.download in _PAGES, found.request.command != "strategy"
    found.request = replace(
        found.request,
        edition=_EDITION if question.edition else None,
        method=question.method,
        trials=question.trials.strip() or None if simulates else None,
        seed=_seed(question.seed) if simulates else None,
        lang=None if language.current() == "en" else language.current(),
        format="pdf" if is_a_page else question.download,
        paper=question.paper if is_a_page and question.paper != "a4" else None,
    )
    return found
