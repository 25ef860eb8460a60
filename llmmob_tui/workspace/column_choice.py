"""The columns that a user can choose from for a run, and where that choice is kept."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from llmmob_tui.model.column_listing import ColumnListing
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.discovery import list_run
from llmmob_tui.reading.field_listing import list_columns
from llmmob_tui.reading.files import File
from llmmob_tui.settings import project_file
from llmmob_tui.workspace.core import Workspace

_FILES_TRIED, _FOLDERS_TRIED = 5, 50


def _files(path: Path, schema: Schema) -> Iterator[File]:
    """The largest of each folder. No run is found where no column is known, so this looks below."""
    paths = deque([path])
    for _ in range(_FOLDERS_TRIED):
        if not paths:
            return
        own = paths.popleft()
        yield from sorted(list_run(own, schema).files, key=lambda file: -file.size)[:_FILES_TRIED]
        paths += sorted(below for below in own.glob("[!.]*/") if os.access(below, os.R_OK))


def columns_at(workspace: Workspace, path: Path) -> ColumnListing:
    """Those of the nearest file that has a truth and a prediction, or failing that, any."""
    schema = workspace.schema_at(path)
    listings = filter(None, (list_columns(file, schema) for file in _files(path, schema)))
    best = None
    for listing in listings:
        if len(listing.likeliest) > 1:
            return listing
        best = best or listing
    if best:
        return best
    raise LlmmobError(f"{path}: has no file with columns to choose from")


def project_file_for(path: Path) -> Path:
    """The one that applies. A new one nearer to the run would hide its other settings."""
    return (
        project_file.nearest(path) or (path if path.is_dir() else path.parent) / project_file.NAME
    )
