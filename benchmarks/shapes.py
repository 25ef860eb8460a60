"""A first `eval` of other formats, layouts and sizes, and a `compare` of runs that lack rows."""

from benchmarks import inputs as changes
from benchmarks import layouts
from benchmarks.measure import first, in_turn, print_ratios, require_same_scores

CLEAN = "Clean CSV, a file for each user"


def shapes(inputs):
    same_rows = {
        CLEAN: inputs.large(),
        "5% messy predictions": inputs.changed(changes.messy),
        "Named places": inputs.changed(changes.named),
        "JSON Lines": inputs.json_lines(),
        "JSON Lines, named places, 5% messy": inputs.json_lines(is_messy=True),
        "Parquet": inputs.parquet(),
        "8 interleaved shards": layouts.shards(inputs),
        "365 daily files": layouts.daily(inputs),
        "One file with a `sample_id` column": layouts.sample_ids(inputs),
    }
    others = {
        "Two models in one folder, 500,000 rows each": layouts.two_models(inputs),
        "50,000 JSON files of one sample": inputs.json_files(),
    }
    timings = in_turn({name: first("eval", run) for name, run in (same_rows | others).items()}, 7)
    for name in same_rows:
        require_same_scores(timings[name].scores, timings[CLEAN].scores)
    print_ratios("First `eval` of a million rows", timings, "clean CSV")


def ten_million(inputs):
    commands = {f"{size}M rows": first("eval", inputs.large(size)) for size in (1, 10)}
    print_ratios("First `eval` at scale", in_turn(commands, 1), "1M rows")


def pairing(inputs):
    pairs = {
        "The same rows": (inputs.large(), inputs.changed(changes.rival)),
        "1% of B's rows omitted": (
            inputs.single_file(),
            layouts.one_file(inputs, users=True, omitted=True),
        ),
        "1% omitted, and no users": (
            layouts.one_file(inputs, users=False, omitted=False),
            layouts.one_file(inputs, users=False, omitted=True),
        ),
    }
    timings = in_turn({name: first("compare", *runs) for name, runs in pairs.items()}, 2)
    print_ratios("`compare` of a million rows", timings, "the same rows")
