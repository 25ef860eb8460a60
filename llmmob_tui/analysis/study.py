"""A run with its dataset, if one is known, and what follows from the two."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from llmmob_tui.analysis.attachment import Attachment, Prompt
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.run import Run
from llmmob_tui.support import progress

KINDS = (
    "hit",
    "ranked-lower",
    "overlooked",
    "not-in-prompt",
    "new-place",
    "not-listed",
    "no-answer",
)


@dataclass(frozen=True, eq=False)
class Study:
    run: Run
    attachment: Attachment | None = None
    dataset_error: str | None = None
    """Why the dataset that was named, or found beside the run, could not be used."""
    _claims: dict[str, Mask] = field(default_factory=dict, repr=False)

    def require_dataset(self, what: str) -> Attachment:
        if self.attachment is None:
            why = f": {self.dataset_error}" if self.dataset_error else "; name it with --data"
            raise LlmmobError(f"{what} needs the dataset{why}")
        return self.attachment

    def prompt(self, row: int) -> Prompt | None:
        return self.attachment.prompt(row) if self.attachment else None

    @cached_property
    def kind(self) -> Ints:
        """Each sample's index in KINDS."""
        run = self.run
        fits = {"no-answer": run.length == 0, "hit": run.rank == 1, "ranked-lower": run.rank > 1}
        if attached := self.attachment:
            fits["overlooked"] = attached.per_row(attached.prompts.truth_in_prompt) == 1
            fits["not-in-prompt"] = attached.per_row(attached.prompts.truth_seen_before) == 1
            fits["new-place"] = attached.agrees
        codes = [np.int8(KINDS.index(kind)) for kind in [*fits, "not-listed"]]
        return np.select(list(fits.values()), codes[:-1], codes[-1])

    def ceiling(self, rows: Ints) -> float | None:
        """The share of samples whose truth was in the prompt, among those with a prompt."""
        if not (attached := self.attachment) or not attached.agrees[rows].any():
            return None
        samples = attached.sample[rows[attached.agrees[rows]]]
        return float(attached.prompts.truth_in_prompt[samples].mean())

    def claims(self) -> dict[str, Mask]:
        """For each kind of unsupported claim, the samples that make one. Reads every reason."""
        from llmmob_tui.analysis.claims import CLAIMS, unsupported_claims

        if not self._claims:
            found = {kind: np.zeros(len(self.run), np.bool_) for kind in CLAIMS}
            reasons = self.run.details.texts["reason"]
            for row in np.flatnonzero(self.attachment.agrees).tolist() if self.attachment else ():
                progress.report("Checking claims", row / len(self.run))
                if (reason := reasons[row]) and (prompt := self.prompt(row)):
                    for claim in unsupported_claims(reason, prompt):
                        found[claim.kind][row] = True
            self._claims.update(found)
        return self._claims
