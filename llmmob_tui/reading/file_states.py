"""What each file held when it was read, and the run or runs that this adds up to."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from llmmob_tui.model.ids import NO_USER
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.run import Run
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.assembly import assemble
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.discovery import Listing
from llmmob_tui.reading.files import File
from llmmob_tui.reading.jobs import (
    Foreign,
    ReadResult,
)
from llmmob_tui.reading.judging import FEWEST_SAMPLES_TO_REFUSE
from llmmob_tui.reading.parts import Part, Piece
from llmmob_tui.reading.rows_a_sample import (
    IF_GUESSES,
    may_be_guesses,
    may_be_scattered,
    refuse_flags,
    refuse_several_rows_a_sample,
)
from llmmob_tui.reading.samples.contents import Contents
from llmmob_tui.reading.sniffing import MANY_ROWS, has_vague_truth
from llmmob_tui.support.wording import counted

_MOST_PROBLEMS_A_FILE, _FILES_TRIED = 1000, 5


class FileState:
    """What one file held when it was read."""

    def __init__(
        self, file: File, growing: bool, found: Iterable[ReadResult] = (), settled: bool = False
    ) -> None:
        self.file, self.growing, self.found, self.settled = file, growing, list(found), settled


Reading = Callable[[Schema], Sequence[FileState]]
"""Gives the rows with all their columns, or nothing if there are no further ones."""


class RunColumnsFoundError(Exception):
    """The files have to be read again, with these as the schema's `run_columns`."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names


def _name_shape(file: File) -> str:
    return re.sub(r"True|False|[a-f]*\d[\da-f]*", "#", file.name)


def _problems_of(contents: FileState, result_shapes: Callable[[], set[str]]) -> list[Problem]:
    if len(contents.found) == 1 and isinstance(contents.found[0], Piece):
        return []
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


def pieces_of(all_contents: Iterable[FileState]) -> list[Piece]:
    return [found for item in all_contents for found in item.found if isinstance(found, Piece)]


def may_list_guesses(states: Sequence[FileState], schema: Schema) -> list[File]:
    """A file for each part whose rows may be single guesses, and a few that gave no rows."""
    parts: dict[Part, list[Piece]] = {}
    files = {state.file.path: state.file for state in states}
    for piece in (pieces := pieces_of(states)):
        parts.setdefault(piece.part, []).append(piece)
    unread = [files[path] for path in sorted(files.keys() - {piece.path for piece in pieces})]
    likely = (files[p.path] for own in parts.values() for p in may_be_guesses(own, schema)[:1])
    return list({*sorted(unread, key=lambda file: -file.size)[:_FILES_TRIED], *likely})


def _tallies(pieces: Sequence[Piece], listing: Listing, schema: Schema) -> set[str]:
    """Tables such as `place,actual,predicted`, or a little JSON, beside results that name users."""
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
    files = [file for file in listing.files if file.path in nameless]
    in_json = {file.path for file in files if file.format.startswith("json")}
    rows = sum(piece.stop - piece.start for piece in pieces if piece.path in in_json)
    named = sum(piece.stop - piece.start for piece in pieces if piece.path not in nameless)
    examples = in_json if rows < MANY_ROWS <= named else set()
    return examples | {file.path for file in files if has_vague_truth(file, schema)}


def _build(all_contents: Sequence[FileState], listing: Listing, schema: Schema) -> Contents:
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
        truths = schema.options.truth if pieces_of(all_contents) else None
        lack = f"{truths} has no true place for its samples" if truths else "no samples yet"
        message = f"{causes[0]}{more}" if causes else f"{listing.path}: {lack}"
        raise unreadable_run(message, listing.files, schema)
    if tallies := _tallies(pieces, listing, schema):
        cause = "is skipped: it names no users as the others do, and may hold counts or examples"
        pieces = [piece for piece in pieces if piece.path not in tallies]
        problems = [problem for problem in problems if problem.file not in tallies]
        problems += [Problem(path, None, cause, left_out=False) for path in sorted(tallies)]
    return Contents(listing.path, pieces, [*problems, *listing.remarks], schema)


def _checked(run: Run, is_scattered: bool, schema: Schema, question: str) -> Run:
    refuse_flags(run)
    if "sample" not in dict(schema.mapped):
        with _asking(question):
            refuse_several_rows_a_sample(run, is_scattered, are_repeats=False)
    if not question:
        return run
    return replace(run, problems=(*run.problems, Problem(*run.location(0), question)))


@contextmanager
def _asking(question: str) -> Iterator[None]:
    """Adds the question, which names a column, to a refusal, which cannot."""
    try:
        yield
    except LlmmobError as error:
        raise LlmmobError(f"{error}. Here {question}") if question else error from None


def one_of(several: Contents, part: str, schema: Schema) -> Run:
    run = several.run(part)
    return _checked(run, may_be_scattered(run), schema, several.question(part))


def _questions(
    states: Sequence[FileState], listing: Listing, schema: Schema, is_flagged: bool | None = None
) -> dict[int, str]:
    """Judges the further columns of rows that were read in full."""
    if not any(piece.stop > piece.start for piece in pieces_of(states)):
        return {}
    findings = dict(_build(states, listing, schema).findings(is_flagged))
    if names := [name for own in findings.values() for name in own.names]:
        found = tuple(dict.fromkeys([*schema.run_columns, *names]))
        raise RunColumnsFoundError(found)
    return {row: own.question for row, own in findings.items()}


def _asked(contents: Contents, listing: Listing, schema: Schema, in_full: Reading) -> Contents:
    if any(contents.suspects()):
        contents.questions = _questions(in_full(schema), listing, schema)
    return contents


def _of_guesses(
    states: Sequence[FileState], listing: Listing, schema: Schema, in_full: Reading
) -> Contents:
    """Two runs' guesses for one sample make no list, so the rows are judged as they stand."""
    found = (own for state in states for own in state.found)
    if is_flagged := any(isinstance(own, Problem) and own.left_out for own in found):
        _questions(in_full(schema.for_guesses), listing, schema, is_flagged)
    contents = _build(states, listing, schema)
    if not is_flagged and (flags := [flag for _, flag in contents.suspects()]):
        contents.questions = _questions(in_full(schema.for_guesses), listing, schema, any(flags))
    return contents


def runs_of(
    states: Sequence[FileState],
    listing: Listing,
    schema: Schema,
    in_full: Reading,
    as_guesses: Callable[[str], Sequence[FileState]] | None,
) -> Run | Contents:
    """The run, or the contents of several. Guesses that lie far apart show only in the whole.

    Without `as_guesses`, the states have been read as guesses already.
    """
    if as_guesses:
        contents = _build(states, listing, schema)
    else:
        contents = _of_guesses(states, listing, schema, in_full)
    pieces = [piece for piece in pieces_of(states) if piece.stop > piece.start]
    if contents.is_several:
        are_single = pieces[0].part.numbers["length"].mean() <= 1
        if are_single and as_guesses and (guesses := as_guesses(pieces[0].path)):
            return runs_of(guesses, listing, schema, in_full, None)
        return _asked(contents, listing, schema, in_full) if as_guesses else contents
    run = contents.run()
    # The further guesses of a sample may have been taken for repeats of it.
    has_shrunk = run.depth == 1 and sum(p.stop - p.start for p in pieces) >= 1.5 * len(run)
    is_scattered = may_be_scattered(run)
    if (has_shrunk or is_scattered) and as_guesses and (guesses := as_guesses(pieces[0].path)):
        return runs_of(guesses, listing, schema, in_full, None)
    if as_guesses:
        _asked(contents, listing, schema, in_full)
    if listing.part:
        return contents
    question = contents.question("")
    if has_shrunk:
        with _asking(question):
            refuse_several_rows_a_sample(assemble(pieces, []), True, are_repeats=True)
        if len(run) >= FEWEST_SAMPLES_TO_REFUSE and not (run.complete or question):
            hint = Problem(listing.path, None, f"many rows repeat a sample. {IF_GUESSES}", False)
            run = replace(run, problems=(*run.problems, hint))
    return _checked(run, is_scattered, schema, question)
