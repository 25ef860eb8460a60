"""Step backs in a file that several workers write at once."""

from dataclasses import replace

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of, distinct_of, sample_keys
from llmmob_tui.reading.samples.resumes import resumed
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.step_backs import stepped_back
from llmmob_tui.reading.samples.steps import Steps

_ROWS_GLANCED_AT, _MOST_USERS_AT_ONCE, _FEWEST_RETURNS = 500, 100, 3


def untangled(rows: Rows) -> Ints | None:
    """Other workers' rows break up a stretch. User by user it is whole again."""
    middle = slice(len(rows) // 2, len(rows) // 2 + _ROWS_GLANCED_AT)
    member = sample_keys(rows.file[middle], rows.user[middle])
    users = len(distinct_of(member))
    returns = np.count_nonzero(np.diff(member)) + 1 - users
    if returns < _FEWEST_RETURNS or users > _MOST_USERS_AT_ONCE:
        return None
    apart = replace(rows, user=codes_of(rows.file, rows.user))
    steps = Steps(apart.take(order := np.argsort(apart.user, kind="stable")))
    steps.step(stepped_back)
    steps.step(resumed)
    if steps.original is None:
        return None
    # A file that goes by time has the whole stretch as it stands, with its users of few rows.
    whole = stepped_back(rows)
    if whole is not None and len(distinct_of(whole)) <= len(steps.rows):
        return whole
    return order[steps.original][np.argsort(order)]
