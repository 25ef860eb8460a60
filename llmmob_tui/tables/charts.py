"""Bar charts of one run. Each bar has the filter that selects its samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.grouping import group_by
from llmmob_tui.analysis.kinds import KINDS, ceiling, kinds
from llmmob_tui.analysis.scores import score_groups
from llmmob_tui.analysis.study import Study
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
from llmmob_tui.support.wording import WEEKDAYS
from llmmob_tui.tables.samples import notes_on

_DEEPEST_RANK = 10
_ACCURACY_BINS = 5
_HOURS_A_BAR = 3


class _Bar(NamedTuple):
    label: str
    size: int
    filter: str | None
    accuracy: float | None = None


def _chart(study: Study, title: str, unit: str, bars: Sequence[_Bar], *notes: str) -> Table:
    total = sum(bar.size for bar in bars) or 1
    scored = any(bar.accuracy is not None for bar in bars)
    key = "acc@1" if scored else "share"
    rows: list[Row] = [
        {
            "group": bar.label,
            unit: bar.size,
            key: bar.accuracy if scored else bar.size / total,
            "filter": bar.filter,
            "complete": study.run.complete,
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
    return Table.of_rows(title, columns, rows, notes=[*notes, *notes_on(study.run)])


def rank_chart(study: Study, rows: Ints) -> Table:
    depth = min(study.summary.depth, _DEEPEST_RANK)
    counts = np.bincount(np.minimum(study.run.rank[rows], depth + 1), minlength=depth + 2).tolist()
    bars = [_Bar(str(rank), counts[rank], f"rank:{rank}") for rank in range(1, depth + 1)]
    if counts[-1]:
        bars.append(_Bar(f"{depth + 1} or lower", counts[-1], f"rank:>{depth} -rank:none"))
    return _chart(
        study, "Rank of the truth", "samples", [*bars, _Bar("not listed", counts[0], "rank:none")]
    )


def kind_chart(study: Study, rows: Ints) -> Table:
    counts = np.bincount(kinds(study)[rows], minlength=len(KINDS)).tolist()
    bars = [_Bar(kind, n, f"kind:{kind}") for kind, n in zip(KINDS, counts, strict=True) if n]
    share = ceiling(study, rows)
    notes = [] if share is None else [f"Ceiling {share:.4f}: the share of truths in the prompt."]
    return _chart(study, "Kind of sample", "samples", bars, *notes)


def user_spread_chart(study: Study, rows: Ints) -> Table:
    users = group_by(study, rows, "user")
    accuracy = score_groups(study.run, users.rows, users.group, [ACC_1])[ACC_1.name]
    edges = np.arange(_ACCURACY_BINS + 1) / _ACCURACY_BINS
    counts = np.histogram(accuracy, edges)[0].tolist()
    bars = [_Bar(f"{edges[i]:.1f} to {edges[i + 1]:.1f}", n, None) for i, n in enumerate(counts)]
    low, median, high = np.percentile(accuracy, [25, 50, 75])
    note = f"Median {median:.4f}; the middle half is {low:.4f} to {high:.4f}."
    return _chart(study, "Acc@1 per user", "users", bars, note)


def time_charts(study: Study, rows: Ints) -> list[Table]:
    if study.attachment is None or study.context is None:
        return []
    spans = [(start, start + _HOURS_A_BAR - 1) for start in range(0, 24, _HOURS_A_BAR)]
    hours = [(f"{a:02d}:00–{b:02d}:59", f"hour:{a}..{b}") for a, b in spans]
    days = [(day, f"weekday:{day[:3].lower()}") for day in WEEKDAYS]
    charts = []
    for title, codes, names in (
        ("Target's hour", study.context.minute // (60 * _HOURS_A_BAR), hours),
        ("Target's weekday", study.context.weekday, days),
    ):
        timed = rows[codes[rows] >= 0]
        accuracy = score_groups(study.run, timed, codes[timed], [ACC_1])[ACC_1.name].tolist()
        groups = zip(names, np.bincount(codes[timed]).tolist(), accuracy, strict=False)
        if bars := [_Bar(label, n, where, score) for (label, where), n, score in groups if n]:
            charts.append(_chart(study, title, "samples", bars))
    return charts
