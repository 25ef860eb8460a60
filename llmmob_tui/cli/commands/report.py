"""`llmmob report`."""

from llmmob_tui.cli import console
from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import (
    OUTPUT,
    PATHS,
    Command,
)


def _report(call: Call) -> int:
    from llmmob_tui.output.html import GENERATOR
    from llmmob_tui.queries.report import report

    page, outcome = report(call.workspace, call.given.paths)
    call.save([page], ours=GENERATOR)
    console.say_problems(outcome.problems, outcome.failures)
    return 0 if outcome.complete else 1


COMMANDS = [
    Command(
        "report",
        _report,
        "write one self-contained HTML page",
        ["results/ -o report.html"],
        [PATHS, *OUTPUT],
    )
]
