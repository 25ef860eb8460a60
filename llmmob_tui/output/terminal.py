"""Rich tables. A figure is never cut: a table that is too wide continues below."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from llmmob_tui.output.safe import safe_line, safe_text
from llmmob_tui.output.table import Cell, Column, Table
from llmmob_tui.output.widths import allocate

_ROWS_A_PAGE = 200
_LONGEST_CELL = 4000
_GAP = 2
_NARROWEST_PROSE = 14
_WIDTH_OFF_TERMINAL = 160


def _text(cell: Cell, column: Column) -> Text:
    body = (safe_text if column.stretch else safe_line)(cell.text[:_LONGEST_CELL])
    if (more := len(cell.text) - _LONGEST_CELL) > 0:
        body += f"… ({more:,} more characters; --format json has all)"
    text = Text(body + cell.tail, "bold" if cell.best else "underline" if cell.second else "")
    if cell.emphasis:
        text.stylize("bold green", *cell.emphasis)
    if cell.best or cell.second:
        text = Text("▸" if cell.best else "▹") + text
    return text.append(f"\n{cell.aside}", "dim not bold") if cell.aside else text


def _heading(column: Column) -> list[str]:
    return [safe_line(line) for line in (*column.groups, column.label)]


def _natural_width(column: Column, cells: Sequence[Cell]) -> int:
    widths = (
        max(cell_len(safe_line(c.text[:200])) + len(c.tail) + (c.best or c.second), len(c.aside))
        for c in cells
    )
    return max([*map(cell_len, _heading(column)), *widths])


def _bands(columns: Sequence[Column], natural: Sequence[int], room: int) -> list[dict[int, int]]:
    """The width of each column, in as few bands as fit. Every band repeats the first column."""
    bands, rest = list[dict[int, int]](), list(range(1, len(columns)))
    while rest or not bands:
        chosen = [0, *rest]
        own = [columns[i] for i in chosen], [natural[i] for i in chosen]
        widths = allocate(*own, room, _GAP, _NARROWEST_PROSE)
        if rest and len(widths) == 1:
            widths.append(min(natural[rest[0]], max(room, _NARROWEST_PROSE)))
        bands.append(dict(zip(chosen, widths, strict=False)))
        rest = chosen[len(widths) :]
    return bands


def render_terminal(table: Table) -> Iterator[str]:
    console = Console()
    if not console.is_terminal:
        console = Console(width=max(console.width, _WIDTH_OFF_TERMINAL), color_system=None)
    columns = table.text_columns
    # Widths come from rows at both ends, so that the first page need not wait for the last.
    sampled = table.rows(0, 1000) + table.rows(max(len(table) - 200, 1000))
    natural = [_natural_width(column, [column.cell(row) for row in sampled]) for column in columns]
    for number, band in enumerate(_bands(columns, natural, console.width)):
        yield "\n" * (number > 0)
        for start in range(0, len(table) or 1, _ROWS_A_PAGE):
            page = RichTable(
                box=box.SIMPLE_HEAD,
                show_header=not start,
                show_edge=False,
                padding=(0, 1, 0, 0),
                pad_edge=False,
            )
            before: tuple[str, ...] = ()
            for index, width in band.items():
                column = columns[index]
                lines, shared = (
                    _heading(column),
                    sum(takewhile(bool, map(eq, before, column.groups))),
                )
                label, before = Text("\n" * shared + "\n".join(lines[shared:])), column.groups
                page.add_column(
                    label,
                    justify="right" if column.numeric else "left",
                    width=width,
                    overflow="fold",
                )
            for offset, row in enumerate(table.rows(start, start + _ROWS_A_PAGE)):
                if offset and table.starts_group(start + offset):
                    page.add_section()
                page.add_row(*(_text(columns[i].cell(row), columns[i]) for i in band))
            with console.capture() as captured:
                console.print(page)
            yield "".join(line.rstrip(" ") + "\n" for line in captured.get().split("\n")[:-1])
    with console.capture() as captured:
        for note in table.notes:
            console.print(Text(safe_line(note), "dim"), soft_wrap=True)
    yield captured.get()
