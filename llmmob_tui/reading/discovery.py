"""Finds runs and datasets under a path. It reads only the first lines of a few files."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from llmmob_tui.model.ids import natural_key
from llmmob_tui.model.problems import LlmmobError, Problem, describe
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.files import File, result_names, split_name
from llmmob_tui.reading.formats import FORMAT_OF_SUFFIX
from llmmob_tui.reading.names import names_of, simplify
from llmmob_tui.reading.sniffing import holds_results, runs_by_themselves
from llmmob_tui.support import progress

SPLITS = ("train", "valid", "test")
_SPLIT_FILE = re.compile(rf"(.+)_({'|'.join(SPLITS)})\.csv", re.IGNORECASE)
_NEVER_RESULTS = frozenset({"__pycache__", "__macosx", "node_modules", "site-packages"})
_ASIDE = frozenset({"backup", "backups", "checkpoint", "checkpoints", "logs"})
"""Inside a run's folder, these hold its earlier states."""
_DOCUMENT = (".json", ".json.gz")
_MOST_FILES_SNIFFED = 24
_LEVELS_TO_DATA = 5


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


class _Folder:
    """What in one folder may be results."""

    def __init__(self, path: str, schema: Schema) -> None:
        self.path, self._schema, options = path, schema, schema.options
        self._prefix, self._files = os.path.join(path, "") * (path != "."), dict[str, File]()
        entries = _scan(path)
        if options.ignore:
            entries = [entry for entry in entries if not options.ignores(entry.path)]
        self.tables, self.documents = result_names(entries)
        for side in options.side_files:
            for names in (self.tables, self.documents):
                if side.name in names and os.path.realpath(side) == self._real(side.name):
                    names.remove(side.name)
        self.below = [
            entry
            for entry in entries
            if (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir())
            and not entry.name.startswith(".")
            and entry.name.lower() not in _NEVER_RESULTS
        ]
        self.below.sort(key=lambda entry: natural_key(entry.name))
        self.partitions = _partitions(path, self.below)

    def _real(self, name: str) -> str:
        return os.path.realpath(os.path.join(self.path, name))

    def file(self, name: str) -> File:
        if name not in self._files:
            self._files[name] = File.at(self._prefix + name)
        return self._files[name]

    def take_whole_runs(self) -> list[str]:
        """The documents that are runs by themselves. They no longer count for the folder."""
        files = [self.file(name) for name in self.documents if name.lower().endswith(_DOCUMENT)]
        whole = {file.name for file in runs_by_themselves(files, self._schema)} if files else set()
        self.documents = [name for name in self.documents if name not in whole]
        return sorted(whole, key=natural_key)

    def files(self) -> list[File]:
        names = sorted([*self.tables, *self.documents], key=natural_key)
        files = [self.file(name) for name in names]
        for entry in self.partitions:
            files += _Folder(entry.path, self._schema).files()
        return files

    def is_run(self) -> bool:
        return (
            _any_results(self.path, self.tables, self._schema)
            or _any_results(self.path, self.documents, self._schema)
            or any(_Folder(own.path, self._schema).is_run() for own in self.partitions[:3])
        )

    def others_below(self) -> Iterator[os.DirEntry[str]]:
        """The folders in it, or in its partitions, that are no partitions themselves."""
        own = {entry.path for entry in self.partitions}
        yield from (entry for entry in self.below if entry.path not in own)
        for entry in self.partitions:
            yield from _Folder(entry.path, self._schema).others_below()


def _is_users_partition(name: str) -> bool:
    key, is_pair, _ = name.partition("=")
    return bool(is_pair) and simplify(key) in names_of("user")


def _is_parquet(folders: Sequence[os.DirEntry[str]]) -> bool:
    """Whether there are tables below these folders, and all of them are Parquet."""
    names = (name for folder in folders for *_, own in os.walk(folder) for name in own)
    formats = (FORMAT_OF_SUFFIX.get(split_name(name)[1], "json") for name in names)
    tables = (own for own in formats if own != "json")
    return next(tables, None) == "parquet" and all(own == "parquet" for own in tables)


def _partitions(path: str, below: Sequence[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    """The folders such as `fold=3` that hold parts of one table.

    Around other formats than Parquet, they are as often runs of their own, unless they name users.
    """
    pairs = [own for own in below if re.match(r"\w+=", own.name) and not own.is_symlink()]
    users = [entry for entry in pairs if _is_users_partition(entry.name)]
    is_inside = any(map(_is_users_partition, Path(path).parts[-3:]))
    return pairs if users != pairs and (is_inside or _is_parquet(pairs)) else users


def walk(root: Path, schema: Schema) -> Iterator[Discovered | Problem]:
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
            folder = _Folder(path, schema)
            yield from (Discovered("run", Path(path, name)) for name in folder.take_whole_runs())
            holds_run = folder.is_run()
            below = list(folder.others_below()) if holds_run else folder.below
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
        return _Folder(str(path), schema).is_run()
    except OSError:
        return False


def _aside(folder: _Folder, schema: Schema) -> Iterator[Problem]:
    for entry in folder.below:
        if entry.name.lower() in _ASIDE and any(
            isinstance(found, Discovered) for found in walk(Path(entry.path), schema)
        ):
            cause = "is skipped as an earlier state of this run; to score it, name it"
            yield Problem(entry.path, None, cause, left_out=False)


def list_run(path: Path, schema: Schema) -> Listing:
    """A path that does not exist may name one of several runs in the folder or file above it."""
    if not os.path.lexists(path) and path.name and os.path.exists(path.parent):
        return list_run(path.parent, schema)._replace(part=path.name)
    if not path.is_dir():
        if path.exists() and not path.is_file():
            raise LlmmobError(f"{path}: is not a regular file; save it to one first")
        return Listing(str(path), (File.at(str(path)),))
    try:
        folder = _Folder(str(path), schema)
        folder.take_whole_runs()
        return Listing(folder.path, tuple(folder.files()), tuple(_aside(folder, schema)))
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
        below = [Path(entry.path) for entry in _scan(folder) if os.path.isdir(entry)]
    except OSError:
        return []
    return sorted(path for path in below if list_dataset(path))


def datasets_beside(run: Path) -> list[Path]:
    """LLM-Mob keeps `data/<dataset>/` beside `results/<dataset>/<run>/`."""
    above = Path(os.path.abspath(run)).parents[:_LEVELS_TO_DATA]
    return next(filter(None, (datasets_in(folder / "data") for folder in above)), [])
