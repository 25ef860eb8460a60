"""`llmmob PATH`, and the cache behind it."""

import sys
from pathlib import Path

from llmmob_tui.cli import console
from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import (
    Argument,
    Command,
)
from llmmob_tui.cli.commands.evaluate import evaluate
from llmmob_tui.cli.tuning import tune_for_the_app
from llmmob_tui.output.formats import FORMATS
from llmmob_tui.support.wording import counted


def _app(call: Call) -> int:
    given = call.given
    given.paths = [given.path]
    if given.format or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        vars(given).update(where="", by=None, ci=False)
        return evaluate(call)
    call.workspace.require(given.path)
    call.progress_line.close()
    tune_for_the_app()
    from llmmob_tui.tui.app import run_app

    return run_app(call.workspace, given.path)


def _cache(call: Call) -> int:
    from llmmob_tui.workspace.core import Workspace

    folder, entries, size = Workspace.cache_state(clear=call.given.action == "clear")
    console.write([f"{folder}: {counted(entries, 'entry', 'entries')}, {size / 1e6:.1f} MB\n"])
    return 0


COMMANDS = [
    Command(
        "app",
        _app,
        "open the app, as `llmmob PATH` does; without a terminal, print the scores",
        ["results/"],
        [
            Argument(
                "path", nargs="?", type=Path, default=Path(), metavar="PATH", help="default: here"
            ),
            Argument(
                "--format", choices=FORMATS, help="print the scores instead of opening the app"
            ),
        ],
    ),
    Command(
        "cache",
        _cache,
        "show or clear the cache",
        ["", "clear"],
        [Argument("action", nargs="?", choices=("show", "clear"), default="show")],
        reads_runs=False,
    ),
]
