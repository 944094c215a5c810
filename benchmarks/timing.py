"""Timing a call in a process of its own, so that no cache survives from one timing to the next."""

import multiprocessing
import subprocess
import sys
import time
import tracemalloc
from dataclasses import dataclass
from typing import Any

import psutil


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: Any = None
    finished: bool = True


def clear_caches():
    for name, module in list(sys.modules.items()):
        if name.startswith(("oddsmith", "icepool", "dyce")):
            for member, value in list(vars(module).items()):
                # The compiled grammar belongs to start-up, like an import.
                if member != "_parser" and callable(getattr(type(value), "cache_clear", None)):
                    value.cache_clear()
                elif name.startswith("icepool.evaluator") and "_cache" in getattr(value, "__dict__", ()):
                    value._cache.clear()  # its evaluators remember every pool that they have seen


def _repeat(call, seconds, pipe):
    best, end = float("inf"), time.perf_counter() + seconds
    while best == float("inf") or time.perf_counter() < end:
        clear_caches()
        start = time.process_time()  # which other work on the machine changes least
        answer = call()
        best = min(best, time.process_time() - start)
    pipe.send(Timing(best, answer))


def best_of(call, seconds, limit=600.0):
    """The best of as many runs as fit into `seconds`. A call is given up past `limit` seconds."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=_repeat, args=(call, seconds, theirs))
    child.start()
    theirs.close()
    while not ours.poll(0.2) and sum(psutil.Process(child.pid).cpu_times()[:2]) < limit + seconds:
        pass
    timing = ours.recv() if ours.poll() else Timing(limit, finished=False)
    child.kill()
    child.join()
    return timing


def in_turns(calls, seconds):
    """The best timing of each call. They take turns, so that a busy spell of the machine hits them alike."""
    turns = []
    while not turns or (len(turns) < 6 and sum(t.seconds for turn in turns for t in turn) < 2 * seconds):
        turns.append([best_of(call, seconds / 4) for call in calls])
    return [min(timings, key=lambda timing: timing.seconds) for timings in zip(*turns, strict=True)]


def peak_megabytes(call):
    """The most that Python and NumPy held at once during the call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def command_seconds(arguments, repeats):
    def once():
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def require(agrees, what):
    if not agrees:
        raise SystemExit(f"the answers disagree: {what}")


def verdict(met):
    return "met" if met else "MISSED"


def duration(seconds):
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
