"""What a file holds, going by its first rows. Nothing here loads NumPy, other than for Parquet."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter

from llmmob_tui.reading.columns import Schema, layout_of, names_columns, roles_found
from llmmob_tui.reading.files import File
from llmmob_tui.reading.formats import FORMATS, function
from llmmob_tui.reading.limits import MissingColumnError, UnreadableError
from llmmob_tui.reading.names import RANK_NAME, SCORE_NAME, VAGUE_TRUTH_NAMES, simplify

_DOCUMENTS_TRIED = 24
MANY_ROWS = 20
"""Fewer may be the examples for a prompt. `peek` gives no more."""


def peek(file: File, schema: Schema, *, thorough: bool) -> dict[str, list[str]]:
    """Each column with its first values. Unless `thorough`, an unlikely file may show none."""
    found: dict[str, list[str]] = function(FORMATS[file.format].peek)(file, schema, thorough)
    return found


@lru_cache(maxsize=64)
def _kept_header(file: File, schema: Schema) -> tuple[str, ...]:
    return tuple(peek(file, schema, thorough=False))


def _header(file: File, schema: Schema) -> tuple[str, ...]:
    """Reading asks again what discovery has asked, and JSON is slow to look into."""
    find = _kept_header if file.is_settled(time.time_ns()) else _kept_header.__wrapped__
    return find(file, schema)


def names_guesses(names: tuple[str, ...], schema: Schema, *, ranked: bool = False) -> bool:
    """Whether a header is fit for a table with a row for each guess, or one with ranks."""
    orders = (RANK_NAME,) if ranked else (RANK_NAME, SCORE_NAME)
    has_order = any(own.fullmatch(simplify(name)) for own in orders for name in names)
    return (has_order or schema.orders_guesses) and names_columns(names, schema.for_guesses)


def header_of_guesses(file: File, schema: Schema, *, ranked: bool = False) -> tuple[str, ...]:
    """The file's header if it is fit for that. `ranked` is asked only of files that gave rows."""
    try:
        names = _header(file, schema if ranked else schema.for_guesses)
    except UnreadableError:
        return ()
    return names if names_guesses(names, schema, ranked=ranked) else ()


def holds_results(file: File, schema: Schema) -> bool:
    """True also for a table that lacks only one column: it is a run, and its error will say so."""
    try:
        layout_of(_header(file, schema), schema)
    except UnreadableError as error:
        is_near = isinstance(error, MissingColumnError)
        is_run = is_near and not FORMATS[file.format].is_mostly_other_things
        return is_run or bool(header_of_guesses(file, schema))
    return True


def has_further_columns(files: Sequence[File], schema: Schema) -> bool:
    """Whether some files may have columns that a score does not read. JSON can gain keys late."""
    for file in {*files[:: len(files) // _DOCUMENTS_TRIED + 1], *files[-1:]}:
        with suppress(UnreadableError):
            if file.format.startswith("json") or layout_of(_header(file, schema), schema).extras:
                return True
    return False


def runs_by_themselves(files: Sequence[File], schema: Schema) -> list[File]:
    """Of these JSON documents, those that hold a whole table and its scores."""
    from llmmob_tui.reading.json.peeking import has_own_scores

    # Among thousands of files of one sample each, a whole table is one of the largest.
    largest = sorted(files, key=attrgetter("size"), reverse=True)[:_DOCUMENTS_TRIED]
    if not any(has_own_scores(file, schema) for file in largest):
        return []
    return [file for file in files if has_own_scores(file, schema)]


def has_vague_truth(file: File, schema: Schema) -> bool:
    """Whether its truth has a heading, such as `actual`, that counts have as often."""
    names = list(peek(file, schema, thorough=False))
    index = roles_found(names, schema).get("truth")
    return index is not None and simplify(names[index]) in VAGUE_TRUTH_NAMES
