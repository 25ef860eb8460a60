"""One call of a command: its arguments, its workspace and its output."""

import sys
from argparse import Namespace
from collections import ChainMap
from collections.abc import Iterable
from typing import TYPE_CHECKING

from llmmob_tui.cli import console
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.formats import render, write_file
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.settings.keys import KEYS
from llmmob_tui.support.cached import cached_property

if TYPE_CHECKING:
    from llmmob_tui.analysis.study import Study
    from llmmob_tui.workspace.core import Workspace

_ROWS_IN_A_TABLE = 1000


class Call:
    def __init__(self, given: Namespace, progress_line: console.ProgressLine) -> None:
        self.given, self.progress_line = given, progress_line

    @cached_property
    def workspace(self) -> "Workspace":
        """With the last of each option but every `--columns`, and the first path's project file."""
        from llmmob_tui.workspace.core import Workspace

        values = {name: getattr(self.given, name, None) for name in KEYS}
        settings = {name: found[-1] for name, found in values.items() if found}
        settings["columns"] = dict(ChainMap(*reversed(values["columns"] or [])))
        return Workspace(self.given.paths[0], cache=not self.given.no_cache, **settings)

    def open(self, *, details: bool = True) -> "Study":
        return self.workspace.open(self.workspace.find_one(self.given.paths[0]), details=details)

    def print(self, outcome: Outcome) -> int:
        """Returns the exit status."""
        table, format_name = outcome.table, self.given.format or "table"
        limit = getattr(self.given, "limit", 0)
        limit = _ROWS_IN_A_TABLE if limit is None and format_name == "table" else limit
        if limit and len(table) > limit:
            note = f"The first {limit:,} of {len(table):,} rows; --limit 0 prints all."
            table = table.slice(0, limit).with_notes(note)
        if sys.stdout.isatty() or outcome.problems or outcome.failures:
            self.progress_line.close()
        console.say_problems(outcome.problems, outcome.failures)
        console.write(render(table, format_name), is_csv=format_name == "csv")
        return 0 if outcome.complete else 1

    def save(self, chunks: Iterable[str], ours: str = "") -> None:
        """Overwrites unasked only a file that holds `ours` near its start."""
        path = self.given.output
        self.progress_line.close()
        if path is None:
            return console.write(chunks)
        if path.is_file() and not self.given.force:
            with path.open("rb") as old:
                if not ours or ours.encode() not in old.read(200):
                    raise LlmmobError(f"{path}: exists; add --force to overwrite it")
        write_file(path, chunks)
        return console.say(f"wrote {path}")
