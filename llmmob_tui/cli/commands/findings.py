"""`llmmob explain`."""

from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import FORMAT, RUN, Command


def _explain(call: Call) -> int:
    from llmmob_tui.queries.one_run import about
    from llmmob_tui.tables.findings import findings_table

    study = call.open()
    return call.print(about(study, findings_table(study)))


COMMANDS = [
    Command(
        "explain",
        _explain,
        "say why a run misses, and what its score hides",
        ["results/geolife/top10", "results/geolife/top10 --format json"],
        [RUN, FORMAT],
    )
]
