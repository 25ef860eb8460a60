"""Findings."""

from typing import Unpack

import pandas as pd

from llmmob_tui.api.common import RunLike, Settings, answer, open_one, workspace_for
from llmmob_tui.queries.one_run import about
from llmmob_tui.tables.findings import findings_table


def explain(run: RunLike, **settings: Unpack[Settings]) -> pd.DataFrame:
    """Say why a run misses, and what its score hides. No model is called.

    Args:
        run: A run's folder or file, or a DataFrame of samples.
        **settings: See `Settings`.

    Returns:
        One row a finding, the largest effect on Acc@1 first: its name in `finding`, a `message`,
        the `count` of its samples, a dict of `figures`, and the `filter` that selects those
        samples when given as `where=`. A healthy run has no rows.
    """
    study = open_one(workspace_for(run, settings), run)
    outcome = about(study, findings_table(study))
    # Each finding has other figures, which as columns would be mostly empty.
    figures = [row["figures"] for row in outcome.table.rows()]
    return answer(outcome).assign(figures=figures)[list(outcome.table.fields)]
