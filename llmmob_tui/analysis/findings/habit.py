"""`habit`: the model favours a kind of place that is seldom the truth."""

from collections.abc import Callable

from llmmob_tui.analysis.context import Context
from llmmob_tui.analysis.findings.finding import (
    Finding,
    accuracy,
    cost_of_wasting,
    is_clearly_more,
    percent,
)
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.vocabulary import NOTHING

_LEAST_EXCESS = 0.05


def _is_last(context: Context, places: Ints) -> Mask:
    is_last: Mask = (places == context.last_place) & (places != NOTHING)
    return is_last


# Of two that explain as much, the first and narrower is reported.
_HABITS: dict[str, Callable[[Context, Ints], Mask]] = {
    "the last place": _is_last,
    "a place already visited": Context.holds,
}


def _finding(study: Study, context: Context, habit: str) -> Finding | None:
    run = study.run
    guessed, true = (_HABITS[habit](context, places) for places in (run.first, run.truth))
    guess, truth = (float(mask.sum() / context.known.sum()) for mask in (guessed, true))
    if guess - truth < _LEAST_EXCESS or not is_clearly_more(guessed, true):
        return None
    # Betting on the likeliest kind of place more often than it comes true is sound. It is a fault
    # where the run's other guesses do better or, with hardly any others, where it mostly loses.
    others = context.known & ~guessed & (run.first != NOTHING)
    score = accuracy(run, guessed)
    other_score = accuracy(run, others) if others.any() else None
    if other_score is not None and others.mean() >= _LEAST_EXCESS:
        effect = float(guessed.mean()) * (other_score - score)
    else:
        effect = cost_of_wasting(study, guess - truth) * (truth < 0.5)
    if effect <= 0:
        return None
    return Finding(
        f"The first guess is {habit} in {percent(guess)} of samples; the truth "
        + (f"is there in only {percent(truth)}." if truth else "never is."),
        guessed,
        effect,
        {
            "habit": habit,
            "guess_share": guess,
            "truth_share": truth,
            "acc@1": score,
            "acc@1_elsewhere": other_score,
        },
        detail=f"{percent(score)} of those guesses are right"
        + ("." if other_score is None else f", and {percent(other_score)} of the others."),
    )


def find(study: Study) -> Finding | None:
    if not (context := study.context) or not context.known.any():
        return None
    found = filter(None, (_finding(study, context, habit) for habit in _HABITS))
    return max(found, key=lambda finding: finding.effect, default=None)
