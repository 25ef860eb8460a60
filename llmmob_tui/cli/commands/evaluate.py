"""`llmmob eval`."""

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


def _reads_texts(where: str, by: str | None) -> bool:
    if not (where or by):
        # A cached score needs no array library, and the filters import one.
        return False
    from llmmob_tui.queries.slices import needs_details

    return needs_details(where, by)


def evaluate(call: Call) -> int:
    from llmmob_tui.queries.evaluation import evaluate_runs

    given, workspace = call.given, call.workspace
    sources, unreadable = workspace.find(given.paths, details=_reads_texts(given.where, given.by))
    ranked = given.ci or given.format in ("markdown", "latex")
    outcome = evaluate_runs(
        workspace, sources, where=given.where, by=given.by, intervals=given.ci, ranked=ranked
    )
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
