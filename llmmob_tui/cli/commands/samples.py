"""`llmmob misses`, `users` and `fields`."""

from functools import partial

from llmmob_tui.cli import console
from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import (
    FORMAT,
    LIMIT,
    RUN,
    WHERE,
    Argument,
    Command,
    count,
    flag,
)
from llmmob_tui.queries.outcome import Outcome


def _misses(call: Call) -> int:
    from llmmob_tui.filters.matching import select_in_order
    from llmmob_tui.queries.one_run import about
    from llmmob_tui.tables.samples import samples_table

    study, given = call.open(), call.given
    table = samples_table(study, select_in_order(study, given.where, given.wrong_at))
    if study.review.error:
        console.say(study.review.error)
    return call.print(about(study, table, given.where))


def _users(call: Call) -> int:
    from llmmob_tui.queries.one_run import of_slice
    from llmmob_tui.queries.slices import needs_details
    from llmmob_tui.tables.groups import users_table

    where, build = call.given.where, partial(users_table, worst_first=call.given.worst)
    return call.print(of_slice(call.open(details=needs_details(where)), where, build))


def _fields(call: Call) -> int:
    from llmmob_tui.tables.fields import fields_table

    study = call.open()
    return call.print(Outcome(fields_table(study), study.problems))


_WRONG_AT = Argument(
    "--wrong-at",
    type=count,
    default=1,
    metavar="K",
    help="wrong within the first K guesses; 0 lists every sample",
)

COMMANDS = [
    Command(
        "misses",
        _misses,
        "list the samples that are wrong at rank 1, with their reasons",
        [
            "results/geolife/top10 --where 'user:3 kind:overlooked'",
            "results/geolife/top10 --format csv > misses.csv",
        ],
        [RUN, WHERE, _WRONG_AT, LIMIT, FORMAT],
    ),
    Command(
        "users",
        _users,
        "score each user",
        ["results/geolife/top10 --worst --limit 10"],
        [RUN, WHERE, flag("--worst", "surely badly served users first"), LIMIT, FORMAT],
    ),
    Command(
        "fields",
        _fields,
        "list what a run can be filtered and grouped by",
        ["results/geolife/top10"],
        [RUN, FORMAT],
    ),
]
