"""How long work reports its progress, without knowing who is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

_Value = TypeVar("_Value")
Watcher = Callable[[str, float], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def announce(activity: str, share_done: float) -> None:
    if watcher := _watcher.get():
        watcher(activity, share_done)


def as_part(task: Callable[[], _Value], share_before: float, share: float) -> _Value:
    """Run a task that is that `share` of the work, so that what it announces counts for so much."""
    if (outer := _watcher.get()) is None:
        return task()
    with watching(lambda activity, done: outer(activity, share_before + share * done)):
        return task()


@contextmanager
def leading(activity: str) -> Iterator[None]:
    """A job of many parts. Only its own announcements move the share; theirs show that it is still alive."""
    outer, latest = _watcher.get(), 0.0

    def watcher(announced: str, share_done: float) -> None:
        nonlocal latest
        latest = max(latest, min(share_done, 1)) if announced == activity else latest
        if outer:
            outer(activity, latest)

    with watching(watcher):
        yield
