"""The result of a review."""

from typing import Unpack

import pandas as pd

from llmmob_tui.api.common import RunLike, Settings, answer, open_one, workspace_for
from llmmob_tui.queries.one_run import about
from llmmob_tui.tables.review import agreement_table, summary_table


def review_summary(
    run: RunLike, *, where: str = "", wrong_at: int | None = None, **settings: Unpack[Settings]
) -> pd.DataFrame:
    """The share of each tag among the samples that one person reviewed.

    Args:
        run: One run, or a DataFrame.
        where: Only reviewed samples that match count.
        wrong_at: Only misses at this cut-off count. By default 1 with a draw in `where`, else 0.
        **settings: See `Settings`. `reviewer` says whose review; without one of theirs, the
            largest is taken.

    Returns:
        One row a tag, and one for "(none fits)": `tag`, `samples`, `reviewed` (the denominator),
        `share`, `interval_low` and `interval_high` (Wilson's, 95%), `random_draw`, `draw` (its
        filter), `reviewer`, `meaning`, `complete` and the `filter` that selects its samples.
    """
    study = open_one(workspace_for(run, settings), run)
    return answer(about(study, summary_table(study, where, wrong_at), where))


def review_agreement(
    run: RunLike, *, where: str = "", wrong_at: int | None = None, **settings: Unpack[Settings]
) -> pd.DataFrame:
    """Cohen's κ for each tag, with the arguments of `review_summary`.

    κ = (observed − chance agreement) / (1 − chance agreement), on whether the tag was given, over
    the samples that both reviewers judged. It is NaN if both gave it never, or always.

    Returns:
        One row for each pair of reviewers and each tag: `reviewer_a`, `reviewer_b`, `tag`,
        `samples`, `both`, `only_a`, `only_b`, `agreement`, `kappa` and `complete`.
    """
    study = open_one(workspace_for(run, settings), run)
    return answer(about(study, agreement_table(study, where, wrong_at), where))
