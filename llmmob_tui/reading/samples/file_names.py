"""The ways in which names gather files. They only propose; the rows have to bear them out."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from os.path import basename
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.reading.files import split_name
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.share import MOST_RUNS, partition_values

_MOST_PARTITION_COLUMNS, _MOST_SERIES = 4, 12
_ID, _NUMBER = re.compile(r".*\d.*|(True|False).?"), re.compile(r"(\d+|True|False)[ _-]?")
_OUT_OF = re.compile(r"(?<=\d)[ _-]?of[ _-]?\d+", re.IGNORECASE)


class Units(NamedTuple):
    """Files in groups, each of which may be a run."""

    labels: list[str]
    of_row: Ints
    is_column: bool = False
    """The labels are the values of partition columns."""


def stem_of(path: str) -> str:
    return split_name(basename(path))[0]


def likeness(a: str, b: str) -> float:
    """The share of their words that two names have in common. Other digits make half a match."""
    words = (re.findall(r"[^\W_]+", name.casefold()) for name in (a, b))
    ours, theirs = ({*own, *(re.sub(r"\d+", "#", word) + " " for word in own)} for own in words)
    return len(ours & theirs) / max(len(ours | theirs), 1)


def _series(stems: Sequence[str]) -> Iterator[list[str]]:
    """The names without their ids, as `gpt` for `gpt_07`: at either end, or else anywhere."""
    words = [re.split(r"(?<=[ _-])", _OUT_OF.sub("", stem)) for stem in stems]

    def without_ids(own: list[str], side: slice, most: int) -> list[str]:
        ids = next((n for n, w in enumerate(own[side][::-1]) if not _ID.fullmatch(w)), len(own))
        return own[side][: len(own) - min(ids, most)][side]

    times = Counter(word for own in words for word in set(own))

    def is_rare_id(word: str) -> bool:
        return times[word] * _MOST_SERIES < len(stems) and bool(_ID.fullmatch(word))

    ways: list[Callable[[list[str]], list[str]]] = [
        *(partial(without_ids, side=slice(None), most=most) for most in range(4, 0, -1)),
        *(partial(without_ids, side=slice(None, None, -1), most=most) for most in range(4, 0, -1)),
        lambda own: [word for word in own if not _NUMBER.fullmatch(word)],
        lambda own: [word for word in own if not is_rare_id(word)],
    ]
    found = [tuple("".join(way(own)).strip(" _-") for own in words) for way in ways]
    # Names that are nothing but ids, as `07` is, are a series too, if no other will do.
    for kept in sorted(dict.fromkeys(found), key=lambda own: "" in own):
        sizes = Counter(kept)
        if 1 < len(sizes) <= min(len(stems) - 1, MOST_RUNS):
            yield [own if sizes[own] > 1 else stem for own, stem in zip(kept, stems, strict=True)]


def _by_partition(paths: Sequence[str]) -> Iterator[list[str]]:
    """`lr_0.1` for the files under `lr=0.1/`: by each column, and then by several."""
    values = partition_values(paths)
    keys = list(values)[:_MOST_PARTITION_COLUMNS]
    keys.sort(key=lambda key: len(set(values[key])))
    for size in range(1, len(keys) + 1):
        for chosen in combinations(keys, size):
            columns = [[f"{key}_{own}" for own in values[key]] for key in values if key in chosen]
            yield list(map("_".join, zip(*columns, strict=True)))


def groupings(rows: Rows, paths: Sequence[str]) -> Iterator[Units]:
    """The coarsest first, and at last each file by itself."""
    files, file = np.unique(rows.file, return_inverse=True)
    paths = [paths[own] for own in files.tolist()]
    stems = list(map(stem_of, paths))
    each = stems if len(set(stems)) == len(stems) else paths
    ways = list(_by_partition(paths))
    for way, labels in enumerate((*ways, *_series(stems), *[each] * (len(files) < len(rows)))):
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        of_file = np.array([numbers[label] for label in labels])
        yield Units(list(map(basename, numbers)), of_file[file], way < len(ways))
