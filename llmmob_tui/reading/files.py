"""The files of a run: which ones count, and what their names say."""

import os
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

Format = Literal["csv", "jsonl", "parquet", "json"]

_FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".csv.gz": "csv",
    ".tsv.gz": "csv",
    ".parquet": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".jsonl.gz": "jsonl",
    ".json": "json",
}
_COPY_MARK = re.compile(
    r"[ ._-]+\(?(?:backup|bak|old|orig|copy|checkpoint|ckpt|tmp|partial)\)?[\d ._()-]*$"
    r"| \(\d+\)$|^(?:backup|copy of|checkpoint)[ ._-]",
    re.IGNORECASE,
)
_FINE_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000


class File(NamedTuple):
    """A file in one state. The change time gives away a rewrite that restored the other times."""

    path: str
    size: int
    modified_ns: int
    changed_ns: int
    inode: int

    @classmethod
    def at(cls, path: str) -> "File":
        try:
            status = os.stat(path)
        except OSError:
            # Reading will meet the same error, and report it.
            return cls(path, 0, 0, 0, 0)
        return cls(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)

    def is_settled(self, now_ns: int) -> bool:
        """A file can be rewritten within one tick of its clock, and then shows no change."""
        tick = _FINE_TICK_NS if self.changed_ns % 1_000_000_000 else _COARSE_TICK_NS
        return self.changed_ns > 0 and abs(now_ns - self.changed_ns) > tick

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def format(self) -> Format:
        return _FORMATS.get(split_name(self.name)[1], "csv")

    @property
    def is_packed(self) -> bool:
        return self.path[-3:].lower() == ".gz"


def split_name(name: str) -> tuple[str, str]:
    """The stem, and the suffix in lower case with any `.gz`."""
    dot = name.rfind(".", 0, -3 if name[-3:].lower() == ".gz" else None)
    return (name[:dot], name[dot:].lower()) if dot > 0 else (name, "")


def result_names(entries: Sequence[os.DirEntry[str]]) -> tuple[list[str], list[str]]:
    """The names that may hold results, going by name alone: the tables, and the JSON files."""
    tables, samples = list[str](), list[str]()
    for entry in entries:
        suffix = split_name(entry.name)[1]
        if suffix not in _FORMATS or entry.name.startswith((".", "~$")):
            continue
        # A pipe would block for ever. A broken link stays, to be reported.
        regular = os.path.isfile(entry) if entry.is_symlink() else entry.is_file()
        if regular or not os.path.exists(entry):
            (samples if suffix == ".json" else tables).append(entry.name)
    return tables, samples


def original_stem(stem: str) -> str:
    """`01` for `01_backup` and `01 (2)`."""
    return _COPY_MARK.sub("", stem) or stem


def user_in_name(name: str) -> str:
    """LLM-Mob pads the user's number: `03.csv` is user 3."""
    stem = original_stem(split_name(name)[0])
    return (stem.lstrip("0") or "0") if stem.isdecimal() else stem


def sample_ids_in_names(names: Sequence[str]) -> list[tuple[str, str]]:
    """The user and the trajectory in each name of a folder of one-sample JSON files.

    AgentMove: `{model}_{prompt}_{user}_{trajectory}_{True|False}`. LLM-zero-shot-NL:
    `{model}_{user}[_{trajectory}]` or `predictions_{model}_{mode}_{prompt}_{user}[_{trajectory}]`.
    Models have underscores in their names too, so the ids are counted from the end.
    """
    split = [original_stem(split_name(name)[0]).split("_") for name in names]
    second_last: dict[int, set[str]] = {}
    for words in split:
        second_last.setdefault(len(words), set()).update(words[-2:-1])
    ids = []
    for words in split:
        shortest = 5 if words[0] == "predictions" else 2
        if words[-1] in ("True", "False") and len(words) > 3:
            ids.append((words[-3], words[-2]))
        elif len(words) > shortest and (words[-2].isdecimal() or len(second_last[len(words)]) > 1):
            ids.append((words[-2], words[-1]))
        else:
            ids.append((words[-1], ""))
    return ids
