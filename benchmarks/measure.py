"""Times whole processes in turn, and prints Markdown tables."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

LLMMOB = str(Path(sys.executable).with_name("llmmob"))


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes

    @property
    def text(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"

    @property
    def scores(self):
        return json.loads(self.output)[0]["metrics"]


def llmmob(*words, form="json"):
    return [LLMMOB, *words, *(["--format", form] if form else [])]


def first(*words, form="json"):
    return llmmob(*words, "--no-cache", form=form)


def api(function, *arguments):
    code = f"import sys, llmmob_tui; llmmob_tui.{function}(*sys.argv[1:], cache=False)"
    return [sys.executable, "-c", code, *arguments]


def in_shell(setting, command):
    return ["sh", "-c", f'{setting} && exec "$@"', "sh", *command]


def require_same_scores(ours, theirs):
    for name, value in theirs.items():
        if not math.isclose(ours[name], value, abs_tol=1e-9):
            raise SystemExit(f"{name} differs: {ours[name]} here, {value} there")


def run_once(command, statuses=(0,)):
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Timing(seconds, usage.ru_maxrss * 1024 / 1e6, output.read(1 << 20))


def in_turn(commands, rounds, *, warm_up=True, statuses=(0,)):
    """Medians after a round to warm up. Taking turns spreads the machine's moods over all."""
    runs = [
        {name: run_once(command, statuses) for name, command in commands.items()}
        for _ in range(rounds + warm_up)
    ][warm_up:]
    return {
        name: Timing(
            statistics.median(run[name].seconds for run in runs),
            max(run[name].megabytes for run in runs),
            runs[-1][name].output,
        )
        for name in commands
    }


def print_table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{':--|' + '--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def print_ratios(title, timings, first_name):
    """Each beside the first."""
    reference = next(iter(timings.values())).seconds
    rows = [[name, own.text, f"{own.seconds / reference:.2f}"] for name, own in timings.items()]
    print_table(title, ["", "Takes", f"÷ {first_name}"], rows)
