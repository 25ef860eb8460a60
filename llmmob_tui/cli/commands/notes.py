"""`llmmob notes`."""

from pathlib import Path

from llmmob_tui.cli import console
from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import (
    OUTPUT,
    Argument,
    Command,
)
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.support.wording import counted


def _notes(call: Call) -> int:
    from llmmob_tui.review.exchange import export_marks, import_marks
    from llmmob_tui.review.store import Store

    given = call.given
    if given.action == "export":
        given.output = given.output or given.file
        call.save([export_marks(Store())])
    elif isinstance(given.file, Path):
        console.say(f"imported {counted(import_marks(Store(), given.file), 'reviewed sample')}")
    else:
        raise LlmmobError("name the file to import (see llmmob notes --help)")
    return 0


COMMANDS = [
    Command(
        "notes",
        _notes,
        "export or import your tags and notes",
        ["export -o notes.json", "import notes.json"],
        [
            Argument("action", choices=("export", "import")),
            Argument("file", nargs="?", type=Path, metavar="FILE", help="the file to import"),
            *OUTPUT,
        ],
        reads_runs=False,
    )
]
