"""The metrics of a run, of a slice of it, and of each group in it."""

from collections.abc import Sequence

import numpy as np

from llmmob_tui.analysis.estimators import ESTIMATORS
from llmmob_tui.metrics import Metric, Tally, metrics_at
from llmmob_tui.model.columnar import EVERY_ROW, Floats, Ints, Rows
from llmmob_tui.model.run import Run
from llmmob_tui.model.summary import Summary


def score_groups(run: Run, rows: Rows, group: Ints, metrics: Sequence[Metric]) -> dict[str, Floats]:
    """Each metric by group number. `group` numbers the `rows`; a group without any gets NaN."""
    with np.errstate(invalid="ignore"):
        return {
            metric.name: ESTIMATORS[metric.definition.method].by_group(run, rows, group, metric)
            for metric in metrics
        }


def tally(run: Run, rows: Rows = EVERY_ROW) -> Tally:
    """`rows` is not empty."""
    by_rank = np.bincount(run.rank[rows])
    others = [metric for metric in metrics_at([1], run.measures) if not metric.definition.gain]
    scores = score_groups(run, rows, np.zeros(by_rank.sum(), np.int8), others)
    return Tally(
        {rank: int(by_rank[rank]) for rank in np.flatnonzero(by_rank).tolist()},
        {name: float(score) for name, (score,) in scores.items()},
        {name: int(np.isfinite(values[rows]).sum()) for name, values in run.measures.items()},
    )


def usual_length(run: Run) -> int:
    """The length that most lists have or, where none is that common, that a tenth of them reach."""
    counts = np.bincount(run.length, minlength=2)[1:]
    if 2 * counts.max() > counts.sum():
        return int(counts.argmax()) + 1
    return int(np.cumsum(counts).searchsorted(0.9 * counts.sum())) + 1


def summarise(run: Run, rows: Rows = EVERY_ROW) -> Summary:
    users = run.count_users(rows) if run.has_users else 0
    unanswered = int(np.count_nonzero(run.length[rows] == 0))
    return Summary(
        tally(run, rows), users, unanswered, usual_length(run), run.problems, run.metadata
    )


def wilson_interval(share: Floats, samples: Ints) -> tuple[Floats, Floats]:
    """Wilson's 95% interval of a share of independent samples."""
    z2 = 1.96**2
    spread = np.sqrt(z2 * (share * (1 - share) + z2 / (4 * samples)) / samples)
    centre, scale = share + z2 / (2 * samples), 1 + z2 / samples
    return (centre - spread) / scale, (centre + spread) / scale
