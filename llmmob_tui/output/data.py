"""JSON and CSV: full precision, for programs and spreadsheets."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from typing import Any, NamedTuple

from llmmob_tui.output.marks import ALIASES
from llmmob_tui.output.table import PAGE, ColumnFetch, Row, Table
from llmmob_tui.support.patterns import lazy_pattern

_FORMULA = lazy_pattern(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = lazy_pattern(r"[+-]?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?")
_encode_list = json.JSONEncoder(ensure_ascii=False).encode
_encode = json.JSONEncoder(allow_nan=False).encode
# A page that is written by column pays for each column once, so it may be longer.
_CELLS_A_PAGE = 50_000


class Syntax(NamedTuple):
    """How a format writes values. Both formats write a list as JSON does."""

    value: Callable[[Any], str]
    item: Callable[[Any], str]
    around_list: Callable[[str], str]


class PageColumn(ABC):
    """A column of a page, in a row that stands for the whole page."""

    @abstractmethod
    def written(self, syntax: Syntax) -> list[str]:
        """`syntax.value` of each."""


def _column_pages(table: Table) -> Iterator[Row] | None:
    if table.records is None and isinstance(table.fetch, ColumnFetch):
        width = len(_flatten(table.fetch.columns(table.ids[:0])))
        return map(table.fetch.columns, table.page_ids(max(PAGE, _CELLS_A_PAGE // width)))
    return None


def _exported(table: Table) -> Iterator[list[Row]]:
    for page in (table if table.records is None else table.records).pages():
        yield [{key: value for key, value in row.items() if key[0] != "_"} for row in page]


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _json(value: Any) -> str:
    """JSON has no NaN, so a score that no sample has is null. Few rows hold one."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(_without_nan(value))


def _json_pieces(value: Any) -> Iterator[Iterable[str]]:
    """The parts of a row's text in order, each for every row of the page."""
    if isinstance(value, PageColumn):
        yield value.written(Syntax(_json, _json, str))
    elif isinstance(value, dict) and value:
        for index, (key, item) in enumerate(value.items()):
            yield repeat(f"{', ' if index else '{'}{_json(key)}: ")
            yield from _json_pieces(item)
        yield repeat("}")
    else:
        yield repeat(_json(value))


def _json_pages(table: Table) -> Iterator[Iterable[str]]:
    if pages := _column_pages(table):
        return (map("".join, zip(*_json_pieces(page), strict=False)) for page in pages)
    return (map(_json, page) for page in _exported(table))


def render_json(table: Table) -> Iterator[str]:
    opening = "[\n"
    for objects in _json_pages(table):
        yield from (opening, ",\n".join(objects))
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


def _quoted(text: str) -> str:
    """As `csv.writer` does, which is ten times slower on a long text."""
    if "," in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def _csv_cell(value: Any) -> str:
    if isinstance(value, str):
        is_formula = _FORMULA.match(value) and not _NUMBER.fullmatch(value)
        return _quoted("'" + value if is_formula else value)
    if isinstance(value, list | tuple):
        return _quoted(_encode_list(value))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return _quoted(str(value))


def _csv_column(value: Any) -> Iterable[str]:
    if isinstance(value, PageColumn):
        return value.written(Syntax(_csv_cell, _encode_list, _quoted))
    return repeat(_csv_cell(value))


def _csv_pages(table: Table) -> Iterator[tuple[list[str], Iterable[Iterable[str]]]]:
    """The header, with the cells of each page's rows."""
    if pages := _column_pages(table):
        for flat in map(_flatten, pages):
            yield list(flat), zip(*map(_csv_column, flat.values()), strict=False)
        return
    header: list[str] = []
    for page in flat_rows(table):
        header = header or list(dict.fromkeys(chain(*page)))
        yield header, (map(_csv_cell, map(row.get, header)) for row in page)


def _csv_lines(rows: Iterable[Iterable[str]]) -> str:
    # An empty line would be skipped by a reader.
    return "\r\n".join([*(",".join(row) or '""' for row in rows), ""])


def render_csv(table: Table) -> Iterator[str]:
    for index, (header, rows) in enumerate(_csv_pages(table)):
        if not index:
            yield _csv_lines([map(_csv_cell, header)])
        yield _csv_lines(rows)
    if not len(table if table.records is None else table.records):
        yield _csv_lines([map(_csv_cell, table.fields)]) if table.fields else "\r\n"
