"""CSV and TSV: well-formed rows by `scanning`, and from the first doubt on by `recovery`."""

from collections.abc import Iterator
from itertools import chain

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.cells import Cells, Checkpoint, Request
from llmmob_tui.reading.columns import Layout, Schema
from llmmob_tui.reading.content import (
    CutArchiveError,
    continued,
    decode,
    join_blocks,
    read_blocks,
    split_lines,
)
from llmmob_tui.reading.csv.cell_index import CellIndex
from llmmob_tui.reading.csv.dialect import Dialect
from llmmob_tui.reading.csv.header import (
    LONGEST_HEADER,
    Siblings,
    dialect_of_header,
    find_dialect,
    sniff_layout,
)
from llmmob_tui.reading.csv.scanning import index_cells
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import MAX_CELL


def plain_header(data: bytes, schema: Schema) -> tuple[Dialect, int] | None:
    """The dialect and the header's size, if the file starts as a script would write it."""
    size = data.find(b"\n", 0, LONGEST_HEADER) + 1
    header = data[:size]
    if not size or b"\0" in header or b"\r" in header[:-2] or not columnar.is_utf8(header):
        return None
    dialect = dialect_of_header(header.decode(), schema)
    return (dialect, size) if dialect and not dialect.spaced else None


def indexed_cells(
    found: CellIndex, dialect: Dialect, request: Request, line: Ints, counts: dict[str, int]
) -> Cells:
    roles, extras = (
        {name: found.column(index) for name, index in wanted.items()}
        for wanted in dialect.layout.wanted(request.details)
    )
    return Cells(roles, line, list(counts), list(counts.values()), extras, layout=dialect.layout)


def _read_carefully(
    file: File, blocks: Iterator[bytes], request: Request, known: tuple[Dialect, int] | Siblings
) -> Iterator[Cells | Problem]:
    from llmmob_tui.reading.csv.recovery import RowReader

    data, cut = join_blocks(blocks)
    lines = split_lines(
        decode(data, request.schema.options.encoding), from_start=not isinstance(known, tuple)
    )
    del data
    if isinstance(known, tuple):
        dialect, first_line = known
    else:
        dialect, header = find_dialect(lines, request.schema, known)
        if header is None:
            names = ", ".join(dialect.layout.header)
            yield Problem(file.path, 1, f"has no header; read as {names}", left_out=False)
        # Rows above a header come from a headless file that was joined on; titles are skipped.
        above = (index for index in range(header or 0) if dialect.is_sample(lines[index]))
        start = next(above, 0 if header is None else header + 1)
        lines, first_line = lines[start:], start + 1
    reader = RowReader(lines, first_line, file.path, dialect, request.details)
    yield from reader.read(growing=file.path in request.growing)
    if cut:
        raise cut


def read_delimited(
    file: File, request: Request, siblings: Siblings, resume: Checkpoint | None = None
) -> Iterator[Cells | Problem]:
    blocks = read_blocks(file, size=request.block_size)
    held = next(blocks, b"")
    start = plain_header(held, request.schema)
    if start is None:
        yield from _read_carefully(file, chain([held], blocks), request, siblings)
        return
    dialect, offset = start
    held, line = held[offset:], 2
    if resume:
        blocks, held = read_blocks(file, resume.offset, request.block_size), b""
        offset, line = resume.offset, resume.line
    cut = None
    try:
        while True:
            found = index_cells(held, dialect)
            # An unfinished last row is judged by the rows before it, so they stay with it.
            is_last = not file.is_packed and offset + len(held) >= file.size
            if found is None or len(held) - len(found.data) > (0 if is_last else MAX_CELL):
                break
            lines, offset = line + found.line, offset + len(found.data)
            line += len(found.row_ends) + len(found.inner_line_ends)
            if rows := len(found.starts):
                cells = indexed_cells(found, dialect, request, lines, {file.path: rows})
                yield cells.ending_at(Checkpoint.after(found.data.data, offset, line))
            if (longer := continued(held := held[len(found.data) :], blocks)) is None:
                break
            held = longer
    except CutArchiveError as error:
        cut = error
    if held:
        yield from _read_carefully(file, chain([held], blocks), request, (dialect, line))
    if cut:
        raise cut


def _layouts_of_neighbours(request: Request) -> list[Layout]:
    tables = (file for file in request.neighbours if file.format == "csv")
    found = dict.fromkeys(sniff_layout(file, request.schema) for file in tables)
    return [layout for layout in found if layout]


def read_csv(
    file: File, request: Request, resume: Checkpoint | None = None
) -> Iterator[Cells | Problem]:
    """A file without a header may take that of the run's other files."""
    return read_delimited(file, request, lambda: request.once(_layouts_of_neighbours), resume)
