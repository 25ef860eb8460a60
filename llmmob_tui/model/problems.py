"""What can go wrong, in words for the user."""

from collections.abc import Sequence
from typing import NamedTuple

from llmmob_tui.support.wording import listed


class LlmmobError(Exception):
    """A failure that the user can act on. Its message is one line that names the cause."""


class SeveralRunsError(LlmmobError):
    """What was opened as one run holds several."""

    def __init__(self, path: str, parts: Sequence[str], unread: Sequence["Problem"] = ()) -> None:
        super().__init__(f"{path}: holds {len(parts)} runs ({listed(parts, 4)}); name one of them")
        self.parts = parts
        """Their names within the path."""
        self.unread = unread
        """The problems of files that belong to none of them."""


class IncompleteRunWarning(UserWarning):
    """A file or row was left out, so the scores cover only part of the run."""


class Problem(NamedTuple):
    """Something met while reading. Unless `left_out`, it is a remark and no sample was lost."""

    file: str
    line: int | None
    cause: str
    left_out: bool = True
    is_sample: bool = False
    """A sample stood here, so it keeps its position and later ones still pair with other runs."""
    is_aliasing: bool = False
    """It says that aliases changed the answers, which every output of a score repeats."""
    is_transient: bool = False
    """An error of the disk or the network, which may pass with no change to the file."""

    def __str__(self) -> str:
        where = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{where}: {self.cause}"


class Caveat(Problem):
    """A remark that the API warns of, such as that a filter could not judge some samples."""


def describe(error: Exception) -> str:
    """An error's cause, without the number and the path that an OSError adds."""
    return str(getattr(error, "strerror", None) or error).partition("\n")[0]
