"""JSON objects as rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Strings
from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.answers.keyed import as_reason
from llmmob_tui.reading.cells import ROWS_PER_BLOCK, Cells, Request
from llmmob_tui.reading.columns import Layout, layout_of
from llmmob_tui.reading.json.flattening import flatten
from llmmob_tui.reading.json.parsing import cell_text, cell_texts, parse_json
from llmmob_tui.reading.limits import (
    CELL_TOO_LARGE,
    MAX_CELL,
    MAX_COLUMNS,
    NotResultsError,
    UnreadableError,
)
from llmmob_tui.reading.names import names_of, simplify
from llmmob_tui.reading.stored_scores import stored_scores

_Columns = dict[str, Sequence[str]]


class _Row(NamedTuple):
    number: int
    """Its place in the block."""
    values: list[Any]
    user: str
    sample: str


def _are_ids(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) == {int} and value[0] >= 0


def _columns(rows: list[_Row], layout: Layout, details: bool) -> tuple[_Columns, _Columns]:
    """The roles and the extras of rows that have the same keys."""
    _, records, users, samples = zip(*rows, strict=True)
    by_key = list(zip(*records, strict=True))
    wanted_roles, wanted_extras = layout.wanted(details)
    values: dict[str, Sequence[Any]] = {role: by_key[i] for role, i in wanted_roles.items()}
    if "reply" in values and not details:
        # A score consults the reply only where the prediction is no answer.
        pairs = zip(values["prediction"], values["reply"], strict=True)
        values["reply"] = ["" if _are_ids(prediction) else reply for prediction, reply in pairs]
    if "reason" in values:
        values["reason"] = list(map(as_reason, values["reason"]))
    for role, given in (("user", users), ("sample", samples)):
        if any(given):
            values.setdefault(role, given)
    roles = {role: cell_texts(own) for role, own in values.items()}
    return roles, {name: cell_texts(by_key[index]) for name, index in wanted_extras.items()}


def _interleaved(groups: Sequence[_Columns], rows: Iterable[list[_Row]]) -> dict[str, Strings]:
    """The columns of all groups, with the rows in their order. What a group lacks is blank."""
    numbers = [[row.number for row in own] for own in rows]
    order = np.argsort(np.concatenate(numbers)).tolist() if numbers[1:] else None
    found = {}
    for name in islice(dict.fromkeys(chain.from_iterable(groups)), MAX_COLUMNS):
        parts = zip(groups, numbers, strict=True)
        texts = list(chain.from_iterable(own.get(name) or [""] * len(n) for own, n in parts))
        found[name] = columnar.strings([texts[row] for row in order] if order else texts)
    return found


class RecordRows:
    """Collects objects, whose keys may differ from one to the next, into columns."""

    def __init__(self, request: Request, metadata: Mapping[str, str] | None = None) -> None:
        self._request, self._metadata = request, metadata or {}
        self._rows: dict[Layout, list[_Row]] = {}
        self._paths: list[str] = []
        self._lines: list[int] = []

    @property
    def is_full(self) -> bool:
        return len(self._lines) >= ROWS_PER_BLOCK

    def add(self, record: Any, path: str, line: int, named: tuple[str, str] | None = None) -> None:
        """`named` is the user and the sample's name, for an object that does not hold them."""
        if not isinstance(record, dict):
            raise NotResultsError("is not a JSON object with a truth and a prediction", line)
        record, (user, name), schema = flatten(record), named or ("", ""), self._request.schema
        if schema.options.truth and "id" in record:
            name = ""
        elif schema.options.truth and name:
            record = record | {"trajectory": record.get("trajectory", name)}
        try:
            layout = layout_of(tuple(record), schema)
        except UnreadableError as error:
            raise type(error)(str(error), line) from None
        values = list(record.values())
        for value in values:
            if type(value) is str and len(value) > MAX_CELL:
                raise UnreadableError(CELL_TOO_LARGE, line)
        self._rows.setdefault(layout, []).append(_Row(len(self._lines), values, user, name))
        self._paths.append(path)
        self._lines.append(line)

    def drain(self) -> Iterator[Cells]:
        if not (rows := self._rows):
            return
        groups = [_columns(own, layout, self._request.details) for layout, own in rows.items()]
        roles, extras = (_interleaved(own, rows.values()) for own in zip(*groups, strict=True))
        counts, line = Counter(self._paths), np.array(self._lines, np.int32)
        layout = next(iter(rows)) if len(rows) == 1 and not self._metadata else None
        self._rows, self._paths, self._lines = {}, [], []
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
