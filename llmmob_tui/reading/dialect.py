"""How a delimited file is written: its separator, its header, and what its rows look like."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from llmmob_tui.reading.columns import Layout, Schema, layout_of, names_columns, simplify
from llmmob_tui.reading.limits import MAX_CELL, UnreadableError

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 50
_LONGEST_HEADER = 1 << 16
_LLM_MOB_HEADER = ("user_id", "ground_truth", "prediction", "reason")
_LIST_OR_NUMBER = re.compile(r"\s*(\[|-?\d+(\.\d*)?\s*$)")
_PLAIN_ID = re.compile(r"\s*[\w.-]{1,64}\s*")

Siblings = Callable[[], Sequence[Layout]]
"""The layouts of the run's other files, asked for only when a file has no header."""

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))


def is_list_or_number(cell: str) -> bool:
    return _LIST_OR_NUMBER.match(cell) is not None


@dataclass(frozen=True, eq=False)
class Dialect:
    delimiter: str
    layout: Layout
    schema: Schema
    spaced: bool = False
    """A space follows each separator."""

    @property
    def width(self) -> int:
        return len(self.layout.header)

    @cached_property
    def column_names(self) -> frozenset[str]:
        """Simplified names that give away a header in the middle of a file."""
        known = [name for _, names in self.schema.names for name in names]
        return frozenset(map(simplify, [*known, *self.layout.header])) - {""}

    def split(self, text: str) -> tuple[list[str], str | None]:
        """The cells of one row up to the first badly quoted one, and the text from there on."""
        cells, at, text = [], 0, text.rstrip("\r\n")
        while cell := _cell_pattern(self.delimiter).match(text, at):
            cells.append(cell[2] if cell[1] is None else cell[1].replace('""', '"'))
            if not cell[3]:
                return cells, None
            at = cell.end()
        return cells, text[at:]

    def resembles_row(self, line: str) -> bool:
        """Tells a row, even a damaged one, from a further line of a reason."""
        cells, broken = self.split(line)
        essential = self.layout.essential
        if len(cells) + (broken is not None) <= max(essential):
            return False
        user = self.layout.roles.get("user", len(cells))
        if user < len(cells) and len(cells[user].split()) > 2:
            return False
        whole = [cells[index] for index in essential if index < len(cells)]
        return self.spaced or not any(cell.startswith(" ") for cell in whole)

    def is_sample(self, line: str) -> bool:
        """Whether a line, taken alone, is clearly a row of results."""
        cells, broken = self.split(line)
        roles = self.layout.roles
        return (
            self.schema.is_results
            and len(cells) + (broken is not None) == self.width
            and len(cells) > max(self.layout.essential)
            and is_list_or_number(cells[roles["prediction"]])
            and not cells[roles["truth"]].lstrip().startswith("[")
            and ("user" not in roles or _PLAIN_ID.fullmatch(cells[roles["user"]]) is not None)
            and not any(is_list_or_number(cell) for cell in cells[roles.get("reason", 999) :][:1])
        )


@lru_cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    end = re.escape(delimiter)
    return re.compile(rf'(?: *+"((?:[^"]++|"")*+)" *+|(?! *+")([^{end}]*+))({end}|\Z)')


def _header_cells(line: str, delimiter: str) -> tuple[str, ...]:
    line = line[:_LONGEST_HEADER].lstrip("\ufeff").replace("\r", "").replace("\n", "")
    return tuple(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))


@lru_cache(maxsize=256)
def dialect_of_header(line: str, schema: Schema) -> Dialect | None:
    """The dialect, if this line is a header with every column that is needed."""
    for delimiter in _DELIMITERS:
        if delimiter in line and names_columns(cells := _header_cells(line, delimiter), schema):
            return Dialect(delimiter, layout_of(cells, schema), schema, f"{delimiter} " in line)
    return None


def _dialect_without_header(
    lines: Sequence[str], schema: Schema, siblings: Sequence[Layout]
) -> Dialect | None:
    delimiter = max(_DELIMITERS, key=lambda mark: len(_header_cells(lines[0], mark)))
    first = _header_cells(lines[0], delimiter)
    if schema.positions:
        numbered = tuple(f"column {number + 1}" for number in range(len(first)))
        return Dialect(delimiter, layout_of(numbered, schema), schema)
    usual = [] if schema.mapped or not schema.is_results else [layout_of(_LLM_MOB_HEADER, schema)]
    for layouts in (siblings, usual):
        dialects = [Dialect(delimiter, layout, schema) for layout in layouts]
        fitting = [d for d in dialects if d.width == len(first) and any(map(d.is_sample, lines))]
        if not fitting and layouts is siblings:
            # Named places in a top-1 run: nothing but the siblings tells such rows from prose.
            named = [d for d in dialects if d.width == len(first) and d.resembles_row(lines[0])]
            fitting = [d for d in named if _looks_headless(first, d)]
        if len({tuple(sorted(dialect.layout.roles.items())) for dialect in fitting}) > 1:
            raise UnreadableError(
                "has no header, and the other files order their columns in "
                "several ways; add a header",
                1,
            )
        if fitting and (fitting[0].is_sample(lines[0]) or _looks_headless(first, fitting[0])):
            return fitting[0]
    return None


def _looks_headless(first: Sequence[str], dialect: Dialect) -> bool:
    user = dialect.layout.roles.get("user")
    return user is not None and any(map(str.isdigit, first[user]))


def find_dialect(
    lines: Sequence[str], schema: Schema, siblings: Siblings = tuple
) -> tuple[Dialect, int | None]:
    """The dialect of a file and the index of its header line, which is None if it has none."""
    top = lines[:_LINES_ABOVE_HEADER]
    for index, line in enumerate(top):
        if dialect := dialect_of_header(line[:_LONGEST_HEADER], schema):
            return dialect, index
    filled = [line for line in top if line.strip()]
    if not filled:
        raise UnreadableError("is empty")
    if dialect := _dialect_without_header(filled, schema, siblings()):
        return dialect, None
    rows = [_header_cells(line, mark) for line in filled for mark in _DELIMITERS]
    known = {simplify(name) for _, names in schema.names for name in names}
    likeliest = max(rows, key=lambda cells: len(known.intersection(map(simplify, cells))))
    if not known.intersection(map(simplify, likeliest)):
        likeliest = max(rows[: len(_DELIMITERS)], key=len)
        if not "".join(likeliest).isprintable() or "\ufffd" in filled[0]:
            raise UnreadableError("is not a text file")
        if any(map(is_list_or_number, likeliest)):
            raise UnreadableError(
                "has no header; add one, or number the columns: --columns truth=2,prediction=3", 1
            )
    layout_of(likeliest, schema)
    raise UnreadableError("has no header that can be read", 1)
