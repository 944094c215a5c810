"""Reading TOML that has a format version. What tomllib and pydantic find wrong is put in our own words."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from oddsmith.errors import OddsmithError, located, quoted
from oddsmith.inputs.files import decoded, read_bytes
from oddsmith.inputs.words import values_of
from oddsmith.text.language import say, word
from oddsmith.text.spelling import unknown

FORMAT = 1


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


Model = TypeVar("Model", bound=Strict)


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `Oger.lp = 9` as a table within a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, str) and "{" not in value:  # a recipe fills its blanks first
            yield prefix + key, values_of(key, value)
        else:
            yield prefix + key, value


def _as_settings(table: Any) -> Any:
    return dict(_flattened(table)) if isinstance(table, dict) else table


# A number, a list, or a word as on the command line, such as "1..12".
Settings = Annotated[dict[str, Any], BeforeValidator(_as_settings)]
Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    text = decoded(read_bytes(path), path)
    # Indents and gaps pasted from a web page or a word processor hold no-break spaces.
    text = re.sub(r"(?m)^[^\"'\n]*", lambda plain: plain[0].replace("\xa0", " "), text)
    with located(str(path)):
        try:
            document = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise OddsmithError(_syntax_fault(str(error), text)) from None
        except (RecursionError, ValueError):
            raise OddsmithError(
                say("is not valid TOML: it is nested too deeply, or has a huge number")
            ) from None
        _check_format(document.pop("format", None))
    return document


def _check_format(version: Any) -> None:
    line = f"format = {FORMAT}"
    if version is None:
        raise OddsmithError(say("needs the line '{line}' at the top", line=line))
    if version == str(FORMAT):
        raise OddsmithError(say("write numbers without quotation marks, as in '{line}'", line=line))
    if type(version) is not int or version != FORMAT:
        raise OddsmithError(
            say("has format {found}, and this oddsmith reads format {ours}", found=repr(version), ours=FORMAT)
        )


def _syntax_fault(message: str, text: str) -> str:
    """tomllib tells the cause and the line only in its English message."""
    lines = text.rstrip().split("\n")
    found = re.search(r"at line (\d+)", message)
    number = min(int(found[1]), len(lines)) if found else len(lines)
    line = lines[number - 1]
    if re.search(r"(^|=)\s*[“„”‘‚]", line):
        cause = say("use straight quotation marks")
    elif re.search(r"=\s*[-+]?\d+,\d+\s*(#|$)", line):
        cause = say("write decimals with a point, and several values in [brackets]")
    elif re.match("Cannot|Duplicate", message):
        cause = say("this is there twice; keep one")
    elif re.match("Unescaped|Invalid hex|Escaped", message):
        cause = say("write / in place of a backslash, or use 'single quotation marks'")
    elif re.match("""Unterminated|Illegal character '.n|Expected "'""", message):
        cause = say("a quotation mark is never closed")
    elif re.match(r"Unclosed|Expected '\]", message):
        cause = say("a closing bracket or a comma is missing")
    else:
        cause = say(
            'write key = value, with "quotation marks" around text and around keys with spaces or umlauts'
        )
    return say(
        "is not valid TOML at line {number}, {line}: {cause}", number=number, line=quoted(line), cause=cause
    )


def validated(model: type[Model], table: Any, place: str) -> Model:
    """Unknown keys are errors. A validator of our own raises OddsmithError, whose message is kept."""
    with located(place):
        try:
            return model.model_validate(table)
        except RecursionError:
            raise OddsmithError(
                say("is not valid TOML: it is nested too deeply, or has a huge number")
            ) from None
        except ValidationError as error:
            # A misspelt key also leaves the right one missing, and is the more useful of the two.
            fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        *within, last = [str(part + 1) if isinstance(part, int) else part for part in fault["loc"]] or [""]
        key = " ".join([*within, last])
        if fault["type"] == "extra_forbidden":
            inner = _model_in(model.model_fields[within[0]].annotation) if within else model
            raise unknown("key", last, inner.model_fields, " ".join(within))
        if fault["type"] == "missing":
            raise OddsmithError(say("needs the key '{key}'", key=key))
        cause = _value_fault(fault["type"], quoted(fault["input"]), fault.get("ctx", {}))
        raise OddsmithError(f"{key}: {cause}" if key else cause)


def _model_in(annotation: Any) -> Any:
    """The model of a table, or of a list of tables."""
    return _model_in(get_args(annotation)[0]) if get_args(annotation) else annotation


def _value_fault(kind: str, value: str, context: Mapping[str, Any]) -> str:
    match kind:
        case "value_error":
            return str(context["error"])
        case "int_type":
            return say("must be a whole number, without quotation marks, not {value}", value=value)
        case "float_type" | "finite_number":
            return say("must be a number, without quotation marks, not {value}", value=value)
        case "bool_type":
            return say("must be true or false, without quotation marks, not {value}", value=value)
        case "string_type":
            return say("must be text in quotation marks, not {value}", value=value)
        case "list_type":
            return say("must be a list, or tables under [[double brackets]], not {value}", value=value)
        case "dict_type" | "model_type":
            return say("must be a table of keys and values, not {value}", value=value)
        case "literal_error":
            options = context["expected"].replace("' or '", "', '")
            return say("must be one of {options}, not {value}", options=options, value=value)
        case "greater_than_equal":
            return say("must be at least {least}, not {value}", least=word(context["ge"]), value=value)
        case "less_than_equal":
            return say("must be at most {most}, not {value}", most=word(context["le"]), value=value)
        case "too_short" | "string_too_short":
            return say("must not be empty")
        case "too_long":
            return say("has more than the limit of {limit} entries", limit=context["max_length"])
    return say("cannot be {value}", value=value)


def entry_place(path: str | os.PathLike[str], kind: str, number: int, table: Any) -> str:
    name = (table.get("name") or table.get("title")) if isinstance(table, dict) else None
    return f"{path}, {kind} {number}" + (f" ({quoted(name)})" if name else "")


def folder_of(path: str | os.PathLike[str]) -> Path:
    """Paths in a file are taken from the file's own folder."""
    return Path(path).expanduser().parent
