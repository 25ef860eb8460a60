"""The columns that a user can choose from for a run, and where that choice is kept."""

from pathlib import Path

from llmmob_tui.model.column_listing import ColumnListing
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.reading.discovery import list_run
from llmmob_tui.reading.field_listing import list_columns
from llmmob_tui.settings import project_file
from llmmob_tui.workspace.core import Workspace

_FILES_TRIED = 5


def columns_at(workspace: Workspace, path: Path) -> ColumnListing:
    """Those of the largest file that has any."""
    schema = workspace.schema_at(path)
    for file in sorted(list_run(path, schema).files, key=lambda file: -file.size)[:_FILES_TRIED]:
        if listing := list_columns(file, schema):
            return listing
    raise LlmmobError(f"{path}: has no file with columns to choose from")


def project_file_for(path: Path) -> Path:
    """The one that applies. A new one nearer to the run would hide its other settings."""
    return (
        project_file.nearest(path) or (path if path.is_dir() else path.parent) / project_file.NAME
    )
