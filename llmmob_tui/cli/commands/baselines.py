"""`llmmob baselines`."""

from pathlib import Path

from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import (
    CI,
    FORMAT,
    Argument,
    Command,
)


def _baselines(call: Call) -> int:
    from llmmob_tui.queries.baselines import baselines

    return call.print(baselines(call.workspace, call.given.paths[0], intervals=call.given.ci))


_PATH = Argument(
    "paths",
    nargs=1,
    type=Path,
    metavar="RUN_OR_DATASET",
    help="a run, or a folder with NAME_train.csv, _valid.csv and _test.csv",
)

COMMANDS = [
    Command(
        "baselines",
        _baselines,
        "score the baselines beside a run, or on a dataset",
        ["results/geolife/top10", "data/geolife"],
        [_PATH, CI, FORMAT],
    )
]
