"""A true place that no row answers is a sample without an answer."""

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.cells import Cells
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.parts import Piece, make_pieces
from llmmob_tui.reading.truth_table import truth_table


def unanswered_truths(asked: Ints, schema: Schema, details: bool) -> list[Piece | Problem]:
    """The samples of the table of truths other than the rows of it that a run has, or -1."""
    if not (table := truth_table(schema)):
        return []
    lacks_row = np.zeros(len(table.cells.line) + 1, np.bool_)
    lacks_row[list(table.rows.values())] = True
    lacks_row[asked] = False
    rows = np.flatnonzero(lacks_row[:-1])
    # A run that shares no sample with the table has truths of its own.
    if len(rows) in (0, len(table.rows)):
        return []
    roles, extras = table.take(rows, details)
    roles["prediction"] = columnar.blanks(len(rows))
    cells = Cells(roles, table.cells.line[rows], table.cells.paths, [len(rows)], extras)
    return make_pieces(cells, details, schema)
