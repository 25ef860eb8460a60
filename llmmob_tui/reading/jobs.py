"""Divides the reading of files into jobs for threads, and picks the reader for each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple, cast

from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.cells import Cells, Checkpoint, Request, flattened
from llmmob_tui.reading.content import BLOCK_SIZE
from llmmob_tui.reading.files import File
from llmmob_tui.reading.formats import FORMATS, function
from llmmob_tui.reading.limits import MIB, DiskError, NotResultsError, UnreadableError
from llmmob_tui.reading.parts import Piece, make_pieces
from llmmob_tui.support import progress

_MOST_FILES_AT_ONCE = 1000
_SMALLEST_JOB, _LARGEST_JOB = 8 * MIB, 30 * MIB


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


def _kind(read: _Read) -> object:
    """Equal for cells that can be scored as one. A checkpoint belongs to one file."""
    if not isinstance(read, Cells):
        return object()
    return list(read.roles), list(read.extras), read.metadata, read.checkpoint and read.paths


def _joined(reads: Iterable[_Read]) -> list[_Read]:
    groups = (list(group) for _, group in groupby(reads, _kind))
    return [
        first.followed_by(cast("list[Cells]", rest)) if isinstance(first, Cells) else first
        for first, *rest in groups
    ]


class Pass:
    """One reading of some of a run's files."""

    def __init__(self, request: Request, files: Sequence[File]) -> None:
        self._request = replace(request, neighbours=files)

    def jobs(
        self, wanted: dict[File, Checkpoint | None]
    ) -> Iterator[Callable[[], list[ReadResult]]]:
        """Several blocks are scored together, since each array operation has a fixed cost.

        Jobs shrink toward the end, so that the threads finish together.
        """
        batch: list[Iterable[_Read]] = []
        held, total = 0, sum(file.size for file in wanted) or 1
        left, is_bulky = total, self._request.details
        progress.report("Reading", 0)
        for size, block in self._blocks(wanted):
            batch.append(block)
            held, left = held + size, left - size
            progress.report("Reading", 1 - left / total)
            if is_bulky or not size or held >= min(max(left // 4, _SMALLEST_JOB), _LARGEST_JOB):
                yield partial(self._score, batch)
                batch, held = [], 0
        if batch:
            yield partial(self._score, batch)

    def _blocks(
        self, wanted: dict[File, Checkpoint | None]
    ) -> Iterator[tuple[int, Iterable[_Read]]]:
        """Small files in groups and others in parts, each with about its size."""
        small: list[File] = []
        held, block_size = 0, self._request.block_size
        for file, resume in wanted.items():
            if file.size < BLOCK_SIZE and not (resume or file.is_packed):
                small.append(file)
                if (held := held + file.size) >= block_size or len(small) >= _MOST_FILES_AT_ONCE:
                    yield held, self._small_block(small)
                    small, held = [], 0
            else:
                for count, read in enumerate(self._read(file, resume)):
                    yield min(max(file.size - count * block_size, 0), block_size), [read]
        if small:
            yield held, self._small_block(small)

    def _small_block(self, files: Sequence[File]) -> Iterable[_Read]:
        # JSON documents are all Python, so threads would only fight over the interpreter lock.
        reading = self._read_small(files)
        return list(reading) if files[0].format == "json" else reading

    def _score(self, batch: list[Iterable[_Read]]) -> list[ReadResult]:
        found: list[ReadResult] = []
        details, schema = self._request.details, self._request.schema
        # Reading to the end first frees the bytes of the files.
        reads = _joined(flattened(chain.from_iterable(batch)))
        batch.clear()
        for read in reads:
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
        BLOCK_SIZE, min(sum(file.size for file in files) // 32, (6 if details else 10) * MIB)
    )
