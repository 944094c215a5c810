"""A question to oddsmith, in the words of its command line. Importing this costs nothing."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields

_FLAGS = {"output": "-o", "solve_for": "--for", "with_minor": "--all"}


@dataclass(frozen=True)
class Request:
    """`names` are rules, notation or files, and `settings` are `name=value`. The rest are its options."""

    command: str
    names: Sequence[str] = ()
    settings: Sequence[str] = ()

    rules: str | None = None
    edition: str | None = None
    dialect: str | None = None

    measure: Sequence[str] = ()
    given: Sequence[str] = ()
    distribution: str | None = None
    chance: str | None = None
    kind: str | None = None
    x: str | None = None
    advise: bool = False
    replay: bool = False
    plan: str | None = None
    with_minor: bool = False
    versus: Sequence[str] = ()
    solve_for: str | None = None
    target: str | None = None
    best_buy: bool = False
    where: Sequence[str] = ()
    vary: Sequence[str] = ()
    points: int | None = None
    buy: Sequence[str] = ()
    against: str | None = None
    keep_prices: bool = False
    win: str | None = None
    sheet: bool = False
    party: str | None = None
    name: str | None = None

    method: str = "auto"
    trials: str | None = None
    precision: float | None = None
    seed: int | None = None
    jobs: int = 1
    scheduler: str | None = None

    lang: str | None = None
    paper: str | None = None
    format: str | None = None
    output: str | None = None
    force: bool = False

    @property
    def one_measure(self) -> str | None:
        return self.measure[0] if self.measure else None

    def words(self) -> list[str]:
        """The arguments with which the command asks this."""
        words = [self.command, *self.names, *self.settings]
        for field in fields(self)[3:]:
            flag = _FLAGS.get(field.name, f"--{field.name.replace('_', '-')}")
            if (value := getattr(self, field.name)) == field.default:
                continue
            for each in value if isinstance(value, list | tuple) else [value]:
                words += [flag] if each is True else [flag, str(each)]
        return words

    def command_line(self) -> str:
        return " ".join(["oddsmith", *map(_quoted, self.words())])


def _quoted(word: str) -> str:
    quoted = shlex.quote(word)
    return f'"{word}"' if os.name == "nt" and quoted != word else quoted  # cmd knows no single quotes
