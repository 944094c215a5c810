"""The `oddsmith` command. Its modules import what a command needs only once that command runs."""

import gc
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from functools import cache

from oddsmith.cli import terminal, usage
from oddsmith.errors import OddsmithError, UnresolvedWarning
from oddsmith.signals import STOP_SIGNALS
from oddsmith.text.language import say, speaking

BAD_INPUT, INTERRUPTED = 2, 130
_SECONDS_TO_CLEAR_UP = 2


@cache
def _parser() -> Callable[..., int | None]:
    from typer.main import get_command

    from oddsmith.cli.app import app

    return get_command(app)


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    with speaking(usage.language_asked(arguments)):
        return _run(arguments)


def _run(arguments: Sequence[str]) -> int:
    terminal.tolerate_plain_encodings()
    try:
        # What is unresolved stands in the notes of every result.
        with warnings.catch_warnings(action="ignore", category=UnresolvedWarning):
            warnings.showwarning = terminal.warner()
            status = _parser()(list(arguments) or ["--help"], prog_name="oddsmith", standalone_mode=False)
        sys.stdout.flush()
    except OddsmithError as error:
        return _refused(str(error))
    except KeyboardInterrupt:
        return INTERRUPTED
    except MemoryError:
        return _refused(say("out of memory; narrow the ranges, or use --method simulate"))
    except OSError as error:
        terminal.give_up_on_output()
        if terminal.is_closed_pipe(error):
            return 0
        return _refused(say("cannot write the output: {cause}", cause=error.strerror))
    except Exception as error:
        # Typer's usage errors, whose class is not public in every version.
        if hasattr(error, "format_message"):
            return _refused(usage.reworded(error.format_message()))
        raise
    return status or 0


def _refused(message: str) -> int:
    print(f"oddsmith: {message}", file=sys.stderr)
    return BAD_INPUT


class _Stopper:
    """Turns a signal into an exit that unwinds, so that workers are ended and no half-written file stays."""

    def __init__(self) -> None:
        self.status = 0
        self._deaf_until = 0.0

    def __call__(self, number: int, _: object) -> None:
        if time.monotonic() >= self._deaf_until:  # a second signal must not break off the clearing up
            self.status, self._deaf_until = 128 + number, time.monotonic() + _SECONDS_TO_CLEAR_UP
            raise SystemExit(self.status)


def main() -> None:
    # Workers are new Pythons. They must not take a random.py in the current folder for the library's.
    os.environ["PYTHONSAFEPATH"] = "1"
    gc.set_threshold(10_000)  # or a twentieth of a long command goes into searching the libraries for garbage
    stopper = _Stopper()
    # One that is ignored, as under nohup, stays so.
    heeded = [each for each in STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
    for each in heeded:
        signal.signal(each, stopper)
    try:
        status = run(sys.argv[1:])
    except Exception:
        if not stopper.status:  # an import that is broken off can turn the exit into any error
            raise
    finally:
        for each in heeded:
            signal.signal(each, signal.SIG_IGN if stopper.status else signal.SIG_DFL)
    gc.freeze()  # Python's last collection would take a fifth of a short command's time
    sys.exit(stopper.status or status)
