"""Work that is easily made slow, each beside the plain call that it should resemble."""

from typing import NamedTuple

from benchmarks import layouts
from benchmarks.measure import first, in_shell, in_turn, llmmob, print_table

EMPTY_CACHE = 'export XDG_CACHE_HOME="$(mktemp -d "$XDG_CACHE_HOME/XXXXXX")"'


class Case(NamedTuple):
    work: str
    command: list
    beside: str
    plain_command: list
    goal: str


def _cases(inputs):
    real, large = inputs.real, inputs.large()
    sparse, small = layouts.sparse_runs(inputs), layouts.small_runs(inputs)
    users, reasons = layouts.many_users(inputs), layouts.long_reasons(inputs)
    wide = first("misses", layouts.wide(inputs), form="table")
    return [
        Case(
            "`misses --where claim:any`, fsq",
            first("misses", real, "--where", "claim:any"),
            "`misses`",
            first("misses", real),
            "2.5 times",
        ),
        Case(
            "`eval --ci`, 12 runs of 25,000 samples, 17,000 users",
            first("eval", sparse, "--ci"),
            "`eval`",
            first("eval", sparse),
            "2 times",
        ),
        Case(
            "`misses --limit 50`, 1M rows",
            first("misses", large, "--limit", "50"),
            "`eval`",
            first("eval", large),
            "400 MB",
        ),
        Case("`check`, 1M rows", first("check", large), "`eval`", first("eval", large), "400 MB"),
        Case(
            "`eval` of 4,000 runs, filling the cache",
            in_shell(EMPTY_CACHE, llmmob("eval", small)),
            "`--no-cache`",
            first("eval", small),
            "1.3 times",
        ),
        Case(
            "`baselines`, fsq",
            first("baselines", real),
            "`eval`",
            first("eval", real),
            "1.9 s, 200 MB",
        ),
        Case(
            "`eval --by user`, 100,000 users, as a table",
            first("eval", users, "--by", "user", form="table"),
            "`users`",
            first("users", users, form="table"),
            "As quick",
        ),
        Case(
            "`misses`, five reasons of 15 MB, as a table",
            first("misses", reasons, form="table"),
            "JSON",
            first("misses", reasons),
            "As quick",
        ),
        Case(
            "`misses`, 10 MB in 994 columns, `ulimit -v 3000000`",
            in_shell("ulimit -v 3000000", wide),
            "No limit",
            wide,
            "Works",
        ),
    ]


def goals(inputs):
    rows = []
    for case in _cases(inputs):
        ours, plain = in_turn({"ours": case.command, "plain": case.plain_command}, 3).values()
        ratio = f"{ours.seconds / plain.seconds:.2f}"
        rows.append([case.work, ours.text, case.beside, ratio, case.goal])
    print_table("Goals", ["", "Takes", "Beside", "Ratio", "Goal"], rows)
