"""The input formats, and whether a file holds results."""

import re

from llmmob_tui.reading.columns import Layout, Schema, layout_of
from llmmob_tui.reading.content import decode, read_blocks, split_lines
from llmmob_tui.reading.csv.header import find_dialect
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import MissingColumnError, UnreadableError

_JSON_KEY = re.compile(r'"([^"\\]{1,60})"\s*:')
_HEAD_SIZE = 1 << 14
_JSON_HEAD_SIZE = 1 << 20


def _head(file: File, size: int) -> str:
    return decode(next(read_blocks(file, size=size), b"")[:size])


def sniff_layout(file: File, schema: Schema) -> Layout | None:
    """The layout in a delimited file's header, if it has one."""
    try:
        dialect, header = find_dialect(split_lines(_head(file, _HEAD_SIZE)), schema)
    except UnreadableError:
        return None
    return None if header is None else dialect.layout


def holds_results(file: File, schema: Schema) -> bool:
    """True also for a file that lacks only one column: it is a run, and its error will say so."""
    try:
        if file.format == "csv":
            find_dialect(split_lines(_head(file, _HEAD_SIZE)), schema)
        elif file.format == "parquet":
            from llmmob_tui.reading.arrow.typed import parquet_columns

            layout_of(parquet_columns(file), schema)
        else:
            keys = dict.fromkeys(_JSON_KEY.findall(_head(file, _JSON_HEAD_SIZE)))
            layout_of(tuple(keys)[:200], schema)
    except MissingColumnError:
        return file.format != "json"
    except UnreadableError:
        return False
    return True
