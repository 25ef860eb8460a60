"""The baselines, which open like runs. A new one is an entry here and its ranking function."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from llmmob_tui.model.source import Source

Ingredient = Literal["users", "stays", "times", "dataset"]


class Baseline(NamedTuple):
    ranker: str
    """`module:function` under `analysis`, named so that listing baselines imports no NumPy."""
    rule: str
    needs: tuple[Ingredient, ...]
    slow: bool = False
    """It takes seconds, so it comes last and its ranking is kept on disk."""

    @property
    def uses_target_time(self) -> bool:
        return "times" in self.needs


BASELINES = {
    "most-frequent": Baseline(
        "baselines:most_frequent", "ranks the prompt's places by their number of stays", ("stays",)
    ),
    "same-time": Baseline(
        "baselines:same_time",
        "ranks the prompt's places by stays within two hours of the target's time",
        ("stays", "times"),
    ),
    "markov": Baseline(
        "baselines:markov",
        "ranks the prompt's places by moves out of the prompt's last place",
        ("stays",),
    ),
    "popular": Baseline(
        "crowd:popular",
        "ranks places by how often other users go there, and how often they return to a place",
        ("users",),
    ),
    "transitions": Baseline(
        "crowd:transitions",
        "ranks places by other users' moves out of the last place, and how often they return",
        ("stays", "users"),
    ),
    "learned": Baseline(
        "learned:learned",
        "ranks the prompt's places by a small neural network, fitted on train and valid",
        ("dataset", "times"),
        slow=True,
    ),
}


def is_slow(source: Source) -> bool:
    return source.baseline is not None and BASELINES[source.baseline].slow


def baseline_depth(cutoffs: Sequence[int]) -> int:
    """A baseline lists ten places, as a top-10 run does, unless a cut-off needs more."""
    return max(10, *cutoffs)


def baselines_of(folder: Path, prefix: str = "") -> list[Source]:
    """Those of a dataset or of a run."""
    return [Source(folder / name, prefix + name, name) for name in BASELINES]
