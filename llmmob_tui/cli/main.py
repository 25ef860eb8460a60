"""Runs one command, and turns every expected failure into one line and an exit status."""

import contextlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from llmmob_tui.cli import arguments, console
from llmmob_tui.cli.call import Call
from llmmob_tui.cli.command import Command
from llmmob_tui.cli.commands import COMMANDS
from llmmob_tui.cli.tuning import tune_for_start_up
from llmmob_tui.model.problems import LlmmobError, describe
from llmmob_tui.support import progress

_INTERRUPTED = 130


def main(words: Sequence[str]) -> int:
    progress_line = console.ProgressLine()
    try:
        given = arguments.parse(words)
        with contextlib.closing(progress_line), progress.watching(progress_line):
            command: Command = COMMANDS[given.command]
            return command.run(Call(given, progress_line))
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return 0
    except LlmmobError as error:
        console.say(str(error))
    except MemoryError:
        console.say("out of memory")
    except OSError as error:
        console.say(f"{error.filename}: {describe(error)}" if error.filename else describe(error))
    return 2


def run() -> NoReturn:
    """The console script."""
    tune_for_start_up()
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        console.say("standard output is closed")
        os._exit(2)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    status = main(sys.argv[1:])
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    # Nothing is left to save, and an orderly exit would wait for workers and free every array.
    os._exit(status)
