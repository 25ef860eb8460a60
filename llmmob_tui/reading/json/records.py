"""JSON objects as rows: JSON Lines, arrays of samples, and one file for each sample."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Any

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.cells import ROWS_PER_BLOCK, Cells, Request
from llmmob_tui.reading.columns import layout_of
from llmmob_tui.reading.content import decode, read_blocks
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import (
    CELL_TOO_LARGE,
    MAX_CELL,
    MAX_COLUMNS,
    MAX_JSON_FILE,
    MAX_NESTING,
    MIB,
    NotResultsError,
    UnreadableError,
)

_SECOND_OBJECT = re.compile(r"\s*\{.*\}[ \t]*\r?\n\s*\{")
_decoder = json.JSONDecoder(strict=False)
_ITEM_START = re.compile(r"[^\s,]")
_encode = json.JSONEncoder(ensure_ascii=False, skipkeys=True, default=str).encode


def cell_text(value: Any) -> str:
    """A value as the text that a CSV cell would hold."""
    if isinstance(value, str):
        return value
    if type(value) is int or (type(value) is list and all(type(item) is int for item in value)):
        return str(value)
    return "" if value is None else _encode(value)


@contextmanager
def _json_errors(first_line: int = 1) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        cause = (
            f"is not valid JSON: {error.msg.removesuffix(' at').removesuffix(' starting').lower()}"
        )
        raise UnreadableError(cause, first_line + error.lineno - 1) from None
    except RecursionError:
        cause = f"is nested deeper than the limit of {MAX_NESTING} levels"
        raise UnreadableError(cause, first_line) from None
    except ValueError:
        raise UnreadableError("holds a number of thousands of digits", first_line) from None


def parse_json(text: str, first_line: int = 1) -> Any:
    with _json_errors(first_line):
        return _decoder.decode(text)


class RecordRows:
    """Collects objects, whose keys may differ from one to the next, into columns."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._rows: list[tuple[dict[str, str], dict[str, str]]] = []
        self._paths: list[str] = []
        self._lines: list[int] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, record: Any, path: str, line: int, named: tuple[str, str] | None = None) -> None:
        """`named` is the user and the sample's name, for an object that does not hold them."""
        if not isinstance(record, dict):
            raise NotResultsError("is not a JSON object with a truth and a prediction", line)
        output = record.get("output")
        if isinstance(output, dict):
            # AgentMove keeps the parsed reply here, or the raw one when it could not be parsed.
            inner = {key: output[key] for key in ("prediction", "reason") if key in output}
            if "raw_response" in output:
                inner["prediction"] = inner.get("prediction")
            record = inner | record | {"output": output.get("raw_response", output)}
        try:
            layout = layout_of(tuple(record), self._request.schema)
        except UnreadableError as error:
            raise type(error)(str(error), line) from None
        values, (wanted_roles, wanted_extras) = (
            list(record.values()),
            layout.wanted(self._request.details),
        )
        roles = {name: cell_text(values[index]) for name, index in wanted_roles.items()}
        extras = {name: cell_text(values[index]) for name, index in wanted_extras.items()}
        if any(isinstance(value, str) and len(value) > MAX_CELL for value in values):
            raise UnreadableError(CELL_TOO_LARGE, line)
        if named and "user" not in roles:
            roles["user"] = named[0]
        if named and named[1] and "sample" not in roles:
            roles["sample"] = named[1]
        self._rows.append((roles, extras))
        self._paths.append(path)
        self._lines.append(line)

    def drain(self) -> Iterator[Cells]:
        if not self._rows:
            return
        roles, extras = (
            {
                name: columnar.strings([row.get(name, "") for row in rows])
                for name in islice(dict.fromkeys(name for row in rows for name in row), MAX_COLUMNS)
            }
            for rows in zip(*self._rows, strict=True)
        )
        counts = {path: len(list(rows)) for path, rows in groupby(self._paths)}
        line = np.array(self._lines, np.int32)
        self._rows, self._paths, self._lines = [], [], []
        yield Cells(roles, line, list(counts), list(counts.values()), extras)


def read_each_line(
    text: str, path: str, first_line: int, rows: RecordRows
) -> Iterator[Cells | Problem]:
    """JSON Lines. Adds them to `rows`, which the caller drains at the end."""
    failures, is_results = [], first_line > 1
    lines = re.split(r"\r\n|\n|\r", text)
    for line, own in enumerate(lines, first_line):
        if not own.strip() or own.startswith(("```", "//", "#")):
            continue
        try:
            rows.add(parse_json(own.lstrip("\ufeff"), line), path, line)
            is_results = True
        except UnreadableError as error:
            failures.append((line, error))
        if len(rows) >= ROWS_PER_BLOCK:
            yield from rows.drain()
    if failures and not is_results:
        raise failures[0][1]
    for line, failure in failures:
        cut = line == first_line + len(lines) - 1 and not lines[-1].rstrip().endswith("}")
        cause = "the file ends in the middle of this row" if cut else f"the row {failure}"
        yield Problem(path, line, cause, is_sample=True)


def _read_array(text: str, path: str, rows: RecordRows) -> Iterator[Cells | Problem]:
    """Item by item, so that each has its line, and a cut file loses only its last."""
    at, counted_to, line, items = text.index("[") + 1, 0, 1, 0
    while (start := _ITEM_START.search(text, at)) and start[0] != "]":
        line, counted_to = line + text.count("\n", counted_to, start.start()), start.start()
        with _json_errors():
            record, at = _decoder.raw_decode(text, start.start())
        try:
            rows.add(record, path, line)
        except UnreadableError as error:
            if not items and isinstance(error, NotResultsError):
                raise
            yield Problem(path, line, f"the sample {error}", is_sample=True)
        items += 1
        if len(rows) >= ROWS_PER_BLOCK:
            yield from rows.drain()
    if start is None or text[start.end() :].strip():
        raise UnreadableError("the array is cut off, or has text after its end", line)


def read_json_file(
    file: File, named: tuple[str, str] | None, rows: RecordRows
) -> Iterator[Cells | Problem]:
    """Adds one sample, or an array of them, to `rows`, which the caller drains at the end."""
    if file.size > MAX_JSON_FILE:
        raise UnreadableError(f"is larger than the limit of {MAX_JSON_FILE // MIB:,} MiB for JSON")
    text = decode(b"".join(read_blocks(file)))
    if not (start := _ITEM_START.search(text)):
        raise UnreadableError("is empty")
    if start[0] == "[":
        yield from _read_array(text, file.path, rows)
        return
    try:
        content = parse_json(text)
    except UnreadableError:
        if not _SECOND_OBJECT.match(text):
            raise
        yield from read_each_line(text, file.path, 1, rows)
    else:
        rows.add(content, file.path, 1, named)
