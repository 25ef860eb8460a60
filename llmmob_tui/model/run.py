"""A run: its samples as columns, and the problems met while reading them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask, TextColumn
from llmmob_tui.model.ids import NO_USER
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.support import spill
from llmmob_tui.support.cached import cached_property

if TYPE_CHECKING:
    from llmmob_tui.model.gazetteer import Gazetteer

_ROWS_AT_ONCE = 200_000


class Lists(NamedTuple):
    """One list of place codes for each sample, end to end, so a long list widens nothing else."""

    items: Ints
    offsets: Ints

    @property
    def lengths(self) -> Ints:
        return columnar.lengths_of(self.offsets)

    def take(self, rows: Ints) -> "Lists":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        items = self.items[columnar.ranges(self.offsets[rows], lengths)]
        return Lists(items, columnar.offsets_of(lengths))

    def on_disk(self) -> "Lists":
        """The same lists, whose items take memory only while they are read."""
        items = np.frombuffer(spill.spilled(self.items.view(np.uint8).data), self.items.dtype)
        return Lists(items, self.offsets)

    def rows_of(self, slots: Ints) -> Ints:
        return self.offsets.searchsorted(slots, "right") - 1

    def any(self, marked: Mask) -> Mask:
        """Which lists have a marked item."""
        found = np.zeros(len(self.offsets) - 1, np.bool_)
        found[self.rows_of(np.flatnonzero(marked))] = True
        return found

    def first(self) -> Ints:
        first = np.full(len(self.offsets) - 1, -1, np.int32)
        filled = self.lengths > 0
        first[filled] = self.items[self.offsets[:-1][filled]]
        return first

    def rank_of(self, truth: Ints) -> Ints:
        """The first slot, from 1, that holds each list's true place, or 0."""
        if len(truth) > _ROWS_AT_ONCE:
            # The comparison takes as much room as the items.
            half, cut = len(truth) // 2, self.offsets[len(truth) // 2]
            first = Lists(self.items[:cut], self.offsets[: half + 1]).rank_of(truth[:half])
            second = Lists(self.items[cut:], self.offsets[half:] - cut).rank_of(truth[half:])
            return np.append(first, second)
        return columnar.first_true(self.items == np.repeat(truth, self.lengths), self.offsets)


class Details(NamedTuple):
    """What scoring does not need, and is read only on request."""

    lists: Lists
    repaired: Mask
    texts: Mapping[str, TextColumn]
    """`reason`; `written`, the cell of a repaired or unreadable answer; maybe `prompt`, `reply`."""
    extras: Mapping[str, TextColumn]
    extracted: Mask
    """The answers that were taken from a raw reply."""

    def take(self, rows: Ints) -> "Details":
        texts, extras = (
            {name: column.take(rows) for name, column in columns.items()}
            for columns in (self.texts, self.extras)
        )
        return Details(
            self.lists.take(rows), self.repaired[rows], texts, extras, self.extracted[rows]
        )


_COLUMNS = (
    *("user", "truth", "first", "rank", "length", "line", "names", "ids", "question", "answer"),
    *("given_position", "loaded_details"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Arrays have one item a sample, in file order. `user`, `truth` and `first` hold codes."""

    users: Vocabulary
    places: Vocabulary
    user: Ints
    truth: Ints
    first: Ints
    rank: Ints
    length: Ints
    """Slots in the list; 0 for no answer."""
    line: Ints
    files: tuple[str, ...]
    file_offsets: Ints
    """The row at which each file's samples start, and the number of rows."""
    names: TextColumn | None = None
    """Sample names, where the source has them. They replace the position in a sample's key."""
    ids: TextColumn | None = None
    """An `id` column, which may name the samples or only number the rows."""
    question: Ints | None = None
    """A hash of each sample's stored prompt or history, where the files have one."""
    answer: Ints | None = None
    """A hash of each list, as it was read; 0 for no answer."""
    given_position: Ints | None = None
    problems: tuple[Problem, ...] = ()
    loaded_details: Details | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    """What all its files state beside their rows, such as the model or a stored score."""
    has_users: bool = True
    """False where the files name no users. All samples then share one nameless user."""
    gazetteer: "Gazetteer | None" = None
    unaliased: "Run | None" = None
    """The same samples as the files have them, if aliases changed any."""

    @property
    def as_written(self) -> "Run":
        return self if self.unaliased is None else self.unaliased

    @cached_property
    def measures(self) -> Mapping[str, Floats]:
        """Further numbers for each sample, such as `km`. NaN where a sample has none."""
        known = self.gazetteer
        return known.measures(self.places, self.truth, self.first) if known else {}

    def __len__(self) -> int:
        return len(self.rank)

    @property
    def details(self) -> Details:
        assert self.loaded_details is not None, "the run was opened for scores only"
        return self.loaded_details

    @cached_property
    def complete(self) -> bool:
        return not any(problem.left_out for problem in self.problems)

    @cached_property
    def depth(self) -> int:
        """The length of the longest list."""
        return int(self.length.max())

    @cached_property
    def position(self) -> Ints:
        """Each sample's position, from 0, among its user's rows."""
        if self.given_position is not None:
            return self.given_position
        gaps = self._gaps()
        if not len(gaps):
            return columnar.occurrence(self.user)
        with_gaps = columnar.occurrence(np.insert(self.user, gaps, self.user[gaps]))
        return np.delete(with_gaps, gaps + np.arange(len(gaps)))

    def _gaps(self) -> Ints:
        """The row after each sample that was left out, if its neighbours show whose it was."""
        spans = dict(zip(self.files, pairwise(self.file_offsets.tolist()), strict=True))
        gaps = []
        for problem in self.problems:
            if problem.is_sample and problem.line and problem.file in spans:
                start, stop = spans[problem.file]
                row = start + int(self.line[start:stop].searchsorted(problem.line, "right"))
                if row < stop and (row == start or self.user[row] == self.user[row - 1]):
                    gaps.append(row)
        return np.sort(np.array(gaps, np.int64))

    def take(self, rows: Ints) -> "Run":
        """Some rows, in ascending order, with only their users and files."""
        own = {name: getattr(self, name) for name in _COLUMNS}
        taken: dict[str, Any] = {
            name: None if column is None else column.take(rows) for name, column in own.items()
        }
        sizes = np.diff(rows.searchsorted(self.file_offsets))
        files = tuple(compress(self.files, sizes))
        offsets = columnar.offsets_of(sizes[sizes > 0])
        return replace(self, files=files, file_offsets=offsets, **taken).without_absent_users()

    def without_absent_users(self) -> "Run":
        present = np.zeros(len(self.users), np.bool_)
        present[self.user] = True
        has_users = bool(present.sum() > 1) or self.users[present.argmax()] != NO_USER
        if present.all():
            return replace(self, has_users=has_users)
        users = Vocabulary(columnar.take(self.users.array, np.flatnonzero(present)))
        user = (np.cumsum(present) - 1).astype(np.int32)[self.user]
        return replace(self, users=users, user=user, has_users=has_users)

    def count_users(self, rows: Ints | slice) -> int:
        return int(np.count_nonzero(np.bincount(self.user[rows])))

    def file_of(self, rows: Ints) -> Ints:
        return self.file_offsets.searchsorted(rows, "right") - 1

    def location(self, row: int) -> tuple[str, int]:
        return self.files[self.file_of(np.array([row]))[0]], int(self.line[row])

    def sample_key(self, row: int) -> str:
        """What tells this sample from the same user's others."""
        return (self.names[row] if self.names else "") or str(self.position[row])

    def predictions(self, rows: Ints) -> list[list[str | None]]:
        lists = self.details.lists.take(rows)
        labels, edges = self.places.labels(lists.items), lists.offsets.tolist()
        return [labels[start:end] for start, end in pairwise(edges)]
