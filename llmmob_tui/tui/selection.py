"""What the panes show: a run through a filter, and the reference to compare it with."""

from collections.abc import Iterable
from dataclasses import dataclass

from llmmob_tui.analysis.scores import tally
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import caveats
from llmmob_tui.metrics import Metric, Tally
from llmmob_tui.model.columnar import Ints
from llmmob_tui.workspace.paired_runs import select_beside


def scores_text(scores: Tally, metrics: Iterable[Metric]) -> str:
    return "  ".join(f"{metric.label} {scores.score(metric):.4f}" for metric in metrics)


@dataclass(frozen=True, eq=False)
class Selection:
    study: Study
    reference: Study | None
    where: str
    by: str
    """The fields to group by; empty for users."""
    rows: Ints
    caption: str
    """The size and the metrics of the slice."""

    @classmethod
    def of(cls, study: Study, reference: Study | None, where: str, by: str) -> "Selection":
        """The slow step, for a worker."""
        rows = select_beside(reference, study, where)
        caption = f"{len(rows):,} of {len(study.run):,} samples"
        if where and len(rows):
            caption += f"  {scores_text(tally(study.run, rows), study.shown_metrics)}"
        caption += "".join(f"  ({remark.cause})" for remark in caveats(study, where))
        return cls(study, reference, where, by, rows, caption)
