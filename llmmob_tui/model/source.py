"""Where a run comes from."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    """A run that can be opened. A baseline's path is its name inside the dataset's folder."""

    path: Path
    name: str
    baseline: str | None = None
