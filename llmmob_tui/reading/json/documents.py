"""A JSON file: one sample, an array of them, or a document with a table in it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.cells import Cells, Checkpoint, Request
from llmmob_tui.reading.csv.delimited import read_csv
from llmmob_tui.reading.files import File, sample_ids_in_stems
from llmmob_tui.reading.json.parsing import parse_json, value_at, whole_text
from llmmob_tui.reading.json.records import (
    RecordRows,
    beside_the_samples,
    numbered_lines,
    read_each_line,
)
from llmmob_tui.reading.json.tables import Table, find_table, metadata_of
from llmmob_tui.reading.limits import NotResultsError, UnreadableError
from llmmob_tui.reading.names import names_of, simplify

_SECOND_LINE = re.compile(r"\s*\{.*\},?[ \t]*\r?\n\s*\{")
_ITEM_START = re.compile(r"[^\s,]")
_MANY_FILES, _LARGEST_SAMPLE = 8, 1 << 18
_FILES_IN_CACHE = 128
"""So many samples with their prompts fit in the processor's cache."""


def _ids_in_names(request: Request) -> dict[str, tuple[str, str]]:
    files = [file for file in request.neighbours if file.format == "json"]
    ids = sample_ids_in_stems([file.stem for file in files])
    return dict(zip([file.path for file in files], ids, strict=True))


def _items(text: str, at: int, *, is_array: bool) -> Iterator[tuple[Any, int]]:
    """Item by item, so that each has its line, and a cut file loses only its last."""
    counted_to, line = 0, 1
    while (start := _ITEM_START.search(text, at)) and start[0] != "]":
        line, counted_to = line + text.count("\n", counted_to, start.start()), start.start()
        record, at = value_at(text, start.start())
        yield record, line
    if (start is None or text[start.end() :].strip()) if is_array else start:
        raise UnreadableError("the array is cut off, or has text after its end", line)


def _read_rows(
    items: Iterator[tuple[Any, int]], path: str, rows: RecordRows, user: str = ""
) -> Iterator[Cells | Problem]:
    failures, has_samples = list[tuple[int, UnreadableError]](), False
    skipped = []
    for number, (record, line) in enumerate(items):
        try:
            rows.add(record, path, line, (user, ""))
            has_samples = True
        except UnreadableError as error:
            if remark := beside_the_samples(record, path, line, is_first=not number):
                skipped.append((remark, error))
            else:
                failures.append((line, error))
        if rows.is_full:
            yield from rows.drain()
        if len(failures) > 100 and not has_samples:
            break
    if (skipped or failures) and not has_samples:
        raise (skipped or failures)[0][1]
    yield from (remark for remark, _ in skipped)
    yield from (Problem(path, n, f"the sample {error}", is_sample=True) for n, error in failures)


def _read_table(
    document: Any, table: Table, path: str, request: Request
) -> Iterator[Cells | Problem]:
    """Rows are numbered from 1, in place of lines."""
    metadata = metadata_of(document, table)
    user = next((value for key, value in metadata.items() if simplify(key) in names_of("user")), "")
    rows = RecordRows(request, metadata)
    yield from _read_rows(
        zip(table.rows, range(1, len(table.rows) + 1), strict=False), path, rows, user
    )
    yield from rows.drain()


def _read(file: File, request: Request, rows: RecordRows) -> Iterator[Cells | Problem]:
    """Samples go into `rows`, which the caller drains at the end."""
    text = whole_text(file, request.schema.options.encoding)
    if not (start := _ITEM_START.search(text)):
        raise UnreadableError("is empty")
    if start[0] == "[" and not re.compile(r"\s*\[").match(text, start.end()):
        yield from _read_rows(_items(text, start.end(), is_array=True), file.path, rows)
        return
    try:
        document = parse_json(text)
    except UnreadableError:
        if _SECOND_LINE.match(text):
            yield from read_each_line(numbered_lines(text, 1), file.path, rows)
        elif start[0] == "{" and re.search(r"\n\}\s*,?\s*\{|\}\{\"", text):
            yield from _read_rows(_items(text, 0, is_array=False), file.path, rows)
        else:
            raise
        return
    named = request.once(_ids_in_names)
    if table := find_table(document, request.schema, among_many=len(named) > _MANY_FILES):
        yield from _read_table(document, table, file.path, request)
    else:
        rows.add(document, file.path, 1, named.get(file.path))


def read_document(
    file: File, request: Request, resume: Checkpoint | None = None
) -> Iterator[Cells | Problem]:
    if not file.has_extension and not file.starts_as_json():
        # Only a file that is named as the path is tried as a delimited table.
        if request.neighbours[1:] or request.schema.skips_exports:
            raise NotResultsError("is not a JSON object with a truth and a prediction")
        yield from read_csv(file, request, resume)
        return
    rows = RecordRows(request)
    try:
        yield from _read(file, request, rows)
    except UnreadableError:
        yield from rows.drain()
        raise
    yield from rows.drain()


def read_documents(files: Sequence[File], request: Request) -> Iterator[Cells | File]:
    """Files of one sample each, in a few blocks. Any other is declined."""
    rows, named, schema = RecordRows(request), request.once(_ids_in_names), request.schema
    encoding, among_many = schema.options.encoding, len(named) > _MANY_FILES
    for number, file in enumerate(files):
        if not number % _FILES_IN_CACHE:
            yield from rows.drain()
        try:
            if file.size < _LARGEST_SAMPLE and (file.suffix or file.starts_as_json()):
                document = parse_json(whole_text(file, encoding))
                if not find_table(document, schema, among_many=among_many):
                    rows.add(document, file.path, 1, named.get(file.path))
                    continue
        except UnreadableError:
            pass
        yield file
    yield from rows.drain()
