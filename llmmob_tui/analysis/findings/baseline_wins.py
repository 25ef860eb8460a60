"""`baseline-wins`: a simple rule scores higher, by the paired test that `compare` uses."""

from llmmob_tui.analysis.differences import SIGNIFICANCE_LEVEL
from llmmob_tui.analysis.findings.finding import Finding
from llmmob_tui.analysis.findings.rivals import Rival, rivals_of
from llmmob_tui.analysis.replicates import p_between
from llmmob_tui.analysis.scores import tally
from llmmob_tui.analysis.statistics import holm
from llmmob_tui.analysis.study import Study
from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.baselines import BASELINES

_LEAST_LEAD = 0.01


def _lead(study: Study, rival: Rival) -> float:
    return float(rival.hits.mean() - (study.run.rank[rival.rows] == 1).mean())


def _p_value(study: Study, rival: Rival) -> float:
    if _lead(study, rival) < _LEAST_LEAD:
        return 1.0
    ours, theirs = (study.run, rival.rows), (rival.run, rival.own_rows)
    return p_between([ours], [theirs], [ACC_1], 1, over_users=False)[ACC_1.name]


def find(study: Study) -> Finding | None:
    run, rivals = study.run, rivals_of(study)
    p_values = holm([_p_value(study, rival) for rival in rivals])
    winners = {
        rival: p for rival, p in zip(rivals, p_values, strict=True) if p < SIGNIFICANCE_LEVEL
    }
    if not winners:
        return None
    best = next(iter(winners))
    ours, theirs = tally(run, best.rows), tally(best.run, best.own_rows)
    message = (
        f"The {best.name} baseline beats this run: "
        f"Acc@1 {theirs.score(ACC_1):.3f} against {ours.score(ACC_1):.3f}."
    )
    # The files do not say whether the model was told the target's time, so both cases are answered.
    timeless = next((rival for rival in winners if not rival.uses_target_time), None)
    if timeless is best and any(rival.uses_target_time for rival in rivals):
        message += " It needs no target time."
    elif timeless and timeless is not best:
        message += (
            f" So does {timeless.name} ({timeless.hits.mean():.3f}), which needs no target time."
        )
    figures = {
        "baseline": best.name,
        "p": winners[best],
        "baseline_without_time": timeless and timeless.name,
        "winners": [rival.name for rival in winners],
    }
    for metric in (metric for metric in study.shown_metrics if metric.family == "acc"):
        figures[metric.name] = ours.score(metric)
        figures[f"{metric.name}_baseline"] = theirs.score(metric)
    return Finding(
        message,
        study.mask(best.rows[best.hits]) & (run.rank != 1),
        _lead(study, best),
        figures,
        detail=f"The samples are those where only the baseline is right. "
        f"It {BASELINES[best.name].rule}.",
    )
