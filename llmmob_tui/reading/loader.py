"""Reads a run's files into a Run, and afterwards only those that changed."""

import os
import time
from dataclasses import replace
from functools import partial

from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Run
from llmmob_tui.reading.cells import Checkpoint, Request
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.content import BLOCK_SIZE, read_blocks
from llmmob_tui.reading.discovery import Listing
from llmmob_tui.reading.file_states import (
    FileState,
    RunColumnsFoundError,
    may_list_guesses,
    one_of,
    pieces_of,
    runs_of,
)
from llmmob_tui.reading.files import File
from llmmob_tui.reading.jobs import (
    Pass,
    ReadResult,
    block_size_for,
)
from llmmob_tui.reading.judging import judged_schema
from llmmob_tui.reading.limits import UnreadableError
from llmmob_tui.reading.parts import Piece
from llmmob_tui.reading.samples.contents import Contents
from llmmob_tui.reading.sniffing import has_further_columns, header_of_guesses


def _still_whole(old: FileState, file: File) -> list[ReadResult]:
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
        self._contents: dict[str, FileState] = {}
        self._judged: Schema | None = None
        self._several: Contents | None = None
        self._apart: Loader | None = None
        """Reads the same files by the columns that were last found to tell their runs apart."""

    def load(self, listing: Listing, growing: frozenset[str] = frozenset()) -> Run:
        schema = self._schema.for_folder if os.path.isdir(listing.path) else self._schema
        schema = self._judged or schema
        before, apart = self._contents, self._apart
        self._read(listing, growing, schema)
        is_unchanged = list(map(id, before.values())) == list(map(id, self._contents.values()))
        if self._several and is_unchanged:
            return one_of(self._several, listing.part, schema)
        if not (apart and is_unchanged):
            self._several = self._apart = None
            try:
                return self._run(listing, growing, schema)
            except RunColumnsFoundError as found:
                if not apart or apart._schema.run_columns != found.names:
                    schema = replace(self._judged or schema, run_columns=found.names)
                    apart = Loader(schema, details=self._details, resumes=self._resumes)
        self._apart = apart
        return apart.load(listing, growing)

    def _in_full(
        self, listing: Listing, growing: frozenset[str], schema: Schema
    ) -> list[FileState]:
        if not has_further_columns(listing.files, schema):
            return []
        if self._details and not schema.lists_guesses:
            return list(self._contents.values())
        full = Loader(schema, details=True)
        full._read(listing, growing, schema)
        return list(full._contents.values())

    def _run(self, listing: Listing, growing: frozenset[str], schema: Schema) -> Run:
        def as_guesses(schema: Schema, path: str = "") -> list[FileState]:
            """Nothing, unless some likely file, or that at `path`, has the header for it."""
            states = list(self._contents.values())
            likely = [self._contents[path].file] if path else may_list_guesses(states, schema)
            if not any(header_of_guesses(file, schema, ranked=bool(path)) for file in likely):
                return []
            from llmmob_tui.reading.guess_rows import read_files

            request = Request(schema.for_guesses, True, growing, neighbours=listing.files)
            found = read_files(request, schema, self._details)
            return [
                FileState(own.file, own.growing, found.get(own.file.path, own.found), own.settled)
                for own in states
            ]

        guesses = as_guesses(schema)
        judged = self._judged = judged_schema(schema, pieces_of(guesses or self._contents.values()))
        if judged is not schema:
            self._contents = {}
            self._read(listing, growing, judged)
            guesses = as_guesses(judged)
        states = guesses or list(self._contents.values())
        in_full, again = partial(self._in_full, listing, growing), partial(as_guesses, judged)
        found = runs_of(states, listing, judged, in_full, None if guesses else again)
        if isinstance(found, Run):
            return found
        self._several = found if found.is_several else None
        return one_of(found, listing.part, judged)

    def _read(self, listing: Listing, growing: frozenset[str], schema: Schema) -> None:
        now = time.time_ns()
        contents: dict[str, FileState] = {}
        wanted: dict[File, Checkpoint | None] = {}
        for file in listing.files:
            old, is_growing = self._contents.get(file.path), file.path in growing
            if old and old.settled and (old.file, old.growing) == (file, is_growing):
                contents[file.path] = old
                continue
            kept = _still_whole(old, file) if old and self._resumes else []
            contents[file.path] = FileState(file, is_growing, kept, file.is_settled(now))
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
