"""Every command and API function, on a real run and on a million rows."""

import sys

from benchmarks import inputs as changes
from benchmarks.measure import api, first, in_turn, print_table, run_once

TAG_SOME = """
import sys
from pathlib import Path
from llmmob_tui.workspace.core import Workspace

workspace = Workspace()
study = workspace.open(workspace.find_one(Path(sys.argv[1])))
for row in range(0, len(study.run), len(study.run) // 200):
    study.review.change(row, tags=["habit"])
"""


def _calls(run, other):
    """Each command, and the API's call for the same answer."""
    alone = ("users", "places", "fields", "check", "explain", "baselines")
    calls = {"`eval`": (first("eval", run), api("evaluate", run))}
    calls |= {f"`{name}`": (first(name, run), api(name, run)) for name in alone}
    return calls | {
        "`eval --ci`": (first("eval", run, "--ci"), None),
        "`misses`, a table of 1,000": (first("misses", run, form="table"), None),
        "`misses`, all": (first("misses", run), api("misses", run)),
        "`misses`, all, as CSV": (first("misses", run, form="csv"), None),
        "`load`": (None, api("load", run)),
        "`notes summary`, 200 tags": (first("notes", "summary", run), api("review_summary", run)),
        "`report`": (first("report", run, form=None), None),
        "`compare`, two runs": (first("compare", run, other), api("compare", run, other)),
        "`overlap`, two runs": (first("overlap", run, other), api("overlap", run, other)),
        "`table`, two runs": (first("table", run, other), None),
    }


def _column(calls, side, rounds):
    commands = {name: both[side] for name, both in calls.items() if both[side]}
    timings = in_turn(commands, rounds, warm_up=False, statuses=(0, 1))
    return {name: timing.text for name, timing in timings.items()}


def commands(inputs):
    columns = {}
    for name, run, other, rounds in (
        ("fsq", inputs.real, inputs.real.with_name("top1"), 3),
        ("1M rows", inputs.large(), inputs.changed(changes.rival), 1),
    ):
        run_once([sys.executable, "-c", TAG_SOME, run])
        run_once(first("eval", other))
        calls = _calls(run, other)
        columns[name], columns[f"{name}, API"] = (_column(calls, side, rounds) for side in (0, 1))
    rows = [[name, *(own.get(name, "") for own in columns.values())] for name in calls]
    print_table("Every command", ["", *columns], rows)
