"""Explains a difference between our score and the one that a file stores."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from llmmob_tui.analysis.scores import tally
from llmmob_tui.analysis.study import Study
from llmmob_tui.metrics import Metric, Tally
from llmmob_tui.model.check_result import CheckResult
from llmmob_tui.reading.stored_scores import StoredScore, stored_scores
from llmmob_tui.support.wording import counted

# Some scripts average in single precision.
_LEAST_TOLERANCE = 1e-6


def _equals(stored: StoredScore, score: float) -> bool:
    """To the digits that were stored, as a share or in percent."""
    number = Decimal(stored.written.rstrip("% "))
    half_a_digit = 0.5 * 10.0 ** min(int(number.as_tuple().exponent), -2 if number <= 1 else 0)
    scales = (100,) if number > 1 or "%" in stored.written else (1, 100)
    return any(
        abs(float(number) - score * scale) <= max(half_a_digit + 1e-12, _LEAST_TOLERANCE * scale)
        for scale in scales
    )


def _meanings(stored: StoredScore, study: Study) -> list[Metric]:
    """What a stored name may mean, the likeliest first."""
    if stored.k or stored.family == "f1":
        return [Metric(stored.family, stored.k or 1)]
    whole = [study.summary.depth, max(study.run.depth, 1)]
    cutoffs = [1, *whole] if stored.family == "acc" else [*whole[::-1], *study.options.k]
    return [Metric(stored.family, k) for k in cutoffs]


def _matching(stored: StoredScore, metrics: list[Metric], scored: Tally) -> Metric | None:
    return next((metric for metric in metrics if _equals(stored, scored.score(metric))), None)


def stored_score_results(study: Study) -> Iterator[CheckResult]:
    run, ours = study.run, study.summary.tally
    for stored in stored_scores(run.metadata):
        metrics = _meanings(stored, study)
        if _matching(stored, metrics, ours):
            continue
        metric, cause = metrics[0], "; we find no cause in its rows"
        answered = np.flatnonzero(run.length > 0)
        if len(answered) and (theirs := _matching(stored, metrics, tally(run, answered))):
            samples = counted(len(run) - len(answered), "unanswered sample")
            metric, cause = theirs, f": it leaves out the {samples}, which we score as wrong"
        message = (
            f"the file stores {stored.name} {stored.written}, and our {metric.label} is "
            f"{ours.score(metric):.4f}{cause}"
        )
        yield CheckResult("stored-score", False, 1, message, run.files[0])
