"""Typed Arrow columns, from Parquet, JSON Lines or a DataFrame, as columns of text."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Strings
from llmmob_tui.reading.answers.kernels import between
from llmmob_tui.reading.answers.keyed import as_reason
from llmmob_tui.reading.cells import ROWS_PER_BLOCK, Cells, Request
from llmmob_tui.reading.columns import Schema, layout_of, names_columns
from llmmob_tui.reading.json.parsing import cell_text
from llmmob_tui.reading.json.records import RecordRows
from llmmob_tui.reading.limits import CELL_TOO_LARGE, MAX_CELL, UnreadableError

if TYPE_CHECKING:
    import pandas as pd


def _scalar(text: str) -> pa.Scalar:
    return columnar.strings([text])[0]


def _filled(array: Strings, missing: str) -> Strings:
    return columnar.call("coalesce", array, _scalar(missing)) if array.null_count else array


def is_text(kind: pa.DataType) -> bool:
    texts = pa.string(), pa.large_string(), pa.string_view()
    is_bytes = kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    return kind in texts or is_bytes or pa.types.is_fixed_size_binary(kind)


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
        array = columnar.call("array_take", array.dictionary, array.indices)
    kind = array.type
    if pa.types.is_floating(kind):
        return _floats_as_text(columnar.cast(array, pa.float64()))
    if is_text(kind) or pa.types.is_integer(kind):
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
                items = between('"', escaped, '"')
            lists = type(array).from_arrays(array.offsets, _filled(items, "null"))
            text = between("[", columnar.call("binary_join", lists, _scalar(", ")), "]")
            return columnar.call("if_else", columnar.call("is_valid", array), text, _scalar(""))
    return columnar.strings([cell_text(value) for value in array.to_pylist()])


def flat_cells(batch: pa.RecordBatch, path: str, line: Ints, request: Request) -> Cells:
    layout = layout_of(tuple(batch.schema.names), request.schema)
    roles, extras = (
        {name: to_text(batch.column(index)) for name, index in wanted.items()}
        for wanted in layout.wanted(request.details)
    )
    if "reason" in roles and pa.types.is_nested(
        (reasons := batch.column(layout.roles["reason"])).type
    ):
        roles["reason"] = columnar.strings(list(map(as_reason, reasons.to_pylist())))
    for column in [*roles.values(), *extras.values()]:
        if len(large := np.flatnonzero(np.diff(columnar.buffers_of(column)[0]) > MAX_CELL)):
            raise UnreadableError(CELL_TOO_LARGE, int(line[large[0]]))
    return Cells(roles, line.astype(np.int32), [path], [len(line)], extras, layout=layout)


def is_nested(stored: pa.Schema, schema: Schema) -> bool:
    """Whether a needed value may be a key of an object, so that rows have to be taken apart."""
    objects = [index for index, own in enumerate(stored.types) if pa.types.is_struct(own)]
    if not objects or not names_columns(tuple(stored.names), schema):
        return bool(objects)
    return not set(objects).isdisjoint(layout_of(tuple(stored.names), schema).roles.values())


def cells_of_batch(
    batch: pa.RecordBatch, path: str, line: Ints, request: Request
) -> Iterator[Cells]:
    if not is_nested(batch.schema, request.schema):
        yield flat_cells(batch, path, line, request)
        return
    rows = RecordRows(request)
    for record, number in zip(batch.to_pylist(), line.tolist(), strict=True):
        rows.add(record, path, number)
    yield from rows.drain()


def _as_python(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_as_python(item) for item in value]
    return value


def _series_to_arrow(series: "pd.Series[Any]") -> pa.Array:
    import pandas as pd

    kind = (
        series.dtype.categories.dtype
        if isinstance(series.dtype, pd.CategoricalDtype)
        else series.dtype
    )
    if isinstance(kind, pd.IntervalDtype | pd.PeriodDtype):
        # Arrow would keep only their bounds or their ordinal.
        return columnar.strings(["" if pd.isna(value) else str(value) for value in series])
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
    if frame.empty:
        layout_of(tuple(names), request.schema)
    step = 10 * ROWS_PER_BLOCK
    for start in range(0, len(frame), step):
        arrays = [
            _series_to_arrow(series) for _, series in frame.iloc[start : start + step].items()
        ]
        batch = pa.RecordBatch.from_arrays(arrays, names)
        yield from cells_of_batch(batch, name, start + 1 + np.arange(len(batch)), request)
