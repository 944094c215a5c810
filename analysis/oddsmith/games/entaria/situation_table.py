"""The rulebook's table of situations."""

import csv
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from oddsmith import OddsmithError, Rule
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown


@dataclass(frozen=True)
class Situation:
    """Which attribute is rolled, against which if any, and the rule that gives the odds."""

    german: str
    english: str
    attribute: str
    against: str | None
    literacy: bool
    rule: Rule


def situations() -> list[Situation]:
    game = import_module(__package__)
    with Path(__file__).with_name("situations.csv").open(encoding="utf-8", newline="") as file:
        return [
            Situation(german, english, attribute, against or None, literacy == "yes", getattr(game, rule))
            for german, english, attribute, against, literacy, rule in list(csv.reader(file))[1:]
        ]


def _plain(name: str) -> str:
    """Letters only, umlauts spelt out, and the rulebook's `Glückspiel` the same as `Glücksspiel`."""
    spelt = name.casefold().translate(str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"}))
    return re.sub(r"ss+", "s", re.sub(r"[\W_]", "", spelt))


def situation(name: str) -> Situation:
    """Look a situation up by its German or English name: `situation("Schleichen").rule(7, 6).exact()`."""
    known = {spelling: each for each in situations() for spelling in (each.german, each.english)}
    if whole := [each for spelling, each in known.items() if _plain(spelling) == _plain(name)]:
        return whole[0]
    partly = [spelling for spelling in known if _plain(name) in map(_plain, spelling.split(":"))]
    if len(partly) > 1:
        raise OddsmithError(
            say(
                "the situation '{name}' could be any of {options}",
                name=name,
                options=", ".join(map(repr, partly)),
            )
        )
    if not partly:
        raise unknown("situation", name, known)
    return known[partly[0]]
