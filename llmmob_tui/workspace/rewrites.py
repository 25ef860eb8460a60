"""Decides how long the last whole state of a run stands in for files that are being rewritten."""

import time

PATIENCE_SECONDS = 60.0
"""How long a half-written row or file is waited for."""
QUIET_SECONDS = 3.0
"""A file that lost samples, but reads well and stays so for this long, was meant to lose them."""


class Wait:
    """One for each run. `to_csv` empties a file first, so for a moment it holds less or nothing."""

    def __init__(self) -> None:
        self._state: object = None
        self._began: float | None = None
        self._changed = 0.0

    @property
    def is_on(self) -> bool:
        return self._began is not None

    def goes_on(self, state: object, *, broken: bool) -> bool:
        """Whether to wait further. `state` is that of the files which lost samples."""
        now = time.monotonic()
        if self._began is None or state != self._state:
            self._state, self._changed = state, now
        self._began = now if self._began is None else self._began
        is_settled = not broken and now - self._changed >= QUIET_SECONDS
        if is_settled or now - self._began >= PATIENCE_SECONDS:
            self.end()
        return self.is_on

    def end(self) -> None:
        self._began = None
