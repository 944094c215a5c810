"""The processes that answer. One that hangs, crashes or is no longer waited for is ended and replaced."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from oddsmith.errors import OddsmithError
from oddsmith.text.language import count, say

MAX_SECONDS = 120
MAX_GIGABYTES = 4
MOST_WORKERS = 6
_KEPT_READY = 2
# A question that is overtaken by the next key may still finish, which is cheaper than a new worker.
_SECONDS_OF_GRACE = 0.4
_WORK = "oddsmith.web.work"
_END = b""


def _context() -> Any:
    """Where processes can be forked from one that has the libraries loaded, a new worker costs no time."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    os.environ["PYTHONSAFEPATH"] = "1"  # or a user's random.py in this folder would be loaded as Python's
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["oddsmith.web.warm"])
    return context


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def _serve(connection: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # the user's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_GIGABYTES << 30,) * 2)
    work = import_module(_WORK)
    with suppress(EOFError, OSError):
        while True:
            work.answer(*connection.recv(), connection.send_bytes)
            connection.send_bytes(_END)


class _Worker:
    def __init__(self, context: Any) -> None:
        self.connection, its_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(its_end,), daemon=True)
        self.process.start()
        its_end.close()

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


class Workers:
    def __init__(self) -> None:
        self._context, self._idle = _context(), list[_Worker]()
        self._lock, self.closed = threading.Lock(), threading.Event()

    def get_ready(self) -> None:
        while len(self._idle) < _KEPT_READY and not self.closed.is_set():
            with self._lock:
                self._idle.insert(0, _Worker(self._context))

    def _take(self) -> _Worker:
        """The one that worked last, whose caches are the warmest."""
        with self._lock:
            while self._idle:
                if (worker := self._idle.pop()).process.is_alive():
                    return worker
                worker.end()
            return _Worker(self._context)

    def ask(self, job: tuple[Any, ...], hear: Callable[[bytes], None], abandoned: threading.Event) -> None:
        """Blocks until `hear` has had every line of the answer."""
        if abandoned.is_set() or self.closed.is_set():
            return
        worker, finished = self._take(), False
        deadline = time.monotonic() + MAX_SECONDS
        try:
            worker.connection.send(job)
            while time.monotonic() < deadline and not self.closed.is_set():
                if abandoned.is_set():
                    deadline = min(deadline, time.monotonic() + _SECONDS_OF_GRACE)
                if worker.connection.poll(0.05):
                    if finished := (line := worker.connection.recv_bytes()) == _END:
                        return
                    hear(line)
        except (EOFError, OSError):
            raise OddsmithError(
                say("The calculation crashed. If it runs a house rule, the fault is probably there.")
            ) from None
        finally:
            if finished:
                self._idle.append(worker)
            else:
                worker.end()
                self.get_ready()
        if not self.closed.is_set():
            raise OddsmithError(
                say(
                    "Stopped at the app's limit of {seconds} seconds. A rule may be in a loop that never "
                    "ends. If it only needs longer, ask for less, or use the command, "
                    "which has no such limit.",
                    seconds=count(MAX_SECONDS),
                )
            )

    def close(self) -> None:
        self.closed.set()
        with self._lock:
            while self._idle:
                self._idle.pop().end()
