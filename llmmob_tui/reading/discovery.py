"""Finds runs and datasets under a path."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from llmmob_tui.model.problems import LlmmobError, Problem, describe
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.files import File
from llmmob_tui.reading.folder import Folder
from llmmob_tui.reading.formats import FORMAT_OF_SUFFIX
from llmmob_tui.support import progress
from llmmob_tui.support.paths import absolute
from llmmob_tui.support.wording import counted

SPLITS = ("train", "valid", "test")
_SPLIT_FILE = re.compile(rf"(.+)_({'|'.join(SPLITS)})\.csv", re.IGNORECASE)
_ASIDE = frozenset({"backup", "backups", "checkpoint", "checkpoints", "logs"})
"""Inside a run's folder, these hold its earlier states."""
_LEVELS_TO_DATA = 5
Scan = Callable[[str, Schema], Folder]
"""`Folder`, or a memo of it where one question would scan a folder twice."""


class Listing(NamedTuple):
    """A run's files as they are now. Two listings are equal only if no file changed."""

    path: str
    files: tuple[File, ...]
    remarks: tuple[Problem, ...] = ()
    part: str = ""
    """Which run is meant, where the files hold several."""


class Discovered(NamedTuple):
    kind: Literal["run", "dataset"]
    path: Path


def dataset_files(names: Sequence[str]) -> dict[str, str] | None:
    """The file of each split, if the names make up a dataset."""
    found = {split[2].lower(): name for name in names if (split := _SPLIT_FILE.fullmatch(name))}
    return found if len(found) == len(SPLITS) else None


def _skipped(folder: Folder) -> Iterator[Problem]:
    """One remark for all the files that need the same done."""
    paths: dict[str, list[str]] = {}
    for path, advice in folder.skipped():
        paths.setdefault(advice, []).append(path)
    for advice, (first, *others) in paths.items():
        more = f" (like {counted(len(others), 'more file')})" * bool(others)
        cause = f"looks like results, but is skipped{more}; {advice}, or ignore it in llmmob.toml"
        yield Problem(first, None, cause, left_out=False)


def walk(root: Path, schema: Schema, scan: Scan = Folder) -> Iterator[Discovered | Problem]:
    """Runs and datasets at and below a folder, nearest first, each once despite any links."""
    folders, links, seen = deque([str(root)]), deque[str](), set()
    while folders or links:
        progress.report("Looking for runs", 0)
        path = (folders or links).popleft()
        try:
            status = os.stat(path)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            folder = scan(path, schema)
            yield from (Discovered("run", Path(path, name)) for name in folder.whole_runs)
            holds_run = folder.is_run()
            below = list(folder.others_below()) if holds_run else folder.below
            # Those of a run are in its listing.
            yield from () if holds_run else _skipped(folder)
        except OSError as error:
            yield Problem(path, None, f"cannot be read: {describe(error)}")
            continue
        if holds_run or dataset_files(folder.tables):
            yield Discovered("run" if holds_run else "dataset", Path(path))
        for entry in below:
            if holds_run and entry.name.lower() in _ASIDE:
                continue
            if not entry.is_symlink():
                folders.append(entry.path)
            elif not root.resolve().is_relative_to(os.path.realpath(entry)):
                links.append(entry.path)


def is_run(path: Path, schema: Schema) -> bool:
    try:
        return Folder(str(path), schema).is_run()
    except OSError:
        return False


def _aside(folder: Folder, schema: Schema) -> Iterator[Problem]:
    for entry in folder.below:
        if entry.name.lower() in _ASIDE and any(
            isinstance(found, Discovered) for found in walk(Path(entry.path), schema)
        ):
            cause = "is skipped as an earlier state of this run; to score it, name it"
            yield Problem(entry.path, None, cause, left_out=False)


def list_run(path: Path, schema: Schema, scan: Scan = Folder) -> Listing:
    """A path that does not exist may name one of several runs in the folder or file above it."""
    if not os.path.lexists(path) and path.name and os.path.exists(path.parent):
        return list_run(path.parent, schema, scan)._replace(part=path.name)
    if not path.is_dir():
        if path.exists() and not path.is_file():
            raise LlmmobError(f"{path}: is not a regular file; save it to one first")
        file = File.at(str(path))
        if file.suffix not in FORMAT_OF_SUFFIX:
            from llmmob_tui.reading.strays import Stray, kind_of

            if (kind := kind_of(file, schema)) in (Stray.PACKED, Stray.FOREIGN, Stray.PARQUET):
                raise LlmmobError(f"{path}: is not read as it is; {kind.value}")
        return Listing(str(path), (file,))
    try:
        folder = scan(str(path), schema)
        remarks = *_skipped(folder), *_aside(folder, schema)
        return Listing(folder.path, tuple(folder.files()), remarks)
    except OSError as error:
        raise LlmmobError(f"{error.filename or path}: cannot be read: {describe(error)}") from error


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
        below = [path for path in folder.iterdir() if os.path.isdir(path)]
    except OSError:
        return []
    return sorted(path for path in below if list_dataset(path))


def datasets_beside(run: Path) -> list[Path]:
    """LLM-Mob keeps `data/<dataset>/` beside `results/<dataset>/<run>/`."""
    above = absolute(run).parents[:_LEVELS_TO_DATA]
    return next(filter(None, (datasets_in(folder / "data") for folder in above)), [])
