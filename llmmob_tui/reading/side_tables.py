"""Reads a table that goes with a run, such as its places, whole and in any format."""

from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.reading.cells import Cells, Request, flattened
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.files import File
from llmmob_tui.reading.formats import FORMATS, function
from llmmob_tui.reading.limits import UnreadableError


def _refusal(file: File, error: UnreadableError) -> LlmmobError:
    return LlmmobError(str(Problem(file.path, error.line, str(error))))


def column_names(file: File, schema: Schema) -> list[str]:
    """The names in `schema` help to tell the header from a title above it."""
    try:
        return list(function(FORMATS[file.format].peek)(file, schema, True))
    except UnreadableError as error:
        raise _refusal(file, error) from None


def read_whole(file: File, schema: Schema) -> tuple[Cells, list[Problem]]:
    """All the rows that can be read, of which there is at least one, and what was met."""
    try:
        reading = function(FORMATS[file.format].read)(file, Request(schema, details=True), None)
        read = list(flattened(reading))
    except UnreadableError as error:
        raise _refusal(file, error) from None
    problems = [item for item in read if isinstance(item, Problem)]
    if blocks := [item for item in read if isinstance(item, Cells)]:
        return blocks[0].with_rows_of(blocks[1:]), problems
    raise LlmmobError(str(problems[0]) if problems else f"{file.path}: has no rows")
