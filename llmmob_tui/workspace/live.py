"""Follows a run on disk. It polls, since network file systems send no change events."""

import contextlib
import time

import numpy as np

from llmmob_tui.analysis.study import Study
from llmmob_tui.model.problems import LlmmobError, SeveralRunsError
from llmmob_tui.model.run import Run
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.reading.columns import result_schema
from llmmob_tui.reading.discovery import Listing
from llmmob_tui.reading.files import File
from llmmob_tui.reading.loader import Loader
from llmmob_tui.settings.options import Options
from llmmob_tui.workspace import rewrites
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.rewrites import Rest
from llmmob_tui.workspace.settings_state import SettingsState

_MOST_ROWS_KEPT_TWICE = 200_000
_MOST_BYTES_READ_UNSCORED = 100_000_000


def _samples_by_file(run: Run) -> dict[str, int]:
    return dict(zip(run.files, np.diff(run.file_offsets).tolist(), strict=True))


def _rest(run: Run, paths: set[str]) -> Rest:
    """A problem in or after a file's last sample shows that it breaks off."""
    last = dict(zip(run.files, run.line[run.file_offsets[1:] - 1].tolist(), strict=True))
    if paths - last.keys():
        return Rest.NOTHING
    breaks_off = any(p.file in paths and (p.line or 0) >= last[p.file] for p in run.problems)
    return Rest.BROKEN_OFF if breaks_off else Rest.WHOLE_ROWS


class LiveRun:
    def __init__(self, workspace: Workspace, source: Source) -> None:
        self._workspace, self.source = workspace, source
        self._loader: tuple[SettingsState, Loader] | None = None
        self._settings: SettingsState | None = None
        self._listing: Listing | None = None
        self._changed_at: dict[str, float] = {}
        self._growing = frozenset[str]()
        self._shown: dict[File, int] = {}
        """The number of samples in each file of the last run that `poll` gave."""
        self._wait = rewrites.Wait()
        self._awaited: tuple[object, Rest] = None, Rest.NOTHING

    @property
    def is_growing(self) -> bool:
        return bool(self._growing)

    @property
    def is_rewritten(self) -> bool:
        """The files hold less than the last run that `poll` gave, and are waited for."""
        return self._wait.is_on

    def _loader_for(self, options: Options) -> Loader:
        """A new alias must not have a million rows read again."""
        state = SettingsState.for_reading(options)
        if self._loader is None or self._loader[0] != state:
            self._loader = state, Loader(result_schema(options), details=True, resumes=True)
        return self._loader[1]

    def scores_ahead(self) -> Summary | None:
        """For a large run that `poll` has yet to read, which takes twice as long as scoring it.

        They mostly come from the cache. What is wrong with the run is left for `poll` to report.
        """
        workspace, source = self._workspace, self.source
        if self._listing or source.baseline:
            return None
        with contextlib.suppress(LlmmobError):
            listing = workspace.listing(source)
            is_large = sum(file.size for file in listing.files) > _MOST_BYTES_READ_UNSCORED
            # With aliases, scoring reads as much as `poll` does.
            if is_large and not workspace.options_at(source.path).aliases:
                summary = workspace.summary(source, listing)
                workspace.forget_rows()
                return summary
        return None

    def poll(self) -> Study | None:
        """The run as it is now, or None if the last one given still stands."""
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
        patience = rewrites.PATIENCE_SECONDS
        growing = frozenset(p for p, at in self._changed_at.items() if now - at < patience)
        if settings != self._settings:
            self._shown = {}
        elif (listing, growing) == (self._listing, self._growing) and (
            not self._wait.is_on or self._waits_for(*self._awaited)
        ):
            return None
        is_first = self._listing is None
        self._listing, self._growing, self._settings = listing, growing, settings
        study = self._read(listing, options)
        if is_first and study and len(study.run) > _MOST_ROWS_KEPT_TWICE:
            # The loader's copy of the rows pays only in a run that changes, and most are finished.
            self._loader = None
        return study

    def _waits_for(self, state: object, rest: Rest) -> bool:
        self._awaited = state, rest
        if not self._wait.goes_on(state, rest):
            self._shown = {}
        return self._wait.is_on

    def _open(self, listing: Listing, options: Options, growing: frozenset[str]) -> Study:
        if self.source.baseline:
            return self._workspace.open(self.source)
        run = self._loader_for(options).load(listing, growing)
        return Study(self.source, self._workspace.finish(self.source, run), options)

    def _read(self, listing: Listing, options: Options) -> Study | None:
        try:
            study = self._open(listing, options, self._growing)
        except LlmmobError as error:
            may_pass = self._shown and not isinstance(error, SeveralRunsError)
            exists = any(file.inode for file in listing.files)
            if may_pass and self._waits_for(listing, Rest.NOTHING if exists else Rest.WHOLE_ROWS):
                return None
            self._shown = {}
            self._wait.end()
            raise
        samples = _samples_by_file(study.run)
        changed = self._shown.keys() - listing.files
        if lost := {file.path for file in changed if samples.get(file.path, 0) < self._shown[file]}:
            files = [file for file in listing.files if file.path in lost]
            try:
                strictly = self._open(listing, options, self._growing - lost).run
                rest = _rest(strictly, {file.path for file in files if file.inode})
            except LlmmobError:
                rest = Rest.NOTHING
            if self._waits_for(files, rest):
                return None
        self._shown = {file: samples.get(file.path, 0) for file in listing.files}
        self._wait.end()
        return study
