"""The scores of runs and of users."""

from collections.abc import Sequence
from typing import Unpack

import pandas as pd

from llmmob_tui.api.common import (
    RunLike,
    RunsLike,
    Settings,
    answer,
    as_paths,
    as_words,
    open_one,
    openers_of,
    workspace_for,
)
from llmmob_tui.queries.evaluation import evaluate_runs
from llmmob_tui.queries.one_run import of_slice
from llmmob_tui.queries.slices import evaluate_slices, needs_details
from llmmob_tui.tables.groups import users_table


def evaluate(
    path: RunsLike,
    *,
    where: str = "",
    by: str | Sequence[str] | None = None,
    ci: bool = False,
    **settings: Unpack[Settings],
) -> pd.DataFrame:
    """Score runs.

    With `rank` the first slot that holds the truth, `acc@k` is the share of ranks up to k,
    `ndcg@k` the mean of 1 / log2(rank + 1) and `mrr@k` the mean of 1 / rank, both 0 beyond k. `f1`
    is that of the first guess, weighted by support. An unanswered sample is a miss.

    Args:
        path: A run, a folder above runs, a list of those, or a DataFrame with a truth and a
            prediction.
        where: A filter, such as "user:3 rank:>5". Factors choose runs, as in "model:gpt".
        by: One or two fields to group by, such as "weekday,kind". Numbers are binned.
        ci: Add `acc@1_low`, `acc@1_high` and so on: 95% intervals from resampling users.
        **settings: See `Settings`.

    Returns:
        One row a run: `run`, `path`, `samples`, `users`, `unanswered`, a column for each metric,
        `complete`, `problems`, `remarks`, `unfinished` and `missing` (against its dataset), and its
        factors. With `by`, one row a group: `run`, its fields,
        `samples`, the metrics and `complete`.
    """
    workspace, by = workspace_for(path, settings), as_words(by)
    if isinstance(path, pd.DataFrame):
        openers, problems = openers_of(workspace, path, details=needs_details(where, by))
        outcome = evaluate_slices(openers, workspace.options.k, where=where, by=by, intervals=ci)
    else:
        sources, problems = workspace.find(as_paths(path), details=needs_details(where, by))
        outcome = evaluate_runs(workspace, sources, where=where, by=by, intervals=ci, ranked=False)
    return answer(outcome.after(problems))


def users(run: RunLike, *, where: str = "", **settings: Unpack[Settings]) -> pd.DataFrame:
    """Score each user of one run.

    Args:
        run: One run, or a DataFrame.
        where: A filter.
        **settings: See `Settings`.

    Returns:
        One row a user: `user`, `samples`, a column for each metric, and `complete`.
    """
    study = open_one(workspace_for(run, settings), run, details=needs_details(where))
    return answer(of_slice(study, where, users_table))
