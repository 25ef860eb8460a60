"""Follows a run on disk. It polls, since network file systems send no change events."""

import time

from llmmob_tui.analysis.study import Study
from llmmob_tui.model.source import Source
from llmmob_tui.reading.discovery import Listing
from llmmob_tui.reading.loader import Loader
from llmmob_tui.workspace.core import Workspace

PATIENCE_SECONDS = 60.0
"""How long after a file last changed its half-written row is waited for."""


class LiveRun:
    def __init__(self, workspace: Workspace, source: Source) -> None:
        self._workspace, self.source = workspace, source
        self._loader = Loader(workspace.schema_at(source.path), details=True, resumes=True)
        self._listing: Listing | None = None
        self._changed_at: dict[str, float] = {}
        self._growing = frozenset[str]()

    @property
    def is_growing(self) -> bool:
        return bool(self._growing)

    def poll(self) -> Study | None:
        """The run as it is now, or None if nothing has changed since the last call."""
        listing, now = self._workspace.listing(self.source), time.monotonic()
        if self._listing and listing != self._listing:
            changed = set(listing.files) - set(self._listing.files)
            self._changed_at |= {file.path: now for file in changed}
        growing = frozenset(p for p, at in self._changed_at.items() if now - at < PATIENCE_SECONDS)
        if (listing, growing) == (self._listing, self._growing):
            return None
        self._listing, self._growing = listing, growing
        if self.source.baseline:
            return self._workspace.open(self.source)
        run = self._loader.load(listing, growing)
        return Study(
            self.source,
            self._workspace.finish(self.source, run),
            self._workspace.options_at(self.source.path),
        )
