"""Inputs that hold the same million rows in other layouts, and small ones of extreme shapes."""

import csv
import random
from contextlib import ExitStack
from itertools import islice

from benchmarks.inputs import HEADER, rival, write_rows


def _dealt(inputs, name, count, file_of):
    def make(out):
        with ExitStack() as stack:
            paths = (out / f"part{number}.csv" for number in range(count))
            files = [stack.enter_context(p.open("w", newline="", encoding="utf-8")) for p in paths]
            writers = [csv.writer(file, lineterminator="\n") for file in files]
            for writer in writers:
                writer.writerow(HEADER)
            for number, row in enumerate(inputs.rows()):
                writers[file_of(number)].writerow(row)

    return inputs.made(name, make)


def shards(inputs):
    """As eight workers write them, each taking every eighth sample."""
    return _dealt(inputs, "shards", 8, lambda number: number % 8)


def daily(inputs):
    """Each user's 500 samples, spread over a year in order."""
    return _dealt(inputs, "daily", 365, lambda number: number % 500 * 365 // 500)


def sample_ids(inputs):
    def make(out):
        rows = ([f"s{number}", *row] for number, row in enumerate(inputs.rows()))
        write_rows(out / "all.csv", rows, ["sample_id", *HEADER])

    return inputs.made("sample_ids", make)


def two_models(inputs):
    """Half a million rows each."""

    def make(out):
        rng = random.Random(0)
        write_rows(out / "gpt.csv", islice(inputs.rows(), 500_000))
        write_rows(out / "llama.csv", (rival(r, rng) for r in islice(inputs.rows(), 500_000)))

    return inputs.made("two_models", make)


def one_file(inputs, *, users, omitted):
    """With `omitted`, another model's answers, less the 1% of calls that failed."""

    def make(out):
        rng, rows, start = random.Random(0), inputs.rows(), 0 if users else 1
        if omitted:
            rows = (rival(row, rng) for row in rows if rng.random() >= 0.01)
        write_rows(out / "all.csv", (row[start:] for row in rows), HEADER[start:])

    return inputs.made(f"{'users' if users else 'no_users'}{'_omitted' * omitted}", make)


def many_users(inputs):
    """100,000 users of three samples."""

    def make(out):
        rows = enumerate(islice(inputs.rows(), 300_000))
        write_rows(out / "all.csv", ([number // 3, *row[1:]] for number, row in rows))

    return inputs.made("many_users", make)


def sparse_runs(inputs):
    """12 runs of 25,000 samples and 17,000 users."""

    def make(out):
        rng = random.Random(0)
        users = sorted([*range(17_000), *rng.choices(range(17_000), k=8000)])
        rows = [[user, *row[1:]] for user, row in zip(users, inputs.rows(), strict=False)]
        for number in range(12):
            (folder := out / f"run{number}").mkdir()
            write_rows(folder / "all.csv", (rival(row, rng) for row in rows))

    return inputs.made("sparse_runs", make)


def small_runs(inputs):
    """4,000 runs of 25 samples."""

    def make(out):
        rows = inputs.rows()
        for number in range(4000):
            (folder := out / f"run{number}").mkdir()
            write_rows(folder / "01.csv", islice(rows, 25))

    return inputs.made("small_runs", make)


def long_reasons(inputs):
    """Five misses with reasons of 15 MB."""

    def make(out):
        reason = "The user goes home in the evening. " * 430_000
        write_rows(out / "01.csv", ([1, n, str([n + 1, n]), reason] for n in range(5)))

    return inputs.made("long_reasons", make)


def wide(inputs):
    """10 MB in 994 columns."""

    def make(out):
        names = [f"feature{number}" for number in range(990)]
        rows = ([*row[:3], "", *range(10)] + [7] * 980 for row in islice(inputs.rows(), 5000))
        write_rows(out / "all.csv", rows, [*HEADER, *names])

    return inputs.made("wide", make)
