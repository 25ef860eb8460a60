"""The columns of a file, for a user who has to say which is which."""

from collections.abc import Mapping
from typing import NamedTuple

from llmmob_tui.model.problems import LlmmobError


class ColumnListing(NamedTuple):
    path: str
    examples: Mapping[str, str]
    """By the name, or the number, that `--columns` takes."""
    likeliest: Mapping[str, str]
    """The column to try as the `truth`, and as the `prediction`, where one fits."""


class UnknownColumnsError(LlmmobError):
    """A run cannot be scored until the user says which columns hold what."""

    def __init__(self, message: str, listing: ColumnListing | None = None) -> None:
        super().__init__(message)
        self.listing = listing
