"""The scores of whole runs: `eval`, `baselines` and the leaderboard."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from llmmob_tui.metrics import Metric, metrics_at, reachable_metrics
from llmmob_tui.model.baselines import BASELINES
from llmmob_tui.model.ids import natural_key
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.summary import FEWEST_USERS
from llmmob_tui.output.table import (
    Cell,
    Column,
    Row,
    Table,
    count_column,
    interval_text,
    score_text,
)
from llmmob_tui.support.wording import listed
from llmmob_tui.workspace.leaderboard import Standing

TOO_FEW_USERS = f"No intervals with fewer than {FEWEST_USERS} users: they would be falsely tight."
_TIE = 1e-12


def intervals_note(has_users: bool) -> str:
    unit = "users" if has_users else "samples, since no users are known"
    return f"Intervals are 95%, from resampling {unit}."


def _problems(problems: Sequence[Problem], *, left_out: bool) -> list[Row]:
    chosen = (asdict(problem) for problem in problems if problem.left_out == left_out)
    return [{key: problem[key] for key in ("file", "line", "cause")} for problem in chosen]


def _row(standing: Standing, cutoffs: Sequence[int], shown: Sequence[Metric]) -> Row:
    summary, source, metrics = standing.summary, standing.source, metrics_at(cutoffs)
    own = reachable_metrics(cutoffs, summary.depth)
    reach = max(metric.k for metric in own)
    row: Row = {
        "run": source.name,
        "path": str(source.path),
        "samples": summary.tally.samples,
        "users": summary.users,
        "unanswered": summary.unanswered,
        "metrics": summary.tally.scores(metrics),
        "complete": summary.complete,
        "problems": _problems(summary.problems, left_out=True),
        "remarks": _problems(summary.problems, left_out=False),
        "acc@1_answered": summary.accuracy_answered,
        "_shown": summary.tally.scores([metric for metric in shown if metric.k <= reach]),
        "_standing": standing,
        "_best": set(),
    }
    if standing.intervals is not None:
        row["intervals"] = {metric.name: standing.intervals.get(metric.name) for metric in metrics}
    if standing.test_set:
        row |= {"test_set": standing.test_set, "unfinished": standing.unfinished}
    if source.baseline:
        row["uses_target_time"] = BASELINES[source.baseline].uses_target_time
    return row


def _mark_best(rows: Sequence[Row], shown: Sequence[Metric]) -> None:
    """Among the finished runs of each test set."""
    rivals: dict[int, list[Row]] = {}
    for row in rows:
        if row.get("test_set") and not row["unfinished"] and row["complete"]:
            rivals.setdefault(row["test_set"], []).append(row)
    for group in (group for group in rivals.values() if len(group) > 1):
        for metric in shown:
            scored = [row for row in group if metric.name in row["_shown"]]
            merits = [metric.merit(row["_shown"][metric.name]) for row in scored]
            for row, merit in zip(scored, merits, strict=True):
                if merit >= max(merits) - _TIE:
                    row["_best"].add(metric.name)


def _test_set_names(standings: Sequence[Standing]) -> dict[int | None, str]:
    """A folder name that only this test set's runs have, such as `geolife`, or else its number."""
    folders: dict[int | None, list[list[str]]] = {}
    for item in standings:
        folders.setdefault(item.test_set, []).append(item.source.name.split("/")[:-1])
    names = {}
    for number, paths in folders.items():
        others = {
            part for n, group in folders.items() if n != number for path in group for part in path
        }
        own = [
            part for part in paths[0] if part not in others and all(part in path for path in paths)
        ]
        names[number] = own[-1] if own and len(paths) > 1 else f"set {number}"
    return names


def _name(row: Row) -> str:
    states = ["incomplete"] * (not row["complete"]) + ["unfinished"] * row.get("unfinished", False)
    return str(row["run"]) + "".join(f" ({state})" for state in states)


def _score(name: str, row: Row) -> Cell:
    if name not in row["_shown"]:
        return Cell("")
    interval = (row["_standing"].intervals or {}).get(name)
    return Cell(score_text(row["_shown"][name]), interval_text(interval), name in row["_best"])


def _notes(rows: Sequence[Row], standings: Sequence[Standing]) -> list[str]:
    timed = sorted(
        {
            s.source.baseline or ""
            for s, row in zip(standings, rows, strict=True)
            if row.get("uses_target_time")
        }
    )
    notes = {
        "Best values are marked within each test set.": any(row["_best"] for row in rows),
        "Unfinished runs cover part of their test set, and are not ranked.": any(
            item.unfinished for item in standings
        ),
        "Incomplete: a file or row was left out.": not all(row["complete"] for row in rows),
        **{intervals_note(item.summary.users > 0): True for item in standings if item.intervals},
        TOO_FEW_USERS: any(item.intervals == {} for item in standings),
        f"Uses the target's time, which _wot runs were not given: {listed(timed)}.": bool(timed),
    }
    return [note for note, applies in notes.items() if applies]


def first_accuracy(runs: Table) -> Column:
    return next(column for column in runs.columns if column.label.startswith("Acc@"))


def runs_table(standings: Sequence[Standing], cutoffs: Sequence[int]) -> Table:
    shown = reachable_metrics(cutoffs, max(item.summary.depth for item in standings))
    rows = [_row(standing, cutoffs, shown) for standing in standings]
    _mark_best(rows, shown)
    by_name = {
        name: rank for rank, name in enumerate(sorted((r["run"] for r in rows), key=natural_key))
    }

    def values(key: str) -> list[float]:
        return [row[key] for row in rows]

    def scores(name: str) -> list[float]:
        return [row["_shown"].get(name, -1) for row in rows]

    columns = [
        Column(
            "Run", _name, holds_names=True, sort_key=lambda: [by_name[row["run"]] for row in rows]
        )
    ]
    if len(set_names := _test_set_names(standings)) > 1:
        columns.append(Column("Test set", lambda row: set_names[row["test_set"]]))
    columns.append(count_column("Samples", "samples", sort_key=partial(values, "samples")))
    columns += [
        Column(
            m.label,
            partial(_score, m.name),
            True,
            sort_key=partial(scores, m.name),
            descending=m.definition.higher_is_better,
        )
        for m in shown
    ]
    if len(standings) == 1 or not standings[0].test_set:
        columns += [count_column("Users", "users"), count_column("Unanswered", "unanswered")]
    groups = [2 * (item.test_set or 0) + item.unfinished for item in standings]
    ids = {row["path"]: index for index, row in enumerate(rows)}
    notes = _notes(rows, standings)
    table = Table.of_rows(
        "Scores", columns, rows, notes=notes, groups=groups, locate=lambda row: ids.get(row["path"])
    )
    return replace(table, ids=sorted(table.ids, key=groups.__getitem__))
