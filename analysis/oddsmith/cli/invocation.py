"""One run of a command: its effort, its language, and where its answer goes."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from oddsmith.cli import terminal
from oddsmith.cli.options import Shared
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError, quoted
from oddsmith.inputs.files import writing_to
from oddsmith.inputs.names import notation_in
from oddsmith.output import export
from oddsmith.output.csv_text import csv_pieces
from oddsmith.output.files import check_writable, write_whole
from oddsmith.output.workbooks import as_xlsx
from oddsmith.text import language
from oddsmith.text.listings import Listing, wrapped
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from oddsmith.inputs.editions import Edition

TABLES = ("text", "csv", "json", "markdown", "xlsx")
PICTURES = ("png", "svg", "pdf")
_ENDINGS = {"txt": "text", "md": "markdown", "htm": "html"}
_SECONDS_TO_CONNECT = 5
_running: "ContextVar[Invocation | None]" = ContextVar("invocation", default=None)


@dataclass(frozen=True)
class Answer:
    """A command's result in every form. Only the one that is asked for gets made."""

    listings: Callable[[], Sequence[Listing]]
    frame: Callable[[], "pd.DataFrame"]
    document: Callable[[], Mapping[str, Any]]
    notes: Callable[[], Sequence[str]] = list
    figure: Callable[[], "Figure"] | None = None
    more_sheets: Callable[[], Mapping[str, "pd.DataFrame"]] = field(default=dict)
    pieces: Callable[[], Iterable["pd.DataFrame"]] | None = None  # of a frame that may be too large to hold


def chosen_edition() -> "Edition | None":
    """That of the command now running."""
    return run.edition if (run := _running.get()) else None


def chosen_system() -> str | None:
    """What the command now running has after --rules."""
    return run.options.rules if (run := _running.get()) else None


class Invocation:
    def __init__(self, options: Shared) -> None:
        self.options, self._stack, self._bar = options, ExitStack(), ExitStack()
        self.format = "text"

    def __enter__(self) -> Self:
        self._stack.enter_context(language.speaking(self.options.lang))
        self._stack.enter_context(notation_in(self.options.dialect))
        self._stack.enter_context(writing_to(self.options.output))
        self._stack.callback(_running.reset, _running.set(self))
        self._stack.enter_context(self._bar).enter_context(terminal.progress_bar())
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def edition(self) -> "Edition | None":
        if self.options.edition is None:
            return None
        from oddsmith.inputs.editions import load_edition

        return load_edition(self.options.edition)

    @property
    def trials(self) -> int | None:
        """`1e6` and `1_000_000` are fine. `100.000` is not, since it could mean either."""
        if (text := self.options.trials) is None:
            return None
        if not re.fullmatch(r"[0-9]{1,15}(_[0-9]{3}){0,4}|[0-9](\.[0-9])?[eE][0-9]{1,2}", text):
            raise OddsmithError(
                f"trials must be a whole number, 1 or more, such as 100000 or 1e6, not {quoted(text)}"
            )
        return round(float(text))

    @cached_property
    def executor(self) -> Any:
        if (address := self.options.scheduler) is None:
            return None
        try:
            from distributed import Client
        except ImportError:
            raise OddsmithError(
                '--scheduler needs the extra oddsmith[dask]; install it with pip install ".[dask]"'
            ) from None
        try:
            client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError):
            raise OddsmithError(
                f"no Dask scheduler answers at {quoted(address)}; start one with `dask scheduler`"
            ) from None
        self._stack.callback(client.close)
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except Exception:  # the class of its time-out differs between versions
            raise OddsmithError(
                f"the scheduler at {quoted(address)} has no worker; start one with `dask worker`"
            ) from None
        return client

    @property
    def how(self) -> dict[str, Any]:
        """The options as the library's functions take them."""
        names = ("method", "seed", "precision", "jobs")
        return {name: getattr(self.options, name) for name in names} | {
            "trials": self.trials,
            "executor": self.executor,
        }

    @cached_property
    def effort(self) -> Effort:
        return Effort.checked(**self.how)

    def expect(self, formats: Sequence[str]) -> None:
        """Settle the format, and see that the output can be written, before any work."""
        asked, output = self.options.format, self.options.output
        if asked is not None and (asked := _ENDINGS.get(asked, asked)) not in formats:
            raise unknown("format", asked, formats)
        self.format = asked or formats[0]
        if output is None:
            if self.format not in TABLES[:4]:
                raise OddsmithError(f"name the file to write, as in -o odds.{self.format}")
            return
        ending = Path(output).suffix.lower().lstrip(".")
        if (implied := _ENDINGS.get(ending, ending)) in formats:
            if asked not in (None, implied):
                raise OddsmithError(f"--format {asked} does not fit the file {output}")
            self.format = implied
        elif ending and (asked is None or implied in (*TABLES, *PICTURES)):
            short = {"text": "txt", "markdown": "md"}
            raise unknown(
                "file ending", f".{ending}", [f".{short.get(each, each)}" for each in formats], output
            )
        check_writable(output)

    def deliver(self, answer: Answer) -> None:
        content: str | bytes | Iterable[bytes]
        if self.format in PICTURES:
            from oddsmith.output.figures import rendered

            assert answer.figure is not None
            with language.speaking(None, in_print=True):
                content = rendered(answer.figure(), self.format)
        elif self.format == "json":
            content = export.as_json(answer.document())
        elif self.format == "csv":
            content = csv_pieces(
                answer.pieces() if answer.pieces else [answer.frame()], language.current() == "de"
            )
        elif self.format == "xlsx":
            content = as_xlsx({"oddsmith": answer.frame(), **answer.more_sheets()}, answer.notes())
        else:
            content = "\n\n".join(
                each.text() if self.format == "text" else each.markdown() for each in answer.listings()
            )
        self.write(content)
        if self.format in (
            "csv",
            "json",
        ):  # a CSV has no room for the seed and readings; JSON only lacks the warnings
            for note in answer.notes():
                if self.format == "csv" or note.startswith(language.say("Unresolved")):
                    terminal.tell(wrapped(note, hanging="  "))

    def finish(self) -> None:
        """Take the progress bar away, before anything else is printed."""
        self._bar.close()

    def write(self, content: str | bytes | Iterable[bytes]) -> None:
        self.finish()
        if self.options.output is None:
            for piece in [content] if isinstance(content, str | bytes) else content:
                terminal.show(piece)
        else:
            write_whole(
                self.options.output,
                f"{content}\n".encode(errors="replace") if isinstance(content, str) else content,
            )
