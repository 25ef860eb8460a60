"""Divides the reading of files into jobs for threads, and picks the reader for each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.cells import Cells, Checkpoint, Request, flattened
from llmmob_tui.reading.content import BLOCK_SIZE
from llmmob_tui.reading.files import File
from llmmob_tui.reading.formats import FORMATS, function
from llmmob_tui.reading.limits import MIB, DiskError, NotResultsError, UnreadableError
from llmmob_tui.reading.parts import Piece, make_pieces
from llmmob_tui.support import progress

_MOST_FILES_AT_ONCE = 1000


class Foreign(NamedTuple):
    """A file that holds something other than results."""

    path: str
    cause: str


ReadResult = Piece | Problem | Foreign
_Read = Cells | Problem | Foreign


def guarded(path: str, reading: Iterable[Cells | Problem], growing: bool) -> Iterator[_Read]:
    """One bad file must not hide the rest."""
    try:
        yield from reading
    except NotResultsError as error:
        yield Foreign(path, str(error))
    except UnreadableError as error:
        if not growing:
            yield Problem(path, error.line, str(error), is_transient=isinstance(error, DiskError))


class Pass:
    """One reading of some of a run's files."""

    def __init__(self, request: Request, files: Sequence[File]) -> None:
        self._request = replace(request, neighbours=files)

    def jobs(
        self, wanted: dict[File, Checkpoint | None]
    ) -> Iterator[Callable[[], list[ReadResult]]]:
        """Small files in groups, since each array operation has a fixed cost; others by blocks."""
        small: list[File] = []
        held, done, total = 0, 0, sum(file.size for file in wanted) or 1
        block_size = self._request.block_size
        for file, resume in wanted.items():
            progress.report("Reading", done / total)
            if file.size < BLOCK_SIZE and not (resume or file.is_packed):
                small.append(file)
                if (held := held + file.size) >= block_size or len(small) >= _MOST_FILES_AT_ONCE:
                    yield self._small_job(small)
                    small, held = [], 0
            else:
                for blocks, read in enumerate(self._read(file, resume)):
                    progress.report("Reading", (done + min(blocks * block_size, file.size)) / total)
                    yield partial(self._score, [read])
            done += file.size
        if small:
            yield self._small_job(small)

    def _small_job(self, files: Sequence[File]) -> Callable[[], list[ReadResult]]:
        if files[0].format == "json":
            # This is all Python, so threads would only fight over the interpreter lock.
            return partial(self._score, list(self._read_small(files)))
        return partial(self._score, self._read_small(files))

    def _score(self, reading: Iterable[_Read]) -> list[ReadResult]:
        found: list[ReadResult] = []
        details, schema = self._request.details, self._request.schema
        # Reading to the end first frees the bytes of the files.
        for read in list(flattened(reading)):
            found += make_pieces(read, details, schema) if isinstance(read, Cells) else [read]
        return found

    def _read(self, file: File, resume: Checkpoint | None = None) -> Iterator[_Read]:
        reading = function(FORMATS[file.format].read)(file, self._request, resume)
        return guarded(file.path, reading, file.path in self._request.growing)

    def _read_small(self, files: Sequence[File]) -> Iterator[_Read]:
        by_format: dict[str, list[File]] = {}
        for file in files:
            by_format.setdefault(file.format, []).append(file)
        for name, own in by_format.items():
            together = FORMATS[name].read_small
            for read in function(together)(own, self._request) if together else own:
                yield from self._read(read) if isinstance(read, File) else [read]


def block_size_for(files: Sequence[File], details: bool) -> int:
    """Larger blocks spread the fixed cost of each step, but take many times their size at work."""
    return max(
        BLOCK_SIZE, min(sum(file.size for file in files) // 32, (6 if details else 16) * MIB)
    )
