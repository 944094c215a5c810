"""The wording that the tools share: of values, of sentences, and of how numbers were obtained."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from oddsmith.engine import Roll
from oddsmith.text import language
from oddsmith.text.counts import circumstances
from oddsmith.text.language import say
from oddsmith.text.notes import simulation_note


def plain(value: Any) -> Any:
    """As it can be typed, and saved as JSON."""
    return repr(value) if isinstance(value, Roll) else value


def plain_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: plain(value) for name, value in settings.items()}


def typed(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items())


def spelt(value: Any) -> str:
    """A value as one would type it, the same for `1d10`, `W10` and `d(10)`."""
    text = re.sub(r"(?<![^\W\d])[dDwW](?=[0-9%{])", "d", str(plain(value)))
    return re.sub(r"(?<![\w.])1d(?=[0-9%{])", "d", text)


def in_words(value: Any) -> str:
    return language.field_value(spelt(value) if isinstance(value, str | Roll) else value)


def in_quotes(text: str) -> str:
    return say("“{word}”", word=text)


def what(measure: str, event: bool) -> str:
    name = language.term(measure)
    return say("the chance of “{name}”", name=name) if event else say("the average for “{name}”", name=name)


def held(context: Mapping[str, Any]) -> str:
    """The values that the other parameters had, to go before a sentence's full stop."""
    return f" ({say('with {settings}', settings=circumstances(plain_settings(context)))})" if context else ""


def sentences(*parts: str) -> str:
    """Each with a capital and a full stop. Empty ones are left out."""
    return " ".join(language.capitalised(part).removesuffix(".") + "." for part in parts if part)


def too_close(other: str) -> str:
    return say("It is too close to call against {other}.", other=other)


def method_note(trials: Collection[int], seed: int | None) -> str:
    """`trials` are those of the figures that were simulated."""
    return simulation_note(min(trials), max(trials), seed) if trials else say("Exact.")
