"""Scores for each user, or for each group of one or two fields."""

from collections.abc import Iterable, Mapping
from functools import partial
from operator import or_

import numpy as np

from llmmob_tui.analysis.grouping import Groups, group_by
from llmmob_tui.analysis.scores import score_groups, tally, wilson_interval
from llmmob_tui.analysis.statistics import intervals
from llmmob_tui.analysis.study import Study
from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.columnar import Floats, Ints
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.data import keys_in_use
from llmmob_tui.output.table import (
    Cell,
    Column,
    Row,
    Table,
    bar_column,
    count_column,
    interval_text,
    score_column,
    score_text,
)
from llmmob_tui.support import progress
from llmmob_tui.tables.runs import TOO_FEW_USERS, intervals_note
from llmmob_tui.tables.samples import notes_on

AT_MOST, AT_MOST_KEY = "At most", "_at_most"


def _metric(name: str, row: Row) -> Cell:
    return Cell(score_text(row["_scores"].get(name)), interval_text(row["_intervals"].get(name)))


def group_keys(groups: Groups, in_use: Iterable[str]) -> dict[str, str]:
    """Each field's key in a row: by_NAME where its name is in use."""
    taken, keys = {"", "run", *in_use}, {}
    for name in groups.labels:
        key = name.lstrip("_")
        while key in taken:
            key = f"by_{key}"
        taken.add(key)
        keys[name] = key
    return keys


def group_columns(groups: Groups) -> list[Column]:
    """They also serve other runs' rows, where a file's column may be spelt in another case."""

    def label(index: int, row: Row) -> str:
        return list(row["_group"].values())[index] or "(none)"

    return [
        Column(name.capitalize(), partial(label, index), sort_key=labels.sort_key, key=f"by {name}")
        for index, (name, labels) in enumerate(groups.labels.items())
    ]


def group_rows(groups: Groups, ids: Ints, keys: Mapping[str, str]) -> list[Row]:
    """The start of each group's row: its values, and the filter that selects it."""
    values = zip(*(groups.labels[name].export(ids).to_pylist() for name in keys), strict=True)
    return [
        dict(
            zip(keys.values(), own, strict=True),
            _group=dict(zip(keys, own, strict=True)),
            _filter=partial(groups.filter, group),
        )
        for group, own in zip(ids.tolist(), values, strict=True)
    ]


def locate_group(groups: Groups, row: Row) -> int | None:
    same = np.ones(len(groups.sizes), np.bool_)
    for name, labels in groups.labels.items():
        value = row.get("_group", {}).get(name)
        same &= labels.codes == (-1 if value is None else labels.names.code(value))
    return next(map(int, np.flatnonzero(same)), None)


def _scores_table(
    study: Study, groups: Groups, with_intervals: bool
) -> tuple[Table, dict[str, Floats]]:
    run, sizes = study.run, groups.sizes
    metrics = list(dict.fromkeys([ACC_1, *study.metrics, *study.shown_metrics]))
    scores = score_groups(run, groups.rows, groups.group, metrics)
    at_most = wilson_interval(scores[ACC_1.name], sizes)[1]
    measured = {
        name: np.bincount(groups.group[np.isfinite(values[groups.rows])], minlength=len(sizes))
        for name, values in run.measures.items()
    }
    ends = []
    for done, rows in enumerate(groups.members() if with_intervals else []):
        with progress.step(done, len(sizes)):
            ends.append(intervals(run, rows, metrics))

    def figures_of(ids: Ints) -> list[Row]:
        rows, names = [Row() for _ in range(len(ids))], [metric.name for metric in study.metrics]
        figures = zip(*(values[ids].tolist() for values in scores.values()), strict=True)
        for row, group, own in zip(rows, ids.tolist(), figures, strict=True):
            row["_scores"] = dict(zip(scores, own, strict=True))
            row["_intervals"] = ends[group] if ends else {}
            row[AT_MOST_KEY] = float(at_most[group])
            row["samples"] = int(sizes[group])
            row["metrics"] = {name: row["_scores"][name] for name in names}
            row |= {f"{name}_samples": int(counts[group]) for name, counts in measured.items()}
            if ends:
                row["intervals"] = {name: ends[group].get(name) for name in names}
            row["complete"] = run.complete
        return rows

    keys = group_keys(groups, keys_in_use(figures_of(np.arange(len(sizes))[:1])))

    def fetch(ids: Ints) -> list[Row]:
        return list(map(or_, group_rows(groups, ids, keys), figures_of(ids)))

    columns = [
        *group_columns(groups),
        count_column("Samples", "samples", sort_key=lambda: sizes),
        *(
            Column(
                m.label,
                partial(_metric, m.name),
                True,
                0,
                partial(scores.get, m.name),
                m.definition.higher_is_better,
                key=m.name,
            )
            for m in study.shown_metrics
        ),
        *(
            count_column(f"With {name}", f"{name}_samples", sort_key=partial(measured.get, name))
            for name in measured
        ),
        bar_column(lambda row: row["_scores"][ACC_1.name]),
    ]
    if list(groups.labels) == ["user"]:
        column = score_column(AT_MOST, AT_MOST_KEY, sort_key=lambda: at_most)
        columns.insert(-1, column._replace(descending=False))
    notes = [*groups.notes, *notes_on(run), *[intervals_note(run.has_users)] * any(ends)]
    table = Table(
        f"{study.name} by {' and '.join(groups.labels)}",
        columns,
        np.arange(len(sizes)),
        fetch,
        [*keys.values(), "samples", *(metric.name for metric in study.metrics)],
        notes + [TOO_FEW_USERS] * (not all(ends)),
        locate=partial(locate_group, groups),
    )
    return table, scores


def grouped_table(study: Study, rows: Ints, by: str, *, with_intervals: bool = False) -> Table:
    return _scores_table(study, group_by(study, rows, by), with_intervals)[0]


def users_table(study: Study, rows: Ints, *, worst_first: bool = False) -> Table:
    if not study.run.has_users:
        raise LlmmobError(
            f"{study.name} names no users; name their column with --columns user=NAME"
        )
    table, scores = _scores_table(study, group_by(study, rows, "user"), with_intervals=False)
    if not len(rows):
        return table
    if worst_first:
        table = table.sorted_by(table.text_columns[-1], descending=False)
    overall = tally(study.run, rows)
    by_rank = [m for m in study.shown_metrics if not m.definition.measure]
    over_users = (f"{m.label} {scores[m.name].mean():.4f}" for m in by_rank)
    over_samples = (f"{m.label} {overall.score(m):.4f}" for m in by_rank)
    return table.with_notes(
        f"Mean over users:   {'  '.join(over_users)}",
        f"Mean over samples: {'  '.join(over_samples)}",
        f"{AT_MOST}: the top of Acc@1's 95% Wilson interval, which few samples leave high.",
    )
