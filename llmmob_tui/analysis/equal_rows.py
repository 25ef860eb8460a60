"""Rows that equal an earlier one word for word, as hundreds do by chance in the paper's runs."""

import numpy as np

from llmmob_tui.analysis.study import Study, per_study
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of, distinct_of, firsts_of, mixed


@per_study
def first_equal(study: Study) -> Ints:
    """For each row, the first with the same user, truth, answer and reason."""
    run = study.run
    first, reasons = np.arange(len(run), dtype=np.int32), run.details.texts["reason"]
    if run.answer is None:
        return first
    # The cheap columns leave few rows whose text has to be compared.
    rough = run.user
    for column in (run.truth, run.answer, reasons.lengths()):
        rough = mixed(rough).view(np.int64) + column
    order = np.argsort(rough)
    rough.sort()
    again = np.flatnonzero(rough[1:] == rough[:-1])
    if len(rows := distinct_of(order[np.r_[again, again + 1]])):
        texts = [own.take(rows).distinct()[1] for own in (reasons, run.names) if own]
        group = codes_of(run.user[rows], run.truth[rows], run.answer[rows], *texts)
        first[rows] = rows[firsts_of(group)[group]]
    return first
