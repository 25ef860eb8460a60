"""Reads tables with a row for each guess, and gives each sample one row with its list."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Strings, TextColumn
from llmmob_tui.model.ids import clean_id
from llmmob_tui.model.keys import codes_of, firsts_of
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, cleaned
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.column import true_places
from llmmob_tui.reading.arrow.typed import to_text
from llmmob_tui.reading.cells import ROWS_PER_BLOCK, Cells, Request, chunks_of, flattened
from llmmob_tui.reading.columns import RUN_PREFIX, TRUTH_PREFIX, Schema
from llmmob_tui.reading.files import File
from llmmob_tui.reading.formats import FORMATS, function
from llmmob_tui.reading.guess_choice import OrderColumn, choices, question
from llmmob_tui.reading.guess_order import MOST_DOUBTFUL, Guesses, Ordering
from llmmob_tui.reading.jobs import Foreign, ReadResult, guarded
from llmmob_tui.reading.names import FLAGS, ORDER_ROLES, RANK_NAME, SCORE_NAME, simplify
from llmmob_tui.reading.parts import TOTALS, Piece, is_total, make_pieces
from llmmob_tui.reading.sniffing import header_of_guesses
from llmmob_tui.support import progress
from llmmob_tui.support.wording import counted

_Read = Cells | Problem | Foreign


def _number(text: str) -> float:
    try:
        return float(re.sub("^[A-Za-z_ ]+", "", clean_id(text)).replace(",", "."))  # `pred_2` is 2
    except ValueError:
        return np.nan


def _numbers(column: TextColumn) -> Floats:
    values, index = column.distinct()
    try:
        found: Floats = columnar.to_numpy(columnar.cast(values, pa.float64()))
    except pa.ArrowInvalid:
        found = np.array(list(map(_number, values.to_pylist())))
    return found[index]


def _flags(labels: Strings, index: Ints) -> Ints | None:
    """1 where a column says yes, 0 for no or nothing, and -1 for a few strays."""
    flags: Ints = np.array([FLAGS.get(own.lower() or "0", -1) for own in labels.to_pylist()])[index]
    return flags if flags.any() and (flags < 0).mean() < MOST_DOUBTFUL / 2 else None


def _without_totals(reading: Iterable[_Read]) -> Iterator[_Read]:
    for item in reading:
        if isinstance(item, Cells):
            totals = np.zeros(len(item.line), np.bool_)
            for role in item.roles.keys() & {"user", "sample", "id"}:
                names, index = cleaned(item.roles[role], clean_id)
                totals |= is_total(names)[index]
            for line in item.line[totals].tolist():
                yield Problem(item.paths[0], line, TOTALS, left_out=False)
            yield item.take(np.flatnonzero(~totals)) if totals.any() else item
        else:
            yield item


class _Table:
    """The rows of files with one header. They are judged together, since one may be too short."""

    def __init__(self, blocks: Sequence[Cells], schema: Schema) -> None:
        self._schema = schema
        self._roles, self._extras = (
            {name: TextColumn(chunks) for name, chunks in columns.items()}
            for columns in chunks_of(blocks)
        )
        self._line = np.concatenate([block.line for block in blocks])
        self._metadata = {path: block.metadata for block in blocks for path in block.paths}
        self._paths = list(self._metadata)
        numbers = {path: number for number, path in enumerate(self._paths)}
        files = [numbers[path] for block in blocks for path in block.paths]
        self._file = np.repeat(files, [count for block in blocks for count in block.counts])
        self._labels, self._label = self._places(self._roles["prediction"])
        self._rows = self._guesses()
        if self._rows.is_flagged:
            self._roles = {role: c for role, c in self._roles.items() if TRUTH_PREFIX not in role}

    def _places(self, column: TextColumn) -> tuple[Strings, Ints]:
        """A guess is one place, so it is read as a truth is. What is none stays as written."""
        written, index = column.distinct()
        reader = AnswerReader(self._schema.spelling, self._schema.pattern)
        places = columnar.take(*true_places(written, reader))
        unusable = np.flatnonzero(kernels.lengths(places) == 0)
        return kernels.merged(places, unusable, columnar.take(written, unusable)), index

    def _guesses(self) -> Guesses:
        blank = TextColumn([columnar.blanks(len(self._line))])
        rivals = [own for role, own in self._roles.items() if role.startswith("truth")] or [blank]
        read = [(own, index, _flags(own, index)) for own, index in map(self._places, rivals)]
        # A column of places says more than one of flags.
        truths, truth, flags = min(read, key=lambda own: own[2] is not None)
        _, (places, true_codes) = Vocabulary.merge([self._labels, truths])
        # A blank guess equals neither another nor a blank truth.
        place = places[self._label]
        place = np.where(place == NOTHING, NOTHING - 1 - np.arange(len(place)), place)
        if flags is not None and len(self._labels) > len(truths):
            return Guesses(self._key(), self._file, place, flags, True, self._extras)
        return Guesses(self._key(), self._file, place, true_codes[truth], False, self._extras)

    def _key(self) -> Ints:
        def codes(*roles: str) -> Iterator[Ints]:
            for own in (own for role, own in self._roles.items() if role.startswith(roles)):
                values, index = own.distinct()
                labels, of_value = cleaned(values, clean_id)
                yield Vocabulary.merge([labels])[1][0][of_value][index] + 1

        # An id that never recurs only numbers the rows, unless the user says that they are samples.
        is_named = "sample" in dict(self._schema.mapped)
        names = [own for own in codes("sample", "id") if is_named or own.max() < len(own)]
        asked = names or codes("prompt", "history", "current")
        return codes_of(np.zeros_like(self._line), *codes("user", RUN_PREFIX), *asked)

    def _order_columns(self) -> list[OrderColumn]:
        return [
            OrderColumn(name, role, _numbers(self._roles[role]), is_named=True)
            for role, name in self._schema.mapped
            if role in ORDER_ROLES and role in self._roles
        ] or [
            OrderColumn(name, role, values)
            for role, pattern in (("rank", RANK_NAME), ("score", SCORE_NAME))
            for name, column in self._extras.items()
            if pattern.fullmatch(simplify(name))
            and RUN_PREFIX + name not in self._roles
            and not np.isnan(values := _numbers(column)).all()
        ]

    def gathered(self, details: bool) -> Iterator[Cells | Problem]:
        """Nothing, unless most rows are plainly guesses."""
        if not (fitting := choices(self._rows, self._order_columns())):
            return
        if asked := question(self._rows, *fitting):
            yield self._problem(asked[0], f"seems to have a row for each guess, but {asked[1]}")
            others = set(self._paths) - {self._paths[self._file[asked[0]]]}
            yield from (Problem(path, None, "has such rows of guesses too") for path in others)
            return
        column, ordering = fitting[0]
        for row, why in ordering.causes():
            yield self._problem(row, f"the rows of this sample have {why}")
        if column.role == "score" and not column.is_named:
            remark = f"guesses are ranked by {column.name}, highest first. {column.if_reversed}"
            yield self._problem(0, remark, left_out=False)
        yield from self._samples(ordering, details)

    def _problem(self, row: int, cause: str, *, left_out: bool = True) -> Problem:
        return Problem(self._paths[self._file[row]], int(self._line[row]), cause, left_out)

    def _samples(self, ordering: Ordering, details: bool) -> Iterator[Cells | Problem]:
        """A sample has the line of its first row, and the other columns of its best guess."""
        order, sample, guesses = ordering.order, ordering.sample, self._roles["prediction"]
        firsts, starts = firsts_of(sample), columnar.offsets_of(np.bincount(sample))
        true_row = np.full(len(firsts), -1)
        true_row[sample[self._rows.is_true]] = np.flatnonzero(self._rows.is_true)
        # Blanks that only pad a list to the width of the table are no guesses.
        reach = np.where(self._rows.place < 0, 1, ordering.slot + 1)
        sizes = np.maximum.reduceat(reach[order], starts[:-1])
        has_no_truth = self._rows.is_flagged & (true_row < 0) & ~ordering.is_doubtful
        if has_no_truth.any() and not self._schema.options.truth:
            cause = (
                f"no row is marked true in {counted(int(has_no_truth.sum()), 'sample')}, scored as "
                "misses. Acc, NDCG and MRR hold, but F1, places and pairs need the true place: "
                "add it as a column, or give --truth FILE"
            )
            yield self._problem(int(firsts[has_no_truth.argmax()]), cause)
        # The best guess's rank is always the first, so it is not shown.
        shown = {n: c for n, c in self._extras.items() if not RANK_NAME.fullmatch(simplify(n))}
        kept = np.flatnonzero(~ordering.is_doubtful)
        is_edge = np.arange(1, len(kept)) % (5 * ROWS_PER_BLOCK) == 0
        if len(set(map(repr, self._metadata.values()))) > 1:
            is_edge |= np.diff(self._file[firsts[kept]]) > 0
        for own in np.split(kept, np.flatnonzero(is_edge) + 1):
            roles, extras = (
                {name: c.arrow(order[starts[own]]).combine_chunks() for name, c in columns.items()}
                for columns in (self._roles, shown if details else {})
            )
            slots = order[columnar.ranges(starts[own], sizes[own])]
            items = columnar.take(self._labels, self._label[slots])
            offsets = columnar.to_arrow(columnar.offsets_of(sizes[own]).astype(np.int32))
            roles["prediction"] = to_text(pa.ListArray.from_arrays(offsets, items))
            if self._rows.is_flagged:
                known = np.flatnonzero(true_row[own] >= 0)
                unknown = columnar.strings(["(not listed)"] * len(own))
                truths = guesses.arrow(true_row[own][known]).combine_chunks()
                roles["truth"] = kernels.merged(unknown, known, truths)
            files, counts = np.unique(self._file[firsts[own]], return_counts=True)
            paths = [self._paths[number] for number in files.tolist()]
            line, metadata = self._line[firsts[own]], self._metadata[paths[0]]
            yield Cells(roles, line, paths, counts.tolist(), extras, metadata=metadata)


def read_table(reading: Iterable[_Read], schema: Schema, details: bool) -> list[ReadResult]:
    """What files of one header hold, or nothing if their rows are no guesses."""
    items = list(_without_totals(reading))
    blocks = [item for item in items if isinstance(item, Cells) and len(item.line)]
    found: list[ReadResult] = []
    for item in _Table(blocks, schema).gathered(details) if blocks else ():
        found += [item] if isinstance(item, Problem) else make_pieces(item, details, schema)
    # A file whose rows all went to samples that start in another is not empty.
    for piece in [own for own in found if isinstance(own, Piece)][:1]:
        found += [Piece(path, piece.part, 0, 0) for block in blocks for path in block.paths]
    return found and [*(item for item in items if not isinstance(item, Cells)), *found]


def read_files(request: Request, schema: Schema, details: bool) -> dict[str, list[ReadResult]]:
    """By path, what those of a run's files hold that have a row for each guess."""
    tables: dict[frozenset[str], list[File]] = {}
    for file in request.neighbours:
        if header := header_of_guesses(file, schema):
            tables.setdefault(frozenset(header), []).append(file)

    def reading(files: Sequence[File]) -> Iterator[_Read]:
        for done, file in enumerate(files):
            read = flattened(function(FORMATS[file.format].read)(file, request, None))
            for item in guarded(file.path, read, file.path in request.growing):
                progress.report("Reading the guesses", done / len(files))
                yield item

    found: dict[str, list[ReadResult]] = {}
    for files in tables.values():
        results = read_table(reading(files), schema, details)
        found |= {file.path: [] for file in files if results}
        for own in results:
            found[own.file if isinstance(own, Problem) else own.path].append(own)
    return found
