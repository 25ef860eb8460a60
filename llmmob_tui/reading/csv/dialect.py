"""How a delimited file is written: its separator, its columns, and what its rows look like."""

import re
from functools import lru_cache

from llmmob_tui.reading.columns import Layout, Schema
from llmmob_tui.reading.names import simplify
from llmmob_tui.support.cached import cached_property
from llmmob_tui.support.patterns import lazy_pattern

_LIST_OR_NUMBER = lazy_pattern(r"\s*(\[|\(\d|-?\d+(\.\d*)?\s*$)")
_PLAIN_ID = lazy_pattern(r"\s*[\w.-]{1,64}\s*")


def is_list_or_number(cell: str) -> bool:
    return _LIST_OR_NUMBER.match(cell) is not None


class Dialect:
    """Compared by identity, since files with one header share one."""

    def __init__(
        self, delimiter: str, layout: Layout, schema: Schema, spaced: bool = False
    ) -> None:
        """`spaced` says that a space follows each separator."""
        self.delimiter, self.layout, self.schema, self.spaced = delimiter, layout, schema, spaced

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
        if '"' not in text:
            return text.split(self.delimiter), None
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
