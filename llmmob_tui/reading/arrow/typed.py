"""Typed Arrow columns, from Parquet, JSON Lines or a DataFrame, as columns of text."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Strings
from llmmob_tui.model.problems import describe
from llmmob_tui.reading.cells import ROWS_PER_BLOCK, Cells, Request
from llmmob_tui.reading.columns import layout_of
from llmmob_tui.reading.files import File
from llmmob_tui.reading.json.records import cell_text
from llmmob_tui.reading.limits import CELL_TOO_LARGE, MAX_CELL, UnreadableError, check_expansion

if TYPE_CHECKING:
    import pandas as pd


def _scalar(text: str) -> pa.Scalar:
    return columnar.strings([text])[0]


def _filled(array: Strings, missing: str) -> Strings:
    return columnar.call("coalesce", array, _scalar(missing)) if array.null_count else array


def _between(opening: str, array: Strings, closing: str) -> Strings:
    around = _scalar(opening), array, _scalar(closing), _scalar("")
    return columnar.call("binary_join_element_wise", *around)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary())


def _floats_as_text(array: pa.Array) -> Strings:
    """One missing value turns a column of ids into floats, which Arrow writes as 1.2e+11."""
    values = columnar.to_numpy(
        columnar.call("coalesce", array, columnar.to_arrow(np.array([np.nan]))[0])
    )
    long_ids = np.flatnonzero(
        (abs(values) >= 1e9) & (abs(values) < 2**53) & (values == np.floor(values))
    )
    digits = [str(number) for number in values[long_ids].astype(np.int64).tolist()]
    return columnar.patched(columnar.cast(array, pa.string()), long_ids, digits)


def _plain(array: pa.Array) -> Strings | None:
    """Text or numbers as text, with nulls kept. None for any other type."""
    if pa.types.is_dictionary(array.type):
        array = columnar.cast(array, array.type.value_type)
    kind = array.type
    if pa.types.is_floating(kind):
        return _floats_as_text(columnar.cast(array, pa.float64()))
    if _is_text(kind) or pa.types.is_integer(kind):
        with suppress(pa.ArrowInvalid):
            return columnar.cast(array, pa.string())
    return None


def to_text(array: pa.Array) -> Strings:
    """The text that a CSV file would hold for each value."""
    if (text := _plain(array)) is not None:
        return _filled(text, "")
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        items = _plain(array.values)
        if items is not None:
            if not pa.types.is_primitive(array.values.type):
                escaped = columnar.replace(columnar.replace(items, "\\", "\\\\"), '"', '\\"')
                items = _between('"', escaped, '"')
            lists = type(array).from_arrays(array.offsets, _filled(items, "null"))
            text = _between("[", columnar.call("binary_join", lists, _scalar(", ")), "]")
            return columnar.call("if_else", columnar.call("is_valid", array), text, _scalar(""))
    return columnar.strings([cell_text(value) for value in array.to_pylist()])


def cells_of_batch(batch: pa.RecordBatch, path: str, line: Ints, request: Request) -> Cells:
    layout = layout_of(tuple(batch.schema.names), request.schema)
    roles, extras = (
        {name: to_text(batch.column(index)) for name, index in wanted.items()}
        for wanted in layout.wanted(request.details)
    )
    for column in [*roles.values(), *extras.values()]:
        if len(large := np.flatnonzero(np.diff(columnar.buffers_of(column)[0]) > MAX_CELL)):
            raise UnreadableError(CELL_TOO_LARGE, int(line[large[0]]))
    return Cells(roles, line.astype(np.int32), [path], [len(line)], extras)


def _unpacked_size(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type) and _is_text(array.type.value_type):
        lengths = columnar.call("binary_length", array.dictionary)
        return (
            columnar.call("sum", columnar.call("array_take", lengths, array.indices)).as_py() or 0
        )
    return int(array.nbytes)


@contextmanager
def _parquet_library() -> Iterator[Any]:
    import pyarrow.parquet

    try:
        yield pyarrow.parquet
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise UnreadableError(f"is not readable Parquet: {describe(error)}") from error


def parquet_columns(file: File) -> tuple[str, ...]:
    with _parquet_library() as pq:
        return tuple(pq.read_schema(file.path).names)


def read_parquet(file: File, request: Request) -> Iterator[Cells]:
    """Rows are numbered from 1, in place of lines."""
    with _parquet_library() as pq:
        schema = pq.read_schema(file.path)
        layout = layout_of(tuple(schema.names), request.schema)
        wanted = [index for group in layout.wanted(request.details) for index in group.values()]
        names = [schema.names[index] for index in sorted(wanted)]
        # As dictionaries, a value repeated a million times is measured before it is unpacked.
        texts = [name for name in names if _is_text(schema.field(name).type)]
        with pq.ParquetFile(file.path, read_dictionary=texts) as source:
            groups = map(source.metadata.row_group, range(source.num_row_groups))
            check_expansion(sum(group.total_byte_size for group in groups), file.size)
            check_expansion(source.metadata.num_rows * 8 * len(names), file.size)
            row, unpacked = 1, 0
            for batch in source.iter_batches(ROWS_PER_BLOCK, columns=names):
                unpacked += sum(map(_unpacked_size, batch.columns))
                check_expansion(unpacked, file.size)
                yield cells_of_batch(batch, file.path, row + np.arange(len(batch)), request)
                row += len(batch)


def _as_python(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_as_python(item) for item in value]
    return value


def _series_to_arrow(series: "pd.Series[Any]") -> pa.Array:
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        # Mixed types, such as numbers among lists.
        values = series.astype(object).where(series.notna(), None)
        return columnar.strings([cell_text(_as_python(value)) for value in values])
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def read_dataframe(frame: "pd.DataFrame", name: str, request: Request) -> Iterator[Cells]:
    """Rows are numbered from 1, in place of lines."""
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    names = [str(column) for column in frame.columns]
    layout_of(tuple(names), request.schema)
    step = 10 * ROWS_PER_BLOCK
    for start in range(0, len(frame), step):
        arrays = [
            _series_to_arrow(series) for _, series in frame.iloc[start : start + step].items()
        ]
        batch = pa.RecordBatch.from_arrays(arrays, names)
        yield cells_of_batch(batch, name, start + 1 + np.arange(len(batch)), request)
