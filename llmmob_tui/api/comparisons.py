"""Runs against each other."""

from collections.abc import Sequence
from typing import Unpack

import pandas as pd

from llmmob_tui.analysis.study import Study
from llmmob_tui.api.common import (
    RunLike,
    Settings,
    answer,
    as_path,
    as_words,
    open_one,
    workspace_for,
)
from llmmob_tui.model.problems import Problem
from llmmob_tui.queries.comparison import comparison
from llmmob_tui.queries.slices import needs_details
from llmmob_tui.workspace.contenders import open_contenders


def _open(
    runs: Sequence[RunLike], settings: Settings, *, details: bool, has_reference: bool = True
) -> tuple[list[Study], list[Problem]]:
    workspace = workspace_for(runs[0], settings)
    given = [
        open_one(workspace, run, f"DataFrame {number}")
        if isinstance(run, pd.DataFrame)
        else as_path(run)
        for number, run in enumerate(runs, 1)
    ]
    return open_contenders(workspace, given, details=details, has_reference=has_reference)


def compare(
    a: RunLike,
    *others: RunLike,
    where: str = "",
    by: str | Sequence[str] | None = None,
    **settings: Unpack[Settings],
) -> pd.DataFrame:
    """Test each of the other runs against a reference, on the samples that they share.

    Args:
        a: The reference: a run, a DataFrame or a baseline's name.
        *others: Likewise, or folders above runs.
        where: A filter on the rows of the other run.
        by: One or two fields of the other run, to test within each group.
        **settings: See `Settings`.

    Returns:
        One row for each other run: `a`, `b`, `paired`; the unpaired `truth_differs`, `only_in_a`,
        `only_in_b` and `doubtful` (no certain partner); `coverage` of A; `unordered` (pairs that
        count in the scores, but not as `fixed` or `broken`); for Acc@1 `acc@1_difference`,
        `interval`, `p` (after Holm's correction across the rows), `p_unadjusted` and `verdict`;
        and the same for each metric, as in `f1_p`. With `by`, one row for each run and group.
    """
    by = as_words(by)
    runs, unlisted = _open([a, *others], settings, details=needs_details(where, by))
    frame = answer(comparison(runs, where, by=by).outcome.after(unlisted))
    ends = zip(frame["interval_low"], frame["interval_high"], strict=True)
    return frame.assign(interval=pd.Series(list(ends), dtype=object))
