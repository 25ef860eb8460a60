"""One line of `llmmob check`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CheckResult:
    check: str
    is_fault: bool
    count: int
    message: str
    file: str | None = None
    line: int | None = None
    """Of the first case."""
    filter: str | None = None
    """Selects the samples, where they are in the run."""
