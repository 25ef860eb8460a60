"""Reads tables with a row for each guess, and gives each sample one row with its list."""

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
from llmmob_tui.reading.guess_choice import MOST_DOUBTFUL, Choice, OrderColumn, choose
from llmmob_tui.reading.guess_order import Guesses, Ordering
from llmmob_tui.reading.jobs import Foreign, ReadResult, guarded
from llmmob_tui.reading.names import FLAGS, ORDER_ROLES, RANK_NAME, SCORE_NAME, simplify
from llmmob_tui.reading.parts import TOTALS, is_total, make_pieces
from llmmob_tui.reading.sniffing import header_of_guesses
from llmmob_tui.support import progress
from llmmob_tui.support.wording import counted

_UNKNOWN_TRUTH = "(not listed)"


def _number(text: str) -> float:
    try:
        return float(clean_id(text).replace(",", "."))
    except ValueError:
        return np.nan


def _numbers(column: TextColumn) -> Floats:
    values, index = column.distinct()
    try:
        found: Floats = columnar.to_numpy(columnar.cast(values, pa.float64()))
    except pa.ArrowInvalid:
        found = np.array(list(map(_number, values.to_pylist())))
    return found[index]


def _id_codes(ids: Strings) -> Ints:
    labels, index = cleaned(ids, clean_id)
    found: Ints = Vocabulary.merge([labels])[1][0][index] + 1
    return found


def _flags(labels: Strings, index: Ints) -> Ints | None:
    """1 where a column says yes, 0 for no or nothing, and -1 for a few strays."""
    known = {"": 0, **FLAGS}
    flags: Ints = np.array([known.get(own.lower(), -1) for own in labels.to_pylist()])[index]
    return flags if flags.any() and (flags < 0).mean() < MOST_DOUBTFUL / 2 else None


def _without_totals(cells: Cells) -> list[Cells | Problem]:
    totals = np.zeros(len(cells.line), np.bool_)
    for role in cells.roles.keys() & {"user", "sample", "id"}:
        names, index = cleaned(cells.roles[role], clean_id)
        totals |= is_total(names)[index]
    if not totals.any():
        return [cells]
    kept, path = np.flatnonzero(~totals), cells.paths[0]
    return [
        cells.take(kept),
        *(Problem(path, line, TOTALS, left_out=False) for line in cells.line[totals].tolist()),
    ]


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
        # An unanswered sample's blank guess is not its blank truth.
        place = np.where(places == NOTHING, NOTHING - 1, places)[self._label]
        if flags is not None and len(self._labels) > len(truths):
            return Guesses(self._key(), place, flags, is_flagged=True)
        return Guesses(self._key(), place, true_codes[truth], is_flagged=False)

    def _key(self) -> Ints:
        def codes(*roles: str) -> list[Ints]:
            found = (own.distinct() for role, own in self._roles.items() if role.startswith(roles))
            return [_id_codes(values)[index] for values, index in found]

        # An id that never recurs only numbers the rows.
        names = [own for own in codes("sample", "id") if own.max() < len(own)]
        asked = names or codes("prompt", "history", "current")
        return codes_of(self._file, *codes("user", RUN_PREFIX), *asked)

    def choice(self) -> Choice | None:
        columns = [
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
        return choose(self._rows, columns, self._extras)

    def problem(self, row: int, cause: str, *, left_out: bool = True) -> Problem:
        return Problem(self._paths[self._file[row]], int(self._line[row]), cause, left_out)

    def samples(self, ordering: Ordering) -> Iterator[Cells | Problem]:
        """A sample has the line of its first row, and the other columns of its best guess."""
        order, sample = ordering.order, ordering.sample
        sizes, firsts = np.bincount(sample), firsts_of(sample)
        starts, true_row = columnar.offsets_of(sizes), np.full(len(sizes), -1)
        true_row[sample[self._rows.is_true]] = np.flatnonzero(self._rows.is_true)
        kept, guesses = np.flatnonzero(~ordering.is_doubtful), self._roles["prediction"]
        has_no_truth = self._rows.is_flagged & (true_row < 0) & ~ordering.is_doubtful
        if has_no_truth.any() and not self._schema.options.truth:
            cause = (
                f"no row is marked true in {counted(int(has_no_truth.sum()), 'sample')}, scored as "
                "misses. Acc, NDCG and MRR hold, but F1, places and pairs need the true place: "
                "add it as a column, or give --truth FILE"
            )
            yield self.problem(int(firsts[has_no_truth.argmax()]), cause)
        file = self._file[firsts[kept]]
        for own in _batches(kept, file, len(set(map(repr, self._metadata.values()))) > 1):
            roles, extras = (
                {name: _taken(column, order[starts[own]]) for name, column in columns.items()}
                for columns in (self._roles, self._extras)
            )
            slots = order[columnar.ranges(starts[own], sizes[own])]
            items = columnar.take(self._labels, self._label[slots])
            offsets = columnar.to_arrow(columnar.offsets_of(sizes[own]).astype(np.int32))
            roles["prediction"] = to_text(pa.ListArray.from_arrays(offsets, items))
            if self._rows.is_flagged:
                known = np.flatnonzero(true_row[own] >= 0)
                unknown = columnar.strings([_UNKNOWN_TRUTH] * len(own))
                roles["truth"] = kernels.merged(
                    unknown, known, _taken(guesses, true_row[own][known])
                )
            files, counts = np.unique(self._file[firsts[own]], return_counts=True)
            paths = [self._paths[number] for number in files.tolist()]
            line, metadata = self._line[firsts[own]], self._metadata[paths[0]]
            yield Cells(roles, line, paths, counts.tolist(), extras, metadata=metadata)


def _taken(column: TextColumn, rows: Ints) -> Strings:
    return column.arrow(rows).combine_chunks()


def _batches(samples: Ints, file: Ints, by_file: bool) -> list[Ints]:
    is_edge = np.arange(1, len(samples)) % (5 * ROWS_PER_BLOCK) == 0
    return np.split(samples, np.flatnonzero(is_edge | (by_file & (np.diff(file) > 0))) + 1)


def _gathered(blocks: Sequence[Cells], schema: Schema) -> list[Cells | Problem] | None:
    """None unless most rows are plainly guesses."""
    table = _Table(blocks, schema)
    if not (choice := table.choice()):
        return None
    column, ordering, question, row = choice
    if question:
        refusal = table.problem(row, f"seems to have a row for each guess, but {question}")
        others = {path for block in blocks for path in block.paths} - {refusal.file}
        return [refusal, *(Problem(path, None, "has such rows of guesses too") for path in others)]
    found = [
        table.problem(n, f"the rows of this sample have {why}") for n, why in ordering.causes()
    ]
    if column.role == "score" and not column.is_named:
        remark = f"guesses are ranked by {column.name}, highest first. {column.if_reversed}"
        found.append(table.problem(0, remark, left_out=False))
    return [*found, *table.samples(ordering)]


def read_table(
    reading: Iterable[Cells | Problem | Foreign], schema: Schema, details: bool
) -> list[ReadResult]:
    """What files of one header hold, or nothing if their rows are no guesses."""
    items = [
        own
        for item in reading
        for own in (_without_totals(item) if isinstance(item, Cells) else [item])
    ]
    blocks = [item for item in items if isinstance(item, Cells) and len(item.line)]
    if not (gathered := blocks and _gathered(blocks, schema)):
        return []
    found: list[ReadResult] = [item for item in items if not isinstance(item, Cells)]
    for item in gathered:
        if isinstance(item, Problem):
            found.append(item)
        else:
            found += make_pieces(_of_samples(item, details), details, schema)
    return found


def read_files(request: Request, schema: Schema, details: bool) -> dict[str, list[ReadResult]]:
    """By path, what those of a run's files hold that have a row for each guess."""
    tables: dict[frozenset[str], list[File]] = {}
    for file in request.neighbours:
        if header := header_of_guesses(file, schema):
            tables.setdefault(frozenset(header), []).append(file)

    def reading(files: Sequence[File]) -> Iterator[Cells | Problem | Foreign]:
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


def _of_samples(cells: Cells, details: bool) -> Cells:
    """The best guess's rank is always the first."""
    shown = cells.extras.items() if details else ()
    extras = {name: own for name, own in shown if not RANK_NAME.fullmatch(simplify(name))}
    return cells._replace(extras=extras)
