"""`truth-always-offered`: the candidates were chosen with knowledge of the truth."""

import numpy as np

from llmmob_tui.analysis.findings.finding import FEWEST_SAMPLES, Finding, accuracy
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.keys import distinct_of


def find(study: Study) -> Finding | None:
    run, offered = study.run, study.context and study.context.offered
    if not offered:
        return None
    samples = offered.lengths > 0
    if samples.sum() < FEWEST_SAMPLES or not offered.rank_of(run.truth)[samples].all():
        return None
    sizes = offered.lengths[samples]
    # Offering every place there is gives nothing away.
    if sizes.min() >= len(distinct_of(offered.items)):
        return None
    size, chance = round(float(sizes.mean())), float(np.mean(1 / sizes))
    return Finding(
        f"Every list of {'about ' * bool(np.ptp(sizes))}{size:,} candidates holds the truth, "
        "so these scores are not comparable with open ranking.",
        samples,
        # Any of these hits may be owed to the list.
        accuracy(run, samples) * float(samples.mean()),
        {"share": 1.0, "candidates": float(sizes.mean()), "acc@1_by_chance": chance},
        detail=f"A candidate picked at random scores Acc@1 {chance:.3f}.",
    )
