"""Reads a DataFrame into a Run, as a file of its rows would be."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Run
from llmmob_tui.reading.arrow.typed import read_dataframe
from llmmob_tui.reading.cells import Cells, Request
from llmmob_tui.reading.columns import Schema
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
    Foreign,
    guarded,
)
from llmmob_tui.reading.judging import judged_schema
from llmmob_tui.reading.parts import make_pieces
from llmmob_tui.reading.sniffing import names_guesses

if TYPE_CHECKING:
    import pandas as pd


def load_dataframe(frame: "pd.DataFrame", schema: Schema, part: str = "") -> Run:
    name = "DataFrame"
    file, columns = File(name, 0, 0, 0, 0), (*filter(None, frame.index.names), *frame.columns)

    def cells(schema: Schema) -> Iterable[Cells | Problem | Foreign]:
        return guarded(name, read_dataframe(frame, name, Request(schema, True)), False)

    def as_guesses(schema: Schema, ranked: bool = False) -> list[FileState]:
        if not names_guesses(tuple(map(str, columns)), schema, ranked=ranked):
            return []
        from llmmob_tui.reading.guess_rows import read_table

        found = read_table(cells(schema.for_guesses), schema, True)
        return [FileState(file, False, found)] if found else []

    @cache
    def in_full(schema: Schema) -> list[FileState]:
        state = FileState(file, growing=False)
        for item in cells(schema):
            state.found += make_pieces(item, True, schema) if isinstance(item, Cells) else [item]
        return [state]

    def read(schema: Schema) -> list[FileState]:
        states = in_full(schema)
        return (may_list_guesses(states, schema) and as_guesses(schema)) or states

    states = read(schema)
    judged = judged_schema(schema, pieces_of(states))
    states = states if judged is schema else read(judged)
    again = (lambda _: as_guesses(judged, True)) if states is in_full(judged) else None
    try:
        found = runs_of(states, Listing(name, (), part=part), judged, in_full, again)
    except RunColumnsFoundError as columns_found:
        return load_dataframe(frame, replace(schema, run_columns=columns_found.names), part)
    return found if isinstance(found, Run) else one_of(found, part, judged)
