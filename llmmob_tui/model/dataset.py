"""The stays behind a run: LLM-Mob's dataset, or those that the run itself holds."""

from dataclasses import dataclass
from pathlib import Path

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.vocabulary import Vocabulary

TRAIN, VALID, TEST = range(3)
UNKNOWN = -1
"""Stands for a time or a duration that the source lacks."""


@dataclass(frozen=True, eq=False)
class Dataset:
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
