"""`llmmob places`."""

from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import (
    FORMAT,
    LIMIT,
    RUN,
    WHERE,
    Command,
    flag,
)


def _places(call: Call) -> int:
    from llmmob_tui.queries.slices import needs_details, of_slice
    from llmmob_tui.tables.places import confusions_table, places_table

    where, build = call.given.where, confusions_table if call.given.confusions else places_table
    return call.print(of_slice(call.open(details=needs_details(where)), where, build))


COMMANDS = [
    Command(
        "places",
        _places,
        "score each place",
        ["results/geolife/top10 --confusions"],
        [RUN, WHERE, flag("--confusions", "list truth → guess pairs instead"), LIMIT, FORMAT],
    )
]
