"""Runs against each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Unpack, cast

import pandas as pd

from llmmob_tui.analysis.study import Study
from llmmob_tui.api.common import (
    Paths,
    RunLike,
    Settings,
    answer,
    as_path,
    as_paths,
    as_words,
    open_one,
    workspace_for,
)
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.queries.comparison import comparison
from llmmob_tui.queries.overlap import overlap_of
from llmmob_tui.queries.paper import design_of, paper_at
from llmmob_tui.workspace.core import Workspace

Words = str | Sequence[str] | None
Runs = RunLike | Sequence[RunLike]


def _contenders(
    arguments: Sequence[Runs], settings: Settings
) -> tuple[Workspace, list[Path | Study]]:
    lists = (item if isinstance(item, list | tuple) else [item] for item in arguments)
    if not (runs := cast(list[RunLike], [run for own in lists for run in own])):
        raise LlmmobError("the list of runs is empty")
    workspace = workspace_for(runs[0], settings)
    return workspace, [
        open_one(workspace, run, f"DataFrame {number}")
        if isinstance(run, pd.DataFrame)
        else as_path(run)
        for number, run in enumerate(runs, 1)
    ]


def compare(
    a: Runs,
    *others: Runs,
    where: str = "",
    by: Words = None,
    **settings: Unpack[Settings],
) -> pd.DataFrame:
    """Test each of the other runs against a reference, on the samples that they share.

    Args:
        a: The reference: a run, a DataFrame or a baseline's name.
        *others: Likewise, or folders above runs. A list stands for its items.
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
    outcome, _ = comparison(*_contenders([a, *others], settings), where, by=as_words(by))
    frame = answer(outcome)
    ends = zip(frame["interval_low"], frame["interval_high"], strict=True)
    return frame.assign(interval=pd.Series(list(ends), dtype=object))


def overlap(
    run: Runs, *others: Runs, right_at: int = 1, where: str = "", **settings: Unpack[Settings]
) -> pd.DataFrame:
    """Count the shared samples for each set of runs that got them right.

    Args:
        run: A run, a folder above runs, a DataFrame or a baseline's name.
        *others: Likewise. A list stands for its items.
        right_at: A run is right with the truth in this many guesses.
        where: A filter on the rows of the first run.
        **settings: See `Settings`.

    Returns:
        One row for each set that occurs: `right` (the list of its runs' names), `samples`, `share`,
        `complete`, and in every row `oracle`, the accuracy if the best answer were always picked.
    """
    return answer(overlap_of(*_contenders([run, *others], settings), where, within=right_at))


def table(
    path: Paths,
    *,
    rows: Words = None,
    across: Words = None,
    metrics: Words = None,
    against: str | None = None,
    baselines: bool | Words = None,
    mean: Literal["samples", "users"] = "samples",
    shared: bool = False,
    where: str = "",
    **settings: Unpack[Settings],
) -> pd.DataFrame:
    """Lay runs out by their factors. Runs that differ only in other factors are replicates.

    Args:
        path: A folder above runs, or a list of paths. `factors="{dataset}/{model}"` names the
            parts of their paths.
        rows: Factors. By default, those that tell the runs of a test set apart.
        across: More factors.
        metrics: Such as "acc@1,mrr@10". By default the accuracies.
        against: "FACTOR=VALUE" or a baseline's name, to test each cell against that one.
        baselines: True, or some baselines' names, to add them as rows.
        mean: What a run's score is the mean over.
        shared: Score the runs of a test set on the samples that they all have.
        where: A filter. Factors choose runs, and other fields choose samples.
        **settings: See `Settings`.

    Returns:
        One row a cell: its factors, `runs` (how many), each metric's mean and sample standard
        deviation (`acc@1`, `sd_acc@1`), `run_names`, `samples`, `test_set`, `ranked`, `complete`
        and, with `against`, `paired` (the samples that both cells have) and on those
        `against_acc@1_difference`, `against_acc@1_p` and so on.
    """
    workspace = workspace_for(path, settings)
    design = design_of(
        workspace,
        rows=as_words(rows),
        across=as_words(across),
        metrics=as_words(metrics),
        against=against,
        baselines=as_words("all" * baselines if isinstance(baselines, bool) else baselines),
        mean=mean,
        shared=shared,
    )
    return answer(paper_at(workspace, as_paths(path), design, where))
