"""Telling a command's words apart: what is to be looked at, and its settings."""

import re
from collections.abc import Sequence
from pathlib import Path

from oddsmith.cli.options import Shared
from oddsmith.errors import OddsmithError
from oddsmith.inputs.files import is_roster
from oddsmith.inputs.words import is_setting
from oddsmith.text.language import say
from oddsmith.text.spelling import nearest

# In notation, d6=6 is a comparison.
_SETTING_BESIDE_NOTATION = re.compile(r"(?![dDwW][0-9%]|[dD][fF]=)[^\W\d]\w*=(?!=)")


def names_and_settings(command: str, words: Sequence[str]) -> tuple[list[str], list[str]]:
    if command == "odds":
        _refuse_options(words)
        settings = [word for word in words if _SETTING_BESIDE_NOTATION.match(word)]
    elif "=" in words:
        raise OddsmithError(say("write a setting as name=value, without spaces"))
    else:
        settings = [w for w in words if is_setting(w) and not (is_roster(w) and Path(w).is_file())]
    return [word for word in words if word not in settings], settings


def _refuse_options(words: Sequence[str]) -> None:
    """Unknown ones are let through to `odds`, since notation may start with a minus sign."""
    for word in words:
        if re.match(r"--[a-zA-Z]{3}", word):
            option = word.partition("=")[0]
            message = say("unknown option '{option}'.", option=option)
            if close := nearest(option, [f"--{name}" for name in Shared.__annotations__]):
                message += " " + say("Did you mean '{name}'?", name=close)
            raise OddsmithError(message)
