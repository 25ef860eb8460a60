"""A booktabs table."""

import re
from collections.abc import Iterator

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
    "→": r"$\rightarrow$",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
}
# The letters beyond ASCII that pdfLaTeX sets with no package loaded.
_LATIN = "À-ÏÑ-Ýß-ïñ-ýÿĀ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıĹ-ľŁ-ňŌ-ťŨ-űŴ-ž°±·"
_TOKEN = re.compile(rf"[^ -~{_LATIN}]|[{re.escape(''.join(_ESCAPES))}]|-(?=-)")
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


def _cell(cell: Cell, column: Column) -> str:
    text, aside = escape(cell.text), escape(cell.aside)
    if column.numeric:
        text, aside = (re.sub(r"-(?=\d)", "$-$", part) for part in (text, aside))
    text = rf"\textbf{{{text}}}" if cell.best else text
    text += f"$^{{{cell.mark}}}$" if cell.mark else ""
    text += f" {escape(cell.suffix)}" if cell.suffix else ""
    return rf"{text} {{\scriptsize {aside}}}" if aside else text


def render_latex(table: Table) -> Iterator[str]:
    columns, rows = table.text_columns, table.rows()
    stretch = sum(column.stretch for column in columns)
    spec = "".join(
        rf"p{{{0.55 * c.stretch / stretch:.2f}\linewidth}}" if c.stretch else "lr"[c.numeric]
        for c in columns
    )
    lines = [rf"\begin{{tabular}}{{{spec}}}", r"\toprule"]
    lines += [" & ".join(escape(column.label) for column in columns) + r" \\", r"\midrule"]
    for index, row in enumerate(rows):
        if table.starts_group(index):
            lines.append(r"\midrule")
        lines.append(" & ".join(_cell(column.cell(row), column) for column in columns) + r" \\")
    lines += [r"\bottomrule", r"\end{tabular}"]
    lines += [rf"\par{{\footnotesize {escape(note)}}}" for note in table.notes]
    body = "\n".join(lines) + "\n"
    yield (
        "% Needs \\usepackage{booktabs}.\n" + (_DEFINITION if _OTHER_SCRIPT in body else "") + body
    )
