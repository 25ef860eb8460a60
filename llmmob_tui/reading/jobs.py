"""Divides the reading of files into jobs for threads, and picks the reader for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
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
_LARGEST_WHOLE_FILE = 128 * MIB
"""A job cannot be cancelled, and reports no progress."""
_SMALLEST_JOB, _LARGEST_JOB, _MOST_CELL_BYTES = 8 * MIB, 30 * MIB, 12 * MIB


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


def _may_follow(last: Cells, cells: Cells) -> bool:
    """A checkpoint belongs to one file."""
    is_alike = cells.layout is not None and cells.layout is last.layout
    return is_alike and (cells.checkpoint and cells.paths) == (last.checkpoint and last.paths)


def _joined(reads: Iterable[_Read]) -> Iterator[_Read]:
    """Up to a size, since long texts are not worth a copy."""
    group, held = list[Cells](), 0
    for read in chain(reads, [None]):
        size = read.size if isinstance(read, Cells) else 0
        if group and not (
            isinstance(read, Cells)
            and _may_follow(group[-1], read)
            and held + size <= _MOST_CELL_BYTES
        ):
            yield group.pop(0).followed_by(group)
            group, held = [], 0
        if isinstance(read, Cells):
            group.append(read)
            held += size
        elif read:
            yield read


class Pass:
    """One reading of some of a run's files."""

    def __init__(self, request: Request, files: Sequence[File]) -> None:
        self._request = replace(request, neighbours=files)

    def results(self, wanted: dict[File, Checkpoint | None]) -> Iterator[list[ReadResult]]:
        """Of these files, each from its checkpoint on."""
        if all(file.format == "json" for file in wanted):
            # This is all Python, so threads would only fight over the interpreter lock.
            return map(self._score, self._jobs(wanted))
        return progress.in_threads(self._score, self._jobs(wanted))

    def _jobs(self, wanted: dict[File, Checkpoint | None]) -> Iterator[list[Iterable[_Read]]]:
        """Several blocks are scored together, since each array operation has a fixed cost.

        Jobs shrink toward the end, so that the threads finish together.
        """
        batch: list[Iterable[_Read]] = []
        held, total = 0, sum(file.size for file in wanted) or 1
        left = total
        progress.report("Reading", 0)
        for on_disk, weight, block in self._blocks(wanted, total):
            batch.append(block)
            held, left = held + weight, left - on_disk
            progress.report("Reading", 1 - left / total)
            fair_share = max(left // 4, _SMALLEST_JOB) if on_disk else _LARGEST_JOB
            if self._request.details or held >= min(fair_share, _LARGEST_JOB):
                yield batch
                batch, held = [], 0
        if batch:
            yield batch

    def _blocks(
        self, wanted: dict[File, Checkpoint | None], total: int
    ) -> Iterator[tuple[int, int, Iterable[_Read]]]:
        """Small files in groups and large ones in parts, each with its size on disk and its weight.

        A file's parts are found in order, on one thread, so shards are better read whole.
        The weight is about what it would take up as plain CSV, of which a score reads an eighth.
        """
        small: list[File] = []
        held, block_size = 0, self._request.block_size
        for file, resume in wanted.items():
            if file.size < BLOCK_SIZE and not (resume or file.is_packed):
                small.append(file)
                if (held := held + file.size) >= block_size or len(small) >= _MOST_FILES_AT_ONCE:
                    yield held, held, self._read_small(small)
                    small, held = [], 0
            elif file.size <= min(total // 4, _LARGEST_WHOLE_FILE) and not file.is_packed:
                yield file.size, file.size, self._read(file, resume)
            else:
                for count, read in enumerate(self._read(file, resume)):
                    on_disk = min(max(file.size - count * block_size, 0), block_size)
                    weight = 8 * read.size if isinstance(read, Cells) else block_size
                    yield on_disk, max(on_disk, weight), [read]
        if small:
            yield held, held, self._read_small(small)

    def _score(self, batch: list[Iterable[_Read]]) -> list[ReadResult]:
        found: list[ReadResult] = []
        details, schema = self._request.details, self._request.schema
        # Taking each block off the list frees its bytes once it has been read.
        blocks = (batch.pop(0) for _ in range(len(batch)))
        for read in _joined(flattened(chain.from_iterable(blocks))):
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
    most = (6 if details else 10) * MIB
    return max(BLOCK_SIZE, min(sum(file.size for file in files) // 32, most))
