"""Reads a run's files into a Run, and afterwards only those that changed."""

import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from llmmob_tui.model.ids import NO_USER
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Run
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.assembly import assemble
from llmmob_tui.reading.cells import Cells, Checkpoint, Request
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.content import BLOCK_SIZE, read_blocks
from llmmob_tui.reading.discovery import Listing
from llmmob_tui.reading.files import File
from llmmob_tui.reading.jobs import (
    Foreign,
    Pass,
    ReadResult,
    block_size_for,
    guarded,
)
from llmmob_tui.reading.judging import FEWEST_SAMPLES_TO_REFUSE, judged_schema
from llmmob_tui.reading.limits import UnreadableError
from llmmob_tui.reading.parts import Part, Piece, make_pieces
from llmmob_tui.reading.rows_a_sample import (
    IF_GUESSES,
    may_be_guesses,
    may_be_scattered,
    refuse_flags,
    refuse_several_rows_a_sample,
)
from llmmob_tui.reading.samples.contents import Contents
from llmmob_tui.reading.sniffing import has_vague_truth, header_of_guesses, names_guesses
from llmmob_tui.support.wording import counted

if TYPE_CHECKING:
    import pandas as pd

_MOST_PROBLEMS_A_FILE, _FILES_TRIED = 1000, 5


class _FileState:
    """What one file held when it was read."""

    def __init__(
        self, file: File, growing: bool, found: Iterable[ReadResult] = (), settled: bool = False
    ) -> None:
        self.file, self.growing, self.found, self.settled = file, growing, list(found), settled


def _name_shape(file: File) -> str:
    return re.sub(r"True|False|[a-f]*\d[\da-f]*", "#", file.name)


def _problems_of(contents: _FileState, result_shapes: Callable[[], set[str]]) -> list[Problem]:
    problems = [found for found in contents.found if isinstance(found, Problem)]
    if problems and not contents.file.size and contents.file.inode and result_shapes():
        # An empty file that is named like the results around it is a job that wrote nothing.
        return [problems[0]._replace(left_out=_name_shape(contents.file) in result_shapes())]
    for found in contents.found:
        if isinstance(found, Foreign):
            # Named like the results around it, or with none around it, it was meant as results.
            meant = not result_shapes() or _name_shape(contents.file) in result_shapes()
            cause = found.cause if meant else "is skipped: it holds no results"
            if meant or contents.file.has_extension:
                problems.append(Problem(found.path, None, cause, left_out=meant))
    if not contents.found and not contents.growing:
        problems.append(Problem(contents.file.path, None, "has no rows", left_out=False))
    problems.sort(key=lambda problem: problem.line or 0)
    if rest := problems[_MOST_PROBLEMS_A_FILE:]:
        cause = f"and {counted(len(rest), 'more problem')} from this line on"
        more = Problem(rest[0].file, rest[0].line, cause, any(item.left_out for item in rest))
        return [*problems[:_MOST_PROBLEMS_A_FILE], more]
    return problems


def _pieces(all_contents: Iterable[_FileState]) -> list[Piece]:
    return [found for item in all_contents for found in item.found if isinstance(found, Piece)]


def _may_list_guesses(states: Sequence[_FileState], schema: Schema) -> list[File]:
    """A file for each part whose rows may be single guesses, and a few that gave no rows."""
    parts: dict[Part, list[Piece]] = {}
    files = {state.file.path: state.file for state in states}
    for piece in (pieces := _pieces(states)):
        parts.setdefault(piece.part, []).append(piece)
    unread = [files[path] for path in sorted(files.keys() - {piece.path for piece in pieces})]
    likely = (files[p.path] for own in parts.values() for p in may_be_guesses(own, schema)[:1])
    return list({*sorted(unread, key=lambda file: -file.size)[:_FILES_TRIED], *likely})


def _tallies(pieces: Sequence[Piece], listing: Listing, schema: Schema) -> set[str]:
    """Tables such as `place,actual,predicted` beside results that name their users."""
    parts = {piece.part for piece in pieces}
    if not (parts := {part for part in parts if ord(NO_USER) in kernels.initials(part.users)}):
        return set()
    nameless = {
        path
        for path, part, start, _, _ in pieces
        if part in parts and part.users[int(part.numbers["user"][start])].as_py() == NO_USER
    }
    if len(nameless) == len({piece.path for piece in pieces}):
        return set()
    return {f.path for f in listing.files if f.path in nameless and has_vague_truth(f, schema)}


def _build(all_contents: Sequence[_FileState], listing: Listing, schema: Schema) -> Contents:
    pieces = [
        found
        for contents in all_contents
        for found in contents.found
        if isinstance(found, Piece) and found.stop > found.start
    ]

    @cache
    def result_shapes() -> set[str]:
        read = {piece.path for piece in pieces}
        return {_name_shape(item.file) for item in all_contents if item.file.path in read}

    problems = [problem for item in all_contents for problem in _problems_of(item, result_shapes)]
    if not pieces:
        from llmmob_tui.reading.field_listing import unreadable_run

        causes = sorted(problems, key=lambda problem: not problem.left_out)
        more = f" (and {counted(len(causes) - 1, 'more problem')})" if causes[1:] else ""
        truths = schema.options.truth if _pieces(all_contents) else None
        lack = f"{truths} has no true place for its samples" if truths else "no samples yet"
        message = f"{causes[0]}{more}" if causes else f"{listing.path}: {lack}"
        raise unreadable_run(message, listing.files, schema)
    if tallies := _tallies(pieces, listing, schema):
        cause = "is skipped: it names no users as the others do, and may be a table of counts"
        pieces = [piece for piece in pieces if piece.path not in tallies]
        problems = [problem for problem in problems if problem.file not in tallies]
        problems += [Problem(path, None, cause, left_out=False) for path in sorted(tallies)]
    return Contents(listing.path, pieces, [*problems, *listing.remarks], schema)


def _checked(run: Run, is_scattered: bool, schema: Schema) -> Run:
    refuse_flags(run)
    if "sample" not in dict(schema.mapped):
        refuse_several_rows_a_sample(run, is_scattered, are_repeats=False)
    return run


def _one_of(several: Contents, part: str, schema: Schema) -> Run:
    run = several.run(part)
    return _checked(run, may_be_scattered(run), schema)


def _runs(
    states: Sequence[_FileState],
    listing: Listing,
    schema: Schema,
    as_guesses: Callable[[str], Sequence[_FileState]] | None = None,
) -> Run | Contents:
    """The run, or the contents of several. Guesses that lie far apart show only in the whole."""
    contents = _build(states, listing, schema)
    pieces = [piece for piece in _pieces(states) if piece.stop > piece.start]
    if contents.is_several:
        are_single = pieces[0].part.numbers["length"].mean() <= 1
        guesses = are_single and as_guesses and as_guesses(pieces[0].path)
        return _runs(guesses, listing, schema) if guesses else contents
    run = contents.run()
    # The further guesses of a sample may have been taken for repeats of it.
    has_shrunk = run.depth == 1 and sum(p.stop - p.start for p in pieces) >= 1.5 * len(run)
    is_scattered = may_be_scattered(run)
    if (has_shrunk or is_scattered) and as_guesses and (guesses := as_guesses(pieces[0].path)):
        return _runs(guesses, listing, schema)
    if listing.part:
        return contents
    if has_shrunk:
        refuse_several_rows_a_sample(assemble(pieces, []), True, are_repeats=True)
        if len(run) >= FEWEST_SAMPLES_TO_REFUSE and not run.complete:
            hint = Problem(listing.path, None, f"many rows repeat a sample. {IF_GUESSES}", False)
            run = replace(run, problems=(*run.problems, hint))
    return _checked(run, is_scattered, schema)


def _still_whole(old: _FileState, file: File) -> list[ReadResult]:
    """What was read up to the last checkpoint, if the file has only been added to since."""
    if (
        file.is_packed
        or file.inode != old.file.inode
        or not BLOCK_SIZE <= old.file.size < file.size
    ):
        return []
    marks = [found.checkpoint for found in old.found if isinstance(found, Piece)]
    checkpoints = [mark for mark in marks if mark]
    try:
        for mark in checkpoints:
            size = len(mark.tail)
            if next(read_blocks(file, mark.offset - size, size), b"") != mark.tail:
                return []
    except UnreadableError:
        return []
    ends = [i for i, found in enumerate(old.found) if isinstance(found, Piece) and found.checkpoint]
    return old.found[: ends[-1] + 1] if ends else []


class Loader:
    """With `resumes`, a large file that grew is taken to have only been added to."""

    def __init__(self, schema: Schema, *, details: bool, resumes: bool = False) -> None:
        self._schema, self._details, self._resumes = schema, details, resumes
        self._contents: dict[str, _FileState] = {}
        self._judged: Schema | None = None
        self._several: Contents | None = None

    def load(self, listing: Listing, growing: frozenset[str] = frozenset()) -> Run:
        schema = self._schema.for_folder if os.path.isdir(listing.path) else self._schema
        schema = self._judged or schema
        before = self._contents
        self._read(listing, growing, schema)
        is_unchanged = list(map(id, before.values())) == list(map(id, self._contents.values()))
        if self._several and is_unchanged:
            return _one_of(self._several, listing.part, schema)

        def as_guesses(schema: Schema, path: str = "") -> list[_FileState]:
            """Nothing, unless some likely file, or that at `path`, has the header for it."""
            states = list(self._contents.values())
            likely = [self._contents[path].file] if path else _may_list_guesses(states, schema)
            if not any(header_of_guesses(file, schema, ranked=bool(path)) for file in likely):
                return []
            from llmmob_tui.reading.guess_rows import read_files

            request = Request(schema.for_guesses, True, growing, neighbours=listing.files)
            found = read_files(request, schema, self._details)
            return [
                _FileState(own.file, own.growing, found.get(own.file.path, own.found), own.settled)
                for own in states
            ]

        guesses = as_guesses(schema)
        judged = self._judged = judged_schema(schema, _pieces(guesses or self._contents.values()))
        if judged is not schema:
            self._contents = {}
            self._read(listing, growing, judged)
            guesses = as_guesses(judged)
        self._several, states = None, guesses or list(self._contents.values())
        found = _runs(states, listing, judged, None if guesses else partial(as_guesses, judged))
        if isinstance(found, Run):
            return found
        self._several = found if found.is_several else None
        return _one_of(found, listing.part, judged)

    def _read(self, listing: Listing, growing: frozenset[str], schema: Schema) -> None:
        now = time.time_ns()
        contents: dict[str, _FileState] = {}
        wanted: dict[File, Checkpoint | None] = {}
        for file in listing.files:
            old, is_growing = self._contents.get(file.path), file.path in growing
            if old and old.settled and (old.file, old.growing) == (file, is_growing):
                contents[file.path] = old
                continue
            kept = _still_whole(old, file) if old and self._resumes else []
            contents[file.path] = _FileState(file, is_growing, kept, file.is_settled(now))
            wanted[file] = kept[-1].checkpoint if kept and isinstance(kept[-1], Piece) else None
        reading = Pass(
            Request(schema, self._details, growing, block_size_for(listing.files, self._details)),
            listing.files,
        )
        for results in reading.results(wanted):
            for found in results:
                path = found.file if isinstance(found, Problem) else found.path
                contents[path].found.append(found)
                # An error of the disk or the network may pass without any change to the file.
                if isinstance(found, Problem) and found.is_transient:
                    contents[path].settled = False
        self._contents = contents


def load_dataframe(frame: "pd.DataFrame", schema: Schema, part: str = "") -> Run:
    from llmmob_tui.reading.arrow.typed import read_dataframe

    name = "DataFrame"
    file, columns = File(name, 0, 0, 0, 0), (*filter(None, frame.index.names), *frame.columns)

    def cells(schema: Schema) -> Iterable[Cells | Problem | Foreign]:
        return guarded(name, read_dataframe(frame, name, Request(schema, True)), False)

    def as_guesses(schema: Schema, ranked: bool = False) -> list[_FileState]:
        if not names_guesses(tuple(map(str, columns)), schema, ranked=ranked):
            return []
        from llmmob_tui.reading.guess_rows import read_table

        found = read_table(cells(schema.for_guesses), schema, True)
        return [_FileState(file, False, found)] if found else []

    def read(schema: Schema) -> list[_FileState]:
        state = _FileState(file, growing=False)
        for item in cells(schema):
            state.found += make_pieces(item, True, schema) if isinstance(item, Cells) else [item]
        return (_may_list_guesses([state], schema) and as_guesses(schema)) or [state]

    states = read(schema)
    judged = judged_schema(schema, _pieces(states))
    states = states if judged is schema else read(judged)
    found = _runs(states, Listing(name, (), part=part), judged, lambda _: as_guesses(judged, True))
    return found if isinstance(found, Run) else _one_of(found, part, judged)
