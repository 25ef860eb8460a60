"""Explains a difference between our score and the one that a file stores."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from llmmob_tui.analysis.scores import tally
from llmmob_tui.analysis.study import Study
from llmmob_tui.metrics import Metric, Tally
from llmmob_tui.model.problems import CheckResult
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


def _other_ways(study: Study) -> Iterator[tuple[str, Tally]]:
    """How other evaluators count, each with the words that name it as the cause."""
    run = study.run
    if 0 < len(answered := np.flatnonzero(run.length > 0)) < len(run):
        samples = counted(len(run) - len(answered), "unanswered sample")
        yield f"it leaves out the {samples}, which we score as wrong", tally(run, answered)


def stored_score_results(study: Study) -> Iterator[CheckResult]:
    ours = study.summary.tally
    for stored in stored_scores(study.run.metadata):
        metrics = _meanings(stored, study)
        if any(_equals(stored, ours.score(metric)) for metric in metrics):
            continue
        explained = (
            (metric, cause)
            for cause, theirs in _other_ways(study)
            for metric in metrics
            if _equals(stored, theirs.score(metric))
        )
        metric, cause = next(explained, (metrics[0], ""))
        message = (
            f"the file stores {stored.name} {stored.written}, and our {metric.label} is "
            f"{ours.score(metric):.4f}"
        )
        message += f": {cause}" if cause else "; we find no cause in its rows"
        yield CheckResult("stored-score", False, 1, message, study.run.files[0])
