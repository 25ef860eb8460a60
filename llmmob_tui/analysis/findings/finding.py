"""What a finding is, and the arithmetic that several share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from llmmob_tui.analysis.scores import tally
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Mask
from llmmob_tui.model.run import Run

FEWEST_SAMPLES = 10
"""A pattern in fewer samples than this is an anecdote."""


@dataclass(frozen=True, eq=False)
class Finding:
    message: str
    """One or two sentences, short enough for two lines of a narrow terminal."""
    samples: Mask
    effect: float
    """Roughly how much Acc@1 is at stake. It orders the findings."""
    figures: Mapping[str, Any]
    filter: str = ""
    """Selects exactly `samples`. The registry fills in `finding:NAME` where no plainer one does."""
    detail: str = ""
    """What did not fit in the message."""
    name: str = ""

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.samples))


def percent(share: float) -> str:
    return f"{share:.1%}"


def accuracy(run: Run, samples: Mask | None = None) -> float:
    """Acc@1. `samples` is not empty."""
    return float(np.mean((run.rank if samples is None else run.rank[samples]) == 1))


def scores_of(study: Study, samples: Mask, suffix: str) -> dict[str, float]:
    scores = tally(study.run, np.flatnonzero(samples)).scores(study.shown_metrics)
    return {f"{name}_{suffix}": score for name, score in scores.items()}


def guesses_a_true_place(run: Run) -> Mask:
    """Whether each first guess is the truth of any sample."""
    return np.append(np.bincount(run.truth, minlength=len(run.places)) > 0, False)[run.first]


def cost_of_wasting(run: Run, share: float) -> float:
    """The Acc@1 lost to a share of hopeless first guesses, had they done as well as the run's."""
    hits, tries = np.count_nonzero(run.rank == 1), np.count_nonzero(guesses_a_true_place(run))
    return float(share * (hits + 1) / (tries + 2))
