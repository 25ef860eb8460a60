"""The commands and the API, beside other ways to get the same answer."""

import json
import math
import sys
from pathlib import Path

from benchmarks import inputs as changes
from benchmarks.measure import LLMMOB, in_turn, print_table

FAST_PEERS = ("polars", "duckdb")
SLOW_PEERS = ("trec_eval", "ranx", "notebook")


def first_eval(run, *options):
    return [LLMMOB, "eval", run, "--no-cache", *(options or ["--format", "json"])]


def api(code, *arguments):
    return [sys.executable, "-c", f"import sys, llmmob_tui; llmmob_tui.{code}", *arguments]


def require_same_scores(ours, theirs):
    for name, value in theirs.items():
        if not math.isclose(ours[name], value, abs_tol=1e-9):
            raise SystemExit(f"{name} differs: {ours[name]} here, {value} there")


def scores_in(timing):
    return json.loads(timing.output)[0]["metrics"]


def rows_against(timings, reference):
    return [
        [name, f"{t.seconds:.2f}", f"{t.seconds / reference:.2f}", f"{t.megabytes:.0f}"]
        for name, t in timings.items()
    ]


def against_peers(inputs, title, run, peers, rounds):
    script = inputs.reference / "bench" / "peers.py"
    commands = {peer: [sys.executable, script, peer, run] for peer in peers} | {
        "`eval`, first time": first_eval(run),
        "`eval`, first time, as a table": first_eval(run, "--format", "table"),
        "`eval` again": [LLMMOB, "eval", run, "--format", "json"],
        "`eval` again, as a table": [LLMMOB, "eval", run],
        "API `evaluate`, first time": api("evaluate(sys.argv[1], cache=False)", run),
    }
    timings = in_turn(commands, rounds)
    for peer in peers:
        for ours in ("`eval`, first time", "`eval` again"):
            require_same_scores(scores_in(timings[ours]), json.loads(timings[peer].output))
    fastest = min(timings[peer].seconds for peer in peers)
    print_table(title, ["", "Seconds", "÷ fastest peer", "Peak MB"], rows_against(timings, fastest))


def real(inputs):
    against_peers(
        inputs, "fsq/top10_wot: 12,141 rows, 535 files", inputs.real, FAST_PEERS + SLOW_PEERS, 5
    )
    geolife = inputs.results / "geolife" / "top10"
    against_peers(inputs, "geolife/top10: 3,459 rows, 45 files", geolife, FAST_PEERS, 9)


def million(inputs):
    against_peers(inputs, "1M rows, 2,000 files", inputs.large(), FAST_PEERS, 7)
    against_peers(inputs, "1M rows, one file", inputs.single_file(), FAST_PEERS, 5)


def shapes(inputs):
    runs = {
        "5% messy predictions": inputs.changed(changes.messy),
        "Named places": inputs.changed(changes.named),
        "JSON Lines": inputs.json_lines(),
        "Parquet": inputs.parquet(),
    }
    others = {"50,000 JSON files": inputs.json_files()}
    every = {"1M clean rows": inputs.large(), **runs, **others}
    timings = in_turn({name: first_eval(run) for name, run in every.items()}, 3)
    for name in runs:
        require_same_scores(scores_in(timings[name]), scores_in(timings["1M clean rows"]))
    rows = rows_against(timings, timings["1M clean rows"].seconds)
    print_table("First `eval` of other inputs", ["", "Seconds", "÷ 1M clean rows", "Peak MB"], rows)


def ten_million(inputs):
    timings = in_turn(
        {"1M rows": first_eval(inputs.large()), "10M rows": first_eval(inputs.large(10))}, 3
    )
    rows = rows_against(timings, timings["1M rows"].seconds)
    print_table("First `eval` at scale", ["", "Seconds", "÷ 1M rows", "Peak MB"], rows)


def other_commands(inputs):
    run = inputs.large()
    commands = {"`eval`": first_eval(run), "`eval --ci`": first_eval(run, "--ci")} | {
        "`users`": [LLMMOB, "users", run],
        "`places`": [LLMMOB, "places", run],
        "`misses --limit 50`": [LLMMOB, "misses", run, "--limit", "50"],
        "`misses`, 1,000 rows": [LLMMOB, "misses", run],
        "`check`": [LLMMOB, "check", run],
        "`compare`": [LLMMOB, "compare", run, inputs.changed(changes.rival)],
        "API `load`": api("load(sys.argv[1])", run),
    }
    timings = in_turn(commands, 3)
    rows = rows_against(timings, timings["`eval`"].seconds)
    print_table("Other commands at 1M rows", ["", "Seconds", "÷ first `eval`", "Peak MB"], rows)


def compare(inputs):
    runs = [inputs.results / "geolife" / name for name in ("top10_wot", "top10")]
    peer = [sys.executable, Path(__file__).with_name("ranx_compare.py"), inputs.reference / "bench"]
    commands = {
        "`compare`": [LLMMOB, "compare", *runs, "--format", "json"],
        "API `compare`": api("compare(*sys.argv[1:])", *runs),
        "`ranx.compare`": [*peer, *runs],
    }
    timings = in_turn(commands, 3)
    ours = json.loads(timings["`compare`"].output)[0]
    require_same_scores(ours, json.loads(timings["`ranx.compare`"].output))
    rows = rows_against(timings, timings["`compare`"].seconds)
    print_table("Comparing two geolife runs", ["", "Seconds", "÷ `compare`", "Peak MB"], rows)
