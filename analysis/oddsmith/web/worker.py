"""What goes on inside a worker: it loads the libraries, says that it is ready, and answers questions.

The server sends a `Job`, and `DROP` if nobody waits for its answer any more. The worker sends pairs of a
`Sent` and its content.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from enum import Enum, auto
from typing import Any

from oddsmith.web.watching import ReadFiles

MAX_GIGABYTES = 4
DROP = None
Job = tuple[Any, str, tuple[str, ...]]  # the question, the language and the house-rule files


class Sent(Enum):
    READY = auto()  # for the next job
    LINE = auto()  # of the answer
    READ = auto()  # a user's file that the answer depends on


class _Dropped(BaseException):
    """No `Exception`, so that nothing on the way takes it for a fault of the rule."""


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def _warm_up() -> None:
    """Answer a few questions unasked, which imports what the first real ones would wait for."""
    from oddsmith.web.questions import Contents, DiceOdds, Screen
    from oddsmith.web.work import answer

    dice = DiceOdds(ask="dice", expressions=["d4", "d6"], screen=Screen(width=400, dark=False))
    for question in (dice, Contents(ask="contents")):
        answer(question, "en", (), lambda line: None)
    gc.freeze()  # no collection need go through the libraries again


def serve(connection: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # the user's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_GIGABYTES << 30,) * 2)
    _warm_up()
    from oddsmith.web.work import answer

    one_at_a_time = threading.Lock()  # a rule may open files in threads of its own

    def send(kind: Sent, content: Any = None) -> None:
        with one_at_a_time:
            connection.send((kind, content))

    def send_line(line: bytes) -> None:
        """Long work reports its progress several times a second, so this is where it is broken off."""
        if connection.poll():
            raise _Dropped
        send(Sent.LINE, line)

    read_files = ReadFiles(lambda *read: send(Sent.READ, read))
    with suppress(EOFError, OSError):
        while True:
            send(Sent.READY)
            while (job := connection.recv()) is DROP:
                pass
            question, lang, files = job
            with suppress(_Dropped), read_files.noted(enabled=bool(files)):
                answer(question, lang, files, send_line)
