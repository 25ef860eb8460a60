"""Scores for each user, or for each value of another field."""

from dataclasses import replace
from functools import partial

import numpy as np

from llmmob_tui.analysis.facets import Facet, facet, with_blank_group
from llmmob_tui.analysis.scores import GroupScores, optimistic_accuracy, score_groups, tally
from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.columnar import Ints
from llmmob_tui.output.table import (
    Column,
    Row,
    Table,
    bar_column,
    count_column,
    score_column,
    score_text,
)
from llmmob_tui.tables.samples import notes_on
from llmmob_tui.workspace.open_run import OpenRun

AT_MOST = "At most"


def _metric(name: str, row: Row) -> str:
    return score_text(row["_scores"].get(name))


def _grouped(opened: OpenRun, rows: Ints, key: str, by: Facet) -> tuple[Table, GroupScores]:
    run, (codes, order) = opened.run, with_blank_group(by)
    metrics = list(dict.fromkeys([ACC_1, *opened.metrics, *opened.shown_metrics]))
    groups = score_groups(run, rows, codes, metrics)
    at_most = optimistic_accuracy(groups.scores[ACC_1.name], groups.samples)

    def fetch(ids: Ints) -> list[Row]:
        labels = by.values.labels(
            np.where(groups.group[ids] < len(by.values), groups.group[ids], -1)
        )
        scores = [{name: float(values[i]) for name, values in groups.scores.items()} for i in ids]
        return [
            {
                key: label,
                "samples": int(groups.samples[i]),
                "metrics": {metric.name: own[metric.name] for metric in opened.metrics},
                "complete": run.complete,
                "_scores": own,
                "_at_most": float(at_most[i]),
            }
            for i, label, own in zip(ids, labels, scores, strict=True)
        ]

    columns = [
        Column(
            key.capitalize(), lambda row: row[key] or "(none)", sort_key=lambda: order[groups.group]
        ),
        count_column("Samples", "samples", sort_key=lambda: groups.samples),
        *(
            Column(
                m.label, partial(_metric, m.name), True, 0, partial(groups.scores.get, m.name), True
            )
            for m in opened.shown_metrics
        ),
        bar_column(lambda row: row["_scores"][ACC_1.name]),
    ]
    if key == "user":
        column = replace(
            score_column(AT_MOST, "_at_most", sort_key=lambda: at_most), descending=False
        )
        columns.insert(-1, column)

    def locate(row: Row) -> int | None:
        found = np.flatnonzero(np.isin(groups.group, by.values.find([row[key] or ""])))
        return next(map(int, found), None)

    fields = [key, "samples", *(metric.name for metric in opened.metrics)]
    table = Table(
        f"{opened.name} by {key}",
        columns,
        np.arange(len(at_most)),
        fetch,
        fields,
        notes_on(run),
        locate=locate,
    )
    return table.sorted_by(columns[0], descending=False), groups


def grouped_table(opened: OpenRun, rows: Ints, field: str) -> Table:
    key = f"by_{field}" if field in ("run", "samples", "metrics", "complete") else field.lstrip("_")
    return _grouped(opened, rows, key, facet(opened.study, field))[0]


def users_table(opened: OpenRun, rows: Ints) -> Table:
    table, groups = _grouped(opened, rows, "user", Facet(opened.run.users, opened.run.user))
    if not len(rows):
        return table
    overall = tally(opened.run, rows)
    over_users = (f"{m.label} {groups.scores[m.name].mean():.4f}" for m in opened.shown_metrics)
    over_samples = (f"{m.label} {overall.score(m):.4f}" for m in opened.shown_metrics)
    return table.with_notes(
        f"Mean over users:   {'  '.join(over_users)}",
        f"Mean over samples: {'  '.join(over_samples)}",
        f"{AT_MOST}: the top of Acc@1's 95% Wilson interval, which few samples leave high.",
    )


def worst_first(users: Table) -> Table:
    return users.sorted_by(next(c for c in users.columns if c.label == AT_MOST), descending=False)
