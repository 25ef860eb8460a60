"""`llmmob compare`."""

from pathlib import Path

from llmmob_tui.cli import console
from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import BY, FORMAT, LIMIT, WHERE, Argument, Command, flag

_WORSE = 3


def _compare(call: Call) -> int:
    from llmmob_tui.queries.comparison import comparison
    from llmmob_tui.queries.slices import needs_details
    from llmmob_tui.settings.metric_names import metrics_named
    from llmmob_tui.workspace.contenders import open_contenders

    given = call.given
    metrics = metrics_named(given.metrics, call.workspace.options.k)
    details = needs_details(given.where, given.by) or given.show == "samples"
    runs, unlisted = open_contenders(call.workspace, [*given.paths, *given.others], details=details)
    judged = comparison(runs, given.where, show=given.show, by=given.by, metrics=metrics)
    status = call.print(judged.outcome.after(unlisted))
    if not (given.fail_if_worse and judged.regressions):
        return status
    for line in judged.regressions:
        console.say(line)
    return _WORSE


COMMANDS = [
    Command(
        "compare",
        _compare,
        "test each run B against the reference A",
        [
            "results/geolife/top10_wot results/geolife/top10",
            "same-time results/geolife",
            "A B --show samples --where change:broken",
            "A B --by weekday",
            "last_week today --fail-if-worse --metrics acc@1,mrr@10",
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
            BY,
            Argument(
                "--metrics", metavar="NAME,...", help="to show and to judge by, as in acc@1,f1"
            ),
            flag(
                "--fail-if-worse",
                f"exit {_WORSE} if the test finds B worse at Acc@1 (or at one of --metrics), "
                "or if B has under 99%% of A's samples",
            ),
            LIMIT,
            FORMAT,
        ],
    )
]
