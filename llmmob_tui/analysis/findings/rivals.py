"""The quick baselines, on the samples that they share with the run."""

from dataclasses import dataclass

import numpy as np

from llmmob_tui.analysis.pairing import pair
from llmmob_tui.analysis.study import Study, per_study
from llmmob_tui.model.baselines import BASELINES
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.run import Run


@dataclass(frozen=True, eq=False)
class Rival:
    name: str
    run: Run
    own_rows: Ints
    rows: Ints
    """The same samples in the run that is explained."""

    @property
    def hits(self) -> Mask:
        hits: Mask = self.run.rank[self.own_rows] == 1
        return hits

    @property
    def uses_target_time(self) -> bool:
        return BASELINES[self.name].uses_target_time


@per_study
def rivals_of(study: Study) -> list[Rival]:
    """The highest Acc@1 first."""
    found = []
    for baseline in study.baseline_studies():
        pairing = pair(baseline.run, study.run)
        if len(pairing.b_rows) and pairing.remnant(baseline.run, study.run).speaks():
            name = str(baseline.source.baseline)
            found.append(Rival(name, baseline.run, pairing.a_rows, pairing.b_rows))
    return sorted(found, key=lambda rival: -np.mean(rival.hits))
