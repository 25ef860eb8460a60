"""The stays behind an LLM-Mob run."""

from dataclasses import dataclass
from pathlib import Path

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.vocabulary import Vocabulary

TRAIN, VALID, TEST = range(3)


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
    split: Ints
