"""The kinds of sample: a hit, or why it is none."""

import numpy as np

from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints

KINDS_FROM_PROMPTS = ("overlooked", "not-in-prompt", "new-place")
KINDS = ("hit", "ranked-lower", *KINDS_FROM_PROMPTS, "not-listed", "no-answer")


def _kinds(study: Study) -> Ints:
    run = study.run
    fits = {"no-answer": run.length == 0, "hit": run.rank == 1, "ranked-lower": run.rank > 1}
    if attached := study.attachment:
        fits["overlooked"] = attached.per_row(attached.prompts.truth_in_prompt) == 1
        fits["not-in-prompt"] = attached.per_row(attached.prompts.truth_seen_before) == 1
        fits["new-place"] = attached.agrees
    codes = [np.int8(KINDS.index(kind)) for kind in [*fits, "not-listed"]]
    return np.select(list(fits.values()), codes[:-1], codes[-1])


def kinds(study: Study) -> Ints:
    """Each sample's index in KINDS."""
    return study.cached(kinds, lambda: _kinds(study))


def ceiling(study: Study, rows: Ints) -> float | None:
    """The share of samples whose truth was in the prompt, among those with a prompt."""
    if not (attached := study.attachment) or not attached.agrees[rows].any():
        return None
    samples = attached.sample[rows[attached.agrees[rows]]]
    return float(attached.prompts.truth_in_prompt[samples].mean())
