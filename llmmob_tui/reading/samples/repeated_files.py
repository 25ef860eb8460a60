"""Finds files whose samples other files of the run hold too, so that each sample counts once."""

import re
from collections.abc import Iterator
from os.path import basename

import numpy as np

from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Run
from llmmob_tui.reading.files import original_stem, split_name

_MERGED_NAME = re.compile(r"(?<![a-z])(all|merged|combined|final|backup|old|copy)(?![a-z])", re.I)
# Whatever its name, a merged file is among the largest.
_LARGEST_FILES = 3
# Fewer rows or places than this can be alike by chance.
_FEWEST_ROWS, _FEWEST_PLACES = 5, 3
_Truths = dict[int, bytes]
"""The true places of each user in one file. Two files that agree in them ask the same samples."""


def _files_share_users(run: Run) -> bool:
    starts = np.append(True, run.user[1:] != run.user[:-1])
    starts[run.file_offsets[:-1]] = True
    rows = np.flatnonzero(starts)
    file, a_file_of_user = run.file_of(rows), np.empty(len(run.users), np.int64)
    a_file_of_user[run.user[rows]] = file
    return bool((a_file_of_user[run.user[rows]] != file).any())


class _Files:
    def __init__(self, run: Run) -> None:
        self._run, self.sizes = run, np.diff(run.file_offsets).tolist()
        self.names = [basename(path) for path in run.files]
        self.truths = [self._truths(index) for index in range(len(run.files))]
        self.dropped: set[int] = set()
        self._holders: dict[int, list[int]] = {}
        for index, truths in enumerate(self.truths):
            for user in truths:
                self._holders.setdefault(user, []).append(index)

    def _rows(self, index: int) -> slice:
        return slice(*self._run.file_offsets[index : index + 2].tolist())

    def _truths(self, index: int) -> _Truths:
        user, truth = self._run.user[self._rows(index)], self._run.truth[self._rows(index)]
        order = np.argsort(user, kind="stable")
        starts = np.flatnonzero(np.diff(user[order], prepend=-1))
        data, cuts = truth[order].tobytes(), [*(starts * truth.itemsize).tolist(), None]
        return {
            own: data[cuts[i] : cuts[i + 1]] for i, own in enumerate(user[order][starts].tolist())
        }

    def is_telling(self, index: int) -> bool:
        places = set(self._run.truth[self._rows(index)][:1000].tolist())
        return self.sizes[index] >= _FEWEST_ROWS and len(places) >= _FEWEST_PLACES

    def same_answers(self, a: int, b: int) -> bool:
        columns = self._run.first, self._run.rank
        return all((np.sort(c[self._rows(a)]) == np.sort(c[self._rows(b)])).all() for c in columns)

    def others(self, index: int, user: int) -> list[int]:
        return [
            other for other in self._holders[user] if other != index and other not in self.dropped
        ]

    def sources(self, index: int) -> set[int]:
        """The other files that hold all the samples of this one, if they do."""
        found = set()
        for user, truths in self.truths[index].items():
            others = self.others(index, user)
            if whole := [other for other in others if self.truths[other][user].startswith(truths)]:
                found.add(whole[0])
            elif b"".join(self.truths[other][user] for other in others).startswith(truths):
                found.update(others)
            else:
                return set()
        return found

    def drop(self, index: int, cause: str, *, lost: bool = False) -> Problem:
        self.dropped.add(index)
        return Problem(self._run.files[index], None, cause, left_out=lost)

    def drop_repeat(self, index: int, sources: set[int]) -> Problem:
        where = self.names[min(sources)] + " and other files" * (len(sources) > 1)
        return self.drop(index, f"its samples are present twice, also in {where}; counted once")


def _backups(files: _Files) -> Iterator[Problem]:
    """`01_backup.csv` or `01.jsonl` beside `01.csv`. The longer of the two is kept."""
    originals: dict[str, int] = {}
    stems = [split_name(name)[0] for name in files.names]
    for index in sorted(range(len(stems)), key=lambda index: len(stems[index])):
        original = originals.setdefault(original_stem(stems[index]), index)
        if original == index or stems[original] != original_stem(stems[index]):
            continue
        if sources := files.sources(index):
            yield files.drop_repeat(index, sources)
        elif original not in files.dropped and (sources := files.sources(original)):
            yield files.drop_repeat(original, sources)
        elif any(files.others(index, user) for user in files.truths[index]):
            cause = f"is named as a copy of {files.names[original]}, but holds other samples"
            yield files.drop(index, f"{cause}; rename or remove it", lost=True)


def _equals(files: _Files) -> Iterator[Problem]:
    first_with: dict[frozenset[tuple[int, bytes]], int] = {}
    named_last = sorted(
        range(len(files.names)), key=lambda i: bool(_MERGED_NAME.search(files.names[i]))
    )
    for index in (index for index in named_last if index not in files.dropped):
        first = first_with.setdefault(frozenset(files.truths[index].items()), index)
        if first == index or not files.is_telling(index):
            continue
        if files.same_answers(first, index):
            yield files.drop_repeat(index, {first})
        else:
            cause = f"has other answers to the samples of {files.names[first]}"
            yield files.drop(index, f"{cause}; if it is another run, name the file", lost=True)


def _merged(files: _Files) -> Iterator[Problem]:
    by_size = sorted(range(len(files.names)), key=lambda index: -files.sizes[index])
    named = [index for index in by_size if _MERGED_NAME.search(files.names[index])]
    for index in dict.fromkeys([*named[:_LARGEST_FILES], *by_size[:_LARGEST_FILES]]):
        if index not in files.dropped and (sources := files.sources(index)):
            joins = len(sources) > 1 and all(files.sizes[i] < files.sizes[index] for i in sources)
            if index in named or (
                joins and (len(files.truths[index]) > 1 or files.is_telling(index))
            ):
                yield files.drop_repeat(index, sources)


def find_repeated_files(run: Run) -> list[Problem]:
    """One problem for each file that should not be counted."""
    if (
        len(run.files) < 2
        or (run.names and len(run.files) == len(run))
        or not _files_share_users(run)
    ):
        return []
    files = _Files(run)
    return [*_backups(files), *_equals(files), *_merged(files)]
