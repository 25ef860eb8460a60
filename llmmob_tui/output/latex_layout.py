"""Fits a table to the text width of LaTeX's `article`, from the widths of its font."""

from collections.abc import Sequence
from typing import NamedTuple

from llmmob_tui.output.table import Cell, Column

TEXT_WIDTH = 345.0
"""In points. All widths here are those of Computer Modern at 10 pt, rounded up."""
_WIDTHS = {
    character: width
    for characters, width in {
        "il.,:;!'[]‘’·": 2.8,
        "fj-": 3.4,
        " ": 3.4,
        "rstI()": 4.0,
        "cez†‡": 4.5,
        "0123456789ago/*–$?": 5.0,
        "bdhkmnpquvxyJS_": 5.6,
        "EFLPZ": 6.9,
        "ABCDGHKNOQRTUVXYw+=±@&<>": 7.9,
        "m%#Δ": 8.4,
        "MW—…→": 11.8,
    }.items()
    for character in characters
}
_LATIN, _ANY_OTHER = 7.9, 46.0
_BOLD, _SCRIPT = 1.16, 0.8
_LONGEST_MEASURED = 5000
_NARROWEST_PROSE = 75.0

Band = dict[int, float | None]
"""The columns of one tabular, with the width of those that wrap."""


class Style(NamedTuple):
    size: str
    """A size command, or none."""
    scale: float
    """Of the text's width: small fonts are wider for their size."""
    padding: float
    stacked: bool = False
    """Intervals stand below their figures."""
    name_width: float = TEXT_WIDTH * 0.7
    """Longer names wrap."""

    @property
    def line_height(self) -> float:
        return {"": 12, "small": 11, "footnotesize": 9.5, "scriptsize": 8}[self.size]


_STYLES = [
    Style("", 1, 6),
    Style("small", 0.93, 4),
    Style("footnotesize", 0.85, 3),
    Style("small", 0.93, 4, True),
    Style("footnotesize", 0.85, 2.5, True),
    Style("footnotesize", 0.85, 2.5, True, 85),
    Style("scriptsize", 0.8, 2, True),
    Style("scriptsize", 0.8, 2, True, 70),
]
_IN_BANDS = Style("footnotesize", 0.85, 3, True, 100)


def text_width(text: str) -> float:
    return sum(
        _WIDTHS.get(c) or (_LATIN if c < "ſ" else _ANY_OTHER) for c in text[:_LONGEST_MEASURED]
    )


def _cell_width(cell: Cell, column: Column, style: Style) -> float:
    minus = 4.5 * column.numeric * cell.text.count("-")
    line = (text_width(cell.text) + minus) * (_BOLD if cell.best else 1) + text_width(cell.mark)
    aside = (text_width(small_print(cell, column)) + 4.5 * cell.aside.count("-")) * _SCRIPT
    line = line + (text_width(f" {cell.suffix}") if cell.suffix and not column.numeric else 0)
    line *= style.scale
    return max(line, aside) if style.stacked else line + aside + 3.4 * bool(aside)


def small_print(cell: Cell, column: Column) -> str:
    """What is set smaller, beside or below a figure."""
    return f"{cell.suffix * column.numeric} {cell.aside}".strip()


def _widths(
    columns: Sequence[Column], cells: Sequence[Sequence[Cell]], style: Style
) -> tuple[list[float], list[float]]:
    """Each column's least width, and its natural one."""
    natural = [
        max([text_width(column.label) * style.scale, *(_cell_width(c, column, style) for c in own)])
        for column, own in zip(columns, cells, strict=True)
    ]
    for depth in range(max(len(column.groups) for column in columns), 0, -1):
        for path in {column.groups[:depth] for column in columns if column.groups[depth - 1 :]}:
            under = [i for i, column in enumerate(columns) if column.groups[:depth] == path]
            room = sum(natural[i] for i in under) + 2 * style.padding * (len(under) - 1)
            natural[under[-1]] += max(text_width(path[-1]) * style.scale - room, 0)
    least = [
        width
        if column.numeric
        else min(width, _NARROWEST_PROSE * column.stretch or style.name_width)
        for column, width in zip(columns, natural, strict=True)
    ]
    return least, natural


def _bands(columns: Sequence[Column], least: Sequence[float], style: Style) -> list[list[int]]:
    """Each band repeats the leading names, and keeps the columns of one header together."""
    names = next((i for i, column in enumerate(columns) if not column.holds_names), 1) or 1

    def fits(band: Sequence[int]) -> bool:
        return sum(least[i] for i in band) + 2 * style.padding * (len(band) - 1) <= TEXT_WIDTH

    bands = [list(range(names))]
    for index in range(names, len(columns)):
        header = columns[index].groups[:1]
        starts = header and header != columns[index - 1].groups[:1]
        ahead = [i for i in range(len(columns)) if columns[i].groups[:1] == header]
        if len(bands[-1]) > names and not fits([*bands[-1], *(ahead if starts else [index])]):
            bands.append(list(range(names)))
        bands[-1].append(index)
    return bands


def fit(columns: Sequence[Column], cells: Sequence[Sequence[Cell]]) -> tuple[Style, list[Band]]:
    """The largest type in which the table fits or, failing that, one part below the other."""
    for style in (*_STYLES, _IN_BANDS):
        least, natural = _widths(columns, cells, style)
        bands = _bands(columns, least, style)
        if len(bands) == 1:
            break
    fitted = []
    for band in bands:
        spare = TEXT_WIDTH - sum(least[i] for i in band) - 2 * style.padding * (len(band) - 1)
        wrapping = {i: columns[i].stretch or 1 for i in band if least[i] < natural[i]}
        share = spare / (sum(wrapping.values()) or 1)
        fitted.append({i: least[i] + share * wrapping[i] if i in wrapping else None for i in band})
    return style, fitted
