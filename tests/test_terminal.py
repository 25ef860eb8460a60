"""The real process on a pseudo-terminal."""

import os
import re
import signal
import subprocess

import pytest

from benchmarks.terminal import Terminal
from tests.support import COMMAND, write_run


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path, [(1, 1, [2, 1], "A reason"), (2, 1, [1, 2], "Another")])


def test_q_quits_and_y_copies_over_the_terminal(run):
    with Terminal([*COMMAND, run]) as terminal:
        terminal.send("2")
        terminal.wait_for(b"01.csv:2")
        terminal.send("y")
        terminal.wait_for(b"\x1b]52;c;")
        terminal.send("q")
        assert terminal.wait_for_exit() == 0


@pytest.mark.parametrize("prefix", [[], ["sh", "-c", 'trap "" HUP; exec "$@"', "sh"]])
def test_a_dropped_connection_leaves_no_process(run, prefix):
    with Terminal([*prefix, *COMMAND, run]) as terminal:
        terminal.wait_for(b"0.5000")
        terminal.hang_up()
        assert terminal.process.wait(30) != 0


def test_ctrl_c_stops_a_command_without_a_traceback(tmp_path):
    os.mkfifo(tmp_path / "notes.json")
    command = [*COMMAND, "notes", "import", tmp_path / "notes.json"]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE) as process,
        (tmp_path / "notes.json").open("w"),
    ):
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"")


def test_no_color_sets_no_colour(run):
    with Terminal([*COMMAND, run], environment={"NO_COLOR": "1"}) as terminal:
        terminal.wait_for(b"0.5000")
        terminal.send("2")
        output = terminal.read(30) + terminal.settle(1)[0]
    assert b"Misses" in output
    assert not re.search(rb"[\[;][34]8;[25];", output)


def test_the_app_shows_with_standard_error_redirected(run):
    with Terminal(["sh", "-c", 'exec "$@" 2>/dev/null', "sh", *COMMAND, run]) as terminal:
        terminal.wait_for(b"0.5000", 30)
        terminal.send("q")
        assert terminal.wait_for_exit() == 0


@pytest.mark.parametrize(("key", "text"), [("d", b"Sample #"), ("?", b"Filters"), ("c", b"holds")])
def test_a_screen_over_the_tabs_sends_nothing_when_idle(run, key, text):
    """The tabs go on polling beneath it."""
    with Terminal([*COMMAND, run]) as terminal:
        terminal.wait_for(b"0.5000")
        terminal.send("2")
        terminal.wait_for(b"01.csv:2")
        terminal.send(key)
        terminal.wait_for(text)
        assert any(not terminal.read(2.5) for _ in range(30))
