"""A booktabs table that fits the page, and needs no other package."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from llmmob_tui.output.latex_layout import TEXT_WIDTH, Band, Style, fit, small_print, text_width
from llmmob_tui.output.safe import safe_line
from llmmob_tui.output.table import Cell, Column, Table

_ESCAPES = {mark: "\\" + mark for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # After the \\ that ends a row, these would be read as its arguments.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "–": "--",
    "—": "---",
    "…": r"\dots{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "±": r"$\pm$",
    "Δ": r"$\Delta$",
    "→": r"$\rightarrow$",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
}
# The letters beyond ASCII that pdfLaTeX sets with no package loaded.
_LATIN = "À-ÏÑ-Ýß-ïñ-ýÿĀ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıĹ-ľŁ-ňŌ-ťŨ-űŴ-ž°·"
_TOKEN = re.compile(rf"[^ -~{_LATIN}]|[{re.escape(''.join(_ESCAPES))}]|-(?=-)")
_MARKS = {"†": r"\dagger", "‡": r"\ddagger"}
_BREAK = re.compile(r"[/_-](?=[^\s/_-])|[^\s/_-]{6}(?=[^\s/_-]{8})|[^ -\u2e7f]")
_PAGE_HEIGHT = 490
"""In points, less a header."""
_LONGEST_WORD = 30
_OTHER_SCRIPT = r"\llmmobchar"
_DEFINITION = (
    "% Shows the character under XeLaTeX or LuaLaTeX, and its code under pdfLaTeX.\n"
    rf"\providecommand{{{_OTHER_SCRIPT}}}[2]{{\ifdefined\Umathcode#1\else{{[}}U+#2{{]}}\fi}}"
    "\n"
)


def _replacement(found: re.Match[str]) -> str:
    if found[0] == "-":
        return "-{}"
    return _ESCAPES.get(found[0]) or f"{_OTHER_SCRIPT}{{{found[0]}}}{{{ord(found[0]):04X}}}"


def escape(text: str) -> str:
    return _TOKEN.sub(_replacement, safe_line(text))


def _figure(text: str) -> str:
    return re.sub(r"-(?=\d)", "$-$", escape(text)).replace("± ", r"$\pm$\,")


def _wrapping(text: str) -> str:
    """Names have no spaces to break at, and a column may be narrower than a very long word."""
    return r"\allowbreak{}".join(map(escape, _BREAK.sub("\\g<0>\0", safe_line(text)).split("\0")))


def _cell(cell: Cell, column: Column, *, wraps: bool, stacked: bool) -> str:
    text = (_figure if column.numeric else _wrapping if wraps else escape)(cell.text)
    text = rf"\textbf{{{text}}}" if cell.best else rf"\underline{{{text}}}" if cell.second else text
    if cell.mark:
        text += f"$^{{{''.join(_MARKS.get(sign, sign) for sign in cell.mark)}}}$"
    if cell.suffix and not column.numeric:
        text += f" {escape(cell.suffix)}"
    small = "" if stacked else _small(cell, column)
    return f"{text} {small}" if small else text


def _small(cell: Cell, column: Column) -> str:
    text = small_print(cell, column)
    return rf"{{\scriptsize {_figure(text)}}}" if text else ""


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _header(table: Table) -> Iterator[str]:
    for spans in table.header_spans():
        starts = accumulate((count for _, count in spans), initial=1)
        yield _line(
            rf"\multicolumn{{{count}}}{{c}}{{{escape(text)}}}" if text else " & " * (count - 1)
            for text, count in spans
        )
        yield " ".join(
            rf"\cmidrule(lr){{{start}-{start + count - 1}}}"
            for (text, count), start in zip(spans, starts, strict=False)
            if text
        )
    yield _line(escape(column.label) for column in table.columns)


def _tabulars(
    table: Table, cells: Sequence[Sequence[Cell]], band: Band, style: Style
) -> Iterator[list[str]]:
    """One band, cut where it would run off a page."""
    columns = {index: table.text_columns[index] for index in band}
    spec = "".join(
        rf"p{{{width / TEXT_WIDTH - 0.001:.3f}\linewidth}}" if width else "lr"[columns[i].numeric]
        for i, width in band.items()
    )
    header = _header(replace(table, columns=list(columns.values())))
    top = [rf"\begin{{tabular}}{{@{{}}{spec}@{{}}}}", r"\toprule", *header, r"\midrule"]
    body, height, bottom = list[str](), 0.0, [r"\bottomrule", r"\end{tabular}"]
    for row in range(len(table)):
        own = {index: cells[index][row] for index in band}
        texts = [
            r"\raggedright " * bool(band[i])
            + _cell(cell, columns[i], wraps=bool(band[i]), stacked=style.stacked)
            for i, cell in own.items()
        ]
        # In a last column, \raggedright takes \\ for its own.
        lines = [" & ".join(texts) + r" \tabularnewline" if band[max(band)] else _line(texts)]
        below = [_small(cell, columns[index]) for index, cell in own.items()]
        lines += [_line(below)] if style.stacked and any(below) else []
        tall = len(lines) + max(_extra_lines(own[i], band[i], style) for i in band)
        if body and (height + tall) * style.line_height > _PAGE_HEIGHT:
            yield [*top, *body, *bottom]
            body, height = [], 0
        elif table.starts_group(row):
            body.append(r"\midrule")
            height += 0.5
        body += lines
        height += tall
    yield [*top, *body, *bottom]


def _extra_lines(cell: Cell, width: float | None, style: Style) -> float:
    """A ragged line leaves about half a long word's room unused."""
    return text_width(cell.text + cell.suffix) * style.scale // max(width - 25, 25) if width else 0


def render_latex(table: Table) -> Iterator[str]:
    columns, rows = table.text_columns, table.rows()
    cells = [[column.cell(row) for row in rows] for column in columns]
    style, bands = fit(columns, cells)
    tabulars = (lines for band in bands for lines in _tabulars(table, cells, band, style))
    sizing = rf"\{style.size}\setlength{{\tabcolsep}}{{{style.padding:g}pt}}" if style.size else ""
    lines = [rf"\par\begingroup{sizing}\noindent"]
    lines.append("\n\\par\\medskip\\noindent\n".join(map("\n".join, tabulars)))
    if table.notes:
        lines.append(r"\par\smallskip\footnotesize\raggedright\noindent")
        lines += map(_note, table.notes)
    body = "\n".join([*lines, r"\par\endgroup"]) + "\n"
    yield (
        "% Needs \\usepackage{booktabs}.\n" + (_DEFINITION if _OTHER_SCRIPT in body else "") + body
    )


def _note(text: str) -> str:
    words = (
        _wrapping(word) if len(word) > _LONGEST_WORD else escape(word) for word in text.split()
    )
    return " ".join(words)
