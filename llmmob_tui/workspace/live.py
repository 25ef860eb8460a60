"""Follows a run on disk. It polls, since network file systems send no change events."""

import time

from llmmob_tui.analysis.study import Study
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.source import Source
from llmmob_tui.reading.columns import result_schema
from llmmob_tui.reading.discovery import Listing
from llmmob_tui.reading.loader import Loader
from llmmob_tui.settings.options import Options
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.settings_state import SettingsState

PATIENCE_SECONDS = 60.0
"""How long after a file last changed its half-written row is waited for."""


class LiveRun:
    def __init__(self, workspace: Workspace, source: Source) -> None:
        self._workspace, self.source = workspace, source
        self._loader: tuple[SettingsState, Loader] | None = None
        self._settings: SettingsState | None = None
        self._listing: Listing | None = None
        self._changed_at: dict[str, float] = {}
        self._growing = frozenset[str]()

    @property
    def is_growing(self) -> bool:
        return bool(self._growing)

    def _loader_for(self, options: Options) -> Loader:
        """A new alias must not have a million rows read again."""
        state = SettingsState.for_reading(options)
        if self._loader is None or self._loader[0] != state:
            self._loader = state, Loader(result_schema(options), details=True, resumes=True)
        return self._loader[1]

    def poll(self) -> Study | None:
        """The run as it is now, or None if nothing has changed since the last call."""
        try:
            options = self._workspace.options_at(self.source.path)
            listing = self._workspace.listing(self.source)
        except LlmmobError:
            # Mended, the project file may be just as it was before.
            self._settings = None
            raise
        settings, now = SettingsState.of(options), time.monotonic()
        if self._listing and listing != self._listing:
            changed = set(listing.files) - set(self._listing.files)
            self._changed_at |= {file.path: now for file in changed}
        growing = frozenset(p for p, at in self._changed_at.items() if now - at < PATIENCE_SECONDS)
        if (listing, growing, settings) == (self._listing, self._growing, self._settings):
            return None
        self._listing, self._growing, self._settings = listing, growing, settings
        if self.source.baseline:
            return self._workspace.open(self.source)
        run = self._loader_for(options).load(listing, growing)
        return Study(self.source, self._workspace.finish(self.source, run), options)
