"""Finds files that only repeat other files of the run, such as `all.csv` beside `01.csv`."""

import re
from os.path import basename

import numpy as np

from llmmob_tui.errors import Problem
from llmmob_tui.reading.files import split_name
from llmmob_tui.run import Run

_DERIVED_NAME = re.compile(
    r"(?<![a-z])(all|merged|combined|summary|final|backup|bak|old|copy|checkpoint|ckpt|partial)"
    r"(?![a-z])",
    re.IGNORECASE,
)
# Fewer rows than this can be alike by chance.
_FEWEST_TELLING_ROWS = 5


def _answers_by_file(run: Run) -> list[dict[int, bytes]] | None:
    """For each file, what it says about each of its users. None if no two files share a user."""
    starts = np.append(True, run.user[1:] != run.user[:-1])
    starts[run.file_offsets[:-1]] = True
    rows = np.flatnonzero(starts)
    file, a_file_of_user = run.file_of(rows), np.empty(len(run.users), np.int64)
    a_file_of_user[run.user[rows]] = file
    if (a_file_of_user[run.user[rows]] == file).all():
        return None
    answers = np.column_stack([run.truth, run.first, run.rank, run.length])
    by_file = []
    for start, stop in zip(run.file_offsets[:-1], run.file_offsets[1:], strict=True):
        order = start + np.argsort(run.user[start:stop], kind="stable")
        users, edges = np.unique(run.user[order], return_index=True)
        data, cuts = answers[order].tobytes(), [*(edges * answers[0].nbytes).tolist(), None]
        by_file.append({user: data[cuts[i] : cuts[i + 1]] for i, user in enumerate(users.tolist())})
    return by_file


def find_repeated_files(run: Run) -> tuple[set[str], list[Problem]]:
    """The files to leave out so that each sample counts once, and a remark on each repeat."""
    sizes = np.diff(run.file_offsets).tolist()
    by_file = _answers_by_file(run) if 1 < len(run.files) < len(run) else None
    if by_file is None:
        return set(), []
    holders: dict[int, list[int]] = {}
    for index, answers in enumerate(by_file):
        for user in answers:
            holders.setdefault(user, []).append(index)
    derived = [bool(_DERIVED_NAME.search(split_name(basename(path))[0])) for path in run.files]
    repeats: set[int] = set()
    dropped, remarks = set(), []

    def sources(index: int) -> set[int] | None:
        found = set()
        for user, answers in by_file[index].items():
            others = [i for i in holders[user] if i != index and i not in repeats]
            whole = next((i for i in others if by_file[i][user].startswith(answers)), None)
            if whole is not None:
                found.add(whole)
            elif b"".join(by_file[i][user] for i in others).startswith(answers):
                found.update(others)
            else:
                return None
        return found

    # A merged file repeats the others and they repeat it, so it has to be judged first.
    suspects = sorted(range(len(sizes)), key=lambda i: (not derived[i], -len(by_file[i]), -i))
    for index in suspects:
        if not derived[index] and sizes[index] < _FEWEST_TELLING_ROWS and len(by_file[index]) < 2:
            continue
        if not (found := sources(index)):
            continue
        repeats.add(index)
        path, first = run.files[index], basename(run.files[min(found)])
        cause = f"repeats the rows of {first}" + (" and other files" if len(found) > 1 else "")
        merged = len(found) > 1 and all(len(by_file[i]) < len(by_file[index]) for i in found)
        if derived[index] or merged:
            dropped.add(path)
            remarks.append(Problem(path, None, f"{cause}; they are counted once", left_out=False))
        elif sizes[index] >= _FEWEST_TELLING_ROWS:
            remarks.append(Problem(path, None, f"{cause}; both are counted", left_out=False))
    return dropped, remarks
