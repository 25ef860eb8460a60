"""The columns of a JSON file, from as little of it as will show them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from llmmob_tui.reading.columns import Schema, names_columns
from llmmob_tui.reading.content import head_of
from llmmob_tui.reading.files import File
from llmmob_tui.reading.json.flattening import flatten
from llmmob_tui.reading.json.parsing import cell_text, parse_json, unfenced, value_at, whole_text
from llmmob_tui.reading.json.tables import Row, Table, find_table, metadata_of, search
from llmmob_tui.reading.limits import MIB, UnreadableError
from llmmob_tui.reading.names import COMPOSED_NAMES, GUESS_NAMES, SLOT_NAME, names_of, simplify
from llmmob_tui.reading.stored_scores import stored_scores

_ROWS = 20
_SHORT_TEXT = re.compile(r'"([A-Za-z][^"\\]{0,59})"')
_COLUMN = re.compile(r'"([A-Za-z][^"\\]{0,59})"\s*:\s*(?:\[|\{\s*"\w*\d)')
_OBJECT_START = re.compile(r"[\s,\[]*+(?=\{)")


def _may_hold_results(head: str, schema: Schema, *, is_whole: bool) -> bool:
    """Spares the parsing of settings and of other programs' data."""
    if not schema.is_results:
        return True
    roles = {role: {simplify(n.rpartition(".")[2]) for n in names} for role, names in schema.names}
    words = set(map(simplify, set(_SHORT_TEXT.findall(head))))
    for role, pattern in COMPOSED_NAMES.items():
        roles[role] |= set(filter(pattern.fullmatch, words))
    for role, pattern in GUESS_NAMES.items() if schema.lists_guesses else ():
        roles[role] |= set(filter(pattern.fullmatch, words))
    roles["prediction"] |= set(filter(SLOT_NAME.fullmatch, words))
    has_answers = words & (roles["prediction"] | roles["reply"])
    if (
        words & {"customid", "usagemetadata"}
        or "prediction" in words
        or (has_answers and words & roles["truth"])
    ):
        return True
    if schema.is_numbered or (schema.options.truth and has_answers):
        return True
    # The first of several parallel arrays may fill the head.
    columns = set(map(simplify, _COLUMN.findall(head)))
    return not is_whole and any(
        columns & roles[role] for role in ("user", "truth", "prediction", "sample")
    )


def _first_objects(head: str) -> tuple[list[Any], bool]:
    """Those of an array or of JSON Lines, and whether the first is all that the text holds."""
    found, at = list[Any](), 0
    while len(found) < _ROWS and (start := _OBJECT_START.match(head, at)):
        try:
            value, at = value_at(head, start.end())
            found.append(value)
        except UnreadableError:
            # The next line may be whole, unless this is one object over many lines.
            if (at := head.find("\n{", start.end())) < 0:
                break
    return found, len(found) == 1 and head.lstrip().startswith("{") and not head[at:].strip()


def _examples(rows: Iterable[Row], schema: Schema) -> dict[str, list[str]]:
    first = list(islice(rows, _ROWS))
    fullest = max(first, key=lambda row: (names_columns(tuple(row), schema), len(row)), default={})
    return {name: [cell_text(row.get(name)) for row in first] for name in fullest}


def _is_table(table: Table) -> bool:
    return len(table.rows) > 1 and len(next(table.first_rows(), ())) > 1


def _of_document(document: Any, schema: Schema) -> dict[str, list[str]]:
    if table := find_table(document, schema):
        return _examples(table.first_rows(), schema)
    row = flatten(document) if isinstance(document, dict) else {}
    if not names_columns(tuple(row), schema) and (table := search(document, schema, _is_table)):
        return _examples(table.first_rows(), schema)
    return _examples([row], schema)


@lru_cache(maxsize=64)
def _of_large_document(file: File, schema: Schema) -> dict[str, list[str]]:
    return _of_document(parse_json(whole_text(file, schema.options.encoding)), schema)


def peek(file: File, schema: Schema, thorough: bool) -> dict[str, list[str]]:
    if not file.has_extension and not file.starts_as_json():
        return {}
    head = unfenced(head_of(file, MIB, schema.options.encoding))
    is_whole = file.size <= MIB and not file.is_packed
    if not thorough and not _may_hold_results(head, schema, is_whole=is_whole):
        return {}
    objects, is_alone = _first_objects(head)
    if is_alone:
        return _of_document(objects[0], schema)
    if objects:
        return _examples(map(flatten, objects), schema)
    with suppress(UnreadableError):
        return _of_large_document(file, schema)
    # A broken file with the right keys is a run, and reading it will say what is wrong.
    return {name: [] for name in islice(re.findall(r'"([A-Za-z][^"\\]{0,59})"\s*:', head), 200)}


@lru_cache(maxsize=1024)
def has_own_scores(file: File, schema: Schema) -> bool:
    """Whether a document holds a whole table, and states scores beside it."""
    with suppress(UnreadableError):
        head = unfenced(head_of(file, MIB, schema.options.encoding))
        is_whole = file.size <= MIB and not file.is_packed
        if re.match(r"\s*\{", head) and _may_hold_results(head, schema, is_whole=is_whole):
            document = parse_json(head if is_whole else whole_text(file, schema.options.encoding))
            table = find_table(document, schema)
            if table and len(table.rows) > 1:
                metadata = metadata_of(document, table)
                # One user's table with that user's scores is a part of a run.
                is_of_a_user = any(simplify(key) in names_of("user") for key in metadata)
                return bool(stored_scores(metadata)) and not is_of_a_user
    return False
