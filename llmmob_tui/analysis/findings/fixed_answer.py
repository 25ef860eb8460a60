"""`fixed-answer`: the first guess hardly changes, though the truth does."""

import numpy as np

from llmmob_tui.analysis.findings.finding import (
    FEWEST_SAMPLES,
    Finding,
    cost_of_wasting,
    percent,
)
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.support.wording import quoted

# A good model is steadier than the truth too, because it bets on the likeliest place.
_STEADY = 0.9
_LEAST_EXCESS = 0.2


def _is_usual(group: Ints, place: Ints, places: int) -> Mask:
    """Whether each place is the commonest of its group."""
    keys = group.astype(np.int64) * places + place
    pairs, counts = np.unique(keys[place != NOTHING], return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs // places))]
    commonest = pairs[np.diff(pairs // places, prepend=-1) > 0]
    usual = np.full(int(group.max()) + 1, NOTHING - 1)
    usual[commonest // places] = commonest % places
    is_usual: Mask = usual[group] == place
    return is_usual


def _steadiness(run: Run, group: Ints) -> tuple[Mask, float, float] | None:
    """The samples with their group's usual guess, their share and the truth's, if too steady."""
    usual = _is_usual(group, run.first, len(run.places))
    answered = group[run.first != NOTHING]
    # One sample of each group has the usual guess whatever the model does.
    groups = np.count_nonzero(np.bincount(answered))
    if usual.sum() - groups < max(_STEADY * (len(answered) - groups), FEWEST_SAMPLES):
        return None
    guess, truth = float(usual.mean()), float(_is_usual(group, run.truth, len(run.places)).mean())
    is_excessive = guess - truth >= max(_LEAST_EXCESS, FEWEST_SAMPLES / len(run))
    return (usual, guess, truth) if is_excessive else None


def find(study: Study) -> Finding | None:
    run = study.run
    if found := _steadiness(run, np.zeros(len(run), np.int8)):
        place = run.places[run.first[found[0].argmax()]]
        what, where = f"The first guess is {place}", f"guess:{quoted(place)}"
    elif found := _steadiness(run, run.user):
        what, where = "Each user gets the same first guess", ""
    else:
        return None
    usual, guess, truth = found
    return Finding(
        f"{what} in {percent(guess)} of samples; the truth is that steady in {percent(truth)}.",
        usual,
        cost_of_wasting(study, guess - truth),
        {"guess_share": guess, "truth_share": truth},
        where,
    )
