"""Each command: from its arguments to a table or a file. Each imports only what it needs."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from llmmob_tui.cli import console
from llmmob_tui.cli.arguments import settings_of
from llmmob_tui.cli.tuning import tune_for_the_app
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.formats import render, write_file
from llmmob_tui.queries.evaluation import Outcome, evaluate_slices, evaluate_whole
from llmmob_tui.support.wording import counted
from llmmob_tui.workspace.core import Workspace

if TYPE_CHECKING:
    from llmmob_tui.workspace.open_run import OpenRun

_ROWS_IN_A_TABLE = 1000


class Commands:
    """Each command returns its exit status."""

    def __init__(self, given: Namespace, progress_line: console.ProgressLine) -> None:
        self._given, self._progress_line = given, progress_line
        named = (getattr(given, name, None) for name in ("path", "run", "a", "dataset"))
        root = next(filter(None, [*named, *getattr(given, "paths", [])]), None)
        self._workspace = Workspace(root, **settings_of(given))

    def run(self) -> int:
        command: Callable[[], int] = getattr(self, f"_{self._given.command}")
        return command()

    def _print(self, outcome: Outcome) -> int:
        table, format_name = outcome.table, self._given.format or "table"
        limit = getattr(self._given, "limit", 0)
        limit = _ROWS_IN_A_TABLE if limit is None and format_name == "table" else limit
        if limit and len(table) > limit:
            note = f"The first {limit:,} of {len(table):,} rows; --limit 0 prints all."
            table = table.slice(0, limit).with_notes(note)
        if sys.stdout.isatty() or outcome.problems or outcome.failures:
            self._progress_line.close()
        console.say_problems(outcome.problems, outcome.failures)
        console.write(render(table, format_name), is_csv=format_name == "csv")
        return 0 if outcome.complete else 1

    def _save(self, chunks: Iterable[str], ours: str = "") -> None:
        """Overwrites unasked only a file that starts as one of ours does."""
        path = self._given.output
        self._progress_line.close()
        if path is None:
            return console.write(chunks)
        if path.is_file() and not self._given.force:
            with path.open("rb") as old:
                if not ours or ours.encode() not in old.read(200):
                    raise LlmmobError(f"{path}: exists; add --force to overwrite it")
        write_file(path, chunks)
        return console.say(f"wrote {path}")

    def _open(self, *, details: bool) -> "OpenRun":
        source = self._workspace.find_one(self._given.run)
        return self._workspace.open(source, details=details or bool(self._given.where))

    def _app(self) -> int:
        given = self._given
        if given.format or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
            vars(given).update(paths=[given.path], where="", by=None, ci=False)
            return self._eval()
        self._workspace.require(given.path)
        self._progress_line.close()
        tune_for_the_app()
        from llmmob_tui.tui.app import run_app

        return run_app(self._workspace, given.path)

    def _eval(self) -> int:
        given, workspace = self._given, self._workspace
        sources, unreadable = workspace.find(given.paths)
        if given.where or given.by:
            openers = [partial(workspace.open, source) for source in sources]
            outcome = evaluate_slices(
                workspace, openers, where=given.where, by=given.by, intervals=given.ci
            )
        else:
            ranked = given.ci or given.format in ("markdown", "latex")
            outcome = evaluate_whole(workspace, sources, intervals=given.ci, ranked=ranked)
        return self._print(replace(outcome, problems=[*unreadable, *outcome.problems]))

    def _misses(self) -> int:
        from llmmob_tui.tables.samples import samples_table

        opened = self._open(details=True)
        table = samples_table(opened, opened.select(self._given.where, self._given.wrong_at))
        if opened.review.error:
            console.say(opened.review.error)
        return self._print(Outcome(table, opened.problems))

    def _users(self) -> int:
        from llmmob_tui.tables.groups import users_table, worst_first

        opened = self._open(details=False)
        table = users_table(opened, opened.select(self._given.where))
        return self._print(
            Outcome(worst_first(table) if self._given.worst else table, opened.problems)
        )

    def _places(self) -> int:
        from llmmob_tui.tables.places import confusions_table, places_table

        opened, build = (
            self._open(details=False),
            confusions_table if self._given.confusions else places_table,
        )
        return self._print(
            Outcome(build(opened, opened.select(self._given.where)), opened.problems)
        )

    def _compare(self) -> int:
        from llmmob_tui.queries import others as queries
        from llmmob_tui.workspace.paired_runs import open_for_comparison

        given = self._given
        details = bool(given.where) or given.show == "samples"
        runs = open_for_comparison(self._workspace, [given.a, *given.others], details=details)
        return self._print(queries.comparison(runs, given.where, given.show))

    def _check(self) -> int:
        from llmmob_tui.queries import others as queries

        outcome, has_fault = queries.check(self._workspace, self._given.paths)
        self._print(outcome)
        return int(has_fault)

    def _baselines(self) -> int:
        from llmmob_tui.queries import others as queries

        return self._print(
            queries.baselines(self._workspace, self._given.dataset, intervals=self._given.ci)
        )

    def _report(self) -> int:
        from llmmob_tui.output.html import GENERATOR
        from llmmob_tui.queries.report import report

        page, outcome = report(self._workspace, self._given.paths)
        self._save([page], ours=GENERATOR)
        console.say_problems(outcome.problems, outcome.failures)
        return 0 if outcome.complete else 1

    def _notes(self) -> int:
        from llmmob_tui.review.exchange import export_marks, import_marks
        from llmmob_tui.review.store import Store

        given = self._given
        if given.action == "export":
            given.output = given.output or given.file
            self._save([export_marks(Store())])
        elif isinstance(given.file, Path):
            console.say(f"imported {counted(import_marks(Store(), given.file), 'reviewed sample')}")
        else:
            raise LlmmobError("name the file to import (see llmmob notes --help)")
        return 0

    def _cache(self) -> int:
        folder, entries, size = Workspace.cache_state(clear=self._given.action == "clear")
        console.write([f"{folder}: {counted(entries, 'entry', 'entries')}, {size / 1e6:.1f} MB\n"])
        return 0
