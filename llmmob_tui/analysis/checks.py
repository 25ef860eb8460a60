"""Faults and remarks about a run's files and about the experiment."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from llmmob_tui.analysis.attachment import Attachment
from llmmob_tui.analysis.flags import FLAGS, flagged, usual_length
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Run
from llmmob_tui.support import progress
from llmmob_tui.support.wording import counted, listed, quoted

_SHORTEST_REPLAY = 6


@dataclass(frozen=True)
class CheckResult:
    check: str
    is_fault: bool
    count: int
    message: str
    file: str | None = None
    line: int | None = None
    """Of the first case."""
    filter: str | None = None
    """Selects the samples, where they are in the run."""


def of_problems(problems: Iterable[Problem]) -> Iterator[CheckResult]:
    for problem in problems:
        check = "left-out" if problem.left_out else "reading"
        yield CheckResult(check, problem.left_out, 1, problem.cause, problem.file, problem.line)


def _missing(attached: Attachment) -> Iterator[CheckResult]:
    dataset = attached.prompts.dataset
    user = dataset.user[attached.prompts.target]
    expected = np.bincount(user)
    present = np.bincount(user[attached.sample[attached.sample >= 0]], minlength=len(expected))
    absent, partial = (expected > 0) & (present == 0), (present > 0) & (present < expected)
    for check, users in (("missing-users", absent), ("missing-samples", partial)):
        if users.any():
            samples = int((expected - present)[users].sum())
            names = listed(dataset.users[code] for code in np.flatnonzero(users))
            whom = counted(int(users.sum()), "user")
            what = (
                f"{whom} ({counted(samples, 'sample')})"
                if users is absent
                else (f"{counted(samples, 'sample')} of {whom}")
            )
            count = int(users.sum()) if users is absent else samples
            yield CheckResult(
                check, True, count, f"{what} of the dataset missing from the run: {names}"
            )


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


def _replays(run: Run, attached: Attachment) -> Iterator[CheckResult]:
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


def findings(study: Study, problems: Iterable[Problem]) -> list[CheckResult]:
    """Faults first."""
    run = study.run
    found = list(of_problems(problems))
    for done, (name, flag) in enumerate(FLAGS.items()):
        progress.report("Checking", done / len(FLAGS))
        rows = np.flatnonzero(flagged(study, name))
        if len(rows):
            message = (
                f"{counted(len(rows), 'sample')} {flag.meaning.format(usual=usual_length(run))}"
            )
            location = run.location(rows[0])
            found.append(
                CheckResult(name, flag.is_fault, len(rows), message, *location, f"is:{name}")
            )
    if study.attachment:
        found += [*_replays(run, study.attachment), *_missing(study.attachment)]
    return sorted(found, key=lambda finding: not finding.is_fault)
