"""`llmmob compare` and `llmmob overlap`."""

from pathlib import Path

from llmmob_tui.cli import console
from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import BY, FORMAT, LIMIT, WHERE, Argument, Command, count, flag

_WORSE = 3


def _compare(call: Call) -> int:
    from llmmob_tui.queries.comparison import comparison
    from llmmob_tui.settings.metric_names import metrics_named

    given, workspace = call.given, call.workspace
    runs, metrics = [*given.paths, *given.others], metrics_named(given.metrics, workspace.options.k)
    outcome, regressions = comparison(
        workspace, runs, given.where, show=given.show, by=given.by, metrics=metrics
    )
    status = call.print(outcome)
    if not (given.fail_if_worse and regressions):
        return status
    for line in regressions:
        console.say(line)
    return _WORSE


def _overlap(call: Call) -> int:
    from llmmob_tui.queries.overlap import overlap_of

    given, listed = call.given, call.given.show == "samples"
    outcome = overlap_of(
        call.workspace, given.paths, given.where, within=given.right_at, list_samples=listed
    )
    return call.print(outcome)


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
                "on any drop with fewer than 6 users (too few to test), if B has under 99%% of "
                "A's samples, or if over 10%% of those to compare cannot be paired",
            ),
            LIMIT,
            FORMAT,
        ],
    ),
    Command(
        "overlap",
        _overlap,
        "count the samples for each set of runs that got them right",
        ["results/geolife", "A B C markov --right-at 5", "A B C --show samples --where right:none"],
        [
            Argument(
                "paths",
                nargs="+",
                type=Path,
                metavar="RUN",
                help="a run, a folder above runs, or a baseline's name; filters read the first",
            ),
            Argument(
                "--right-at",
                type=count,
                default=1,
                metavar="K",
                help="right means within the first K guesses (default: 1)",
            ),
            Argument(
                "--show",
                choices=("counts", "samples"),
                default="counts",
                help="what to list (default: counts)",
            ),
            WHERE,
            LIMIT,
            FORMAT,
        ],
    ),
]
