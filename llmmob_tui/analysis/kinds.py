"""The kinds of sample: a hit, or why it is none."""

import numpy as np

from llmmob_tui.analysis.study import Study, per_study
from llmmob_tui.model.columnar import Ints, Mask

KINDS_FROM_PROMPTS = ("overlooked", "not-in-prompt", "new-place")
KINDS = ("hit", "ranked-lower", *KINDS_FROM_PROMPTS, "not-listed", "no-answer")


@per_study
def _truth_shown(study: Study) -> Mask:
    return study.context.shows(study.run.truth) if study.context else study.mask(())


@per_study
def kinds(study: Study) -> Ints:
    """Each sample's index in KINDS."""
    run = study.run
    fits = {"no-answer": run.length == 0, "hit": run.rank == 1, "ranked-lower": run.rank > 1}
    if context := study.context:
        fits["overlooked"] = _truth_shown(study)
        fits["not-in-prompt"] = context.truth_seen_before
        fits["new-place"] = context.known
    codes = [np.int8(KINDS.index(kind)) for kind in [*fits, "not-listed"]]
    return np.select(list(fits.values()), codes[:-1], codes[-1])


def ceiling(study: Study, rows: Ints) -> float | None:
    """The share of samples whose truth was in the prompt, among those with a prompt."""
    if not (context := study.context) or not len(rows := rows[context.known[rows]]):
        return None
    return float(_truth_shown(study)[rows].mean())
