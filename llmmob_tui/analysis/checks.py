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
from llmmob_tui.model.check_result import CheckResult
from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.samples.sequences import Match
from llmmob_tui.support import progress
from llmmob_tui.support.wording import counted, listed


def of_problems(problems: Iterable[Problem]) -> Iterator[CheckResult]:
    for problem in problems:
        check = "left-out" if problem.left_out else "reading"
        yield CheckResult(check, problem.left_out, 1, problem.cause, problem.file, problem.line)


def _missing(study: Study, attached: Attachment) -> Iterator[CheckResult]:
    run, dataset = study.run, attached.prompts.dataset
    expected = np.bincount(dataset.user[attached.prompts.target])
    ours = dataset.users.translate(run.users)[run.user[~attached.are(Match.ALONE)]]

    def fault(check: str, count: int, what: str, users: Iterable[int] = ()) -> CheckResult:
        names = listed(dataset.users[code] for code in users)
        message = f"{what} of the dataset missing from the run" + f": {names}" * bool(names)
        return CheckResult(check, True, count, message)

    if not run.has_users:
        if (count := len(attached.prompts) - len(ours)) > 0:
            yield fault("missing-samples", count, counted(count, "sample"))
        return
    lacking = expected - np.bincount(ours, minlength=len(expected))
    absent = np.flatnonzero((lacking > 0) & (lacking == expected))
    if len(absent) and not study.is_one_users_file:
        what = f"{counted(len(absent), 'user')} ({counted(int(lacking[absent].sum()), 'sample')})"
        yield fault("missing-users", len(absent), what, absent)
    partial = np.flatnonzero((lacking > 0) & (lacking < expected))
    if count := int(lacking[partial].sum()):
        what = f"{counted(count, 'sample')} of {counted(len(partial), 'user')}"
        yield fault("missing-samples", count, what, partial)


def check_results(study: Study) -> list[CheckResult]:
    """Faults first."""
    run, attached = study.run, study.attachment
    twice = [study.surplus] if study.surplus and study.surplus.left_out else []
    found = list(of_problems([*study.problems, *(p for p in twice if p not in study.problems)]))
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
        found += [*replay_results(study), *_missing(study, attached)]
    found += [*extraction_results(study), *stored_score_results(study)]
    return sorted(found, key=lambda result: not result.is_fault)
