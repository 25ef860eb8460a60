"""Baselines."""

from typing import Unpack

import pandas as pd

from llmmob_tui.api.common import (
    PathLike,
    Settings,
    answer,
    as_path,
    workspace_for,
)
from llmmob_tui.queries import baselines as query


def baselines(dataset: PathLike, *, ci: bool = False, **settings: Unpack[Settings]) -> pd.DataFrame:
    """Score the baselines.

    Args:
        dataset: A dataset's folder.
        ci: Add 95% intervals.
        **settings: See `Settings`.

    Returns:
        The columns of `evaluate`, and `uses_target_time`.
    """
    return answer(query.baselines(workspace_for(dataset, settings), as_path(dataset), intervals=ci))
