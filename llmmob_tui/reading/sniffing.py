"""What a file holds, going by its first rows. Nothing here loads NumPy, other than for Parquet."""

from collections.abc import Sequence
from operator import attrgetter

from llmmob_tui.reading.columns import Schema, layout_of, names_columns, roles_found
from llmmob_tui.reading.files import File
from llmmob_tui.reading.formats import FORMATS, function
from llmmob_tui.reading.limits import MissingColumnError, UnreadableError
from llmmob_tui.reading.names import RANK_NAME, SCORE_NAME, VAGUE_TRUTH_NAMES, simplify

_DOCUMENTS_TRIED = 24


def peek(file: File, schema: Schema, *, thorough: bool) -> dict[str, list[str]]:
    """Each column with its first values. Unless `thorough`, an unlikely file may show none."""
    found: dict[str, list[str]] = function(FORMATS[file.format].peek)(file, schema, thorough)
    return found


def names_guesses(names: tuple[str, ...], schema: Schema) -> bool:
    """Whether a header is fit for a table with a row for each guess."""
    has_order = any(own.fullmatch(simplify(n)) for own in (RANK_NAME, SCORE_NAME) for n in names)
    return (has_order or schema.orders_guesses) and names_columns(names, schema.for_guesses)


def header_of_guesses(file: File, schema: Schema) -> tuple[str, ...]:
    """The file's header if it is fit for that, or else nothing."""
    try:
        names = tuple(peek(file, schema.for_guesses, thorough=False))
    except UnreadableError:
        return ()
    return names if names_guesses(names, schema) else ()


def holds_results(file: File, schema: Schema) -> bool:
    """True also for a table that lacks only one column: it is a run, and its error will say so."""
    try:
        layout_of(tuple(peek(file, schema, thorough=False)), schema)
    except UnreadableError as error:
        is_near = isinstance(error, MissingColumnError)
        is_run = is_near and not FORMATS[file.format].is_mostly_other_things
        return is_run or bool(header_of_guesses(file, schema))
    return True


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
