"""Picks a renderer by name, and writes files without leaving half of one behind."""

import os
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from llmmob_tui.model.problems import LlmmobError, describe
from llmmob_tui.output.table import Table

# Imported on use: Rich alone takes longer to load than a cached score takes to print.
_RENDERERS = {
    "table": ("terminal", "render_terminal"),
    "json": ("data", "render_json"),
    "csv": ("data", "render_csv"),
    "markdown": ("markdown", "render_markdown"),
    "latex": ("latex", "render_latex"),
}
FORMATS = tuple(_RENDERERS)
FORMAT_OF_SUFFIX = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}


def render(table: Table, format_name: str) -> Iterator[str]:
    module, function = _RENDERERS[format_name]
    yield from getattr(import_module(f"llmmob_tui.output.{module}"), function)(table)


def write_file(path: Path, chunks: Iterable[str]) -> None:
    """Replaces `path` only once all of the new content is on disk."""
    target = Path(os.path.realpath(path))
    if os.path.exists(target) and not os.path.isfile(target):
        raise LlmmobError(f"{path}: is not a regular file")
    partial = target.with_name(f".{target.name[:100]}.{os.getpid()}.partial")
    try:
        try:
            with open(partial, "x", encoding="utf-8", errors="replace", newline="") as file:
                if target.exists():
                    partial.chmod(target.stat().st_mode)
                file.writelines(chunks)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise LlmmobError(f"{path}: cannot be written: {describe(error)}") from error
