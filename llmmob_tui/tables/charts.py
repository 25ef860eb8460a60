"""Bar charts of one run. Each bar has the filter that selects its samples."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.facets import facet
from llmmob_tui.analysis.scores import score_groups
from llmmob_tui.analysis.study import KINDS
from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.columnar import Ints
from llmmob_tui.output.table import (
    Column,
    Row,
    Table,
    bar_column,
    count_column,
    score_text,
    text_column,
)
from llmmob_tui.support.wording import WEEKDAYS, quoted
from llmmob_tui.tables.samples import notes_on
from llmmob_tui.workspace.open_run import OpenRun

_DEEPEST_RANK = 10
_ACCURACY_BINS = 5
_HOURS_A_BAR = 3


class _Bar(NamedTuple):
    label: str
    size: int
    filter: str | None
    accuracy: float | None = None


def _chart(opened: OpenRun, title: str, unit: str, bars: Sequence[_Bar], *notes: str) -> Table:
    total = sum(bar.size for bar in bars) or 1
    scored = any(bar.accuracy is not None for bar in bars)
    key = "acc@1" if scored else "share"
    rows: list[Row] = [
        {
            "group": bar.label,
            unit: bar.size,
            key: bar.accuracy if scored else bar.size / total,
            "filter": bar.filter,
            "complete": opened.run.complete,
        }
        for bar in bars
    ]
    longest = max((row[key] for row in rows), default=0) or 1
    columns = [
        text_column(title, "group"),
        count_column(unit.capitalize(), unit),
        Column("Acc@1", lambda row: score_text(row[key]), True)
        if scored
        else Column("Share", lambda row: f"{row[key]:.1%}", True),
        bar_column(lambda row: row[key] / longest),
    ]
    return Table.of_rows(title, columns, rows, notes=[*notes, *notes_on(opened.run)])


def rank_chart(opened: OpenRun, rows: Ints) -> Table:
    depth = min(max(opened.run.depth, 1), _DEEPEST_RANK)
    counts = np.bincount(np.minimum(opened.run.rank[rows], depth + 1), minlength=depth + 2).tolist()
    bars = [_Bar(str(rank), counts[rank], f"rank:{rank}") for rank in range(1, depth + 1)]
    if counts[-1]:
        bars.append(_Bar(f"{depth + 1} or lower", counts[-1], f"rank:>{depth} -rank:none"))
    return _chart(
        opened, "Rank of the truth", "samples", [*bars, _Bar("not listed", counts[0], "rank:none")]
    )


def kind_chart(opened: OpenRun, rows: Ints) -> Table:
    counts = np.bincount(opened.study.kind[rows], minlength=len(KINDS)).tolist()
    bars = [_Bar(kind, n, f"kind:{kind}") for kind, n in zip(KINDS, counts, strict=True) if n]
    ceiling = opened.study.ceiling(rows)
    notes = (
        [] if ceiling is None else [f"Ceiling {ceiling:.4f}: the share of truths in the prompt."]
    )
    return _chart(opened, "Kind of sample", "samples", bars, *notes)


def user_spread_chart(opened: OpenRun, rows: Ints) -> Table:
    accuracy = score_groups(opened.run, rows, opened.run.user, [ACC_1]).scores[ACC_1.name]
    edges = np.arange(_ACCURACY_BINS + 1) / _ACCURACY_BINS
    counts = np.histogram(accuracy, edges)[0].tolist()
    bars = [_Bar(f"{edges[i]:.1f} to {edges[i + 1]:.1f}", n, None) for i, n in enumerate(counts)]
    low, median, high = np.percentile(accuracy, [25, 50, 75])
    note = f"Median {median:.4f}; the middle half is {low:.4f} to {high:.4f}."
    return _chart(opened, "Acc@1 per user", "users", bars, note)


def _accuracy_bars(
    opened: OpenRun, rows: Ints, codes: Ints, names: Sequence[tuple[str, str]]
) -> Iterable[_Bar]:
    groups = score_groups(opened.run, rows[codes[rows] >= 0], codes, [ACC_1])
    columns = groups.group.tolist(), groups.samples.tolist(), groups.scores[ACC_1.name].tolist()
    for group, samples, accuracy in zip(*columns, strict=True):
        yield _Bar(names[group][0], samples, names[group][1], accuracy)


def time_charts(opened: OpenRun, rows: Ints) -> list[Table]:
    if opened.study.attachment is None:
        return []
    hour, weekday = (facet(opened.study, name).codes for name in ("hour", "weekday"))
    spans = [(start, start + _HOURS_A_BAR - 1) for start in range(0, 24, _HOURS_A_BAR)]
    hours = [(f"{a:02d}:00–{b:02d}:59", f"hour:{a}..{b}") for a, b in spans]
    days = [(day, f"weekday:{day[:3].lower()}") for day in WEEKDAYS]
    charts = [("Target's hour", hour // _HOURS_A_BAR, hours), ("Target's weekday", weekday, days)]
    bars = {
        title: list(_accuracy_bars(opened, rows, codes, names)) for title, codes, names in charts
    }
    return [_chart(opened, title, "samples", found) for title, found in bars.items() if found]


def review_chart(opened: OpenRun) -> Table | None:
    marks = opened.review.marks.values()
    bars = [
        _Bar(f"#{tag}", n, f"tag:{quoted(tag)}")
        for tag, n in opened.review.tag_counts().most_common()
    ]
    if noted := sum(bool(mark.note) for mark in marks):
        bars.append(_Bar("with a note", noted, "note:any"))
    return _chart(opened, "Review", "samples", bars) if bars else None
