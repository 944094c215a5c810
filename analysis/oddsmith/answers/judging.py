"""The commands review, solve, strategy and verify."""

import re
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from oddsmith.answers.answer import PICTURES, TABLES, Answer
from oddsmith.answers.run import Run
from oddsmith.answers.subjects import many_rules, one_rule
from oddsmith.balance import targets
from oddsmith.balance.findings import listings_of
from oddsmith.balance.review import review_subjects
from oddsmith.balance.shopping import find_best_buy
from oddsmith.balance.solver import FIRST_TRIALS, find_solution
from oddsmith.balance.strategies import find_strategy
from oddsmith.balance.subjects import method_of, readings_of, subjects_of
from oddsmith.engine import Roll
from oddsmith.errors import OddsmithError
from oddsmith.inputs.words import settings_of, share_of
from oddsmith.text.language import say

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def review(run: Run) -> Answer:
    run.expect(TABLES)
    settings, rules = run.settings(), many_rules(run, run.request.names)
    found = review_subjects(subjects := subjects_of(rules, settings, run.effort))
    document = {
        "findings": [asdict(each) for each in found],
        "readings": readings_of(subjects),
        **method_of(subjects),
    }
    listings = listings_of(found, run.request.with_minor, how="--all")
    return Answer(lambda: listings, found.to_frame, lambda: document, lambda: found._notes)


def _goal(run: Run, target: str, settings: dict[str, Any]) -> float | Roll:
    if not isinstance(share := share_of(target), str):
        return float(share)
    if re.fullmatch(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?", target):
        return float(target.replace(",", "."))
    try:
        rule = one_rule(run, [target])
    except OddsmithError as error:
        raise OddsmithError(
            say("--target takes a number such as 0.75 or 75%, or a rule: {cause}", cause=error)
        ) from None
    return rule(**{name: value for name, value in settings.items() if rule.takes(name)})


def solve(run: Run) -> Answer:
    run.expect(TABLES)
    vary, target, measure = run.request.solve_for, run.request.target, run.request.one_measure
    settings, rule = run.settings(), one_rule(run)
    effort = replace(run.effort, trials=run.trials or FIRST_TRIALS)
    if run.request.best_buy and target is None:
        found = find_best_buy(rule, vary.split(",") if vary else (), settings, effort, measure)
    elif run.request.best_buy or vary is None or target is None:
        raise OddsmithError(
            say("solve needs --for and --target, as in --for wm=-6..6 --target 75%, or else --best-buy")
        )
    else:
        searched = settings_of([vary]) if "=" in vary else vary
        found = find_solution(rule, searched, _goal(run, target, settings), settings, effort, measure)
    fields = ("solution", "value", "reached", "clear", "neighbours", "message")
    document = {name: getattr(found, name) for name in fields} | found._account
    return Answer(found._listings, lambda: found.table, lambda: document, lambda: found._shown.notes)


def strategy(run: Run) -> Answer:
    run.expect([*TABLES, *PICTURES])
    settings, rule = run.settings(), one_rule(run)
    found = find_strategy(rule, settings, run.effort, settings_of(run.request.where))

    def figure() -> "Figure":
        from oddsmith.output.strategy_plots import strategy_figure

        return strategy_figure(found)

    return Answer(found._listings, found.to_frame, found.record, found.account, figure, needs_seed=False)


def verify(run: Run) -> Answer:
    run.expect(TABLES)
    found = targets.verify(run.request.names[0], edition=run.edition, **run.how)
    return Answer(
        found._listings,
        found.to_frame,
        lambda: {"passed": found.passed, "targets": found.to_frame()},
        met=found.passed,
    )
