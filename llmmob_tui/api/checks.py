"""Faults and remarks."""

from typing import Unpack

import pandas as pd

from llmmob_tui.api.common import (
    Paths,
    Settings,
    answer,
    as_paths,
    workspace_for,
)
from llmmob_tui.queries import check as query


def check(path: Paths, **settings: Unpack[Settings]) -> pd.DataFrame:
    """Find faults in the files and in the experiment.

    Args:
        path: A run, a folder above runs, or a list of those.
        **settings: See `Settings`.

    Returns:
        One row a fault or remark: `run`, `severity`, `check`, `count`, `message`, the `file` and
        `line` of the first case, and the `filter` that selects its samples.
    """
    return answer(query.check(workspace_for(path, settings), as_paths(path))[0])
