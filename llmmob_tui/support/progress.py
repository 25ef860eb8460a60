"""Progress and cancellation for long work, without threading a callback through every call."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import TypeVar

Watcher = Callable[[str, float], None]
Item = TypeVar("Item")
Result = TypeVar("Result")

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
# Past four threads the interpreter lock is the limit, and each thread holds a block in memory.
_THREADS = min(_CORES or 1, 4)


class CancelledError(Exception):
    """Raised by a watcher to stop the work that reports to it."""


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Send this thread's reports to `watcher`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(activity: str, share_done: float) -> None:
    if watcher := _watcher.get():
        watcher(activity, share_done)


@contextmanager
def step(done: int, total: int) -> Iterator[None]:
    """Reports made inside count as one of `total` equal steps."""
    outer = _watcher.get() or (lambda activity, share: None)
    outer("Scoring", done / total)
    with watching(lambda activity, share: outer(activity, (done + share) / total)):
        yield


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map in order on a few threads, drawing `items` only just ahead of the results."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(_THREADS)
    pending: deque[Future[Result]] = deque()
    try:
        while first:
            pending.append(pool.submit(work, first.pop(0)))
        for item in rest:
            pending.append(pool.submit(work, item))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
