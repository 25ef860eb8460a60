"""The command line. It uses argparse, which loads in a fraction of the time of the alternatives."""

import argparse
import os
from collections import ChainMap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.formats import FORMATS
from llmmob_tui.settings.keys import KEYS, whole_number
from llmmob_tui.settings.project_file import NAME
from llmmob_tui.version import __version__

_COMMANDS = {
    "eval": (
        "score each run",
        "eval results/",
        "eval results/geolife/top10 --k 1,3,5 --ci",
        "eval results/geolife/top10 --by hour",
        "eval results/ --format latex",
    ),
    "misses": (
        "list the samples that are wrong at rank 1, with their reasons",
        "misses results/geolife/top10 --where 'user:3 kind:overlooked'",
        "misses results/geolife/top10 --format csv > misses.csv",
    ),
    "users": ("score each user", "users results/geolife/top10 --worst --limit 10"),
    "places": ("score each place", "places results/geolife/top10 --confusions"),
    "compare": (
        "test each run B against the reference A",
        "compare results/geolife/top10_wot results/geolife/top10",
        "compare same-time results/geolife",
        "compare A B --show samples --where change:broken",
    ),
    "check": ("find faults in the files and in the experiment", "check results/"),
    "baselines": ("score the baselines on a dataset", "baselines data/geolife"),
    "report": ("write one self-contained HTML page", "report results/ -o report.html"),
    "notes": (
        "export or import your tags and notes",
        "notes export -o notes.json",
        "notes import notes.json",
    ),
    "cache": ("show or clear the cache", "cache", "cache clear"),
}
_STATUS = (
    "exit status: 0 if everything was read; 1 if a file or row was left out, or check\n"
    "found a fault; 2 if nothing could be scored or the call is wrong"
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str, epilog: str, examples: Sequence[str]) -> None:
        lines = "".join(f"  llmmob {example}\n" for example in examples)
        super().__init__(
            f"llmmob {name}".strip(),
            description=description,
            epilog=f"{epilog}examples:\n{lines}\n{_STATUS}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        raise LlmmobError(f"{message} (see {self.prog} --help)")


def _checked(convert: Callable[[str], object]) -> Callable[[str], object]:
    def check(text: str) -> object:
        try:
            return convert(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return check


_count = _checked(whole_number)


def _add_reading_options(parser: _Parser) -> None:
    add = parser.add_argument_group(f"reading and scoring (also keys of {NAME})").add_argument
    for name, key in KEYS.items():
        if key.metavar:
            add(
                f"--{name}",
                action="append",
                type=_checked(key.convert),
                metavar=key.metavar,
                help=key.help,
            )
    add("--no-cache", action="store_true", help="neither read nor write the cache")


def _add_own_options(parser: _Parser, command: str) -> None:
    add = parser.add_argument
    match command:
        case "eval" | "check" | "report":
            add(
                "paths",
                nargs="*",
                type=Path,
                default=[Path()],
                metavar="PATH",
                help="a run, or a folder above runs",
            )
        case "misses" | "users" | "places":
            add("run", type=Path, metavar="RUN", help="a folder of result files, or one file")
        case "compare":
            add("a", type=Path, metavar="A", help="the reference: a run, or a baseline's name")
            add("others", nargs="+", type=Path, metavar="B", help="a run, or a folder above runs")
            add(
                "--show",
                choices=("metrics", "users", "samples"),
                default="metrics",
                help="what to list (default: metrics)",
            )
        case "baselines":
            add(
                "dataset",
                type=Path,
                metavar="DATASET_FOLDER",
                help="holds NAME_train.csv, _valid.csv and _test.csv",
            )
        case "notes":
            add("action", choices=("export", "import"))
            add("file", nargs="?", type=Path, metavar="FILE", help="the file to import")
        case "cache":
            add("action", nargs="?", choices=("show", "clear"), default="show")
    if command in ("eval", "misses", "users", "places", "compare"):
        add(
            "--where",
            default="",
            metavar="FILTER",
            help="only samples that match, as in 'user:3 rank:>5 \"late night\"'",
        )
    if command in ("eval", "baselines"):
        add("--ci", action="store_true", help="add 95%% intervals, from resampling users")
    if command in ("misses", "users", "places", "compare"):
        add(
            "--limit",
            type=_count,
            metavar="N",
            help="rows to print; 0 for all (default: all, but 1,000 as a table)",
        )
    if command in ("report", "notes"):
        add(
            "-o",
            "--output",
            type=Path,
            metavar="FILE",
            help="the file to write (default: standard output)",
        )
        add("--force", action="store_true", help="overwrite a file that exists")
    elif command != "cache":
        add("--format", choices=FORMATS, default="table", help="default: table")
    match command:
        case "eval":
            add("--by", metavar="FIELD", help="score each hour, weekday, kind or value of a column")
        case "misses":
            add(
                "--wrong-at",
                type=_count,
                default=1,
                metavar="K",
                help="wrong within the first K guesses; 0 lists every sample",
            )
        case "users":
            add("--worst", action="store_true", help="surely badly served users first")
        case "places":
            add("--confusions", action="store_true", help="list truth → guess pairs instead")


def _app_parser() -> _Parser:
    commands = "".join(f"  {name:<11}{about[0]}\n" for name, about in _COMMANDS.items())
    parser = _Parser(
        "",
        "Score, explain and compare LLM next-place predictions.\n"
        "Opens the app on PATH. Without a terminal, prints the scores.",
        f"commands (each has --help):\n{commands}\n",
        ["results/", "eval results/ --format json"],
    )
    parser.usage = "llmmob [PATH] [options]\n       llmmob COMMAND ..."
    parser.add_argument(
        "path", nargs="?", type=Path, default=Path(), metavar="PATH", help="default: here"
    )
    parser.add_argument("--version", action="version", version=f"llmmob {__version__}")
    parser.add_argument(
        "--format", choices=FORMATS, help="print the scores instead of opening the app"
    )
    return parser


def _refuse_mistyped_command(word: str) -> None:
    from difflib import get_close_matches

    if close := get_close_matches(word, _COMMANDS, 1):
        raise LlmmobError(f"{word}: no such command, file or folder; did you mean {close[0]}?")


def parse(words: Sequence[str]) -> argparse.Namespace:
    command = words[0] if words and words[0] in _COMMANDS else None
    if command is None:
        if words and words[0].isalpha() and not os.path.exists(words[0]):
            _refuse_mistyped_command(words[0])
        parser = _app_parser()
    else:
        about, *examples = _COMMANDS[command]
        parser = _Parser(command, f"{about[0].upper()}{about[1:]}.", "", examples)
        _add_own_options(parser, command)
        words = list(words[1:])
    if command not in ("notes", "cache"):
        _add_reading_options(parser)
    if "--where" in words[:-1]:
        # A negated filter starts with a dash, and argparse would take it for an option.
        at = words.index("--where")
        words = [*words[:at], f"--where={words[at + 1]}", *words[at + 2 :]]
    return parser.parse_intermixed_args(words, argparse.Namespace(command=command or "app"))


def settings_of(given: argparse.Namespace) -> dict[str, Any]:
    """The last of each option, but every `--columns`."""
    values = {name: getattr(given, name, None) for name in KEYS}
    settings = {name: found[-1] for name, found in values.items() if found}
    settings["columns"] = dict(ChainMap(*reversed(values["columns"] or [])))
    return settings | {"cache": not getattr(given, "no_cache", False)}
