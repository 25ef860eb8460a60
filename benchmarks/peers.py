"""`eval` and `compare`, beside other ways to get the same answer."""

import json
import sys
from pathlib import Path

from benchmarks.measure import api, first, in_turn, llmmob, print_table, require_same_scores

FAST_PEERS = {"Polars": "polars", "DuckDB": "duckdb"}
SLOW_PEERS = {"trec_eval": "trec_eval", "ranx": "ranx", "LLM-Mob's notebook": "notebook"}
FIRST = "First `eval`"


def _peers(inputs, peers, run):
    script = inputs.reference / "bench" / "peers.py"
    return {name: [sys.executable, script, peer, run] for name, peer in peers.items()}


def _against_fast_peers(inputs, run, rounds):
    commands = _peers(inputs, FAST_PEERS, run) | {
        FIRST: first("eval", run),
        "First `eval`, as a table": first("eval", run, form="table"),
        "`eval` again": llmmob("eval", run),
        "`eval` again, as a table": llmmob("eval", run, form="table"),
        "API `evaluate`, first time": api("evaluate", run),
    }
    timings = in_turn(commands, rounds)
    for peer in FAST_PEERS:
        for ours in (FIRST, "`eval` again"):
            require_same_scores(timings[ours].scores, json.loads(timings[peer].output))
    return timings


def fast_peers(inputs):
    columns = {
        "geolife/top10": _against_fast_peers(inputs, inputs.results / "geolife" / "top10", 11),
        "fsq/top10_wot": _against_fast_peers(inputs, inputs.real, 11),
        "1M rows, 2,000 files": _against_fast_peers(inputs, inputs.large(), 7),
        "1M rows, one file": _against_fast_peers(inputs, inputs.single_file(), 7),
    }
    names = next(iter(columns.values()))
    rows = [[name, *(own[name].text for own in columns.values())] for name in names]
    ratios = (own[FIRST].seconds / own["Polars"].seconds for own in columns.values())
    rows.append([f"{FIRST} ÷ Polars", *(f"{ratio:.2f}" for ratio in ratios)])
    print_table("`eval` beside Polars and DuckDB", ["", *columns], rows)


def slow_peers(inputs):
    runs = [inputs.results / "geolife" / name for name in ("top10_wot", "top10")]
    script = Path(__file__).with_name("ranx_compare.py")
    commands = _peers(inputs, SLOW_PEERS, inputs.real) | {
        "`ranx.compare`": [sys.executable, script, inputs.reference / "bench", *runs],
        FIRST: first("eval", inputs.real),
        "`compare`": first("compare", *runs),
    }
    timings = in_turn(commands, 1)
    pairs = dict.fromkeys(SLOW_PEERS, FIRST) | {"`ranx.compare`": "`compare`"}
    rows = []
    for peer, name in pairs.items():
        ours, theirs = timings[name], timings[peer]
        scores = ours.scores if name == FIRST else json.loads(ours.output)[0]
        require_same_scores(scores, json.loads(theirs.output))
        rows.append([peer, theirs.text, name, f"{theirs.seconds / ours.seconds:.0f}"])
    print_table("Evaluation libraries", ["", "Takes", "Ours", "÷ ours"], rows)
