"""A file of a run, and what its name says."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from llmmob_tui.reading.formats import FORMAT_OF_SUFFIX
from llmmob_tui.reading.names import USER_WORD, names_of, simplify
from llmmob_tui.support.patterns import lazy_pattern

# The dot in `gpt-3.5_12` starts no suffix.
_SUFFIX = re.compile(r"\.(?<=..)(?![0-9])[^._ -]+(?:\.[gG][zZ])?$")
_COPY_WORDS = "backup|bak|old|orig|copy|checkpoint|ckpt|tmp|partial"
_COPY_MARK = lazy_pattern(
    rf"[ ._-]+\(?(?:{_COPY_WORDS})\)?[\d ._()-]*$| \(\d+\)$|^copy of[ ._-]",
    re.IGNORECASE,
)
# Only `user` counts in the midst of a name, as `agent_0_out` is a shard. `user_0_99` is a range.
_USER_IN_NAME = lazy_pattern(
    rf"^(?:{USER_WORD}[ _-]?)?(\d+)$"
    r"|(?<![a-z])(?:user|uid)[ _-]?(?:id[ _-]?)?(\d+)(?![a-z\d]|[ ._-]+(?:to[ _-]*)?\d)",
    re.IGNORECASE,
)
_BEFORE_A_COPY = lazy_pattern(rf"^(?:{_COPY_WORDS})[ ._-]", re.IGNORECASE)
_SPLIT_MODE = r"(?:^|_)(user|trajectory)_split_(.*)"
_WORDS_FOR_A_SAMPLE = frozenset({"sample", "trajectory", "traj", "question"})
_FINE_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000


class File(NamedTuple):
    """A file in one state. The change time gives away a rewrite that restored the other times."""

    path: str
    size: int
    modified_ns: int
    changed_ns: int
    inode: int
    suffix: str = ""
    """As `split_name` gives it."""

    @classmethod
    def at(cls, path: str, suffix: str = "") -> "File":
        suffix = suffix or split_name(os.path.basename(path))[1]
        try:
            status = os.stat(path)
        except OSError:
            # Reading will meet the same error, and report it.
            return cls(path, 0, 0, 0, 0, suffix)
        times = status.st_mtime_ns, status.st_ctime_ns
        return cls(path, status.st_size, *times, status.st_ino, suffix)

    def is_settled(self, now_ns: int) -> bool:
        """A file can be rewritten within one tick of its clock, and then shows no change."""
        tick = _FINE_TICK_NS if self.changed_ns % 1_000_000_000 else _COARSE_TICK_NS
        return self.changed_ns > 0 and abs(now_ns - self.changed_ns) > tick

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def stem(self) -> str:
        return self.path[self.path.rfind(os.sep) + 1 : len(self.path) - len(self.suffix)]

    @property
    def format(self) -> str:
        """A key of `FORMATS`. A file that is named as the path may have any suffix."""
        return FORMAT_OF_SUFFIX.get(self.suffix) or ("jsonl" if self.starts_as_json() else "csv")

    def starts_as_json(self) -> bool:
        try:
            with open(self.path, "rb", buffering=0) as raw:
                start = raw.read(256).translate(None, b"\0\xef\xbb\xbf\xfe\xff")
        except OSError:
            return False
        return re.match(rb'\s*(\[\s*)?[\[{]\s*"', start) is not None

    @property
    def has_extension(self) -> bool:
        return bool(self.suffix)

    @property
    def is_packed(self) -> bool:
        return self.suffix.endswith(".gz")


def split_name(name: str) -> tuple[str, str]:
    """The stem, and the suffix in lower case with any `.gz`."""
    found = _SUFFIX.search(name)
    return (name[: found.start()], found[0].lower()) if found else (name, "")


def original_stem(stem: str) -> str:
    """`01` for `01_backup` and `01 (2)`."""
    return _COPY_MARK.sub("", stem) or stem


def user_in_path(path: str) -> str:
    for key, value in partitions_in(path).items() if "=" in path else ():
        if simplify(key) in names_of("user"):
            return value
    folder, name = os.path.split(path)
    # `checkpoint_07.csv` is user 7 beside `07.csv`, and else a step of a job.
    if (bare := _BEFORE_A_COPY.sub("", name)) != name and os.path.exists(
        os.path.join(folder, bare)
    ):
        name = bare
    return user_in_name(name)


def user_in_name(name: str) -> str:
    """LLM-Mob pads the user's number: `03.csv` is user 3. `rank0.csv` names no user."""
    found = _USER_IN_NAME.search(original_stem(split_name(name)[0]))
    return ((found[1] or found[2]).lstrip("0") or "0") if found else ""


def partitions_in(path: str) -> dict[str, str]:
    """The columns that a partitioned dataset keeps in its folders' names, as in `user_id=3/`."""
    found, folder = dict[str, str](), os.path.dirname(os.path.abspath(path))
    while pair := re.fullmatch(r"(\w+)=(.*)", os.path.basename(folder)):
        found[pair[1]] = "" if pair[2] == "__HIVE_DEFAULT_PARTITION__" else unquote(pair[2])
        folder = os.path.dirname(folder)
    return found


def sample_ids_in_stems(stems: Sequence[str]) -> list[tuple[str, str]]:
    """The user and the trajectory in each name of a folder of one-sample JSON files.

    AgentMove: `{model}_{prompt}_{user}_{trajectory}_{True|False}`. LLM-zero-shot-NL:
    `{model}_{user}[_{trajectory}]` or `predictions_{model}_{mode}_{prompt}_{user}[_{trajectory}]`.
    Models have underscores in their names too, so the ids are counted from the end. A name that
    starts with no model, such as `17` or `12_3`, is the sample's name and tells no user.
    """
    all_names = "/".join(stems).lower()
    has_copies = any(mark in all_names for mark in ("(", *_COPY_WORDS.split("|")))
    split = [stem.split("_") for stem in (map(original_stem, stems) if has_copies else stems)]
    second_last: dict[int, set[str]] = {}
    for words in split:
        second_last.setdefault(len(words), set()).update(words[-2:-1])
    ids = []
    for words in split:
        shortest = 5 if words[0] == "predictions" else 2
        mode = "split" in words and re.search(_SPLIT_MODE, "_".join(words))
        if words[-1] in ("True", "False") and len(words) > 3:
            ids.append((words[-3], words[-2]))
        elif mode and mode[1] == "user":
            ids.append((words[-1], ""))
        elif mode:
            # The prompt's number comes first, and is no user.
            ids.append((words[-2] if mode[2].count("_") > 1 else "", words[-1]))
        elif (
            len(words) == 1
            or words[0].isdecimal()
            or (words[0] in _WORDS_FOR_A_SAMPLE and not words[2:])
        ):
            ids.append(("", "_".join(words)))
        elif len(words) > shortest and (words[-2].isdecimal() or len(second_last[len(words)]) > 1):
            ids.append((words[-2], words[-1]))
        else:
            # `run_config` is one of no series.
            ids.append((words[-1] * (len(stems) > 2 or not words[-1].isalpha()), ""))
    return ids
