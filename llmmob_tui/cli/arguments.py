"""The command line. It uses argparse, which loads in a fraction of the time of the alternatives."""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from llmmob_tui.cli.command import Command, checked
from llmmob_tui.cli.commands import COMMANDS
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.settings.keys import KEYS
from llmmob_tui.settings.project_file import NAME
from llmmob_tui.version import __version__

_STATUS = (
    "exit status: 0 if everything was read; 1 if a file or row was left out, or check\n"
    "found a fault; 2 if nothing could be scored or the call is wrong"
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, command: Command | None = None, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._command = command

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Only the chosen command adds its arguments, and its options may stand among its paths."""
        command, self._command = self._command, None
        if command is None:
            return super().parse_known_args(args, namespace)
        for argument in command.arguments:
            self.add_argument(*argument.names, **argument.options)
        if command.reads_runs:
            add = self.add_argument_group(f"reading and scoring (also keys of {NAME})").add_argument
            for name, key in KEYS.items():
                if key.metavar:
                    add(
                        f"--{name}",
                        action="append",
                        type=checked(key.convert),
                        metavar=key.metavar,
                        help=key.help,
                    )
            add("--no-cache", action="store_true", help="neither read nor write the cache")
        return self.parse_intermixed_args(args, namespace), []

    def error(self, message: str) -> NoReturn:
        raise LlmmobError(f"{message} (see {self.prog} --help)")


def _parser(words: Sequence[str]) -> _Parser:
    # Given no width, argparse imports shutil to measure the terminal, though only help needs it.
    width = None if {"-h", "--help"} & {*words} else 80
    formatter = partial(argparse.RawDescriptionHelpFormatter, width=width)
    parser = _Parser(
        formatter_class=formatter,
        prog="llmmob",
        usage="llmmob [PATH] [options]\n       llmmob COMMAND ...",
        description="Score, explain and compare LLM next-place predictions.",
        epilog=_STATUS,
    )
    parser.add_argument("--version", action="version", version=f"llmmob {__version__}")
    commands = parser.add_subparsers(
        title="commands (each has --help)", dest="command", metavar="", prog="llmmob"
    )
    for name in words[:1] if words[0] in COMMANDS else COMMANDS:
        command = COMMANDS[name]
        examples = "".join(
            f"  llmmob {name} {example}".rstrip() + "\n" for example in command.examples
        )
        commands.add_parser(
            name,
            command=command,
            formatter_class=formatter,
            help=command.about,
            description=f"{command.about[0].upper()}{command.about[1:]}.",
            epilog=f"examples:\n{examples}\n{_STATUS}",
        )
    return parser


def _refuse_mistyped_command(word: str) -> None:
    from difflib import get_close_matches

    if close := get_close_matches(word, COMMANDS, 1):
        raise LlmmobError(f"{word}: no such command, file or folder; did you mean {close[0]}?")


def parse(words: Sequence[str]) -> argparse.Namespace:
    words = list(words)
    if not words or words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        if words and words[0].isalpha() and not os.path.exists(words[0]):
            _refuse_mistyped_command(words[0])
        words.insert(0, "app")
    if "--where" in words[:-1]:
        # A negated filter starts with a dash, and argparse would take it for an option.
        at = words.index("--where")
        words[at : at + 2] = [f"--where={words[at + 1]}"]
    return _parser(words).parse_args(words)
