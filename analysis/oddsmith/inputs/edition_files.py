"""Writing an edition's file."""

import json
import os
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from oddsmith.engine import Choice, Roll
from oddsmith.engine.rules.parameters import Parameter
from oddsmith.errors import OddsmithError
from oddsmith.inputs import names
from oddsmith.inputs.editions import Edition, ReadBy, book_of, read_by
from oddsmith.inputs.toml_files import FORMAT
from oddsmith.text import language
from oddsmith.text.language import say

_WIDTH = 100


def edition_text(
    edition: Edition,
    path: str | os.PathLike[str] | None = None,
    explained: bool = False,
    whole_paths: bool = False,
) -> str:
    """The TOML for a file at `path`. If `explained`, it has every constant and reading, with its meaning.

    With `whole_paths`, it finds its house rules from whatever folder it is saved in.
    """
    folder = None if whole_paths else _folder(path)
    game = edition.game if edition.game in names.game_names() else _relative(edition.game, folder)
    lines = [f"format = {FORMAT}", _line("game", game)]
    if edition.name or explained:
        lines.append(_line("name", edition.name or say("My edition")))
    lines += ["", "[settings]"]
    lines += _explained(edition) if explained else [_line(*each) for each in edition.settings.items()]
    if explained:
        comment = _comment(say("A house rule takes the place of a rule, also where other rules call it."))
        lines += ["", *comment, "[rules]"]
    elif edition.replaced:
        lines += ["", "[rules]"]
    lines += [_line(short, _source(edition, short, folder)) for short in edition.replaced]
    if explained and not edition.replaced and (short := next(iter(names.rules_by_name(edition)), "")):
        lines.append("# " + _line(short, f"house.py:{short}"))
    return "\n".join(lines) + "\n"


def with_edition(toml: str, edition_file: str, path: str | None) -> str:
    """A recipe's text for a file at `path`, with a line that names the edition."""
    line = _line("edition", _relative(edition_file, _folder(path)))
    return toml.replace(f"format = {FORMAT}\n", f"format = {FORMAT}\n{line}\n", 1)


def _folder(path: str | os.PathLike[str] | None) -> Path:
    return Path(path).expanduser().resolve().parent if path else Path.cwd()


def _relative(file: str, folder: Path | None) -> str:
    if not Path(file).is_file():
        raise OddsmithError(
            say("{file}: an edition can be saved only if its house rules are in a file", file=file)
        )
    if folder is None:
        return Path(file).resolve().as_posix()
    try:
        return Path(os.path.relpath(Path(file).resolve(), folder)).as_posix()
    except ValueError:  # it is on another drive
        return Path(file).resolve().as_posix()


def _source(edition: Edition, short: str, folder: Path | None) -> str:
    source, function = edition.replaced[short], names.rules_by_name(edition)[short].function
    if function.__module__.startswith("oddsmith."):
        return source
    name = source.rpartition(".py:")[2] if ".py:" in source else function.__name__
    return f"{_relative(function.__code__.co_filename, folder)}:{name}"


def _line(key: str, value: Any) -> str:
    def written(each: Any) -> str:
        each = each.item() if hasattr(each, "item") else each
        if isinstance(each, list | tuple):
            return f"[{', '.join(map(written, each))}]"
        if isinstance(each, Roll):
            each = int(repr(each)) if repr(each).isdigit() else repr(each)
        return json.dumps(each, ensure_ascii=False)

    return f"{key if key.isascii() and key.isidentifier() else written(key)} = {written(value)}"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent="# ", subsequent_indent="# ")


def _can_be_typed(parameter: Parameter) -> bool:
    try:
        typed = str(parameter.default) if parameter.is_dice else parameter.default
        parameter.kind.convert(parameter.name, typed)
    except OddsmithError:
        return False
    return not parameter.required and parameter.default is not None


def _explanation(parameter: Parameter, readers: list[str]) -> str:
    kind = parameter.kind
    parts = [language.translated(getattr(kind, "meaning", ""))]
    if isinstance(kind, Choice):
        parts.append(say("One of: {options}.", options=kind.described()))
    parts.append(say("Read by {rules}.", rules=", ".join(readers)))
    return " ".join(filter(None, parts))


def _groups(read: ReadBy) -> dict[str, list[str]]:
    """The settings that are worth showing, under their headings."""
    constants, readings, others = [], [], []
    for name, ((_, first), *more) in read.items():
        if first.is_constant:
            constants.append(name)
        elif first.is_reading:
            readings.append(name)
        elif more and isinstance(first.kind, Choice):
            others.append(name)
    return {
        say("Constants: the numbers and dice that the rulebook fixes."): constants,
        say("Readings: the points that the rulebook leaves open."): readings,
        say("Parameters: to give one another default, take away its #."): others,
    }


def _explained(edition: Edition) -> Iterator[str]:
    """A plain parameter is left as a comment, and so is a name whose value differs between rules."""
    book = book_of(edition)
    read, left = read_by(names.rules_by_name(book), book), dict(edition.settings)
    yield from _comment(say("Change what you like, and delete the rest: what is left out is as in the book."))
    for heading, group in _groups(read).items():
        lines, told = [], ""
        for name in group:
            first = read[name][0][1]
            if name not in left and not _can_be_typed(first):
                continue
            explanation = _explanation(first, list(dict.fromkeys(reader for reader, _ in read[name])))
            if explanation != told or not first.entry_of:  # a table's entries share theirs
                lines += ["", *_comment(explanation)]
            told = explanation
            is_one = first.is_of_the_game and all(each.is_default(first.default) for _, each in read[name])
            mark = "" if name in left or is_one else "# "
            lines.append(mark + _line(name, left.pop(name, first.default)))
        if lines:
            yield from ("", f"# --- {heading}", *lines)
    yield ""
    yield from _comment(say('For one rule alone, put its name in front, as in "rule.setting" = value.'))
    yield from (_line(*each) for each in left.items())
