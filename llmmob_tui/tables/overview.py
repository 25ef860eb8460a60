"""A run's metrics with their intervals, beside the baselines' on the same samples."""

import math
from collections.abc import Mapping
from functools import partial

from llmmob_tui.analysis.pairing import pair
from llmmob_tui.analysis.scores import tally
from llmmob_tui.analysis.study import Study
from llmmob_tui.metrics import ACC_1, Tally
from llmmob_tui.model.baselines import BASELINES
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Interval, Summary
from llmmob_tui.output.marks import marking_aliases
from llmmob_tui.output.table import Cell, Column, Row, Table, interval_text, score_text, text_column
from llmmob_tui.support.wording import counted
from llmmob_tui.tables.findings import context_notes
from llmmob_tui.tables.runs import TOO_FEW_USERS
from llmmob_tui.tables.samples import notes_on

_SAME_SAMPLES = "Baselines are on the same samples."


def baseline_tally(study: Study, rows: Ints, baseline: Source) -> Tally | None:
    run = study.baseline(baseline).run
    # The run is scored on its doubtful rows too, and those are the easier ones.
    shared = pair(run, study.run).remnant(run, study.run, study.mask(rows)).shared[0]
    return tally(run, shared) if len(shared) else None


def _score(name: str, row: Row) -> Cell:
    if row[name] is None:
        return Cell("…")
    merit = row["_metric"].merit
    rivals = [
        merit(value)
        for key, value in row.items()
        if key in ("run", *BASELINES) and value is not None and not math.isnan(value)
    ]
    return Cell(score_text(row[name]), best=len(rivals) > 1 and merit(row[name]) >= max(rivals))


def _best_first(baselines: Mapping[str, Tally | None]) -> list[str]:
    """So that a narrow screen loses the weakest."""
    scores = {name: found.score(ACC_1) if found else -1 for name, found in baselines.items()}
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _size(summary: Summary) -> str:
    users = f"{counted(summary.users, 'user')}, " * bool(summary.users)
    text = f"{counted(summary.tally.samples, 'sample')}, {users}{summary.unanswered:,} unanswered."
    answered = summary.accuracy_answered
    return text if answered is None else f"{text} Acc@1 of the answered: {score_text(answered)}."


def metrics_table(
    study: Study,
    summary: Summary,
    intervals: Mapping[str, Interval] | None,
    baselines: Mapping[str, Tally | None],
) -> Table:
    """`intervals` and each baseline are None while they are being computed."""
    figures = [
        {"metric": metric.label, "_metric": metric, "run": summary.tally.score(metric)}
        | {"interval": (intervals or {}).get(metric.name)}
        | {name: found and found.score(metric) for name, found in baselines.items()}
        | {"complete": study.run.complete}
        for metric in study.shown_metrics
    ]
    columns = [
        text_column("Metric", "metric"),
        Column("This run", partial(_score, "run"), numeric=True),
        Column(
            "95% interval".rjust(16),
            lambda row: "…" if intervals is None else interval_text(row["interval"]),
            True,
        ),
        *(
            Column(name + "†" * BASELINES[name].uses_target_time, partial(_score, name), True)
            for name in _best_first(baselines)
        ),
    ]
    has_time = any(BASELINES[name].uses_target_time for name in baselines)
    notes = [
        _size(summary),
        *(
            f"{name} is on the {counted(count, 'sample')} with one."
            for name, count in summary.tally.measured.items()
        ),
        *notes_on(study.run),
        *([TOO_FEW_USERS] if intervals == {} else []),
        *[_SAME_SAMPLES + " † uses the target's time." * has_time] * bool(baselines),
        *context_notes(study),
    ]
    table = Table.of_rows(f"Scores of {study.name}", columns, figures, notes=notes)
    return marking_aliases(table, study.problems)
