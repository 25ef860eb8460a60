"""A run in a few numbers: enough to print its scores at any cut-off, and small enough to cache."""

from dataclasses import asdict, dataclass
from typing import Any

from llmmob_tui.metrics import Tally
from llmmob_tui.model.problems import Problem

Interval = tuple[float, float]
FEWEST_USERS = 10
"""With fewer, an interval over resampled users is falsely tight, and none is given."""


@dataclass(frozen=True)
class Summary:
    tally: Tally
    users: int
    unanswered: int
    depth: int
    problems: tuple[Problem, ...]

    @property
    def complete(self) -> bool:
        return not any(problem.left_out for problem in self.problems)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Summary":
        counts = {int(rank): count for rank, count in stored["tally"]["rank_counts"].items()}
        tally = Tally(counts, stored["tally"]["f1"])
        problems = tuple(Problem(**problem) for problem in stored["problems"])
        return cls(tally, stored["users"], stored["unanswered"], stored["depth"], problems)
