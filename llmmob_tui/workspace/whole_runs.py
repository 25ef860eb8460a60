"""A workspace for the app's leaderboard, which must not score a file that is half rewritten."""

import time
from typing import TYPE_CHECKING

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.reading.discovery import Listing
from llmmob_tui.support import progress
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.rewrites import WholeScores
from llmmob_tui.workspace.settings_state import SettingsState
from llmmob_tui.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from llmmob_tui.model.run import Run

_RETRY_SECONDS = 0.2


class WholeRuns(Snapshot):
    """Waits for each run to be whole, and then keeps to that state of it."""

    def __init__(self, workspace: Workspace, scores: WholeScores) -> None:
        self._with_texts: set[Source] = set()
        super().__init__(workspace, self._with_texts)
        self._scores = scores

    def listing(self, source: Source) -> Listing:
        if source not in self._listings and not source.baseline:
            while not self._is_whole(source, super().listing(source)):
                self._forget(source)
                progress.report(f"Waiting for {source.name}, which is being rewritten", 0)
                time.sleep(_RETRY_SECONDS)
        return super().listing(source)

    def load(self, source: Source, *, details: bool, listing: Listing | None = None) -> "Run":
        if details and source not in self._with_texts:
            # The texts take another reading, which may find the files in another state.
            self._with_texts.add(source)
            self._forget(source)
        return super().load(source, details=details, listing=self.listing(source))

    def _forget(self, source: Source) -> None:
        self._options.pop(source.path, None)
        self._listings.pop(source, None)
        self._runs.pop(source, None)

    def _is_whole(self, source: Source, listing: Listing) -> bool:
        result: Summary | LlmmobError
        try:
            result = self.summary(source, listing)
        except LlmmobError as error:
            result = error
        settings = SettingsState.of(self.options_at(source.path))
        return self._scores.accepts(source, hash((listing, settings)), settings, result)
