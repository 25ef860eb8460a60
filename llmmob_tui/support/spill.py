"""Keeps bulky bytes in unlinked temporary files, mapped so that they read as memory does.

Reasons and prompts are nine tenths of a run, and few of them are ever shown. They are copied, not
read from the results on demand, since a running job may rewrite those at any time.
"""

import mmap
import os
import weakref
from threading import Lock

_ARENA_SIZE = 1 << 27
_SMALLEST = 1 << 20


class _Arena(mmap.mmap):
    """A sparse file that is filled from its start. It goes with the last view of it."""

    descriptor: int
    used = 0
    owner = 0
    """A forked process must not write where its parent will."""

    @classmethod
    def create(cls) -> "_Arena":
        import tempfile

        with tempfile.TemporaryFile() as file:
            file.truncate(_ARENA_SIZE)
            arena = cls(file.fileno(), _ARENA_SIZE, access=mmap.ACCESS_READ)
            arena.descriptor, arena.owner = os.dup(file.fileno()), os.getpid()
        weakref.finalize(arena, os.close, arena.descriptor)
        return arena


_arenas: weakref.WeakSet[_Arena] = weakref.WeakSet()
_lock = Lock()


def spilled(data: memoryview) -> memoryview:
    """The same bytes on disk. Small ones stay where they are, as do all when the disk is full."""
    if not _SMALLEST <= len(data) <= _ARENA_SIZE or os.name != "posix":
        return data
    try:
        with _lock:
            ours = (arena for arena in _arenas if arena.owner == os.getpid())
            roomy = (arena for arena in ours if arena.used + len(data) <= _ARENA_SIZE)
            _arenas.add(arena := next(roomy, None) or _Arena.create())
            start, arena.used = arena.used, arena.used + len(data)
        if os.pwrite(arena.descriptor, data, start) < len(data):
            return data
    except OSError:
        return data
    return memoryview(arena)[start : start + len(data)]


def release() -> None:
    """Gives back the memory of the pages that were read. They are read again when needed."""
    with _lock:
        for arena in _arenas:
            arena.madvise(mmap.MADV_DONTNEED)
