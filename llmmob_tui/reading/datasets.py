"""Finds the datasets that a path names."""

import os
from pathlib import Path

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.reading.discovery import datasets_in

NOT_A_DATASET = "is not a dataset, which has NAME_train.csv, NAME_valid.csv and NAME_test.csv"


def require_datasets(folder: Path) -> list[Path]:
    if found := datasets_in(folder) or datasets_in(folder / "data"):
        return found
    raise LlmmobError(f"{folder}: {NOT_A_DATASET if os.path.exists(folder) else 'no such folder'}")
