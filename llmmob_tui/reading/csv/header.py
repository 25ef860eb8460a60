"""Finds the header of a delimited file, or the columns of one that has none."""

import csv
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice

from llmmob_tui.reading.columns import Layout, Schema, layout_of, names_columns
from llmmob_tui.reading.content import head_of, split_lines
from llmmob_tui.reading.csv.dialect import Dialect, is_list_or_number
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import NotResultsError, UnreadableError
from llmmob_tui.reading.names import simplify

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 50
LONGEST_HEADER = 1 << 16
_HEAD_SIZE = 1 << 14
_LLM_MOB_HEADER = ("user_id", "ground_truth", "prediction", "reason")

Siblings = Callable[[], Sequence[Layout]]
"""The layouts of the run's other files, asked for only when a file has no header."""
_NAMED_FIGURE = re.compile(r"([^\d\[,;\t][^\[,;\t]*)?([,;\t] ?-?[\d.]+%?)+\s*")


def _header_cells(line: str, delimiter: str) -> tuple[str, ...]:
    line = line[:LONGEST_HEADER].lstrip("\ufeff").replace("\r", "").replace("\n", "")
    return tuple(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))


@lru_cache(maxsize=256)
def dialect_of_header(line: str, schema: Schema) -> Dialect | None:
    """The dialect, if this line is a header with every column that is needed."""
    for delimiter in _DELIMITERS:
        if delimiter in line and names_columns(cells := _header_cells(line, delimiter), schema):
            return Dialect(delimiter, layout_of(cells, schema), schema, f"{delimiter} " in line)
    return None


def _delimiter_of(line: str) -> str:
    return max(_DELIMITERS, key=lambda mark: len(_header_cells(line, mark)))


def _numbered(width: int) -> tuple[str, ...]:
    return tuple(f"column {number + 1}" for number in range(width))


def _by_numbers(lines: Sequence[str], schema: Schema) -> tuple[Dialect, bool]:
    """The dialect where the user numbered the columns, and whether the first line is a header."""
    delimiter = _delimiter_of(lines[0])
    first = _header_cells(lines[0], delimiter)
    has_header = not any(is_list_or_number(cell) or any(map(str.isdigit, cell)) for cell in first)
    layout = layout_of(first if has_header else _numbered(len(first)), schema)
    return Dialect(delimiter, layout, schema), has_header


def _fits_named_places(line: str, dialect: Dialect) -> bool:
    """Without a list or a number to go by, only the user's id tells a row from a header."""
    cells, user = dialect.split(line)[0], dialect.layout.roles.get("user")
    if user is None or len(cells) != dialect.width or not dialect.resembles_row(line):
        return False
    return any(map(str.isdigit, cells[user]))


def _without_header(line: str, schema: Schema, siblings: Sequence[Layout]) -> Dialect | None:
    """The layout of the other files, or else LLM-Mob's, if the first line is a row of it."""
    delimiter = _delimiter_of(line)
    known = [Dialect(delimiter, layout, schema) for layout in siblings]
    fitting = [dialect for dialect in known if dialect.is_sample(line)]
    fitting = fitting or [dialect for dialect in known if _fits_named_places(line, dialect)]
    if len({tuple(sorted(dialect.layout.roles.items())) for dialect in fitting}) > 1:
        cause = "has no header, and the other files order their columns in several ways; add one"
        raise UnreadableError(cause, 1)
    if fitting or schema.mapped or not schema.is_results:
        return fitting[0] if fitting else None
    usual = Dialect(delimiter, layout_of(_LLM_MOB_HEADER, schema), schema)
    return usual if usual.is_sample(line) else None


def find_dialect(
    lines: Sequence[str], schema: Schema, siblings: Siblings = tuple
) -> tuple[Dialect, int | None]:
    """The dialect of a file and the index of its header line, which is None if it has none."""
    top = lines[:_LINES_ABOVE_HEADER]
    for index, line in enumerate(top):
        if dialect := dialect_of_header(line[:LONGEST_HEADER], schema):
            return dialect, index
    filled = [line for line in top if line.strip()]
    if not filled:
        raise UnreadableError("is empty")
    if schema.is_numbered:
        dialect, has_header = _by_numbers(filled, schema)
        return dialect, top.index(filled[0]) if has_header else None
    if dialect := _without_header(filled[0], schema, siblings()):
        return dialect, None
    error = _what_is_wrong(filled, schema)
    # Beside results, lines such as `acc@1,0.45` are a summary of them.
    is_summary = error.line and all(_NAMED_FIGURE.fullmatch(line) for line in filled)
    raise NotResultsError(str(error)) if is_summary and siblings() else error


def _likeliest_header(filled: Sequence[str], schema: Schema) -> tuple[int, str, bool]:
    """The line that is most like a header, its separator, and whether it has a known name."""
    known = {simplify(name) for _, names in schema.names for name in names}
    cells = {
        (i, mark): _header_cells(line, mark)
        for i, line in enumerate(filled)
        for mark in _DELIMITERS
    }
    named = {key: len(known.intersection(map(simplify, own))) for key, own in cells.items()}
    if any(named.values()):
        return *max(named, key=lambda key: (named[key], len(cells[key]) > 1)), True
    # A title has fewer cells than the header below it.
    return *next(
        (
            key
            for key, own in cells.items()
            if sum(map(bool, own)) > 1 and key[1] == _delimiter_of(filled[key[0]])
        ),
        (0, ","),
    ), False


def _what_is_wrong(filled: Sequence[str], schema: Schema) -> UnreadableError:
    index, delimiter, is_named = _likeliest_header(filled, schema)
    likeliest = _header_cells(filled[index], delimiter)
    if not is_named:
        if not "".join(likeliest).isprintable() or "\ufffd" in filled[0]:
            return UnreadableError("is not a text file")
        if any(map(is_list_or_number, likeliest)):
            return UnreadableError(
                "has no header; add one, or number the columns: --columns truth=2,prediction=3", 1
            )
    layout_of(likeliest, schema)
    return UnreadableError("has no header that can be read", 1)


def _top_lines(file: File, schema: Schema) -> list[str]:
    return split_lines(head_of(file, _HEAD_SIZE, schema.options.encoding))


def sniff_layout(file: File, schema: Schema) -> Layout | None:
    """The layout in a file's header, if it has one."""
    try:
        dialect, header = find_dialect(_top_lines(file, schema), schema)
    except UnreadableError:
        return None
    return None if header is None else dialect.layout


def peek(file: File, schema: Schema, thorough: bool) -> dict[str, list[str]]:
    lines = [line for line in _top_lines(file, schema) if line.strip()]
    try:
        dialect, index = find_dialect(lines, schema)
        header, delimiter = dialect.layout.header, dialect.delimiter
    except UnreadableError:
        if not lines or not re.sub(r"\s", "", lines[0]).isprintable():
            raise
        index, delimiter, is_named = _likeliest_header(lines[:_LINES_ABOVE_HEADER], schema)
        header = _header_cells(lines[index], delimiter)
        if not is_named and any(map(is_list_or_number, header)):
            header, index = _numbered(len(header)), None
    below = lines[0 if index is None else index + 1 :] if thorough else []
    rows = list(
        islice(csv.reader((line.replace("\r", "") for line in below), delimiter=delimiter), 20)
    )
    return {name: [row[i] for row in rows if i < len(row)] for i, name in enumerate(header)}
