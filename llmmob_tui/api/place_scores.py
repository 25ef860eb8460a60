"""The scores of places."""

from typing import Literal, Unpack

import pandas as pd

from llmmob_tui.api.common import RunLike, Settings, answer, open_one, workspace_for
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.queries.one_run import of_slice
from llmmob_tui.queries.slices import needs_details
from llmmob_tui.support.wording import suggestion
from llmmob_tui.tables.places import confusions_table, places_table, unknown_table

_TABLES = {"scores": places_table, "confusions": confusions_table, "unknown": unknown_table}


def places(
    run: RunLike,
    *,
    where: str = "",
    show: Literal["scores", "confusions", "unknown"] = "scores",
    **settings: Unpack[Settings],
) -> pd.DataFrame:
    """Score the first guess for each place of one run, or list its confusions or unknown guesses.

    Args:
        run: One run, or a DataFrame.
        where: A filter.
        show: Which of the three tables to return.
        **settings: See `Settings`.

    Returns:
        The most frequent rows come first, and each has `complete`. A places file adds `name`,
        `truth_name` or `guess_name` beside each place.

        - "scores": `place`, `support` (times true), `guessed`, `hits`, `precision`, `recall`, `f1`.
        - "confusions": `truth`, `guess` and `samples`.
        - "unknown": each `guess` that is no sample's truth, the `samples` that list it, how many
          list it `first`, and the `suggestion`, a place that it clearly names, if there is one.
    """
    if show not in _TABLES:
        raise LlmmobError(f"show: {suggestion(str(show), list(_TABLES))}")
    details = show == "unknown" or needs_details(where)
    study = open_one(workspace_for(run, settings), run, details=details)
    return answer(of_slice(study, where, _TABLES[show]))
