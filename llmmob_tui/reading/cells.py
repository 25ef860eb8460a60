"""What every reader produces: columns of text for some rows of one or more files."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Strings
from llmmob_tui.reading.columns import Layout, Schema
from llmmob_tui.reading.content import BLOCK_SIZE
from llmmob_tui.reading.files import File

ROWS_PER_BLOCK = 10_000
_Found = TypeVar("_Found")


class Checkpoint(NamedTuple):
    """A point between two rows of a file, from which reading can go on once the file has grown."""

    offset: int
    line: int
    tail: bytes
    """The bytes just before `offset`, to see whether the file was rewritten instead."""

    @classmethod
    def after(cls, rows: bytes | memoryview, offset: int, line: int) -> "Checkpoint":
        return cls(offset, line, bytes(rows[-256:]))


@dataclass(frozen=True, eq=False, repr=False)
class Request:
    """What to read."""

    schema: Schema
    details: bool
    growing: frozenset[str] = frozenset()
    """Paths that are being written: an unfinished last row is waited for, not reported."""
    block_size: int = BLOCK_SIZE
    neighbours: Sequence[File] = ()
    """All the files of the run, for a reader that goes by their headers or their names."""
    _known: dict[object, Any] = field(default_factory=dict, init=False)

    def once(self, find: Callable[["Request"], _Found]) -> _Found:
        if find not in self._known:
            self._known[find] = find(self)
        found: _Found = self._known[find]
        return found


class Cells(NamedTuple):
    roles: Mapping[str, Strings]
    line: Ints
    paths: Sequence[str]
    counts: Sequence[int]
    """How many of the rows come from each path."""
    extras: Mapping[str, Strings] = {}
    checkpoint: Checkpoint | None = None
    metadata: Mapping[str, str] = {}
    """What a document states beside its table, such as the model or a stored score."""
    layout: Layout | None = None
    """Where all the rows are known to have one header."""

    @property
    def size(self) -> int:
        columns = *self.roles.values(), *self.extras.values()
        return sum(int(columnar.buffers_of(column)[0][-1]) for column in columns)

    def ending_at(self, checkpoint: Checkpoint) -> "Cells":
        return self._replace(checkpoint=checkpoint)

    def followed_by(self, others: Sequence["Cells"]) -> "Cells":
        """The rows of all, end to end. Where one lacks a column, its cells are blank."""
        if not others:
            return self
        groups = [self, *others]
        roles, extras = (
            {name: columnar.concat(chunks) for name, chunks in columns.items()}
            for columns in chunks_of(groups)
        )
        return Cells(
            roles,
            np.concatenate([cells.line for cells in groups]),
            [path for cells in groups for path in cells.paths],
            [count for cells in groups for count in cells.counts],
            extras,
            others[-1].checkpoint,
            self.metadata,
            self.layout,
        )

    def with_rows_of(self, others: Sequence["Cells"]) -> "Cells":
        """Further rows of the same file, put in the order of their lines."""
        if not others:
            return self
        both = self.followed_by(others)
        in_order = both.take(np.argsort(both.line, kind="stable"))
        return in_order._replace(paths=self.paths, checkpoint=self.checkpoint)

    def take(self, rows: Ints) -> "Cells":
        """Some rows of one file."""
        roles, extras = (
            {name: columnar.take(column, rows) for name, column in columns.items()}
            for columns in (self.roles, self.extras)
        )
        return self._replace(roles=roles, extras=extras, line=self.line[rows], counts=[len(rows)])

    @classmethod
    def from_rows(
        cls,
        rows: Sequence[Sequence[str]],
        lines: Sequence[int],
        path: str,
        layout: Layout,
        details: bool,
        reach: int,
    ) -> "Cells":
        """Rows may be short. Extras past `reach`, and those that no row has, are left out."""
        widths = np.fromiter(map(len, rows), np.int64, len(rows))
        wanted_roles, wanted_extras = layout.wanted(details)

        def column(index: int) -> Strings:
            filled = np.flatnonzero(widths > index)
            texts = [rows[row][index] for row in filled.tolist()]
            return columnar.patched(columnar.blanks(len(rows)), filled, texts)

        reach = min(reach, int(widths.max()))
        roles = {name: column(index) for name, index in wanted_roles.items()}
        extras = {name: column(index) for name, index in wanted_extras.items() if index < reach}
        return cls(roles, np.array(lines, np.int32), [path], [len(rows)], extras)


def chunks_of(blocks: Sequence[Cells]) -> Iterator[dict[str, list[Strings]]]:
    """The roles and then the extras, each with a chunk for every block. One it lacks is blank."""
    blanks = [columnar.blanks(len(block.line)) for block in blocks]
    for columns in ([block.roles for block in blocks], [block.extras for block in blocks]):
        yield {
            name: [own.get(name, blank) for own, blank in zip(columns, blanks, strict=True)]
            for name in dict.fromkeys(name for own in columns for name in own)
        }


def flattened(reading: Iterable[_Found | Iterator[_Found]]) -> Iterator[_Found]:
    """A reader may yield a block's rows as a generator, to leave the work to another thread."""
    for read in reading:
        yield from read if isinstance(read, Iterator) else [read]
