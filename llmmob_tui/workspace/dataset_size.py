"""Whether a run can be short of a dataset or exceed it, going by its test file alone."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.reading.discovery import Listing
from llmmob_tui.support.paths import absolute
from llmmob_tui.workspace.core import Workspace

_SLIGHTLY_MORE = 1.1
"""A run that is larger still is not taken for a dataset's that merely lies nearby."""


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

    def may_differ(self, run: Path, samples: int, datasets: Sequence[Listing]) -> bool:
        """Only then is it worth reading a whole dataset, which takes longer than the run."""
        in_path = [part.lower() for part in absolute(run).parts]
        named = [own for own in datasets if os.path.basename(own.path).lower() in in_path]
        if any(self._size(own) == samples for own in named or datasets):
            return False
        meant = datasets if self._workspace.options_at(run).data else named
        return any(
            0 < (size := self._size(own)) != samples
            and (own in meant or samples < _SLIGHTLY_MORE * size)
            for own in datasets
        )
