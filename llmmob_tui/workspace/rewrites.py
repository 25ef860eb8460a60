"""Decides how long the last whole state of a run stands in for files that are being rewritten."""

import os
import time
from collections import defaultdict
from enum import Enum, auto
from threading import Lock

from llmmob_tui.model.problems import LlmmobError, SeveralRunsError
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.workspace.settings_state import SettingsState

PATIENCE_SECONDS = 60.0
"""How long a half-written row or file is waited for."""
QUIET_SECONDS = 3.0
"""A file that lost samples, but reads well and stays so for this long, was meant to lose them."""


class Rest(Enum):
    """What is left in a file that lost samples."""

    WHOLE_ROWS = auto()
    BROKEN_OFF = auto()
    NOTHING = auto()


class Wait:
    """One for each run. `to_csv` empties a file first, so for a moment it holds less or nothing."""

    def __init__(self) -> None:
        self._state: object = None
        self._began: float | None = None
        self._changed = 0.0

    @property
    def is_on(self) -> bool:
        return self._began is not None

    def goes_on(self, state: object, rest: Rest) -> bool:
        """Whether to wait further. `state` is that of the files which lost samples."""
        now = time.monotonic()
        if self._began is None or state != self._state:
            self._state, self._changed = state, now
        self._began = now if self._began is None else self._began
        quiet, waited = now - self._changed, now - self._began
        # A job that started afresh may take hours to catch up, so its rows are shown in the end.
        is_overdue = (quiet if rest is Rest.NOTHING else waited) >= PATIENCE_SECONDS
        if is_overdue or (rest is Rest.WHOLE_ROWS and quiet >= QUIET_SECONDS):
            self.end()
        return self.is_on

    def end(self) -> None:
        self._began = None


class WholeScores:
    """Each run's last whole scores. The tree's worker and the leaderboard's judge by the same."""

    def __init__(self) -> None:
        self._last: dict[Source, tuple[Summary, SettingsState | None]] = {}
        self._waits, self._lock = defaultdict[Source, Wait](Wait), Lock()

    def accepts(
        self,
        source: Source,
        state: int,
        settings: SettingsState | None,
        result: Summary | LlmmobError,
    ) -> bool:
        """Whether to show `result`, or to wait for a better. `state` is that of the run's files."""
        with self._lock:
            rest = self._rest(source, settings, result)
            if rest and self._waits[source].goes_on(state, rest):
                return False
            self._waits.pop(source, None)
            self._last.pop(source, None)
            if isinstance(result, Summary):
                self._last[source] = result, settings
            return True

    def _rest(
        self, source: Source, settings: SettingsState | None, result: Summary | LlmmobError
    ) -> Rest | None:
        """None unless the run lost samples."""
        before, settings_before = self._last.get(source, (None, None))
        if before is None or settings != settings_before or isinstance(result, SeveralRunsError):
            return None
        if isinstance(result, LlmmobError):
            return Rest.NOTHING if os.path.exists(source.path) else Rest.WHOLE_ROWS
        if result.tally.samples >= before.tally.samples:
            return None
        return Rest.BROKEN_OFF if len(result.problems) > len(before.problems) else Rest.WHOLE_ROWS
