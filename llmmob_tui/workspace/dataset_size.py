"""Whether a run can be short of a dataset, going by that dataset's test file alone."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.reading.discovery import Listing
from llmmob_tui.workspace.core import Workspace


class DatasetSizes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, int] = {}

    def _size(self, dataset: Listing) -> int:
        """0 for one that cannot be read, since no run is attached to that."""

        def compute() -> int:
            from llmmob_tui.reading.csv.stays import count_test_samples

            with suppress(LlmmobError):
                return count_test_samples(dataset.files)
            return 0

        if dataset.path not in self._known:
            self._known[dataset.path] = self._workspace.cached("samples", [dataset], compute)
        return self._known[dataset.path]

    def may_be_short(self, run: Path, samples: int, datasets: Sequence[Listing]) -> bool:
        """Only then is it worth reading a whole dataset, which takes longer than the run."""
        in_path = Path(os.path.abspath(run).lower()).parts
        named = (own for own in datasets if os.path.basename(own.path).lower() in in_path)
        if any(self._size(own) == samples for own in named):
            return False
        return any(self._size(own) > samples for own in datasets)
