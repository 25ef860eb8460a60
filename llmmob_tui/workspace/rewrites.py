"""Decides how long the last whole state of a run stands in for files that are being rewritten."""

import time
from enum import Enum, auto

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
