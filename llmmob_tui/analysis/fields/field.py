"""What a field is: a value for each sample, and what it takes to compute that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from llmmob_tui.analysis.study import Study
from llmmob_tui.model.values import Values


class Need(NamedTuple):
    lacking: Callable[[Study], str | None] = lambda study: None
    """What is missing and how to supply it, to follow the word "needs"; None if nothing is."""
    details: bool = True
    """Whether the run has to be read with its lists, texts and other columns."""


DETAILS = Need()


@dataclass(frozen=True)
class Field:
    name: str
    type: type[Values]
    help: str
    compute: Callable[[Study], Values]
    needs: tuple[Need, ...] = ()
    column: str | None = None
    """Its name in exports and DataFrames, if they hold it."""
    version: Callable[[Study], object] = lambda study: None
    """Gives another object whenever the values may have changed though the run has not."""
    is_circumstance: bool = False
    """Whether it is known without the answer and the truth, so that it may explain a miss."""

    def lacking(self, study: Study) -> str | None:
        return next(filter(None, (need.lacking(study) for need in self.needs)), None)

    def of(self, study: Study) -> Values:
        return study.cached(self, lambda: self.compute(study), self.version(study))
