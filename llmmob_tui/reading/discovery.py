"""Finds runs and datasets under a path. It reads only the first lines of a few files."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from llmmob_tui.model.ids import natural_key
from llmmob_tui.model.problems import LlmmobError, Problem, describe
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.files import File, result_names
from llmmob_tui.reading.sniffing import holds_results
from llmmob_tui.support import progress

SPLITS = ("train", "valid", "test")
_SPLIT_FILE = re.compile(rf"(.+)_({'|'.join(SPLITS)})\.csv", re.IGNORECASE)
_NEVER_RESULTS = frozenset(
    {"__pycache__", "__macosx", "node_modules", "site-packages"}
    | {"backup", "backups", "checkpoint", "checkpoints", "logs"}
)
_SIDE_NAME = re.compile(
    r"(?:^|[ _-])(?:summary|metrics|stats|statistics|scores|counts|report|log|config|args|params"
    r"|settings|errors|misses|test_?set)\.[a-z.]+$",
    re.IGNORECASE,
)
_SIDE_FILE = "is skipped: going by its name, it is a summary or settings"
_MOST_FILES_SNIFFED = 24
_LEVELS_TO_DATA = 5


@dataclass(frozen=True)
class Listing:
    """A run's files as they are now. Two listings are equal only if no file changed."""

    path: str
    files: tuple[File, ...]
    remarks: tuple[Problem, ...] = ()


class Discovered(NamedTuple):
    kind: Literal["run", "dataset"]
    path: Path


def is_side_file(name: str) -> bool:
    """Whether the name is that of a summary, settings, or a selection from the results."""
    return _SIDE_NAME.search(name) is not None


def _any_results(folder: str, names: Sequence[str], schema: Schema) -> bool:
    schema = schema.for_folder
    spread = sorted(names)[:: -(-len(names) // _MOST_FILES_SNIFFED) or 1]
    return any(holds_results(File.at(os.path.join(folder, name)), schema) for name in spread)


def dataset_files(names: Sequence[str]) -> dict[str, str] | None:
    """The file of each split, if the names make up a dataset."""
    found = {split[2].lower(): name for name in names if (split := _SPLIT_FILE.fullmatch(name))}
    return found if len(found) == len(SPLITS) else None


def _scan(folder: str | Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return list(entries)


def walk(root: Path, schema: Schema) -> Iterator[Discovered | Problem]:
    """Runs and datasets at and below a folder, nearest first, each once despite any links."""
    folders, links, seen = deque([str(root)]), deque[str](), set()
    while folders or links:
        progress.report("Looking for runs", 0)
        folder = (folders or links).popleft()
        try:
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            entries = _scan(folder)
        except OSError as error:
            yield Problem(folder, None, f"cannot be read: {describe(error)}")
            continue
        tables, samples = result_names(entries)
        if _any_results(folder, tables, schema) or _any_results(folder, samples, schema):
            yield Discovered("run", Path(folder))
        elif dataset_files(tables):
            yield Discovered("dataset", Path(folder))
        below = [
            entry
            for entry in entries
            if (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir())
            and not entry.name.startswith(".")
            and entry.name.lower() not in _NEVER_RESULTS
        ]
        for entry in sorted(below, key=lambda entry: natural_key(entry.name)):
            if not entry.is_symlink():
                folders.append(entry.path)
            elif not root.resolve().is_relative_to(os.path.realpath(entry)):
                links.append(entry.path)


def list_run(path: Path, schema: Schema) -> Listing:
    if not path.is_dir():
        if path.exists() and not path.is_file():
            raise LlmmobError(f"{path}: is not a regular file; save it to one first")
        return Listing(str(path), (File.at(str(path)),))
    folder = str(path)
    try:
        tables, samples = result_names(_scan(folder))
    except OSError as error:
        raise LlmmobError(f"{path}: cannot be read: {describe(error)}") from error
    prefix = "" if folder == "." else os.path.join(folder, "")
    names, side_files = _results_among(folder, tables, samples, schema)
    remarks = (
        Problem(prefix + name, None, _SIDE_FILE, left_out=False) for name in sorted(side_files)
    )
    files = (File.at(prefix + name) for name in sorted(names, key=natural_key))
    return Listing(folder, tuple(files), tuple(remarks))


def _results_among(
    folder: str, tables: list[str], samples: list[str], schema: Schema
) -> tuple[list[str], list[str]]:
    """The files to read, and the side files. Beside tables of results, JSON files are backups."""
    side_files = list(filter(is_side_file, tables or samples))
    if not side_files and not (tables and samples):
        return tables or samples, []
    for names in (tables, samples):
        main = [name for name in names if not is_side_file(name)]
        if _any_results(folder, main, schema):
            return main, list(filter(is_side_file, {*tables, *names}))
    return tables or samples, []


def list_dataset(folder: Path) -> tuple[File, ...] | None:
    """The train, valid and test files, if the folder holds a dataset."""
    try:
        names = dataset_files(sorted(os.listdir(folder)))
    except OSError:
        return None
    return tuple(File.at(str(folder / names[split])) for split in SPLITS) if names else None


def datasets_in(folder: Path) -> list[Path]:
    """The folder itself if it is a dataset, or else the datasets directly in it."""
    if list_dataset(folder):
        return [folder]
    try:
        below = [Path(entry.path) for entry in _scan(folder) if os.path.isdir(entry)]
    except OSError:
        return []
    return sorted(path for path in below if list_dataset(path))


def datasets_beside(run: Path) -> list[Path]:
    """LLM-Mob keeps `data/<dataset>/` beside `results/<dataset>/<run>/`."""
    above = Path(os.path.abspath(run)).parents[:_LEVELS_TO_DATA]
    return next(filter(None, (datasets_in(folder / "data") for folder in above)), [])
