"""Typer's complaints about a command line, in the reader's language."""

import re
from collections.abc import Sequence

from oddsmith.text.language import LANGUAGES, current, say
from oddsmith.text.spelling import nearest


def language_asked(arguments: Sequence[str]) -> str | None:
    """Looked for ahead of Typer, whose complaints need it."""
    asked = re.findall(r"\0--lang[\0=](\w+)", "\0" + "\0".join(arguments))
    return asked[-1] if asked and asked[-1] in LANGUAGES else None


def reworded(complaint: str) -> str:
    if current() == "en":
        return complaint
    name = found[0].strip("'()") if (found := re.search(r"'[^']+'|--?[\w-]+|\([^s].*\)", complaint)) else ""
    ours = {
        "No such option": say("unknown option '{option}'.", option=name),
        "No such command": say("unknown command '{name}'.", name=name),
        "Missing": say("'{name}' is missing.", name=name),
        "requires an argument": say("'{name}' needs a value.", name=name),
        "does not take a value": say("'{name}' takes no value.", name=name),
        "Invalid value": say("'{name}' needs a number.", name=name),
        "unexpected extra": say("'{name}' is one word too many.", name=name),
    }
    message = next((text for sign, text in ours.items() if sign in complaint), complaint)
    offer = re.search(r"(?:Did you mean|Possible options)(.*)", complaint)
    if offer and (close := re.findall(r"--[\w-]+|(?<=')\w+(?=')", offer[1])):
        message += " " + say("Did you mean '{name}'?", name=nearest(name, close, 0))
    return message
