"""JSON objects as rows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice
from typing import Any

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.answers.keyed import as_reason
from llmmob_tui.reading.cells import ROWS_PER_BLOCK, Cells, Request
from llmmob_tui.reading.columns import Layout, layout_of
from llmmob_tui.reading.json.flattening import flatten
from llmmob_tui.reading.json.parsing import cell_text, parse_json
from llmmob_tui.reading.limits import (
    CELL_TOO_LARGE,
    MAX_CELL,
    MAX_COLUMNS,
    NotResultsError,
    UnreadableError,
)
from llmmob_tui.reading.names import names_of, simplify
from llmmob_tui.reading.stored_scores import stored_scores


def _are_ids(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) == {int} and value[0] >= 0


class RecordRows:
    """Collects objects, whose keys may differ from one to the next, into columns."""

    def __init__(self, request: Request, metadata: Mapping[str, str] | None = None) -> None:
        self._request, self._metadata = request, metadata or {}
        self._rows: list[tuple[dict[str, str], dict[str, str]]] = []
        self._paths: list[str] = []
        self._lines: list[int] = []
        self._layouts: set[Layout] = set()

    @property
    def is_full(self) -> bool:
        return len(self._rows) >= ROWS_PER_BLOCK

    def add(self, record: Any, path: str, line: int, named: tuple[str, str] | None = None) -> None:
        """`named` is the user and the sample's name, for an object that does not hold them."""
        if not isinstance(record, dict):
            raise NotResultsError("is not a JSON object with a truth and a prediction", line)
        record, (user, name) = flatten(record), named or ("", "")
        if self._request.schema.options.truth and "id" in record:
            name = ""
        elif self._request.schema.options.truth and name:
            record = record | {"trajectory": record.get("trajectory", name)}
        try:
            layout = layout_of(tuple(record), self._request.schema)
        except UnreadableError as error:
            raise type(error)(str(error), line) from None
        values = list(record.values())
        if any(isinstance(value, str) and len(value) > MAX_CELL for value in values):
            raise UnreadableError(CELL_TOO_LARGE, line)
        wanted_roles, wanted_extras = layout.wanted(self._request.details)
        cells = {name: values[index] for name, index in wanted_roles.items()}
        if "reply" in cells and not self._request.details and _are_ids(cells["prediction"]):
            # A score consults the reply only where the prediction is no answer.
            cells["reply"] = ""
        roles = {name: cell_text(value) for name, value in cells.items()}
        extras = {name: cell_text(values[index]) for name, index in wanted_extras.items()}
        if "reason" in roles:
            roles["reason"] = as_reason(values[wanted_roles["reason"]])
        if user:
            roles.setdefault("user", user)
        if name:
            roles.setdefault("sample", name)
        self._rows.append((roles, extras))
        self._paths.append(path)
        self._lines.append(line)
        self._layouts.add(layout)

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
        layout = self._layouts.pop() if len(self._layouts) == 1 and not self._metadata else None
        self._rows, self._paths, self._lines, self._layouts = [], [], [], set()
        sizes = list(counts.values())
        yield Cells(roles, line, list(counts), sizes, extras, None, self._metadata, layout)


def beside_the_samples(record: Any, path: str, line: int, *, is_first: bool) -> Problem | None:
    """Scripts write their settings above the samples, and their scores below them."""
    if not isinstance(record, dict):
        return None
    values = {key: cell_text(value) for key, value in flatten(record).items()}
    of_a_sample = names_of("truth", "prediction", "user", "sample", "reply") | {"id", "error"}
    if of_a_sample.isdisjoint(map(simplify, record)) and (is_first or stored_scores(values)):
        return Problem(path, line, "a row of settings or scores is skipped", left_out=False)
    return None


def numbered_lines(text: str, first: int) -> Iterator[tuple[int, str]]:
    """Each with its line end."""
    return enumerate(re.findall(r"[^\r\n]*+(?:\r\n?|\n|\Z)", text), first)


def read_each_line(
    lines: Iterable[tuple[int, str]], path: str, rows: RecordRows, *, is_results: bool = False
) -> Iterator[Cells | Problem]:
    """JSON Lines. Adds them to `rows`, which the caller drains at the end."""
    problems, first_error = [], None
    for line, text in lines:
        if not text.strip() or text.startswith(("```", "//", "#")):
            continue
        record = None
        try:
            rows.add(record := parse_json(text.lstrip("\ufeff").rstrip(", \r\n"), line), path, line)
            is_results = True
        except UnreadableError as error:
            first_error = first_error or error
            is_cut = not text.rstrip(" \t").endswith(("}", "\n", "\r"))
            cause = "the file ends in the middle of this row" if is_cut else f"the row {error}"
            skipped = beside_the_samples(record, path, line, is_first=line == 1)
            problems.append(skipped or Problem(path, line, cause, is_sample=True))
        if rows.is_full:
            yield from rows.drain()
    if first_error and not is_results:
        raise first_error
    yield from problems
