"""Which attribute is the best buy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from oddsmith.balance.purchases import on_offer, purchases, raised_by
from oddsmith.balance.solving.solve import CLEAR, FIRST_TRIALS, STAGES, Solution
from oddsmith.balance.subjects import account, method_of, subjects_of
from oddsmith.balance.surfaces import SURE
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing


def best_buy(
    rule: Any,
    among: Sequence[str] = (),
    /,
    *,
    measure: str | None = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    lang: str | None = None,
    **settings: Any,
) -> Solution:
    """Where one more point moves a measure furthest: among the parameters named, or the rule's `bought`."""
    with language.speaking(lang):
        effort = Effort.checked(method, FIRST_TRIALS if trials is None else trials, seed)
        return find_best_buy(rule, among, settings, effort, measure)


def find_best_buy(
    rule: Any, among: Sequence[str], settings: Mapping[str, Any], effort: Effort, measure: str | None
) -> Solution:
    import pandas as pd

    for stage in range(STAGES + 1):
        (subject,) = subjects_of(rule, settings, replace(effort, trials=effort.trials * 4**stage))
        names = among or subject.rule.declared.bought or on_offer(subject)
        if len(names) < 2 or isinstance(names, str):
            raise OddsmithError(
                say("{rule}: name two or more parameters to choose among", rule=subject.rule.name)
            )
        if several := [name for name, values in subject.given.items() if len(values) > 1]:
            raise OddsmithError(say("{name} takes one value here", name=several[0]))
        name, event, start, options = purchases(subject, names, measure)
        best, second = options[:2]
        lead = abs(best.value - start.value) - abs(second.value - start.value)
        if clear := lead >= (best.noise + second.noise) * CLEAR / SURE:
            break
    figures = {"start": language.figure(start.value, event), "value": language.figure(best.value, event)}
    message = say(
        "The best buy is {best}: one point takes “{measure}” from {start} to {value}.",
        best=language.term(best.parameter),
        measure=language.term(name),
        **figures,
    )
    if not clear:
        message += " " + say(
            "It is too close to call against {other}.", other=language.term(second.parameter)
        )
    elif lead < 1e-9:
        message += " " + say("A point of {other} is worth as much.", other=language.term(second.parameter))
    rows = [
        {"parameter": each.parameter, "value": each.value, "low": each.low, "high": each.high}
        for each in options
    ]
    lines = [
        [
            language.settings(raised_by(subject, each.parameter)),
            language.figure(each.value, event),
            language.interval(each.low, each.high, event) * bool(each.noise),
        ]
        for each in options
    ]
    notes = account([subject])
    if centre := subject.at_centre():
        notes.insert(0, say("Starting from {settings}.", settings=language.settings(centre)))
    listing = Listing(message, ["", language.term(name), ""], lines, notes)
    how = {"measure": name, "rule": subject.rule.name, "readings": subject.readings, **method_of([subject])}
    solution = raised_by(subject, best.parameter)
    return Solution(solution, best.value, True, clear, rows[1:], message, pd.DataFrame(rows), listing, how)
