"""`llmmob places`."""

from typing import TYPE_CHECKING

from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import FORMAT, LIMIT, RUN, WHERE, Command, flag
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.table import Table
from llmmob_tui.support.wording import counted

if TYPE_CHECKING:
    from llmmob_tui.analysis.study import Study
    from llmmob_tui.model.columnar import Ints

_HOW_TO_ACCEPT = (
    'Nothing is mapped unasked: add "GUESS" = "PLACE" under [aliases] in llmmob.toml, '
    "or press a in the app's Places tab."
)


def _places(call: Call) -> int:
    from llmmob_tui.analysis.spellings import guesses_names
    from llmmob_tui.queries.one_run import of_slice
    from llmmob_tui.queries.slices import needs_details
    from llmmob_tui.tables import places as tables

    given = call.given
    if given.unknown and given.confusions:
        raise LlmmobError("choose one of --confusions and --unknown")

    def build(study: "Study", rows: "Ints") -> Table:
        if given.confusions:
            return tables.confusions_table(study, rows)
        table = (tables.unknown_table if given.unknown else tables.places_table)(study, rows)
        # Advice is for the terminal, and has no place in a paper.
        if given.format != "table" or not guesses_names(study):
            return table
        if given.unknown:
            return table.with_notes(_HOW_TO_ACCEPT)
        count = tables.unknown_first_guesses(study, rows)
        advice = f"{counted(count, 'first guess is', 'first guesses are')} no place of the test set"
        return table.with_notes(f"{advice}; --unknown suggests places.") if count else table

    study = call.open(details=given.unknown or needs_details(given.where))
    return call.print(of_slice(study, given.where, build))


COMMANDS = [
    Command(
        "places",
        _places,
        "score each place, or list the unknown guesses",
        ["results/geolife/top10 --confusions", "results/visitors --unknown"],
        [
            RUN,
            WHERE,
            flag("--confusions", "list truth → guess pairs instead"),
            flag("--unknown", "list the guesses that are no true place, with suggested places"),
            LIMIT,
            FORMAT,
        ],
    )
]
