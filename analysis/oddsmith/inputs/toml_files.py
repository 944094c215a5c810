"""Reading TOML that has a format version, with errors that name the key."""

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
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " (use straight quotation marks)" if re.search(r"=\s*[“„”‘]", text) else ""
        raise OddsmithError(f"{path}: is not valid TOML: {error}{hint}") from None
    version = document.pop("format", None)
    if version is None:
        raise OddsmithError(f"{path}: needs the line 'format = {FORMAT}' at the top")
    if version == str(FORMAT):
        raise OddsmithError(f"{path}: write numbers without quotation marks, as in 'format = {FORMAT}'")
    if type(version) is not int or version != FORMAT:
        raise OddsmithError(f"{path}: has format {version!r}, and this oddsmith reads format {FORMAT}")
    return document


def validated(model: type[Model], table: Any, place: str) -> Model:
    """Unknown keys are errors."""
    with located(place):
        try:
            return model.model_validate(table)
        except ValidationError as error:
            # A misspelt key also leaves the right one missing, and is the more useful of the two.
            fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        *within, last = [str(part + 1) if isinstance(part, int) else part for part in fault["loc"]] or [""]
        key = " ".join([*within, last])
        if fault["type"] == "extra_forbidden":
            inner = get_args(model.model_fields[within[0]].annotation)[0] if within else model
            raise unknown("key", last, inner.model_fields, " ".join(within))
        if fault["type"] == "missing":
            raise OddsmithError(f"needs the key '{key}'")
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] != "value_error":
            cause = f"{cause[0].lower()}{cause[1:]}, not {quoted(fault['input'])}"
        raise OddsmithError(f"{key}: {cause}" if key else cause)


def entry_place(path: str | os.PathLike[str], kind: str, number: int, table: Any) -> str:
    name = table.get("name") or table.get("title") if isinstance(table, dict) else None
    return f"{path}, {kind} {number}" + (f" ({quoted(name)})" if name else "")


def folder_of(path: str | os.PathLike[str]) -> Path:
    """Paths in a file are taken from the file's own folder."""
    return Path(path).expanduser().parent
