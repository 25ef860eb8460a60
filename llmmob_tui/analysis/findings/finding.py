"""What a finding is, and the arithmetic that several share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from llmmob_tui.analysis.spellings import is_true_place
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.run import Run

FEWEST_SAMPLES = 10
"""A pattern in fewer samples than this is an anecdote."""
_CLEAR_Z = 3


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


def guesses_a_true_place(study: Study) -> Mask:
    """Whether each first guess is the truth of any sample."""
    return np.append(is_true_place(study), False)[study.run.first]


def cost_of_wasting(study: Study, share: float) -> float:
    """The Acc@1 lost to a share of hopeless first guesses, had they done as well as the run's."""
    hits, tries = np.sum(study.run.rank == 1), guesses_a_true_place(study).sum()
    return float(share * (hits + 1) / (tries + 2))


def sign_z(changes: Floats | Ints) -> Floats:
    """How far each column of independent changes leans above zero, in standard errors."""
    spread = np.sqrt(np.square(changes, dtype=np.float64).sum(axis=0))
    z: Floats = changes.sum(axis=0) / np.maximum(spread, 1e-9)
    return z


def is_clearly_more(more: Mask, fewer: Mask) -> bool:
    """Whether the first holds for more samples than chance explains (McNemar's test)."""
    return bool(sign_z(more.astype(np.int8) - fewer) >= _CLEAR_Z)
