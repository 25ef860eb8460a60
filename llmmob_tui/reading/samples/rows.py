"""The little that is needed of a folder's rows to tell which of them repeat others."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pyarrow as pa

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, TextColumn
from llmmob_tui.model.ids import NO_USER
from llmmob_tui.model.keys import distinct_of, sample_keys
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.files import user_in_name
from llmmob_tui.support.cached import cached_property

NO_ANSWER = NO_KEY = 0
MOST_CONFLICTS = 0.08
"""Two runs that each lack some rows do not quite contain one another."""
LONGEST_ROUTINE = 64
"""In rows: a week of nine stays a day."""
_FEWEST_SELECTED = 10
"""So many rows are all hits or all misses because they were selected for it."""
_FEWEST_KINDS_A_USER, _LONGER = 10, 1.5
AreEqual = Callable[[int, int], bool]
"""Whether two files have the same bytes."""


def never_equal(a: int, b: int) -> bool:
    """For tables that are no files."""
    return False


def is_varied(tokens: Ints, users: Ints) -> bool:
    """Whether users have more kinds of row than a routine would give them."""
    return len(distinct_of(tokens)) >= _FEWEST_KINDS_A_USER * len(distinct_of(users))


def contested(user: Ints, file: Ints) -> Ints:
    """The rows of users who are in several files."""
    starts = np.flatnonzero(np.append(True, (user[1:] != user[:-1]) | (file[1:] != file[:-1])))
    one_file = np.empty(user.max() + 1, file.dtype)
    one_file[user[starts]] = file[starts]
    is_contested = np.zeros(len(one_file), np.bool_)
    is_contested[user[starts][one_file[user[starts]] != file[starts]]] = True
    return np.flatnonzero(is_contested[user]) if is_contested.any() else starts[:0]


def _name_codes(column: TextColumn | None) -> Ints | None:
    return None if column is None else (column.distinct()[1] + 1) * (column.lengths() > 0)


def _are_the_datasets(ids: TextColumn, file: Ints) -> bool:
    """Numbers that are out of order were not made as the answers came, like a counter or a time."""
    spellings, index = ids.distinct()
    if len(spellings) < len(file) or not columnar.matches(spellings, "^[0-9]{1,15}$").all():
        return False
    numbers = columnar.to_numpy(columnar.cast(spellings, pa.int64()))[index]
    return bool((np.diff(numbers) < 0)[np.diff(file) == 0].any())


def _without_numbers_of_samples(run: Run, names: TextColumn, user: Ints) -> Ints:
    """`17.json` gives its one sample a name and a user. A table beside it may know the true one."""
    alone = run.file_offsets[:-1][np.diff(run.file_offsets) == 1]
    pairs = zip(names.texts(alone), run.users.labels(run.user[alone]), strict=True)
    if not len(alone) or any(user_in_name(name) != label for name, label in pairs):
        return user
    return np.where(np.isin(np.arange(len(user)), alone), NOTHING, user)


def _abridged_files(run: Run, user: Ints, hit: Mask) -> Mask:
    """Those with far fewer guesses than others, if one of them lists another's misses or hits."""
    starts, sizes = run.file_offsets[:-1], np.diff(run.file_offsets)
    longest = np.maximum.reduceat(run.length, starts)
    found: Mask = (longest > 0) & (longest * _LONGER <= longest.max())
    if not found.any():
        return found
    found &= longest * _LONGER <= np.sort(run.length)[-len(run) // 4]
    file = np.repeat(np.arange(len(sizes)), sizes)
    is_shared = np.bincount(file[contested(user + 1, file)], minlength=len(sizes)) > 0
    is_selected = (np.bincount(file, hit) % sizes == 0) & (sizes >= _FEWEST_SELECTED)
    found &= (found & is_selected & (is_shared | (user[starts] == NOTHING))).any()
    return found


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """In natural order of their files. Reasons take no part, since scoring does not read them."""

    user: Ints
    """NOTHING where none is known."""
    truth: Ints
    answer: Ints
    file: Ints
    """Never falls."""
    name: Ints | None = None
    id: Ints | None = None
    question: Ints | None = None
    hit: Mask | None = None
    is_abridged: Mask | None = None
    """Where a file keeps fewer guesses. Then `answer` stands for the first guess in all."""

    @classmethod
    def of(cls, run: Run) -> "Rows":
        assert run.answer is not None
        has_nobody = ord(NO_USER) in columnar.buffers_of(run.users.array)[1]
        nobody = run.users.code(NO_USER) if has_nobody else None
        user = run.user if nobody is None else np.where(run.user == nobody, NOTHING, run.user)
        file = np.repeat(np.arange(len(run.files), dtype=np.int32), np.diff(run.file_offsets))
        if run.names and 1 < len(run.files) < len(run):
            user = _without_numbers_of_samples(run, run.names, user)
        names, ids = _name_codes(run.names), _name_codes(run.ids)
        if names is None and run.ids and _are_the_datasets(run.ids, file):
            names, ids = ids, None
        hit, answer, is_abridged = run.rank == 1, run.answer, None
        if (abridged := _abridged_files(run, user, hit)).any():
            answer, is_abridged = run.first - NOTHING, abridged[file]
        return cls(user, run.truth, answer, file, names, ids, run.question, hit, is_abridged)

    def __len__(self) -> int:
        return len(self.user)

    def take(self, rows: Ints) -> "Rows":
        columns = {own.name: getattr(self, own.name) for own in fields(self)}
        return replace(self, **{k: v[rows] for k, v in columns.items() if v is not None})

    def with_answers_of(self, original: Ints) -> "Rows":
        """A failed row takes the answer of the first that asks it again."""
        retries = np.flatnonzero(self.answered & ~self.answered[original])[::-1]
        if not len(retries) or self.hit is None:
            return self
        answer, hit = self.answer.copy(), self.hit.copy()
        answer[original[retries]], hit[original[retries]] = answer[retries], hit[retries]
        return replace(self, answer=answer, hit=hit)

    @cached_property
    def answered(self) -> Mask:
        found: Mask = self.answer != NO_ANSWER
        return found

    @cached_property
    def contested(self) -> Ints:
        is_one_file = self.file[0] == self.file[-1]
        return self.file[:0] if is_one_file else contested(self.user + 1, self.file)

    @cached_property
    def by_user(self) -> tuple[Ints, Ints]:
        """The rows user by user, each in their order, and where each row stands among those."""
        order, place = np.argsort(self.user, kind="stable"), np.empty(len(self), np.int64)
        place[order] = np.arange(len(self))
        return order, place

    @cached_property
    def agreements(self) -> dict[tuple[int, int], Any]:
        """What `overlaps` has counted, which its further searches of the same rows need again."""
        return {}

    @cached_property
    def file_sizes(self) -> Ints:
        files = np.arange(self.file[-1] + 2, dtype=self.file.dtype)
        return np.diff(self.file.searchsorted(files))

    def by_file(self, mask: Mask) -> Ints:
        """In how many of each file's rows it holds."""
        return np.diff(np.flatnonzero(mask).searchsorted(columnar.offsets_of(self.file_sizes)))

    @cached_property
    def file_hits(self) -> Ints:
        return np.zeros_like(self.file_sizes) if self.hit is None else self.by_file(self.hit)

    @property
    def visits(self) -> Ints:
        """One number for each user and truth."""
        return sample_keys(self.user, self.truth)

    @cached_property
    def abridged_files(self) -> Mask:
        found = np.zeros(len(self.file_sizes), np.bool_)
        found[self.file[:0] if self.is_abridged is None else self.file[self.is_abridged]] = True
        return found

    @cached_property
    def precedence(self) -> Ints:
        """For each file, 0 for the one that stands for its copies: the largest, then the first.

        A copy that has lost guesses comes last, and before it one of only misses or hits. Of equal
        sizes, one that is sorted by its truths comes later.
        """
        changes = (self.truth[1:] != self.truth[:-1]) & (self.file[1:] == self.file[:-1])
        sizes, hits = self.file_sizes, self.file_hits
        is_sorted = 4 * self.by_file(changes) < sizes
        is_selection = (sizes >= _FEWEST_SELECTED) & ((hits == 0) | (hits == sizes))
        return np.argsort(np.lexsort((is_sorted, -sizes, is_selection, self.abridged_files)))
