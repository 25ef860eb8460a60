"""`llmmob table` and `llmmob report`."""

from typing import TYPE_CHECKING

from llmmob_tui.cli import console
from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import (
    FORMAT,
    OUTPUT,
    PATHS,
    WHERE,
    Argument,
    Command,
    count,
    flag,
)

if TYPE_CHECKING:
    from llmmob_tui.workspace.experiment import Design


def _design(call: Call) -> "Design":
    from llmmob_tui.queries.paper import design_of

    names = (argument.names[0].removeprefix("--") for argument in _DESIGN)
    return design_of(call.workspace, **{name: getattr(call.given, name) for name in names})


def _table(call: Call) -> int:
    from llmmob_tui.queries.paper import paper_at

    return call.print(paper_at(call.workspace, call.given.paths, _design(call), call.given.where))


def _report(call: Call) -> int:
    from llmmob_tui.output.html import GENERATOR
    from llmmob_tui.queries.report import report

    page, outcome = report(call.workspace, call.given.paths, _design(call))
    call.save([page], ours=GENERATOR)
    console.say_problems(outcome.problems, outcome.failures)
    return 0 if outcome.complete else 1


_DESIGN = [
    Argument(
        "--rows",
        metavar="FACTOR,...",
        help="runs that differ only in other factors are replicates, and are averaged "
        "(default: what tells the runs of a test set apart)",
    ),
    Argument("--across", metavar="FACTOR,...", help="the groups of columns"),
    Argument("--metrics", metavar="NAME,...", help="as in acc@1,mrr@10,f1 (default: acc)"),
    Argument(
        "--against",
        metavar="FACTOR=VALUE",
        help="add tested differences from these runs, or from a baseline of this name",
    ),
    Argument(
        "--baselines",
        nargs="?",
        const="all",
        metavar="NAME,...",
        help="add the baselines as rows: all, or these",
    ),
    Argument(
        "--mean",
        choices=("samples", "users"),
        default="samples",
        help="what a score is the mean over (default: samples)",
    ),
    flag("--shared", "score the runs of a test set on the samples that they all have"),
    Argument("--digits", type=count, choices=range(13), metavar="N", help="decimals"),
    flag("--percent", "print scores from 0 to 100"),
]
COMMANDS = [
    Command(
        "table",
        _table,
        "lay the runs out by their factors, for a paper",
        [
            "results/ --factors '{dataset}/{prompt}' --rows prompt --across dataset --format latex",
            "results/ --factors '{model}/seed{seed}' --against model=base --percent --digits 1",
            "results/ --metrics acc@1,mrr@10 --baselines --shared",
        ],
        [
            PATHS,
            *_DESIGN,
            WHERE,
            FORMAT,
        ],
    ),
    Command(
        "report",
        _report,
        "write one self-contained HTML page",
        ["results/ -o report.html", "results/ --rows level2 --across level1 --percent -o r.html"],
        [PATHS, *OUTPUT, *_DESIGN],
    ),
]
