"""Baselines."""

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
from llmmob_tui.queries import baselines as query


def baselines(dataset: RunLike, *, ci: bool = False, **settings: Unpack[Settings]) -> pd.DataFrame:
    """Score the baselines.

    Args:
        dataset: A dataset's folder. Or a run or a DataFrame, which is then scored beside the
            baselines that it allows, on the same samples.
        ci: Add 95% intervals.
        **settings: See `Settings`.

    Returns:
        The columns of `evaluate`, and `uses_target_time`.
    """
    workspace = workspace_for(dataset, settings)
    if isinstance(dataset, pd.DataFrame):
        return answer(query.of_run(workspace, open_one(workspace, dataset), intervals=ci))
    return answer(query.baselines(workspace, as_path(dataset), intervals=ci))
