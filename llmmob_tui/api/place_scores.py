"""The scores of places."""

from typing import Unpack

import pandas as pd

from llmmob_tui.api.common import (
    RunLike,
    Settings,
    answer,
    open_one,
    workspace_for,
)
from llmmob_tui.queries.slices import needs_details, of_slice
from llmmob_tui.tables.places import places_table


def places(run: RunLike, *, where: str = "", **settings: Unpack[Settings]) -> pd.DataFrame:
    """Score the first guess for each place of one run.

    Args:
        run: One run, or a DataFrame.
        where: A filter.
        **settings: See `Settings`.

    Returns:
        One row a place, the most frequent first: `place`, `support` (times true), `guessed`,
        `hits`, `precision`, `recall`, `f1` and `complete`.
    """
    study = open_one(workspace_for(run, settings), run, details=needs_details(where))
    return answer(of_slice(study, where, places_table))
