"""JSON Lines: the usual lines by `scanning`, and the others one by one."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.bitmaps import bitmaps_of, positions_in
from llmmob_tui.reading.cells import Cells, Checkpoint, Request
from llmmob_tui.reading.columns import Layout, layout_of
from llmmob_tui.reading.content import CutArchiveError, continued, decode, join_blocks, read_blocks
from llmmob_tui.reading.files import File
from llmmob_tui.reading.json.documents import read_document
from llmmob_tui.reading.json.flattening import is_flat
from llmmob_tui.reading.json.parsing import parse_json
from llmmob_tui.reading.json.records import RecordRows, numbered_lines, read_each_line
from llmmob_tui.reading.json.scanning import index_values
from llmmob_tui.reading.limits import MAX_ROW, ROW_TOO_LARGE, UnreadableError

# An array, an object over several lines, or a single line, which may hold a whole table.
_DOCUMENT = re.compile(rb"\s*(?:\[|\{\s*?\n|\{[^\r\n]*+\s*\Z)")
_LINES_TRIED = 5


def _usual_layout(block: bytes, request: Request) -> Layout | None:
    """That of the first sample, if it is flat. Nested objects are taken apart line by line."""
    start = 0
    for _ in range(_LINES_TRIED):
        end = block.find(b"\n", start) + 1
        with suppress(UnreadableError, UnicodeError):
            record = parse_json(block[start:end].decode())
            if isinstance(record, dict):
                layout = layout_of(tuple(record), request.schema)
                is_plain = not re.search(r'["\\]', "".join(record)) and is_flat(record)
                return layout if is_plain else None
        start = end
    return None


def _read_usual(
    block: bytes, line_ends: Ints, path: str, first_line: int, request: Request
) -> tuple[list[Problem], Cells] | None:
    """The whole lines of a block, if most of them have the usual form."""
    layout, size = _usual_layout(block, request), int(line_ends[-1]) + 1
    has_bare_cr = b"\r" in block and block.count(b"\r", 0, size) != block.count(b"\r\n", 0, size)
    if not layout or has_bare_cr or not columnar.is_utf8(np.frombuffer(block, np.uint8, size)):
        return None
    roles, extras = layout.wanted(request.details)
    exact = {*roles.values(), *extras.values()} - {layout.roles.get("prediction")}
    found = index_values(block, line_ends, layout.header, exact, roles.get("reason"))
    if 2 * len(found.taken) < len(line_ends):
        return None
    columns = ({name: found.column(i) for name, i in own.items()} for own in (roles, extras))
    line = (first_line + found.taken).astype(np.int32)
    cells = Cells(next(columns), line, [path], [len(line)], next(columns), layout=layout)
    edges, rows = np.append(0, line_ends + 1), RecordRows(request)
    others = np.delete(np.arange(len(line_ends)), found.taken).tolist()
    lines = ((first_line + n, block[edges[n] : edges[n + 1]].decode()) for n in others)
    read = [*read_each_line(lines, path, rows, is_results=True), *rows.drain()]
    cells = cells.with_rows_of([own for own in read if isinstance(own, Cells)])
    return [own for own in read if isinstance(own, Problem)], cells


def _read_each_line(
    block: bytes, path: str, first_line: int, request: Request
) -> Iterator[Cells | Problem]:
    rows = RecordRows(request)
    lines = numbered_lines(decode(block, request.schema.options.encoding), first_line)
    yield from read_each_line(lines, path, rows, is_results=first_line > 1)
    yield from rows.drain()


def _read_block(
    block: bytes, line_ends: Ints, path: str, offset: int, line: int, request: Request
) -> Iterator[Cells | Problem]:
    """The whole lines of the block that starts at this offset and line."""
    whole = memoryview(block)[: line_ends[-1] + 1]
    if usual := _read_usual(block, line_ends, path, line, request):
        problems, cells = usual
        yield from problems
        yield cells.ending_at(Checkpoint.after(whole, offset + len(whole), line + len(line_ends)))
    else:
        yield from _read_each_line(bytes(whole), path, line, request)


def read_json_lines(
    file: File, request: Request, resume: Checkpoint | None = None
) -> Iterator[Cells | Problem | Iterator[Cells | Problem]]:
    offset, line = (resume.offset, resume.line) if resume else (0, 1)
    blocks = read_blocks(file, offset, request.block_size)
    held, cut = next(blocks, b""), None
    if b"\0" in held[:4]:
        # In UTF-16, a line cannot be told from the bytes.
        whole = join_blocks(chain([held], blocks))[0]
        held = decode(whole, request.schema.options.encoding).encode()
    if not held.strip() and not resume:
        raise UnreadableError("is empty")
    if not resume and _DOCUMENT.match(held.removeprefix(BOM_UTF8)):
        yield from read_document(file, request)
        return
    try:
        while True:
            size = held.rfind(b"\n") + 1
            if len(held) - size > MAX_ROW:
                raise UnreadableError(ROW_TOO_LARGE, line)
            if size:
                line_ends = positions_in(bitmaps_of(np.frombuffer(held, np.uint8), b"\n")[0])
                rows = _read_block(held, line_ends, file.path, offset, line, request)
                # Only the first block can show that the file holds no results, which ends it.
                yield from rows if line == 1 else [rows]
                offset, line = offset + size, line + len(line_ends)
            if (longer := continued(held := held[size:], blocks)) is None:
                break
            held = longer
    except CutArchiveError as error:
        cut = error
    if held.strip() and file.path not in request.growing:
        yield from _read_each_line(held, file.path, line, request)
    if cut:
        raise cut
