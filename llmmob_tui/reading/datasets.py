"""Finds the datasets that a path names, and says which a run is held against."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.reading.discovery import datasets_in, list_dataset
from llmmob_tui.support.paths import absolute

NOT_A_DATASET = "is not a dataset, which has NAME_train.csv, NAME_valid.csv and NAME_test.csv"
_SLIGHTLY_MORE = 1.1
"""A run that is larger still is not taken for a dataset's that merely lies nearby."""


def require_datasets(folder: Path) -> list[Path]:
    if found := datasets_in(folder) or datasets_in(folder / "data"):
        return found
    raise LlmmobError(f"{folder}: {NOT_A_DATASET if os.path.exists(folder) else 'no such folder'}")


def named_in(run: Path, datasets: Sequence[Path]) -> list[Path]:
    in_path = [part.lower() for part in absolute(run).parts]
    return [folder for folder in datasets if folder.name.lower() in in_path]


def count_samples(dataset: Path) -> int:
    """By its test file alone. 0 if that cannot be read, since no run is attached to it then."""
    from llmmob_tui.reading.csv.stays import count_test_samples

    with suppress(LlmmobError):
        return count_test_samples(files) if (files := list_dataset(dataset)) else 0
    return 0


def may_differ(
    run: Path,
    samples: int,
    datasets: Sequence[Path],
    size_of: Callable[[Path], int] = count_samples,
    *,
    are_given: bool,
) -> bool:
    """Whether the run can be short of one of the datasets, exceed it, or not fit a given one."""
    named = named_in(run, datasets)
    if any(size_of(own) == samples for own in named or datasets):
        return False
    return any(
        are_given
        or (
            0 < (size := size_of(own)) != samples
            and (own in named or samples < _SLIGHTLY_MORE * size)
        )
        for own in datasets
    )
