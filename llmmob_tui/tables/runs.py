"""The scores of whole runs: `eval`, `baselines` and the leaderboard."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from llmmob_tui.metrics import Metric, metrics_at, reachable_metrics
from llmmob_tui.model.baselines import BASELINES
from llmmob_tui.model.ids import natural_key
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.summary import FEWEST_USERS
from llmmob_tui.output.table import (
    Alert,
    Cell,
    Column,
    Row,
    Table,
    count_column,
    interval_text,
    score_text,
)
from llmmob_tui.settings.options import Options
from llmmob_tui.support.wording import listed
from llmmob_tui.workspace.factors import DisplayNames, names_in, varying
from llmmob_tui.workspace.leaderboard import LEAST_COVERAGE, Standing, names_of_test_sets

TOO_FEW_USERS = f"No intervals with fewer than {FEWEST_USERS} users: they would be falsely tight."
_MEASURED_IN_PART = "km covers the samples whose truth and first guess both have coordinates."
_SHARED_PLACES = Alert(
    "Runs on different samples share a places file: km is right only for the dataset it is of."
)
_TIE = 1e-12


def units(has_users: bool) -> str:
    """What intervals and tests resample."""
    return "users" if has_users else "samples, since no users are known"


def intervals_note(has_users: bool) -> str:
    return f"Intervals are 95%, from resampling {units(has_users)}."


def too_few_note(has_users: bool) -> str:
    return TOO_FEW_USERS if has_users else TOO_FEW_USERS.replace("users", "samples")


def distance_notes(standings: Sequence[Standing]) -> list[str]:
    """Datasets share place numbers, so one run cannot tell that a places file is another's."""
    test_sets: dict[Path | None, set[int]] = {}
    for item in standings:
        if item.summary.tally.measured:
            size = item.summary.tally.samples + item.missing
            test_sets.setdefault(item.places, set()).add(item.test_set or size)
    is_shared = any(len(own) > 1 for places, own in test_sets.items() if places)
    return [_MEASURED_IN_PART] * bool(test_sets) + [_SHARED_PLACES] * is_shared


def _problems(problems: Sequence[Problem], *, left_out: bool) -> list[Row]:
    chosen = (problem._asdict() for problem in problems if problem.left_out == left_out)
    return [{key: problem[key] for key in ("file", "line", "cause")} for problem in chosen]


def _within_reach(shown: Sequence[Metric], standing: Standing) -> dict[Metric, Metric]:
    """For each column, the metric that stands in it: a run's cut-offs end with its lists."""
    depth, measured = standing.summary.depth, standing.summary.tally.measured
    return {
        metric: metric._replace(k=min(metric.k, depth))
        for metric in shown
        if (metric.k == 1 or depth > 1) and metric.definition.measure in ("", *measured)
    }


def _row(standing: Standing, cutoffs: Sequence[int], shown: Sequence[Metric]) -> Row:
    summary, source = standing.summary, standing.source
    metrics, own = metrics_at(cutoffs, summary.tally.measured), _within_reach(shown, standing)
    scores = {column: summary.tally.score(metric) for column, metric in own.items()}
    row: Row = {
        "run": source.name,
        "path": str(source.path),
        "samples": summary.tally.samples,
        "users": summary.users,
        "unanswered": summary.unanswered,
        "metrics": summary.tally.scores(metrics),
        **{f"{name}_samples": count for name, count in summary.tally.measured.items()},
        "complete": summary.complete,
        "problems": _problems(summary.problems, left_out=True),
        "remarks": _problems(summary.problems, left_out=False),
        "acc@1_answered": summary.accuracy_answered,
        "unfinished": standing.missing > 0,
        "missing": standing.missing,
        "factors": standing.factors,
        "_metrics": own,
        "_scores": {column: score for column, score in scores.items() if not math.isnan(score)},
        "_standing": standing,
        "_best": set(),
    }
    if standing.intervals is not None:
        row["intervals"] = {metric.name: standing.intervals.get(metric.name) for metric in metrics}
    if standing.test_set:
        row |= {"test_set": standing.test_set, "ranked": standing.is_ranked}
    if source.baseline:
        row["uses_target_time"] = BASELINES[source.baseline].uses_target_time
    return row


def _mark_best(rows: Sequence[Row], shown: Sequence[Metric]) -> None:
    rivals: dict[int, list[Row]] = {}
    for row in rows:
        if row.get("ranked"):
            rivals.setdefault(row["test_set"], []).append(row)
    for group in (group for group in rivals.values() if len(group) > 1):
        for metric in shown:
            scored = [row for row in group if metric in row["_scores"]]
            merits = [metric.merit(row["_scores"][metric]) for row in scored]
            best = max(merits, default=0)
            for row, merit in zip(scored, merits, strict=True):
                if merit >= best - _TIE:
                    row["_best"].add(metric)


def run_states(item: Standing) -> str:
    states = ["incomplete"] * (not item.summary.complete)
    if item.missing:
        states.append(f"{item.missing:,} missing" if item.is_ranked else "unfinished")
    return f"({', '.join(states)})" if states else ""


def _score(column: Metric, row: Row) -> Cell:
    if column not in row["_scores"]:
        return Cell("")
    metric = row["_metrics"][column]
    interval = interval_text((row["_standing"].intervals or {}).get(metric.name))
    mark = f"@{metric.k}" * (metric != column)
    return Cell(score_text(row["_scores"][column]), interval, column in row["_best"], mark)


def _notes(rows: Sequence[Row], standings: Sequence[Standing]) -> list[str]:
    timed = {row["_standing"].source.baseline for row in rows if row.get("uses_target_time")}
    shorter = (own for row in rows for column, own in row["_metrics"].items() if own != column)
    with_intervals = [item for item in standings if item.intervals is not None]
    notes = {
        "Best values are marked within each test set.": any(row["_best"] for row in rows),
        f"Unfinished runs have under {LEAST_COVERAGE:.0%} of their test set"
        + (", and are not ranked." if standings[0].test_set else "."): not all(
            item.is_ranked for item in standings
        ),
        "Incomplete: a file or row was left out.": not all(row["complete"] for row in rows),
        **{
            f"@{k}: the run lists {k} places, so this is its {listed(labels)}.": True
            for k, labels in _labels_by_cutoff(list(dict.fromkeys(shorter))).items()
        },
        **dict.fromkeys(distance_notes(standings), True),
        **{
            (intervals_note if item.intervals else too_few_note)(item.summary.users > 0): True
            for item in with_intervals
        },
        f"Uses the target's time, which _wot runs were not given: {listed(sorted(timed))}.": timed,
    }
    return [note for note, applies in notes.items() if applies]


def _labels_by_cutoff(metrics: Sequence[Metric]) -> dict[int, list[str]]:
    return {k: [m.label for m in metrics if m.k == k] for k in sorted({m.k for m in metrics})}


def _text_column(
    label: str,
    key: str,
    rows: Sequence[Row],
    text: Callable[[Row], str],
    order: Callable[[Row], Any],
) -> Column:
    def ranks() -> list[int]:
        values = [order(row) for row in rows]
        rank = dict(zip(map(str, sorted(values)), range(len(values)), strict=True))
        return [rank[str(value)] for value in values]

    return Column(label, text, holds_names=True, sort_key=ranks, sorts_across_groups=True, key=key)


def _factor_column(name: str, rows: Sequence[Row], labels: DisplayNames) -> Column:
    return _text_column(
        labels.of_factor(name),
        f"factor {name}",
        rows,
        lambda row: labels.of_value(row["factors"].get(name, "")),
        lambda row: labels.order(row["factors"].get(name, "")),
    )


def _name_columns(rows: Sequence[Row], labels: DisplayNames, *, by_factor: bool) -> list[Column]:
    """The factors stand in for the name where they tell all the runs apart."""
    parts = [row["_standing"].path_factors for row in rows]
    columns = [_factor_column(name, rows, labels) for name in names_in(parts) if by_factor]
    if not (columns and all(parts) and len(set(map(str, parts))) == len(rows)):
        name = _text_column(
            "Run", "run", rows, lambda row: row["run"], lambda r: natural_key(r["run"])
        )
        columns.insert(0, name)
    first = columns[0]
    marked = first._replace(
        render=lambda row: first.cell(row)._replace(suffix=run_states(row["_standing"]))
    )
    return [marked, *columns[1:]]


def runs_table(
    standings: Sequence[Standing],
    cutoffs: Sequence[int],
    labels: Mapping[str, str] | None = None,
    *,
    by_factor: bool = False,
) -> Table:
    measures = names_in(dict.fromkeys(item.summary.tally.measured, "") for item in standings)
    shown = reachable_metrics(cutoffs, max(item.summary.depth for item in standings), measures)
    rows = [_row(standing, cutoffs, shown) for standing in standings]
    _mark_best(rows, shown)
    names = DisplayNames(labels or {})

    def counts(label: str, key: str) -> Column:
        return Column(
            label,
            lambda row: f"{row.get(key, 0):,}",
            numeric=True,
            sort_key=lambda: [row.get(key, 0) for row in rows],
            descending=True,
            sorts_across_groups=True,
            key=key,
        )

    def scores(metric: Metric) -> Column:
        return Column(
            metric.label,
            partial(_score, metric),
            numeric=True,
            sort_key=lambda: [row["_scores"].get(metric, math.nan) for row in rows],
            descending=metric.definition.higher_is_better,
            metric=metric,
            key=metric.name,
        )

    columns = _name_columns(rows, names, by_factor=by_factor)
    sets = names_of_test_sets(standings)
    is_a_factor = by_factor and all(sets[s.test_set] in s.path_factors.values() for s in standings)
    if len(sets) > 1 and not is_a_factor:
        columns.append(Column("Test set", lambda row: names.of_value(sets[row["test_set"]])))
    columns += [counts("Samples", "samples"), *map(scores, shown)]
    columns += [counts(f"With {name}", f"{name}_samples") for name in measures]
    if len(standings) == 1 or not standings[0].test_set:
        columns += [count_column("Users", "users"), count_column("Unanswered", "unanswered")]
    ids = {row["run"]: index for index, row in enumerate(rows)}
    return Table.of_rows(
        "Scores",
        columns,
        rows,
        notes=_notes(rows, standings),
        groups=[item.test_set or 0 for item in standings],
        locate=lambda row: ids.get(row["run"]),
    )


def other_factor_columns(runs: Table, options: Options) -> list[Column]:
    """Factors that no pattern names, and that several runs share: folder levels, and metadata."""
    rows = runs.rows()
    named = names_in(row["_standing"].path_factors for row in rows if options.factors)
    factors = [row["factors"] for row in rows]
    return [
        _factor_column(name, rows, DisplayNames(options.labels))._replace(holds_names=False)
        for name in varying([own for own in factors if own])
        if name not in named and len({own.get(name) for own in factors}) < len(rows)
    ]


def first_score(runs: Table) -> Column:
    return next(column for column in runs.columns if column.metric)
