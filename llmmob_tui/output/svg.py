"""Charts as SVG images that stand alone, so that they can be saved and put on a slide."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from rich.cells import cell_len

from llmmob_tui.output.names import shortened
from llmmob_tui.output.safe import safe_line

_WIDTH, _TOP, _LINE, _MARGIN = 600, 58, 24, 12
_CHARACTER = 7.6
"""A generous mean width at 13 px: the viewer chooses the font."""
_LONGEST_LABEL = 34
_INK, _FAINT, _GRID, _BLUE, _ORANGE = "#222", "#666", "#ddd", "#1f66a8", "#c2560c"
_TICK_STEPS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
_MOST_TICKS = 6


class Estimate(NamedTuple):
    label: str
    value: float
    interval: Sequence[float] | None
    samples: int
    is_muted: bool = False


@dataclass(frozen=True)
class IntervalChart:
    """Shares, on an axis from 0."""

    title: str
    subtitle: str
    estimates: Sequence[Estimate]
    overall: float | None = None


@dataclass(frozen=True)
class HeatMap:
    """Each row's counts, as shares of that row. The first columns are the rows again."""

    title: str
    subtitle: str
    rows: Sequence[str]
    columns: Sequence[str]
    counts: Sequence[Sequence[int]]
    row_axis: str
    column_axis: str


Chart = IntervalChart | HeatMap


def _cut(text: str, among: Iterable[str] = (), most: int = _LONGEST_LABEL) -> str:
    return shortened(text, {text, *among}, most)


def _room_for(labels: Iterable[str]) -> float:
    return min(max(map(cell_len, labels)), _LONGEST_LABEL) * _CHARACTER


def _tag(name: str, body: str = "", /, **attributes: object) -> str:
    values = {k: f"{v:.5g}" if isinstance(v, float) else v for k, v in attributes.items()}
    words = "".join(f' {key.replace("_", "-")}="{value}"' for key, value in values.items())
    return f"<{name}{words}>{body}</{name}>" if body else f"<{name}{words}/>"


def _text(text: str, x: float, y: float, anchor: str = "end", **more: object) -> str:
    return _tag("text", escape(safe_line(text)), x=x, y=y, text_anchor=anchor, **more)


def _tip(text: str) -> str:
    return _tag("title", escape(safe_line(text)))


def _image(chart: Chart, width: float, height: float, parts: Iterable[str]) -> str:
    body = [
        _tip(chart.title),
        _tag("rect", width="100%", height="100%", fill="#fff"),
        _text(_cut(chart.title, most=60), _MARGIN, 22, "start", font_size=15, font_weight="bold"),
        _text(_cut(chart.subtitle, most=92), _MARGIN, 40, "start", font_size=11, fill=_FAINT),
    ]
    return _tag(
        "svg",
        "\n".join([*body, *parts]),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        width=round(width),
        height=round(height),
        role="img",
        font_family="Helvetica, Arial, sans-serif",
        font_size=13,
        fill=_INK,
    )


def _interval_chart(chart: IntervalChart) -> str:
    estimates, labels = chart.estimates, [item.label for item in chart.estimates]
    most = max(max([item.value, *(item.interval or ())]) for item in estimates) or 1
    step = next(step for step in _TICK_STEPS if most <= step * _MOST_TICKS)
    ticks = math.ceil(most / step - 1e-9)
    left, right = _MARGIN + _room_for(labels) + 8, _WIDTH - 140
    bottom = _TOP + 8 + _LINE * len(estimates)

    def x(share: float) -> float:
        return left + (right - left) * share / (ticks * step)

    def upright(share: float, **style: object) -> str:
        return _tag("line", x1=x(share), x2=x(share), y1=_TOP + 4, y2=bottom, **style)

    def parts() -> Iterator[str]:
        for tick in range(ticks + 1):
            yield upright(tick * step, stroke=_GRID)
            yield _text(f"{tick * step:.3g}", x(tick * step), bottom + 16, "middle", font_size=11)
        if chart.overall is not None:
            yield upright(chart.overall, stroke=_FAINT, stroke_dasharray="4 3")
            yield _text("all", x(chart.overall), _TOP, "middle", font_size=11, fill=_FAINT)
        yield _text("Acc@1", right + 58, _TOP, font_size=11, fill=_FAINT)
        yield _text("Samples", _WIDTH - _MARGIN, _TOP, font_size=11, fill=_FAINT)
        for number, item in enumerate(estimates):
            y, colour = _TOP + 18 + _LINE * number, _FAINT if item.is_muted else _BLUE
            tip, marks = f"{item.label}: {item.value:.4f}", []
            if item.interval:
                low, high = item.interval
                tip += f" [{low:.4f}, {high:.4f}]"
                whisker = f"M{x(low):.1f} {y - 4}v8m0 -4H{x(high):.1f}m0 -4v8"
                marks.append(_tag("path", d=whisker, stroke=colour, stroke_width=1.5, fill="none"))
            fill = colour if item.interval else "#fff"
            marks += [
                _tag("circle", cx=x(item.value), cy=y, r=4, fill=fill, stroke=colour),
                _text(_cut(item.label, labels), left - 8, y + 4),
                _text(f"{item.value:.3f}", right + 58, y + 4),
                _text(f"{item.samples:,}", _WIDTH - _MARGIN, y + 4, fill=_FAINT),
            ]
            yield _tag("g", _tip(tip) + "".join(marks))

    return _image(chart, _WIDTH, bottom + 28, parts())


def _heat_map(chart: HeatMap) -> str:
    side, left = 32, _MARGIN + 8 + _room_for([*chart.rows, chart.row_axis])
    slant = _room_for(chart.columns) * math.sqrt(0.5)
    top, right = _TOP + 20 + slant, left + side * len(chart.columns)

    def parts() -> Iterator[str]:
        yield _text(chart.column_axis, left, _TOP + 4, "start", font_size=11, fill=_FAINT)
        yield _text(chart.row_axis, left - 8, top - 6, font_size=11, fill=_FAINT)
        yield _text("Samples", right + 64, top + side * len(chart.rows) + 14, font_size=11)
        for column, label in enumerate(chart.columns):
            x, y = left + side * (column + 0.5), top - 6
            yield _text(
                _cut(label, chart.rows), x, y, "start", transform=f"rotate(-45 {x:.1f} {y:.1f})"
            )
        for row, (label, counts) in enumerate(zip(chart.rows, chart.counts, strict=True)):
            y, total = top + side * row, sum(counts)
            yield _text(_cut(label, chart.rows), left - 8, y + 20)
            yield _text(f"{total:,}", right + 64, y + 20, fill=_FAINT)
            for column, count in enumerate(counts):
                x, share = left + side * column, count / total
                box = {"x": x, "y": y, "width": side, "height": side, "stroke": _GRID}
                colour, shade = _BLUE if row == column else _ORANGE, round(share**0.7, 2)
                tip = _tip(f"{label} → {chart.columns[column]}: {count:,}") if count else ""
                yield _tag("rect", tip, fill=colour, fill_opacity=shade, **box)
                if count:
                    figure = f"{share * 100:.0f}" if share > 0.005 else "<1"
                    ink = "#fff" if shade > 0.7 else _INK
                    yield _text(figure, x + side / 2, y + 20, "middle", font_size=11, fill=ink)

    width = max(right + max(64, slant) + _MARGIN, _WIDTH)
    return _image(chart, width, top + side * len(chart.rows) + 24, parts())


def render_svg(chart: Chart) -> str:
    return _heat_map(chart) if isinstance(chart, HeatMap) else _interval_chart(chart)
