"""Where a run comes from."""

from pathlib import Path
from typing import NamedTuple


class Source(NamedTuple):
    """A run that can be opened. A baseline's path is its name inside the dataset's folder."""

    path: Path
    name: str
    baseline: str | None = None
