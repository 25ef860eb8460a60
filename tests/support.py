import csv
import io
import json
import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from llmmob_tui.workspace.core import Workspace

PROJECT = Path(__file__).parents[1]
SAMPLES = PROJECT / "sample_results"
RUNS = SAMPLES / "results" / "synthetic"
DATASET = SAMPLES / "data" / "synthetic"
SHARED = Path(os.environ.get("LLMMOB_REFERENCE_DATA", PROJECT.parent / "shared" / "data"))
HEADER = "user_id,ground_truth,prediction,reason\n"
COMMAND = [sys.executable, "-m", "llmmob_tui"]


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def csv_text(rows, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return header + text.getvalue()


def write_run(folder, rows):
    """One file for each user, from (user, truth, prediction, reason)."""
    for user in dict.fromkeys(row[0] for row in rows):
        write(folder / f"{user:02d}.csv", csv_text(row for row in rows if row[0] == user))
    return folder


def open_run(path, **options):
    workspace = Workspace(Path(path), **options)
    return workspace.open(workspace.find_one(Path(path)))


def answers(run):
    """Each sample as (user, truth, prediction)."""
    columns = run.users.labels(run.user), run.places.labels(run.truth)
    return list(zip(*columns, run.predictions(np.arange(len(run))), strict=True))


def reasons(run):
    return run.details.texts["reason"].texts(np.arange(len(run)))


def left_out(run):
    return [(p.line, p.cause) for p in run.problems if p.left_out]


def let_clock_tick():
    """Files that changed within the last tick of the clock are never cached."""
    time.sleep(0.05)
