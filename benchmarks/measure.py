"""Times whole processes in turn, and prints Markdown tables."""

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


def run_once(command):
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Timing(seconds, usage.ru_maxrss * 1024 / 1e6, output.read(1 << 20))


def in_turn(commands, rounds):
    """Medians after a round to warm up. Taking turns spreads the machine's moods over all."""
    runs = [
        {name: run_once(command) for name, command in commands.items()} for _ in range(rounds + 1)
    ]
    return {
        name: Timing(
            statistics.median(run[name].seconds for run in runs[1:]),
            max(run[name].megabytes for run in runs[1:]),
            runs[-1][name].output,
        )
        for name in commands
    }


def print_table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{':--|' + '--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
