"""Paths as the user sees them."""

import os
from pathlib import Path


def absolute_text(path: str | Path) -> str:
    """After `cd` into a link, the path through that link, as the shell shows it."""
    physical, here = os.path.abspath(path), os.environ.get("PWD", "")
    if os.path.isabs(here) and not os.path.isabs(path) and here != os.getcwd():
        logical = os.path.normpath(os.path.join(here, path))
        # PWD may be stale, and `..` leaves a link's target, not the link.
        if os.path.realpath(logical) == os.path.realpath(physical):
            return logical
    return physical


def absolute(path: str | Path) -> Path:
    return Path(absolute_text(path))
