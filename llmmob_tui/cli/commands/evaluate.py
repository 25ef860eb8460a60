"""`llmmob eval`."""

from functools import partial

from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import (
    BY,
    CI,
    FORMAT,
    LIMIT,
    PATHS,
    WHERE,
    Command,
)


def evaluate(call: Call) -> int:
    given, workspace = call.given, call.workspace
    sources, unreadable = workspace.find(given.paths)
    if given.where or given.by:
        from llmmob_tui.queries.slices import evaluate_slices, needs_details

        details = needs_details(given.where, given.by)
        openers = [partial(workspace.open, source, details=details) for source in sources]
        outcome = evaluate_slices(
            openers, workspace.options.k, where=given.where, by=given.by, intervals=given.ci
        )
    else:
        from llmmob_tui.queries.evaluation import evaluate_whole

        ranked = given.ci or given.format in ("markdown", "latex")
        outcome = evaluate_whole(workspace, sources, intervals=given.ci, ranked=ranked)
    return call.print(outcome.after(unreadable))


COMMANDS = [
    Command(
        "eval",
        evaluate,
        "score each run",
        [
            "results/",
            "results/geolife/top10 --k 1,3,5 --ci",
            "results/geolife/top10 --by weekday,kind",
            "results/ --format latex",
        ],
        [PATHS, WHERE, BY, CI, LIMIT, FORMAT],
    )
]
