"""The Python API. Every function returns a pandas DataFrame."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

import pandas as pd

from llmmob_tui.api.dataframes import samples_frame, table_frame
from llmmob_tui.model.problems import IncompleteRunWarning, LlmmobError, Problem
from llmmob_tui.queries import others as queries
from llmmob_tui.queries.evaluation import Outcome, evaluate_slices, evaluate_whole
from llmmob_tui.settings.keys import KEYS
from llmmob_tui.support.wording import listed
from llmmob_tui.tables.groups import users_table
from llmmob_tui.tables.places import places_table
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.open_run import OpenRun
from llmmob_tui.workspace.paired_runs import open_for_comparison

PathLike = str | os.PathLike[str]
RunLike = PathLike | pd.DataFrame


class Settings(TypedDict, total=False):
    """Keywords that every function takes. They mean what the command's options do."""

    k: int | Iterable[int]
    columns: Mapping[str, str]
    data: PathLike
    history: int
    context: int
    truth: PathLike
    extract: str
    places: PathLike
    factors: str
    reviewer: str
    cache: bool


def _path(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))


def _workspace(root: RunLike, settings: Settings) -> Workspace:
    given = {}
    for name, value in settings.items():
        if name not in Settings.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        try:
            if value is not None:
                given[name] = KEYS[name].convert(value) if name in KEYS else value
        except ValueError as error:
            raise LlmmobError(f"{name}: {error}") from None
    return Workspace(Path() if isinstance(root, pd.DataFrame) else _path(root), **given)


def _warn(problems: Sequence[Problem], failures: Sequence[str] = ()) -> None:
    if causes := [*failures, *(str(problem) for problem in problems if problem.left_out)]:
        warnings.warn(f"left out: {listed(causes, 3)}", IncompleteRunWarning, stacklevel=3)


def _frame(outcome: Outcome) -> pd.DataFrame:
    _warn(outcome.problems, outcome.failures)
    return table_frame(outcome.table)


def _open(workspace: Workspace, run: RunLike, name: str = "DataFrame") -> OpenRun:
    if isinstance(run, pd.DataFrame):
        if "run" in run.columns and run["run"].nunique() > 1:
            raise LlmmobError(f"{name}: holds {run['run'].nunique()} runs; select one of them")
        return workspace.open_dataframe(run, name)
    return workspace.open(workspace.find_one(_path(run)))


def _openers(
    workspace: Workspace, runs: RunLike
) -> tuple[list[Callable[[], OpenRun]], list[Problem]]:
    if not isinstance(runs, pd.DataFrame):
        sources, problems = workspace.find([_path(runs)])
        return [partial(workspace.open, source) for source in sources], problems
    if "run" not in runs.columns or runs.empty:
        return [partial(_open, workspace, runs)], []
    parts = runs.groupby("run", sort=False, dropna=False, observed=True)
    return [partial(_open, workspace, part, str(name)) for name, part in parts], []


def _samples(runs: RunLike, where: str, wrong_at: int | None, settings: Settings) -> pd.DataFrame:
    openers, problems = _openers(_workspace(runs, settings), runs)
    frames, failures = [], []
    for opener in openers:
        try:
            opened = opener()
        except LlmmobError as error:
            failures.append(error)
            continue
        frames.append(samples_frame(opened, opened.select(where, wrong_at)))
        problems += opened.problems
        if opened.review.error:
            warnings.warn(opened.review.error, stacklevel=3)
    if not frames:
        raise failures[0]
    _warn(problems, [str(failure) for failure in failures])
    return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)


def load(path: RunLike, *, where: str = "", **settings: Unpack[Settings]) -> pd.DataFrame:
    """One row for each sample of the runs at or below `path` that matches `where`."""
    return _samples(path, where, None, settings)


def misses(
    path: RunLike, *, where: str = "", wrong_at: int = 1, **settings: Unpack[Settings]
) -> pd.DataFrame:
    """Like `load`, for the samples whose truth is not among the first `wrong_at` guesses."""
    return _samples(path, where, wrong_at, settings)


def evaluate(
    path: RunLike,
    *,
    where: str = "",
    by: str | None = None,
    ci: bool = False,
    **settings: Unpack[Settings],
) -> pd.DataFrame:
    """One row for each run, or with `by` for each of its groups, and one column for each metric.

    `ci` adds `acc@1_low`, `acc@1_high` and so on: 95% intervals from resampling users.
    """
    workspace = _workspace(path, settings)
    if isinstance(path, pd.DataFrame) or where or by:
        openers, problems = _openers(workspace, path)
        outcome = evaluate_slices(workspace, openers, where=where, by=by, intervals=ci)
    else:
        sources, problems = workspace.find([_path(path)])
        outcome = evaluate_whole(workspace, sources, intervals=ci, ranked=False)
    return _frame(replace(outcome, problems=[*problems, *outcome.problems]))


def users(run: RunLike, *, where: str = "", **settings: Unpack[Settings]) -> pd.DataFrame:
    """Every metric for each user of one run."""
    opened = _open(_workspace(run, settings), run)
    return _frame(Outcome(users_table(opened, opened.select(where)), opened.problems))


def places(run: RunLike, *, where: str = "", **settings: Unpack[Settings]) -> pd.DataFrame:
    """Support, precision, recall and F1 of the first guess for each place of one run."""
    opened = _open(_workspace(run, settings), run)
    return _frame(Outcome(places_table(opened, opened.select(where)), opened.problems))


def compare(
    a: RunLike, *others: RunLike, where: str = "", **settings: Unpack[Settings]
) -> pd.DataFrame:
    """One row for each of the others against `a`. `p` has Holm's correction across them."""
    workspace = _workspace(a, settings)
    given = [
        _open(workspace, run, f"DataFrame {number}")
        if isinstance(run, pd.DataFrame)
        else _path(run)
        for number, run in enumerate([a, *others], 1)
    ]
    runs = open_for_comparison(workspace, given, details=bool(where))
    frame = _frame(queries.comparison(runs, where))
    ends = zip(frame["interval_low"], frame["interval_high"], strict=True)
    return frame.assign(interval=pd.Series(list(ends), dtype=object))


def check(path: PathLike, **settings: Unpack[Settings]) -> pd.DataFrame:
    """One row for each fault or remark about the runs at or below `path`."""
    return _frame(queries.check(_workspace(path, settings), [_path(path)])[0])


def baselines(dataset: PathLike, *, ci: bool = False, **settings: Unpack[Settings]) -> pd.DataFrame:
    """The scores of the four baselines on a dataset folder."""
    return _frame(queries.baselines(_workspace(dataset, settings), _path(dataset), intervals=ci))
