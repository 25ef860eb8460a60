"""The settings that decide how runs are read and scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from llmmob_tui.metrics import DEFAULT_CUTOFFS
from llmmob_tui.model.problems import LlmmobError

MAPPABLE_COLUMNS = ("user", "truth", "prediction", "reason", "sample")
DEFAULT_HISTORY = 40
DEFAULT_CONTEXT = 5
MAX_PROMPT_STAYS = 1000


@dataclass(frozen=True)
class Options:
    cutoffs: tuple[int, ...] = DEFAULT_CUTOFFS
    columns: Mapping[str, str] = field(default_factory=dict)
    data: Path | None = None
    history: int = DEFAULT_HISTORY
    context: int = DEFAULT_CONTEXT
    cache: bool = True

    def __post_init__(self) -> None:
        if not self.cutoffs or min(self.cutoffs) < 1:
            raise LlmmobError("cut-offs are whole numbers from 1, such as 1,5,10")
        object.__setattr__(self, "cutoffs", tuple(sorted(set(self.cutoffs))))
        if unknown := sorted(set(self.columns) - set(MAPPABLE_COLUMNS)):
            known = ", ".join(MAPPABLE_COLUMNS)
            raise LlmmobError(f"cannot map a column to {unknown[0]!r}: choose from {known}")
        if self.data and not self.data.is_dir():
            raise LlmmobError(f"{self.data}: no such folder")
        if self.history < 0 or self.context < 1 or self.history + self.context > MAX_PROMPT_STAYS:
            raise LlmmobError(
                "history is 0 or more stays and context is 1 or more, "
                f"{MAX_PROMPT_STAYS:,} at most together"
            )
