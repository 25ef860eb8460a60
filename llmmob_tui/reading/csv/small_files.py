"""Reads many small CSV files as one block, since each array operation has a fixed cost."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from llmmob_tui.reading.cells import Cells, Request
from llmmob_tui.reading.content import read_into
from llmmob_tui.reading.csv.delimited import indexed_cells, plain_header
from llmmob_tui.reading.csv.dialect import Dialect
from llmmob_tui.reading.csv.header import LONGEST_HEADER
from llmmob_tui.reading.csv.scanning import index_cells
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import UnreadableError


class _Body(NamedTuple):
    """Where a file's rows lie in the block."""

    file: File
    dialect: Dialect
    start: int
    end: int


def _together(block: memoryview, bodies: Sequence[_Body], request: Request) -> Cells | None:
    dialect, base, end = bodies[0].dialect, bodies[0].start, bodies[-1].end
    found = index_cells(block[base:end], dialect)
    if found is None or len(found.data) != end - base:
        return None
    starts, ends = (np.array([body[2:] for body in bodies]) - base).T
    # A quote left open in one file must not be closed by one in the next.
    if (found.row_ends[found.row_ends.searchsorted(ends - 1)] != ends - 1).any():
        return None
    counts = found.starts.searchsorted(ends) - found.starts.searchsorted(starts)
    if not counts.all():
        return None
    line = found.line + np.repeat(2 - found.lines_before(starts).astype(np.int32), counts)
    paths = [body.file.path for body in bodies]
    return indexed_cells(
        found, dialect, request, line, dict(zip(paths, counts.tolist(), strict=True))
    )


def _by_halves(
    block: memoryview, bodies: Sequence[_Body], request: Request
) -> Iterator[Cells | File]:
    """Around a doubtful file, the others stay together."""
    if len(bodies) == 1:
        yield bodies[0].file
    elif cells := _together(block, bodies, request):
        yield cells
    else:
        yield from _by_halves(block, bodies[: len(bodies) // 2], request)
        yield from _by_halves(block, bodies[len(bodies) // 2 :], request)


def read_small_files(files: Sequence[File], request: Request) -> Iterator[Cells | File]:
    """The cells of the well-formed files, and the files that have to be read alone."""
    block = np.empty(sum(file.size for file in files) + 1, np.uint8).data
    bodies, at, header, plain = [], 0, b"", None
    for file in files:
        # The rows land in their place at once, if the header is as long as the one before.
        head = bytearray(min(len(header), file.size))
        if not read_into(file, head, rest := block[at : at + file.size - len(head) + 1]):
            yield file
            continue
        if not header or head != header:
            data = bytes(head) + bytes(rest[:-1])
            try:
                plain = plain_header(data[:LONGEST_HEADER], request.schema)
            except UnreadableError:
                plain = None
            header = data[: plain[1]] if plain else b""
            block[at : at + len(data) - len(header)] = data[len(header) :]
        if plain and (end := at + file.size - len(header)) > at and block[end - 1] == ord("\n"):
            bodies.append(_Body(file, plain[0], at, at := end))
        else:
            yield file
    for _, alike in groupby(bodies, lambda body: body.dialect):
        yield from _by_halves(block, list(alike), request)
