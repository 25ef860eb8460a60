"""`unknown-places`: first guesses that cannot be right, because no sample has them as its truth."""

import numpy as np

from llmmob_tui.analysis.findings.finding import (
    FEWEST_SAMPLES,
    Finding,
    cost_of_wasting,
    guesses_a_true_place,
    percent,
)
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.support.wording import excerpt

_LEAST_EXCESS = 0.05
_MOST_EXPECTED = 0.5


def _expected_share(run: Run) -> float:
    """The chance that one more true place would be new too (Good and Turing's estimate)."""
    return min(float(np.count_nonzero(np.bincount(run.truth) == 1)) / len(run), _MOST_EXPECTED)


def find(study: Study) -> Finding | None:
    run = study.run
    answered = run.first != NOTHING
    unknown = answered & ~guesses_a_true_place(run)
    if unknown.sum() < FEWEST_SAMPLES:
        return None
    share, expected = float(unknown.sum() / answered.sum()), _expected_share(run)
    if share < expected + _LEAST_EXCESS:
        return None
    commonest = run.places[np.bincount(run.first[unknown]).argmax()]
    return Finding(
        f"{percent(share)} of first guesses are no place of the test set, "
        f"most often {excerpt(commonest)}.",
        unknown,
        cost_of_wasting(run, float(unknown.mean())),
        {"share": share, "expected_share": expected, "commonest": commonest},
    )
