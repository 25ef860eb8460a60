"""The settings that decide how runs are read and scored, once all their sources are merged."""

import os
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from llmmob_tui.metrics import DEFAULT_CUTOFFS
from llmmob_tui.support.paths import absolute

MAX_PROMPT_STAYS = 1000


class Options(NamedTuple):
    """`settings.keys.KEYS` says what each means, and where it can be given."""

    k: tuple[int, ...] = DEFAULT_CUTOFFS
    columns: Mapping[str, str] = {}
    data: Path | None = None
    history: int = 40
    context: int = 5
    ignore: tuple[str, ...] = ()
    alike_files: str | None = None
    encoding: str | None = None
    truth: Path | None = None
    extract: str | None = None
    places: Path | None = None
    aliases: Mapping[str, str] = {}
    factors: str | None = None
    labels: Mapping[str, str] = {}
    codebook: Mapping[str, str] = {}
    reviewer: str | None = None
    cache: bool = True
    project: Path | None = None
    """The project file that applies, if there is one."""

    @property
    def side_files(self) -> list[Path]:
        """Files outside a run that its scores depend on."""
        return [path for path in (self.truth, self.places) if path]

    def ignores(self, path: str) -> bool:
        """A pattern matches a name at any depth or, with a slash, a path from the project file."""
        if not (self.ignore and self.project):
            return False
        relative = Path(os.path.relpath(absolute(path), self.project.parent))
        return any(
            fnmatch(relative.as_posix() if "/" in pattern else relative.name, pattern.lstrip("/"))
            for pattern in (pattern.removeprefix("./").rstrip("/") for pattern in self.ignore)
        )
