"""Faults and remarks about a run's files and about the experiment."""

from collections.abc import Iterable, Iterator

import numpy as np

from llmmob_tui.analysis.attachment import Attachment
from llmmob_tui.analysis.extraction import extraction_results
from llmmob_tui.analysis.flags import FLAGS, flagged
from llmmob_tui.analysis.replays import replay_results, replayed
from llmmob_tui.analysis.scores import usual_length
from llmmob_tui.analysis.stored_scores import stored_score_results
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.problems import CheckResult, Problem
from llmmob_tui.model.run import Run
from llmmob_tui.reading.samples.matching import Match
from llmmob_tui.support import progress
from llmmob_tui.support.wording import counted, listed


def of_problems(problems: Iterable[Problem]) -> Iterator[CheckResult]:
    for problem in problems:
        check = "left-out" if problem.left_out else "reading"
        yield CheckResult(check, problem.left_out, 1, problem.cause, problem.file, problem.line)


def _missing(run: Run, attached: Attachment) -> Iterator[CheckResult]:
    dataset = attached.prompts.dataset
    user = dataset.user[attached.prompts.target]
    expected = np.bincount(user)
    ours = dataset.users.translate(run.users)[run.user[~attached.are(Match.ALONE)]]
    if not run.has_users:
        if (count := len(user) - len(ours)) > 0:
            message = f"{counted(count, 'sample')} of the dataset missing from the run"
            yield CheckResult("missing-samples", True, count, message)
        return
    present = np.bincount(ours, minlength=len(expected))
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


def check_results(study: Study) -> list[CheckResult]:
    """Faults first."""
    run, attached = study.run, study.attachment
    found = list(of_problems(study.problems))
    for done, (name, flag) in enumerate(FLAGS.items()):
        progress.report("Checking", done / len(FLAGS))
        rows = np.flatnonzero(flagged(study, name))
        # With a dataset, each replay has a line of its own.
        if len(rows) and not (attached and flag.find is replayed):
            message = (
                f"{counted(len(rows), 'sample')} {flag.meaning.format(usual=usual_length(run))}"
            )
            location = run.location(rows[0])
            found.append(
                CheckResult(name, flag.is_fault, len(rows), message, *location, f"is:{name}")
            )
    if attached:
        missing = (
            m
            for m in _missing(run, attached)
            if m.check != "missing-users" or not study.is_one_users_file
        )
        found += [*replay_results(study), *missing]
    found += [*extraction_results(study), *stored_score_results(study)]
    return sorted(found, key=lambda finding: not finding.is_fault)
