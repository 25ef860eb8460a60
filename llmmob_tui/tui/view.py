"""What the panes show: a run through a filter, and the reference to compare it with."""

from dataclasses import dataclass

from llmmob_tui.analysis.scores import tally
from llmmob_tui.model.columnar import Ints
from llmmob_tui.workspace.open_run import OpenRun
from llmmob_tui.workspace.paired_runs import select_beside


@dataclass(frozen=True, eq=False)
class View:
    opened: OpenRun
    reference: OpenRun | None
    where: str
    rows: Ints
    caption: str
    """The size and the metrics of the slice."""

    @classmethod
    def of(cls, opened: OpenRun, reference: OpenRun | None, where: str) -> "View":
        """The slow step, for a worker."""
        rows = select_beside(reference, opened, where)
        caption = f"{len(rows):,} of {len(opened.run):,} samples"
        if where and len(rows):
            scores = tally(opened.run, rows)
            caption += "".join(f"  {m.label} {scores.score(m):.4f}" for m in opened.shown_metrics)
        return cls(opened, reference, where, rows, caption)
