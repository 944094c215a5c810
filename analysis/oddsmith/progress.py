"""How long work reports its progress, without knowing who is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

_Value = TypeVar("_Value")
Watcher = Callable[[str, float], None]


@dataclass
class _Watch:
    watcher: Watcher
    latest: tuple[str, float] = ("Working out", 0.0)

    def __call__(self, activity: str, share_done: float) -> None:
        self.latest = activity, share_done
        self.watcher(activity, share_done)


_watcher: ContextVar[_Watch | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(_Watch(watcher))
    try:
        yield
    finally:
        _watcher.reset(token)


def announce(activity: str, share_done: float) -> None:
    if watcher := _watcher.get():
        watcher(activity, share_done)


def still_working() -> None:
    """For work that cannot know how far it has come. The watcher hears the latest again, and may stop it."""
    if watch := _watcher.get():
        watch(*watch.latest)


def as_part(task: Callable[[], _Value], share_before: float, share: float) -> _Value:
    """Run a task that is that `share` of the work, so that what it announces counts for so much."""
    if (outer := _watcher.get()) is None:
        return task()
    part = _Watch(lambda activity, done: outer(activity, share_before + share * done), (outer.latest[0], 0.0))
    token = _watcher.set(part)
    try:
        return task()
    finally:
        _watcher.reset(token)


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
