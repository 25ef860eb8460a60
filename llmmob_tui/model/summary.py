"""A run in a few numbers: enough to print its scores at any cut-off, and small enough to cache."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from llmmob_tui.metrics import Tally
from llmmob_tui.model.problems import Problem

Interval = tuple[float, float]
FEWEST_USERS = 10
"""With fewer, an interval over resampled users is falsely tight, and none is given."""


class Summary(NamedTuple):
    tally: Tally
    users: int
    """0 where the files name none."""
    unanswered: int
    depth: int
    """The length of list that the cut-offs follow."""
    problems: tuple[Problem, ...]
    metadata: Mapping[str, str]

    @property
    def complete(self) -> bool:
        return not any(problem.left_out for problem in self.problems)

    @property
    def accuracy_answered(self) -> float | None:
        """Acc@1 without the unanswered samples, as some papers give it, if only some are."""
        answered = self.tally.samples - self.unanswered
        return self.tally.rank_counts.get(1, 0) / answered if answered and self.unanswered else None

    def to_json(self) -> dict[str, Any]:
        return self._asdict()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Summary":
        counts, *rest = stored["tally"]
        tally = Tally({int(rank): count for rank, count in counts.items()}, *rest)
        problems = tuple(map(Problem._make, stored["problems"]))
        values: dict[str, Any] = stored | {"tally": tally, "problems": problems}
        return cls(**values)
