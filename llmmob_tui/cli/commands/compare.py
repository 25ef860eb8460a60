"""`llmmob compare`."""

from pathlib import Path

from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import (
    FORMAT,
    LIMIT,
    WHERE,
    Argument,
    Command,
)


def _compare(call: Call) -> int:
    from llmmob_tui.queries.comparison import comparison
    from llmmob_tui.queries.slices import needs_details
    from llmmob_tui.workspace.paired_runs import open_for_comparison

    given = call.given
    details = needs_details(given.where) or given.show == "samples"
    runs = open_for_comparison(call.workspace, [*given.paths, *given.others], details=details)
    return call.print(comparison(runs, given.where, given.show))


COMMANDS = [
    Command(
        "compare",
        _compare,
        "test each run B against the reference A",
        [
            "results/geolife/top10_wot results/geolife/top10",
            "same-time results/geolife",
            "A B --show samples --where change:broken",
        ],
        [
            Argument(
                "paths",
                nargs=1,
                type=Path,
                metavar="A",
                help="the reference: a run, or a baseline's name",
            ),
            Argument(
                "others", nargs="+", type=Path, metavar="B", help="a run, or a folder above runs"
            ),
            Argument(
                "--show",
                choices=("metrics", "users", "samples"),
                default="metrics",
                help="what to list (default: metrics)",
            ),
            WHERE,
            LIMIT,
            FORMAT,
        ],
    )
]
