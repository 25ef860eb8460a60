"""Rows of a run that its dataset has no samples for."""

import numpy as np

from llmmob_tui.analysis.attachment import Attachment, in_shared_codes
from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model.columnar import occurrence
from llmmob_tui.model.keys import codes_of
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Run
from llmmob_tui.reading.samples.matching import Match
from llmmob_tui.support.wording import counted

_REPEATS_A_STRANGER = 100
"""Further samples would also bring places at which the dataset never has their user."""


def surplus(run: Run, prompts: Prompts, attached: Attachment | None) -> Problem | None:
    """A user who is at a place more often than in the dataset proves that samples count twice.

    That needs no order, so it holds for pooled runs too, which may not attach. A row in another
    sample's place is scored as given, and left to `check`.
    """
    if attached and not attached.are(Match.ALONE).any():
        return None
    theirs, ours = in_shared_codes(run, prompts)
    visit = codes_of(np.r_[theirs.user, ours.user], np.r_[theirs.truth, ours.truth])
    room = np.bincount(visit[: len(prompts)], minlength=visit.max() + 1)
    rows = np.flatnonzero(~attached.are(Match.DIFFERS)) if attached else np.arange(len(run))
    visit = visit[len(prompts) :][rows]
    extra, strangers = rows[occurrence(visit) >= room[visit]], rows[room[visit] == 0]
    dataset = prompts.dataset.path
    if (attached or run.has_users) and len(extra) > _REPEATS_A_STRANGER * len(strangers):
        cause = (
            f"samples are scored twice: {counted(len(extra), 'row')} more than {dataset} has of "
            "the same user and true place. If the files are runs of their own, write alike_files "
            '= "runs" in llmmob.toml; if a job stepped back, `llmmob check` finds the rows'
        )
        alone = np.flatnonzero(attached.are(Match.ALONE)) if attached else extra
        return Problem(*run.location(int(alone[0])), cause)
    if attached and len(strangers):
        cause = f"{counted(len(extra), 'row')} scored that {dataset} has no samples for"
        return Problem(*run.location(int(strangers[0])), cause, left_out=False)
    return None
