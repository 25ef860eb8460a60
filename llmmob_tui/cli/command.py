"""What a command is, and the arguments that several share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from llmmob_tui.cli.call import Call
from llmmob_tui.output.formats import FORMATS
from llmmob_tui.settings.keys import whole_number


class Argument:
    """What `add_argument` takes."""

    def __init__(self, *names: str, **options: Any) -> None:
        self.names, self.options = names, options


class Command(NamedTuple):
    name: str
    run: Callable[[Call], int]
    """Returns the exit status. It imports what it needs, so that other commands do not wait."""
    about: str
    examples: Sequence[str]
    arguments: Sequence[Argument]
    reads_runs: bool = True


def checked(convert: Callable[[str], object]) -> Callable[[str], object]:
    def check(text: str) -> object:
        try:
            return convert(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return check


def flag(name: str, about: str) -> Argument:
    return Argument(name, action="store_true", help=about)


count = checked(whole_number)

PATHS = Argument(
    "paths",
    nargs="*",
    type=Path,
    default=[Path()],
    metavar="PATH",
    help="a run, or a folder above runs",
)
RUN = Argument(
    "paths", nargs=1, type=Path, metavar="RUN", help="a folder of result files, or one file"
)
WHERE = Argument(
    "--where",
    default="",
    metavar="FILTER",
    help="only samples that match, as in 'user:3 rank:>5 \"late night\"'",
)
BY = Argument(
    "--by",
    metavar="FIELD[,FIELD]",
    help="each group of one or two fields; `llmmob fields` lists them. "
    "Numbers are binned: FIELD:4 makes four bins, FIELD:all none",
)
CI = flag("--ci", "add 95%% intervals, from resampling users")
LIMIT = Argument(
    "--limit",
    type=count,
    metavar="N",
    help="rows to print; 0 for all (default: all, but 1,000 as a table)",
)
FORMAT = Argument("--format", choices=FORMATS, default="table", help="default: table")
OUTPUT = (
    Argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the file to write (default: standard output)",
    ),
    flag("--force", "overwrite a file that exists"),
)
