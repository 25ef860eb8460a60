"""Samples and their fields."""

import warnings
from typing import Unpack

import pandas as pd

from llmmob_tui.api.common import (
    RunLike,
    RunsLike,
    Settings,
    answer,
    open_one,
    openers_of,
    warn,
    workspace_for,
)
from llmmob_tui.api.dataframes import samples_dataframe
from llmmob_tui.filters.matching import caveats, select_in_order
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.marks import ALIASES
from llmmob_tui.queries.one_run import about
from llmmob_tui.tables.fields import fields_table


def _samples(runs: RunsLike, where: str, wrong_at: int | None, settings: Settings) -> pd.DataFrame:
    openers, problems = openers_of(workspace_for(runs, settings), runs)
    frames, failures, aliased = [], [], []
    for opener in openers:
        try:
            study = opener()
        except LlmmobError as error:
            failures.append(error)
            continue
        frames.append(samples_dataframe(study, select_in_order(study, where, wrong_at)))
        aliased.append(study.run.unaliased is not None)
        problems += [*study.problems, *caveats(study, where)]
        if study.review.error:
            warnings.warn(study.review.error, stacklevel=3)
    if not frames:
        raise failures[0]
    warn(problems, [str(failure) for failure in failures])
    if any(aliased):
        frames = [own.assign(**{ALIASES: used}) for own, used in zip(frames, aliased, strict=True)]
    return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)


def load(path: RunsLike, *, where: str = "", **settings: Unpack[Settings]) -> pd.DataFrame:
    """The samples of one run or several.

    Args:
        path: A run, a folder above runs, a list of those, or a DataFrame with a truth and a
            prediction.
        where: A filter, such as "user:3 rank:>5". `fields` lists what it can name.
        **settings: See `Settings`.

    Returns:
        One row a sample: `run`, `user`, `position` (from 0), `truth`, `prediction` (a list), `rank`
        (from 1, or NA), `kind`, `reason`, `file`, `line`, `tags` (a list), `note` and `complete`;
        `prompt`, `reply`, `sample`, `km`, `truth_name` and `guess_name` where they are known;
        `aliases` if any were used; and the files' other columns, as numbers where they hold
        numbers, and as lists where they list earlier places. Ids are strings.
    """
    return _samples(path, where, None, settings)


def misses(
    path: RunsLike, *, where: str = "", wrong_at: int = 1, **settings: Unpack[Settings]
) -> pd.DataFrame:
    """The samples that are wrong, with the arguments and columns of `load`.

    Args:
        wrong_at: A sample is wrong if its truth is not among this many first guesses.
    """
    return _samples(path, where, wrong_at, settings)


def fields(run: RunLike, **settings: Unpack[Settings]) -> pd.DataFrame:
    """What `where` and `by` can name.

    Args:
        run: One run, or a DataFrame.
        **settings: See `Settings`.

    Returns:
        One row a field: `field`, `type`, `help`, `available`, and what a missing one `needs`.
    """
    study = open_one(workspace_for(run, settings), run)
    return answer(about(study, fields_table(study)))
