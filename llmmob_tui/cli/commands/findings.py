"""`llmmob explain`."""

from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import FORMAT, RUN, Command


def _explain(call: Call) -> int:
    from llmmob_tui.queries.findings import explain

    return call.print(explain(call.open()))


COMMANDS = [
    Command(
        "explain",
        _explain,
        "say why a run misses, and what its score hides",
        ["results/geolife/top10", "results/geolife/top10 --format json"],
        [RUN, FORMAT],
    )
]
