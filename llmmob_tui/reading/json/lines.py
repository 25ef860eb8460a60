"""JSON Lines: blocks of uniform objects through Arrow, and any other block line by line."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from llmmob_tui.model import columnar
from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.arrow.typed import flat_cells
from llmmob_tui.reading.cells import Cells, Checkpoint, Request
from llmmob_tui.reading.columns import layout_of
from llmmob_tui.reading.content import CutArchiveError, decode, join_blocks, read_blocks
from llmmob_tui.reading.files import File
from llmmob_tui.reading.json.documents import read_document
from llmmob_tui.reading.json.parsing import parse_json
from llmmob_tui.reading.json.records import RecordRows, read_each_line
from llmmob_tui.reading.limits import MAX_ROW, ROW_TOO_LARGE, UnreadableError

# An array, an object over several lines, or a single line, which may hold a whole table.
_DOCUMENT = re.compile(rb"\s*(?:\[|\{\s*?\n|\{[^\r\n]*+\s*\Z)")
_TYPES = {str: pa.string(), int: pa.int64(), bool: pa.bool_()}


def _arrow_type(value: Any, is_id: bool) -> pa.DataType | None:
    if isinstance(value, list) and value and type(value[0]) in (str, int):
        return pa.list_(_TYPES[type(value[0])])
    # As floats, long ids would lose digits.
    return pa.float64() if isinstance(value, float) and not is_id else _TYPES.get(type(value))


def _read_uniform(block: bytes, path: str, line: int, request: Request) -> Cells | None:
    """The block, if each line is an object with the first one's keys and types."""
    import pyarrow.json

    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    if not len(ends) or (data[np.append(0, ends[:-1] + 1)] != ord("{")).any():
        return None
    try:
        first = parse_json(block[: ends[0]].decode())
        layout = layout_of(tuple(first), request.schema)
        types = {
            key: _arrow_type(value, index in layout.essential)
            for index, (key, value) in enumerate(first.items())
        }
        if not all(types.values()) or not columnar.is_utf8(block):
            return None
        table = pyarrow.json.read_json(
            pa.py_buffer(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pyarrow.json.ParseOptions(pa.schema(types), unexpected_field_behavior="error"),
        )
        table.validate(full=True)
        # A null may be a missing key, which is a fault and not a missing answer.
        if len(table) != len(ends) or any(table[i].null_count for i in layout.essential):
            return None
        return flat_cells(table.to_batches()[0], path, line + np.arange(len(ends)), request)
    except (UnreadableError, pa.ArrowException, UnicodeError):
        return None


def _read_each_line(
    block: bytes, path: str, first_line: int, request: Request
) -> Iterator[Cells | Problem]:
    rows = RecordRows(request)
    yield from read_each_line(
        decode(block, request.schema.options.encoding), path, first_line, rows
    )
    yield from rows.drain()


def read_json_lines(
    file: File, request: Request, resume: Checkpoint | None = None
) -> Iterator[Cells | Problem]:
    offset, line = (resume.offset, resume.line) if resume else (0, 1)
    blocks = read_blocks(file, offset, request.block_size)
    held, cut = next(blocks, b""), None
    if b"\0" in held[:4]:
        # In UTF-16, a line cannot be told from the bytes.
        held, blocks = (
            decode(join_blocks(chain([held], blocks))[0], request.schema.options.encoding).encode(),
            iter(()),
        )
    if not held.strip() and not resume:
        raise UnreadableError("is empty")
    if not resume and _DOCUMENT.match(held.removeprefix(BOM_UTF8)):
        yield from read_document(file, request)
        return
    try:
        for block in chain([b""], blocks):
            held += block
            size = held.rfind(b"\n") + 1
            whole, held = held[:size], held[size:]
            if len(held) > MAX_ROW:
                raise UnreadableError(ROW_TOO_LARGE, line)
            if not whole:
                continue
            first_line, offset, line = line, offset + size, line + whole.count(b"\n")
            if cells := _read_uniform(whole, file.path, first_line, request):
                yield cells.ending_at(Checkpoint.after(whole, offset, line))
            else:
                yield from _read_each_line(whole, file.path, first_line, request)
    except CutArchiveError as error:
        cut = error
    if held.strip() and file.path not in request.growing:
        yield from _read_each_line(held, file.path, line, request)
    if cut:
        raise cut
