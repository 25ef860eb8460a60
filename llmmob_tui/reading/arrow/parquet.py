"""Parquet files. Rows are numbered from 1, in place of lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from llmmob_tui.model import columnar
from llmmob_tui.model.problems import Problem, describe
from llmmob_tui.reading.arrow.typed import cells_of_batch, is_nested, is_text
from llmmob_tui.reading.cells import ROWS_PER_BLOCK, Cells, Checkpoint, Request
from llmmob_tui.reading.columns import Schema, layout_of
from llmmob_tui.reading.files import File, partitions_in
from llmmob_tui.reading.json.flattening import flatten
from llmmob_tui.reading.json.parsing import cell_text
from llmmob_tui.reading.limits import UnreadableError, check_expansion
from llmmob_tui.support.progress import Item, in_threads


@contextmanager
def _library() -> Iterator[Any]:
    import pyarrow.parquet

    try:
        yield pyarrow.parquet
    except (pa.ArrowException, OSError, ValueError) as error:
        raise UnreadableError(f"is not readable Parquet: {describe(error)}") from error


def _implied_columns(file: File, stored: pa.Schema) -> dict[str, str | range]:
    """Those that are not stored row by row: partitions, and a named index that is a range."""
    implied: dict[str, str | range] = dict(partitions_in(file.path))
    for index in (stored.pandas_metadata or {}).get("index_columns", ()):
        match index:
            case {"name": str(name), "start": int(start), "stop": int(stop), "step": int(step)}:
                implied[name] = range(start, stop, step)
    return {name: values for name, values in implied.items() if name not in stored.names}


def _with_implied(
    batch: pa.RecordBatch, implied: dict[str, str | range], row: int
) -> pa.RecordBatch:
    for name, values in implied.items():
        if isinstance(values, str):
            column = columnar.strings([values] * len(batch))
        else:
            column = columnar.to_arrow(values.start + values.step * (row + np.arange(len(batch))))
        batch = batch.append_column(name, column)
    return batch


def _unpacked_size(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type) and is_text(array.type.value_type):
        lengths = columnar.call("binary_length", array.dictionary)
        return (
            columnar.call("sum", columnar.call("array_take", lengths, array.indices)).as_py() or 0
        )
    return int(array.nbytes)


def _batches(
    pq: Any, file: File, stored: pa.Schema, names: list[str], size: int
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Each with the number of rows before it."""
    # As dictionaries, a value repeated a million times is measured before it is unpacked.
    texts = [name for name in names if is_text(stored.field(name).type)]
    with pq.ParquetFile(file.path, read_dictionary=texts) as source:
        groups = map(source.metadata.row_group, range(source.num_row_groups))
        check_expansion(sum(group.total_byte_size for group in groups), file.size)
        check_expansion(source.metadata.num_rows * 8 * len(names), file.size)
        unpacked = row = 0
        for batch in source.iter_batches(size, columns=names):
            unpacked += sum(map(_unpacked_size, batch.columns))
            check_expansion(unpacked, file.size)
            yield row, batch
            row += len(batch)


def _with_error(items: Iterator[Item]) -> Iterator[Item | Exception]:
    """As the last item, so that the rows before a damaged page are not lost with it."""
    try:
        yield from items
    except Exception as error:
        yield error


def peek(file: File, schema: Schema, thorough: bool) -> dict[str, list[str]]:
    with _library() as pq:
        stored = pq.read_schema(file.path)
        implied = _implied_columns(file, stored)
        if thorough or is_nested(stored, schema):
            for _, batch in _batches(pq, file, stored, list(dict.fromkeys(stored.names)), 20):
                rows = list(map(flatten, _with_implied(batch, implied, 0).to_pylist()))
                return {name: [cell_text(row.get(name)) for row in rows] for name in rows[0]}
        return {name: [] for name in (*stored.names, *implied)}


def read_parquet(
    file: File, request: Request, resume: Checkpoint | None = None
) -> Iterator[Cells | Problem]:
    with _library() as pq:
        stored = pq.read_schema(file.path)
        implied, names = _implied_columns(file, stored), stored.names
        if not is_nested(stored, request.schema):
            layout = layout_of((*names, *implied), request.schema)
            wanted = {index for group in layout.wanted(request.details) for index in group.values()}
            # Columns that are given by number keep their places.
            names = [n for i, n in enumerate(names) if i in wanted or request.schema.positions]

        def as_text(numbered: tuple[int, pa.RecordBatch] | Exception) -> list[Cells]:
            if isinstance(numbered, Exception):
                raise numbered
            row, batch = numbered
            line = row + 1 + np.arange(len(batch))
            return list(
                cells_of_batch(_with_implied(batch, implied, row), file.path, line, request)
            )

        batches = _batches(pq, file, stored, list(dict.fromkeys(names)), ROWS_PER_BLOCK)
        yield from chain.from_iterable(in_threads(as_text, _with_error(batches)))
