"""GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Iterator

from llmmob_tui.output.safe import safe_line
from llmmob_tui.output.table import Cell, Table

# An underscore inside a word is no emphasis, and run names are full of them.
_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", safe_line(text)).translate(_ENTITIES)


def _cell(cell: Cell) -> str:
    text = f"**{escape(cell.text)}**" if cell.best else escape(cell.text)
    text = f"<ins>{text}</ins>" if cell.second else text
    return f"{text}{escape(cell.tail)} {cell.aside}".strip()


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def render_markdown(table: Table) -> Iterator[str]:
    columns = table.text_columns
    yield _line(escape(column.full_label) for column in columns)
    yield _line("--:" if column.numeric else ":--" for column in columns)
    for page in table.pages():
        yield "".join(_line(_cell(column.cell(row)) for column in columns) for row in page)
    for note in table.notes:
        yield f"\n{escape(note)}\n"
