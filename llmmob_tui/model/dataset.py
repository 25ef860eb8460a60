"""The stays behind a run: LLM-Mob's dataset, or those that the run itself holds."""

from pathlib import Path
from typing import NamedTuple

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.vocabulary import Vocabulary

TRAIN, VALID, TEST = range(3)
UNKNOWN = -1
"""Stands for a time or a duration that the source lacks."""


class Dataset(NamedTuple):
    """One item a stay. Each user's are together: train and valid in time order, then test."""

    path: Path
    users: Vocabulary
    places: Vocabulary
    user: Ints
    place: Ints
    day: Ints
    minute: Ints
    weekday: Ints
    duration: Ints
    """In minutes."""
    split: Ints
