"""`unknown-places`: guesses that cannot be right, because no sample has them as its truth."""

import numpy as np

from llmmob_tui.analysis import spellings
from llmmob_tui.analysis.findings.finding import (
    FEWEST_SAMPLES,
    Finding,
    cost_of_wasting,
    guesses_a_true_place,
    percent,
)
from llmmob_tui.analysis.study import Study
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, recode
from llmmob_tui.support import progress
from llmmob_tui.support.wording import excerpt

_LEAST_EXCESS = 0.05
_MOST_EXPECTED = 0.5
_LEAST_GAIN = 0.01
_MOST_NAMES_TRIED = 2000


def _expected_share(run: Run) -> float:
    """The chance that one more true place would be new too (Good and Turing's estimate)."""
    return min(float(np.count_nonzero(np.bincount(run.truth) == 1)) / len(run), _MOST_EXPECTED)


def _respelt(study: Study) -> Ints | None:
    """For each place, the one that it is a spelling of, or itself. None without any spelling."""
    if not spellings.guesses_names(study):
        return None
    places = study.run.places
    unknown = spellings.unknown_guesses(study, np.arange(len(study.run))).codes[:_MOST_NAMES_TRIED]
    suggested = {}
    for done, code in enumerate(unknown.tolist()):
        progress.report("Matching spellings", done / len(unknown))
        if place := spellings.suggestion_for(study, places[code]):
            suggested[code] = place
    if not suggested:
        return None
    codes = np.arange(len(places), dtype=np.int32)
    meant = Vocabulary(columnar.strings(list(suggested.values())))
    codes[list(suggested)] = places.translate(meant)
    return codes


def find(study: Study) -> Finding | None:
    run = study.run
    answered = run.first != NOTHING
    unknown = answered & ~guesses_a_true_place(study)
    if unknown.sum() < FEWEST_SAMPLES:
        return None
    share, expected = float(unknown.sum() / answered.sum()), _expected_share(run)
    commonest = run.places[np.bincount(run.first[unknown]).argmax()]
    message = f"{percent(share)} of first guesses are no place of the test set"
    figures = {"share": share, "expected_share": expected, "commonest": commonest}
    example, detail, gain = f", most often {excerpt(commonest)}.", "", 0.0
    if (codes := _respelt(study)) is not None:
        lists = run.details.lists._replace(items=recode(run.details.lists.items, codes))
        rank, spelt = lists.rank_of(run.truth), lists.first() != run.first
        metrics = [metric for metric in study.shown_metrics if metric.family == "acc"]
        scores = {metric: float(np.mean((rank > 0) & (rank <= metric.k))) for metric in metrics}
        gain = float(np.mean(rank == 1) - np.mean(run.rank == 1))
        figures["spelling_share"] = float(spelt.sum() / answered.sum())
        figures |= {f"{metric.name}_respelt": score for metric, score in scores.items()}
        detail = (
            "With the spellings that `llmmob places --unknown` suggests, the run would score "
            + ", ".join(f"{metric.label} {score:.3f}" for metric, score in scores.items())
            + ". Nothing is mapped until you accept it in the Places tab."
        )
        if spelt.any():
            code = np.bincount(run.first[spelt]).argmax()
            example = (
                f"; {percent(spelt.sum() / answered.sum())} look like spellings, as "
                f"{excerpt(run.places[code], 25)} for {excerpt(run.places[codes[code]], 20)}."
            )
    if share < expected + _LEAST_EXCESS and gain < _LEAST_GAIN:
        return None
    effect = max(cost_of_wasting(study, float(unknown.mean())), gain)
    return Finding(message + example, unknown, effect, figures, detail=detail)
