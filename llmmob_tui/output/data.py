"""JSON and CSV: full precision, for programs and spreadsheets."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from llmmob_tui.output.marks import ALIASES
from llmmob_tui.output.table import Row, Table

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?")
_encode_list = json.JSONEncoder(ensure_ascii=False).encode
_encode_row = json.JSONEncoder(allow_nan=False).encode


def _exported(table: Table) -> Iterator[list[Row]]:
    for page in (table if table.records is None else table.records).pages():
        yield [{key: value for key, value in row.items() if key[0] != "_"} for row in page]


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _json_object(row: Row) -> str:
    """JSON has no NaN, so a score that no sample has is null. Few rows hold one."""
    try:
        return _encode_row(row)
    except ValueError:
        return _encode_row(_without_nan(row))


def render_json(table: Table) -> Iterator[str]:
    opening = "[\n"
    for page in _exported(table):
        yield opening + ",\n".join(map(_json_object, page))
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def _flatten(row: Row, prefix: str = "") -> Row:
    flat: Row = {}
    for key, value in row.items():
        if key == "intervals":
            for name, ends in value.items():
                flat[f"{name}_low"], flat[f"{name}_high"] = ends or (None, None)
        elif key == "interval":
            flat[f"{prefix}interval_low"], flat[f"{prefix}interval_high"] = value or (None, None)
        elif key == "extra":
            flat |= {extra_name(name, row): text for name, text in value.items()}
        elif key == "factors":
            taken = {*row, *row.get("metrics", ())}
            flat |= {"factor_" * (name in taken) + name: text for name, text in value.items()}
        elif isinstance(value, dict):
            flat |= _flatten(value, "" if key == "metrics" else f"{prefix}{key}_")
        else:
            flat[prefix + key] = value
    return flat


def extra_name(name: str, taken: Any) -> str:
    """A file's own column must not replace one of ours."""
    return f"extra_{name}" if name in taken else name


def keys_in_use(rows: Iterable[Row]) -> set[str]:
    """Those that the rows have in any format, and those that have a meaning of their own."""
    used = {key for row in rows for key in (*row, *_flatten(row))}
    return used | {"intervals", "interval", "extra", "factors", ALIASES}


def flat_rows(table: Table) -> Iterator[list[Row]]:
    """Pages of rows with one value for each column, as CSV and DataFrames need."""
    return ([_flatten(row) for row in page] for page in _exported(table))


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return _encode_list(value)
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def _csv_lines(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    # With CRLF as the line end, the writer also quotes a cell that holds a lone CR.
    csv.writer(text).writerows([map(_spreadsheet_cell, row) for row in rows])
    return text.getvalue()


def render_csv(table: Table) -> Iterator[str]:
    header: list[str] = []
    for page in flat_rows(table):
        if not header:
            header = list(dict.fromkeys(key for row in page for key in row))
            yield _csv_lines([header])
        yield _csv_lines([[row.get(key) for key in header] for row in page])
    if not header:
        yield _csv_lines([list(table.fields)])
