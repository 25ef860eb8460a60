"""Stretches of a run that answer earlier samples again."""

from collections.abc import Iterator

import numpy as np

from llmmob_tui.analysis.attachment import Attachment
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import CheckResult
from llmmob_tui.model.run import Run
from llmmob_tui.support.wording import quoted

_SHORTEST_REPLAY = 6


def _replayed(truth: Ints, expected: Ints) -> tuple[int, int, int] | None:
    """Start, end and source of a stretch of earlier samples that covers each wrong truth."""
    wrong = np.flatnonzero(truth[: len(expected)] != expected[: len(truth)])
    wrong = np.append(wrong, np.arange(len(expected), len(truth)))
    first, end = int(wrong[0]), int(wrong[-1]) + 1
    for lag in range(first, max(end - len(expected), 1) - 1, -1):
        if (
            truth[first] == expected[first - lag]
            and (truth[first:end] == expected[first - lag : end - lag]).all()
        ):
            from_start = (truth[lag:first] == expected[: first - lag]).all()
            start = lag if from_start else first
            telling = end - start >= _SHORTEST_REPLAY and len(set(truth[start:end].tolist())) > 1
            return (start, end, start - lag) if telling else None
    return None


def replays(run: Run, attached: Attachment) -> Iterator[CheckResult]:
    """A restarted job may answer a user's first samples again, in place of later ones."""
    prompts = attached.prompts
    dataset_user = prompts.dataset.user[prompts.target]
    order = np.argsort(run.user, kind="stable")
    edges = run.user[order].searchsorted(np.arange(len(run.users) + 1))
    for user in np.unique(run.user[~attached.agrees]).tolist():
        rows = order[edges[user] : edges[user + 1]]
        if attached.sample[rows[0]] < 0 or run.position[rows[-1]] != len(rows) - 1:
            continue
        first = attached.sample[rows[0]]
        last = dataset_user.searchsorted(dataset_user[first], "right")
        expected = prompts.dataset.place[prompts.target[first:last]]
        if replay := _replayed(attached.place_in_dataset[run.truth[rows]], expected):
            start, end, source = replay
            what = (
                f"samples {source}–{source + end - start - 1}"
                if source
                else f"first {end - start} samples"
            )
            message = (
                f"positions {start}–{end - 1} of user {run.users[user]} replay the user's {what}"
            )
            where = f"user:{quoted(run.users[user])} position:{start}..{end - 1}"
            yield CheckResult(
                "replay", True, end - start, message, *run.location(rows[start]), where
            )
