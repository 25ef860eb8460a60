"""Results kept between calls. Any failure here only costs the time to compute them again."""

import contextlib
import os
import time
from _blake2 import blake2b  # What hashlib hands out, without the 2 ms that OpenSSL takes to load.
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import MIB
from llmmob_tui.settings.folders import user_folder

MAX_BYTES = 128 * MIB
MAX_ENTRIES = 20_000
_DIGEST_SIZE = 16
_SUFFIX = ".entry"


def folder() -> Path:
    return user_folder("cache")


def _digest(*parts: bytes) -> bytes:
    return blake2b(b"\0".join(parts), digest_size=_DIGEST_SIZE).digest()


def _states(files: Iterable[File]) -> bytes:
    return ascii(list(map(tuple, files))).encode()


@cache
def _code_version() -> bytes:
    """The state of each source file, so that no edit or upgrade serves what older code computed."""
    package = os.path.dirname(os.path.dirname(__file__))
    sources = [os.path.join(package, "metrics.py")]
    layers = ("model", "settings", "reading", "analysis", "workspace")
    folders = [os.path.join(package, layer) for layer in layers]
    for folder in folders:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name != "__pycache__":
                    (folders if entry.is_dir() else sources).append(entry.path)
    return _digest(_states(File.at(path, ".py") for path in sorted(sources)))


class Entry:
    """One cached value. It is valid only for this code, and for `files` in exactly this state."""

    def __init__(self, subject: str, files: Sequence[File]) -> None:
        now = time.time_ns()
        self._settled = all(file.is_settled(now) for file in files)
        self._path = folder() / (_digest(ascii(subject).encode()).hex() + _SUFFIX)
        self._state = _digest(_code_version(), _states(files))
        self._files = files

    def get(self) -> bytes | None:
        try:
            stored = self._path.read_bytes()
        except OSError:
            return None
        value = stored[_DIGEST_SIZE:]
        return value if stored[:_DIGEST_SIZE] == _digest(self._state, value) else None

    def put(self, value: bytes) -> None:
        """Store `value`, unless a file changed while it was being computed."""
        if not self._settled or any(File.at(file.path) != file for file in self._files):
            return
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            # No lock is needed: a torn entry fails its digest.
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_NOFOLLOW", 0)
            with open(os.open(self._path, flags, 0o600), "wb") as entry:
                entry.write(_digest(self._state, value) + value)
            # Trimming lists the whole cache, so it is done about once in a tenth of a limit.
            draw = int.from_bytes(os.urandom(4)) / (1 << 32)
            if draw < 10 * max(len(value) / MAX_BYTES, 1 / MAX_ENTRIES):
                _trim()


def _entries() -> list[File]:
    with contextlib.suppress(OSError), os.scandir(folder()) as found:
        return [File.at(entry.path) for entry in found if entry.name.endswith(_SUFFIX)]
    return []


def _trim() -> None:
    total = 0
    for count, file in enumerate(sorted(_entries(), key=lambda file: -file.modified_ns)):
        total += file.size
        if total > MAX_BYTES or count >= MAX_ENTRIES:
            os.unlink(file.path)


def usage() -> tuple[int, int]:
    """The number of entries, and their bytes."""
    entries = _entries()
    return len(entries), sum(file.size for file in entries)


def clear() -> None:
    for file in _entries():
        Path(file.path).unlink(missing_ok=True)
