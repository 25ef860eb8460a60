"""The baselines, which open like runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from llmmob_tui.model.source import Source


class Baseline(NamedTuple):
    rule: str
    uses_target_time: bool


BASELINES = {
    "most-frequent": Baseline("ranks the prompt's places by their number of stays", False),
    "same-time": Baseline(
        "ranks the prompt's places by stays within two hours of the target's time", True
    ),
    "markov": Baseline("ranks the prompt's places by moves out of the prompt's last place", False),
    "learned": Baseline(
        "ranks the prompt's places by gradient boosting, fitted on train and valid", True
    ),
}
SLOW_BASELINE = "learned"


def baseline_depth(cutoffs: Sequence[int]) -> int:
    """A baseline lists ten places, as a top-10 run does, unless a cut-off needs more."""
    return max(10, *cutoffs)


def baselines_of(dataset: Path, prefix: str = "") -> list[Source]:
    return [Source(dataset / name, prefix + name, name) for name in BASELINES]
