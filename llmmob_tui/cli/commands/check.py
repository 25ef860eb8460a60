"""`llmmob check`."""

from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import (
    FORMAT,
    PATHS,
    Command,
)


def _check(call: Call) -> int:
    from llmmob_tui.queries.check import check

    outcome, has_fault = check(call.workspace, call.given.paths)
    call.print(outcome)
    return int(has_fault)


COMMANDS = [
    Command(
        "check",
        _check,
        "find faults in the files and in the experiment",
        ["results/"],
        [PATHS, FORMAT],
    )
]
