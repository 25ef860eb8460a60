"""The answer to a query: a table, and what was met on the way to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.output.marks import marking_aliases
from llmmob_tui.output.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """Its table says so if aliases changed the answers."""

    table: Table
    problems: Sequence[Problem] = ()
    failures: Sequence[str] = ()
    """One line for each run that could not be scored at all."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "table", marking_aliases(self.table, self.problems))

    @property
    def complete(self) -> bool:
        return not self.failures and not any(problem.left_out for problem in self.problems)

    def after(self, problems: Sequence[Problem]) -> "Outcome":
        """With problems that were met earlier, such as while looking for runs."""
        return replace(self, problems=[*problems, *self.problems])

    def filtered(self, where: str) -> "Outcome":
        """With a note of the filter, if there was one."""
        return replace(self, table=self.table.with_notes(*[f"Filter: {where}"] * bool(where)))


def require_any(found: Sequence[object], failures: Sequence[str]) -> None:
    if not found:
        raise LlmmobError(
            failures[0] + (f" (and {len(failures) - 1} more)" if failures[1:] else "")
        )
