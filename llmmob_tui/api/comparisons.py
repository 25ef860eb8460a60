"""Runs against each other."""

from typing import Unpack

import pandas as pd

from llmmob_tui.api.common import (
    RunLike,
    Settings,
    answer,
    as_path,
    open_one,
    workspace_for,
)
from llmmob_tui.queries.comparison import comparison
from llmmob_tui.queries.slices import needs_details
from llmmob_tui.workspace.paired_runs import open_for_comparison


def compare(
    a: RunLike, *others: RunLike, where: str = "", **settings: Unpack[Settings]
) -> pd.DataFrame:
    """Test each of the other runs against a reference, on the samples that they share.

    Args:
        a: The reference: a run, a DataFrame or a baseline's name.
        *others: Likewise, or folders above runs.
        where: A filter on the rows of the other run.
        **settings: See `Settings`.

    Returns:
        One row for each other run: `a`, `b`, `paired`, `truth_differs`, `only_in_a`, `only_in_b`,
        `fixed`, `broken`; for Acc@1 `acc@1_difference`, `interval`, `p` (after Holm's correction
        across the runs), `p_unadjusted` and `verdict`; and the same for each metric, as in `f1_p`.
    """
    workspace = workspace_for(a, settings)
    given = [
        open_one(workspace, run, f"DataFrame {number}")
        if isinstance(run, pd.DataFrame)
        else as_path(run)
        for number, run in enumerate([a, *others], 1)
    ]
    frame = answer(
        comparison(open_for_comparison(workspace, given, details=needs_details(where)), where)
    )
    ends = zip(frame["interval_low"], frame["interval_high"], strict=True)
    return frame.assign(interval=pd.Series(list(ends), dtype=object))
