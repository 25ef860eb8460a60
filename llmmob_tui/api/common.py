"""What the functions of the API share: their keywords, their inputs and their warnings."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypedDict, cast

import pandas as pd

from llmmob_tui.analysis.study import Study
from llmmob_tui.api.dataframes import table_dataframe
from llmmob_tui.model.problems import (
    Caveat,
    IncompleteRunWarning,
    LlmmobError,
    Problem,
    SeveralRunsError,
)
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.settings.keys import KEYS
from llmmob_tui.support.wording import listed
from llmmob_tui.workspace.core import Workspace

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
RunLike = PathLike | pd.DataFrame
RunsLike = Paths | pd.DataFrame


class Settings(TypedDict, total=False):
    """Keywords that every function takes. They override `llmmob.toml`.

    k: cut-offs. columns: a column's name for a role, as in {"truth": "gold"}. truth: a table of
    true places, joined by sample name. extract: a regular expression that finds the places in a
    reply. data: the dataset's folder. history, context: stays in a rebuilt prompt. places: a table
    of names, categories and coordinates. factors: what a run's path says. reviewer: whose tags
    count as yours. cache: False to neither read nor write the cache.
    """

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


def as_path(path: PathLike) -> Path:
    if isinstance(path, pd.DataFrame):
        raise LlmmobError("a path is needed here, not a DataFrame; save it with to_csv first")
    if not isinstance(path, str | os.PathLike):
        raise LlmmobError(f"one path is needed here, not a value of type {type(path).__name__}")
    return Path(os.path.expanduser(path))


def as_paths(paths: Paths) -> list[Path]:
    if not isinstance(paths, list | tuple):
        return [as_path(cast(PathLike, paths))]
    if not paths:
        raise LlmmobError("the list of paths is empty")
    return list(map(as_path, paths))


def as_words(words: str | Sequence[str] | None) -> str:
    """As the command line takes them: with commas between them."""
    return words if isinstance(words, str) else ",".join(words or ())


def workspace_for(root: RunsLike, settings: Settings) -> Workspace:
    """As on the command line, the first path's project file applies."""
    given = {}
    for name, value in settings.items():
        if name not in Settings.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        try:
            if value is not None:
                given[name] = KEYS[name].convert(value) if name in KEYS else value
        except ValueError as error:
            raise LlmmobError(f"{name}: {error}") from None
    return Workspace(Path() if isinstance(root, pd.DataFrame) else as_paths(root)[0], **given)


def warn(problems: Sequence[Problem], failures: Sequence[str] = ()) -> None:
    if causes := [*failures, *(str(problem) for problem in problems if problem.left_out)]:
        warnings.warn(f"left out: {listed(causes, 3)}", IncompleteRunWarning, stacklevel=4)
    for problem in problems:
        if isinstance(problem, Caveat):
            warnings.warn(str(problem), stacklevel=4)


def answer(outcome: Outcome) -> pd.DataFrame:
    warn(outcome.problems, outcome.failures)
    return table_dataframe(outcome.table)


def open_one(
    workspace: Workspace, run: RunLike, name: str = "DataFrame", *, details: bool = True
) -> Study:
    if isinstance(run, pd.DataFrame):
        if "run" in run.columns and run["run"].nunique() > 1:
            raise LlmmobError(f"{name}: holds {run['run'].nunique()} runs; select one of them")
        return workspace.open_dataframe(run, name)
    return workspace.open(workspace.find_one(as_path(run)), details=details)


def openers_of(
    workspace: Workspace, runs: RunsLike, *, details: bool = True
) -> tuple[list[Callable[[], Study]], list[Problem]]:
    if not isinstance(runs, pd.DataFrame):
        sources, problems = workspace.find(as_paths(runs), details=details)
        return [partial(workspace.open, source, details=details) for source in sources], problems
    if "run" not in runs.columns or runs.empty:
        try:
            study = workspace.open_dataframe(runs, "DataFrame")
        except SeveralRunsError as error:
            return [partial(workspace.open_dataframe, runs, own, own) for own in error.parts], []
        return [lambda: study], []
    parts = runs.groupby("run", sort=False, dropna=False, observed=True)
    return [partial(open_one, workspace, part, str(name)) for name, part in parts], []
