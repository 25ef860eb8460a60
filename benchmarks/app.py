"""The app on a 120x40 pseudo-terminal in true colour, timed from key to last byte."""

import re
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.inputs import rival
from benchmarks.measure import LLMMOB, print_table, run_once
from benchmarks.terminal import Terminal

BARE_APP = """
from textual.app import App
from textual.widgets import Footer, Tree

class Bare(App):
    def compose(self):
        yield Tree("first-frame")
        yield Footer()

Bare().run()
"""
PAGE_DOWN, ESCAPE = "\x1b[6~", "\x1b"
LINK_BYTES_A_SECOND = 125_000
KEY_REPEAT_SECONDS = 1 / 30
BACK = {"j": "k", "l": "h"}
# In a folder of two runs: each screen, the keys that lead on to it, a text that it shows once it
# is ready, and the key that moves its cursor. The last of the keys is timed.
TOUR = [
    ("Leaderboard", ["\r"], "pick", "j"),
    ("Table for a paper", ["p"], "second best", "j"),
    ("Overlap", [ESCAPE, "g", "x", "j", "x", "o"], "Share", "j"),
    ("Overlap's samples", ["g", "\r"], "Guesses", "j"),
    ("Overview", [ESCAPE, ESCAPE, "t", "j", "m", "j", "1"], "baseline", "j"),
    ("Misses", ["2"], "Guesses", "j"),
    ("A user's days", ["d"], "Sample #", "j"),
    ("Review mode", [ESCAPE, "R", "\r"], "Guesses", "l"),
    ("Users", [ESCAPE, "3"], "At most", "j"),
    ("Places", ["4"], "Precision", "j"),
    ("Compare", ["5"], "paired", "j"),
    ("Groups", ["3", "b", "guess", "\r"], "By guess", "j"),
    ("Columns", ["c"], "ground_truth", "j"),
    ("Help", ["q", "?"], "Compare runs", "j"),
]


def megabytes(terminal, field):
    status = Path(f"/proc/{terminal.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) * 1024 / 1e6


def first_frame(inputs):
    commands = {
        "A bare Tree and Footer": ([sys.executable, "-c", BARE_APP], b"first-frame"),
        "First frame": ([LLMMOB, inputs.real], b"top10_wot"),
        "Scores on screen, 12k rows": ([LLMMOB, inputs.real], b"0.2323"),
    }
    times = {name: [] for name in commands}
    for _ in range(7):
        for name, (command, wanted) in commands.items():
            with Terminal(command) as terminal:
                times[name].append(terminal.wait_for(wanted) - terminal.started)
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    bare = medians["A bare Tree and Footer"]
    rows = [[name, f"{seconds:.2f}", f"{seconds / bare:.2f}"] for name, seconds in medians.items()]
    print_table("From launch", ["", "Seconds", "÷ bare app"], rows)


def press(terminal, keys, quiet=0.25):
    """For each key, the milliseconds until the screen was still, and the bytes."""
    results = []
    for key in keys:
        sent = terminal.send(key)
        output, last = terminal.settle(quiet)
        results.append((1000 * (last - sent), len(output)))
    return [*zip(*results, strict=True)]


def until(terminal, keys, wanted):
    sent = terminal.send(keys)
    milliseconds = 1000 * (terminal.wait_for(wanted.encode()) - sent)
    terminal.settle(0.5)
    return milliseconds


def held_key(terminal, key, seconds=3):
    """Milliseconds from release until a link of 1 Mbit/s has carried everything."""
    start = link_free = released = time.perf_counter()
    while time.perf_counter() < released + 1:
        if time.perf_counter() - released >= KEY_REPEAT_SECONDS and released < start + seconds:
            released = terminal.send(key)
        if chunk := terminal.read(0.002):
            link_free = max(link_free, time.perf_counter()) + len(chunk) / LINK_BYTES_A_SECOND
    return 1000 * max(link_free - released, 0)


def exercise(run):
    with Terminal([LLMMOB, run]) as terminal:
        terminal.wait_for(b"Rank of the truth")
        terminal.settle(6)
        press(terminal, "2")
        move_times, move_bytes = press(terminal, "j" * 60)
        figures = {
            "Cursor move, ms": statistics.median(move_times),
            "Cursor move, median bytes": statistics.median(move_bytes),
            "Cursor move, most bytes": max(move_bytes),
            "Page, ms": statistics.median(press(terminal, [PAGE_DOWN] * 15)[0]),
            "Change of tab, ms": statistics.median(press(terminal, "3412" * 4)[0]),
            "Held ↓ at 1 Mbit/s, ms to settle": held_key(terminal, "j"),
            "Held PageDown at 1 Mbit/s, ms to settle": held_key(terminal, PAGE_DOWN),
            "Sort, ms": max(
                until(terminal, "s", f"{label}↑") for label in ("User", "#", "Truth", "Rank")
            ),
        }
        for label, text in (("Field filter", "rank:>5"), ("Text search", "evening")):
            press(terminal, "/")
            figures[f"{label}, ms"] = press(terminal, [f"{text}\r"], quiet=2)[0][0]
            press(terminal, [ESCAPE], quiet=2)
        figures["Bytes in 5 idle seconds"] = len(terminal.settle(5)[0])
        figures["Peak MB"] = megabytes(terminal, "VmHWM")
    return figures


def keys(inputs):
    small, large = exercise(inputs.real), exercise(inputs.large())
    rows = [
        [
            name,
            f"{small[name]:,.0f}",
            f"{large[name]:,.0f}",
            f"{large[name] / small[name]:.2f}" if small[name] else "",
        ]
        for name in small
    ]
    print_table("Keys on the Misses tab", ["", "12k rows", "1M rows", "1M ÷ 12k"], rows)


@contextmanager
def folder_of(*runs):
    with tempfile.TemporaryDirectory() as folder:
        for name, run in zip("ab", runs, strict=True):
            Path(folder, name).symlink_to(run.resolve())
        yield folder


def tour(folder, *options):
    with Terminal([LLMMOB, folder, *options]) as terminal:
        terminal.wait_for(b"Intervals are", 600)
        for name, (*before, last), ready, move in TOUR:
            press(terminal, before or [""], quiet=0.5)
            terminal.settle(2)
            sent = terminal.send(last)
            opened = 1000 * (terminal.wait_for(ready.encode()) - sent)
            terminal.settle(2)
            keys = move * 20 + BACK[move] * 5 + move * 5
            moves = [(ms, size) for ms, size in zip(*press(terminal, keys), strict=True) if size]
            times, sizes = zip(*moves or [(0, 0)], strict=True)
            held, idle = held_key(terminal, BACK[move], 1), len(terminal.settle(2.5)[0])
            yield name, [opened, statistics.median(times), max(sizes), held, idle]


def screens(inputs):
    header = ["Opens, ms", "Move, ms", "Move, most bytes", "Held key, ms to settle", "Idle bytes"]
    fsq = inputs.real.parent
    pairs = {"12k": (fsq / "top1", inputs.real), "1M": (inputs.changed(rival), inputs.large())}
    options = {"12k": ["--data", inputs.results.parent / "data" / "fsq"], "1M": []}
    for size, runs in pairs.items():
        with folder_of(*runs) as folder:
            rows = [
                [name, *(f"{n:,.0f}" for n in figures)]
                for name, figures in tour(folder, *options[size])
            ]
        print_table(f"Every screen, {size} rows", ["", *header], rows)


def open_large(run, reference):
    """Seconds of a first `eval`, to the scores and to the Overview; MB alone and compared."""
    evaluated = run_once([LLMMOB, "eval", run, "--no-cache", "--format", "json"]).seconds
    with Terminal([LLMMOB, run, "--no-cache"]) as terminal:
        shown = terminal.wait_for(b"0.2326") - terminal.started
        opened = terminal.wait_for(b"This run") - terminal.started
        press(terminal, ["", *"2342ssss", "/", "evening\r"], quiet=3)
        alone = megabytes(terminal, "VmHWM")
    with folder_of(reference, run) as folder, Terminal([LLMMOB, folder]) as terminal:
        terminal.wait_for(b"Intervals are")
        press(terminal, "jmj", quiet=3)
        until(terminal, "5", "paired")
        return evaluated, shown, opened, alone, megabytes(terminal, "VmHWM")


def large(inputs):
    rows = []
    for name, run in (("2,000 files", inputs.large()), ("One file", inputs.single_file())):
        rounds = zip(*(open_large(run, inputs.changed(rival)) for _ in range(3)), strict=True)
        evaluated, shown, opened, *peaks = map(statistics.median, rounds)
        times = (f"{figure:.2f}" for figure in (shown, shown / evaluated, opened))
        rows.append([name, *times, *(f"{peak:.0f}" for peak in peaks)])
    header = ["", "Seconds to scores", "÷ first `eval`", "Seconds to the tabs", "Peak MB"]
    print_table("The app at 1M rows", [*header, "With a reference, MB"], rows)


def walk(inputs):
    rows = []
    with Terminal([LLMMOB, inputs.many_runs()]) as terminal:
        terminal.wait_for(b"run10")
        for visited in range(1, 201):
            terminal.send("j")
            terminal.wait_for(b"[0.3289")
            if visited in (20, 50, 100, 150, 200):
                rows.append([str(visited), f"{megabytes(terminal, 'VmRSS'):.0f}"])
    print_table("Memory while walking through 200 runs", ["Runs opened", "MB"], rows)
