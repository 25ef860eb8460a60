"""One self-contained page: no script, and nothing fetched."""

import re
from collections.abc import Iterable
from html import escape as escape_html
from importlib.resources import files
from urllib.parse import quote

from llmmob_tui.output.safe import safe_text
from llmmob_tui.output.svg import Chart, render_svg
from llmmob_tui.output.table import Cell, Column, Table

GENERATOR = '<meta name="generator" content="llmmob-tui">'


def escape(text: str) -> str:
    return escape_html(safe_text(text))


def element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>\n"


def _style_of(column: Column) -> str:
    return "number" if column.numeric else "prose" if column.stretch else "label"


def _cell(cell: Cell, column: Column) -> str:
    if cell.bar is not None:
        return f'<td class="bar"><div style="width:{cell.bar:.1%}"></div></td>'
    start, end = cell.emphasis or (0, 0)
    marked = f"<mark>{escape(cell.text[start:end])}</mark>" if cell.emphasis else ""
    text = escape(cell.text[:start]) + marked + escape(cell.text[end:])
    text = f"<strong>{text}</strong>" if cell.best else f"<u>{text}</u>" if cell.second else text
    aside = f"<small>{escape(cell.aside)}</small>" if cell.aside else ""
    return f'<td class="{_style_of(column)}">{text}{escape(cell.tail)}{aside}</td>'


def table_html(table: Table, *, caption: bool = True) -> str:
    lines = [
        "".join(
            f'<th colspan="{count}" class="{"span" if text else "gap"}">{escape(text)}</th>'
            for text, count in spans
        )
        for spans in table.header_spans()
    ]
    lines.append(
        "".join(f'<th class="{_style_of(c)}">{escape(c.label)}</th>' for c in table.columns)
    )
    head = "".join(f"<tr>{line}</tr>" for line in lines)
    body = [
        ('<tr class="group">' if table.starts_group(index) else "<tr>")
        + "".join(_cell(column.cell(row), column) for column in table.columns)
        + "</tr>\n"
        for index, row in enumerate(table.rows())
    ]
    grid = f"<table><thead>{head}</thead><tbody>\n{''.join(body)}</tbody></table>"
    return (
        f"<figure>{element('figcaption', table.title) if caption else ''}{grid if body else ''}"
        f"{''.join(element('p', note) for note in table.notes)}</figure>\n"
    )


def chart_html(chart: Chart, of: str = "") -> str:
    """With a link that saves it. `of` starts the file's name."""
    image, name = render_svg(chart), re.sub(r"\W+", "-", f"{of} {chart.title}").strip("-")
    address = "data:image/svg+xml," + quote(image, safe=" =/:,()")
    link = f'<a download="{escape(name)}.svg" href="{address}">Save as SVG</a>'
    return f'<figure class="chart">{image}<p>{link}</p></figure>\n'


def side_by_side(parts: Iterable[str]) -> str:
    return f'<div class="columns">{"".join(parts)}</div>\n'


def folded(summary: str, body: str, *, is_open: bool) -> str:
    return f"<details{' open' * is_open}>{element('summary', summary)}{body}</details>\n"


def page(title: str, parts: Iterable[str]) -> str:
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">{GENERATOR}\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"{element('title', title)}<style>\n{style}</style></head>\n"
        f"<body>\n{element('h1', title)}{''.join(parts)}</body></html>\n"
    )
