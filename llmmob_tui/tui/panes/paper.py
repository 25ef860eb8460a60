"""`p`: the leaderboard's runs as the table for a paper."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.source import Source
from llmmob_tui.output.formats import render
from llmmob_tui.queries.evaluation import scored
from llmmob_tui.queries.paper import ALL, design_of, paper
from llmmob_tui.support.wording import listed, suggestion
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.panes.pane import Update
from llmmob_tui.tui.panes.table_pane import TablePane
from llmmob_tui.tui.widgets.prompt_bar import PromptBar, Question, completed
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.experiment import Design
from llmmob_tui.workspace.factors import names_in, path_factors

_HINTS = {
    "rows": "{factors}. Runs that differ only in others are averaged.",
    "across": "{factors}",
    "metrics": "acc@1,acc@5,f1,ndcg@10,mrr@10",
    "against": "FACTOR=VALUE, or a baseline's name: adds tested differences.",
    "options": "Any of: percent digits=1 baselines users (the mean over them) shared (samples)",
    "factors": "Names the parts of a path such as {example}, as in {{dataset}}/{{model}}",
}
_SWITCHES = ("percent", "baselines", "users", "shared")


def _with_options(design: Design, typed: str) -> Design:
    words = typed.replace(",", " ").split()
    for word in words:
        if digits := re.fullmatch(r"digits[=:]([0-9])", word):
            design = replace(design, digits=int(digits[1]))
        elif word not in _SWITCHES:
            raise LlmmobError(f"no option {word!r}; {suggestion(word, [*_SWITCHES, 'digits=1'])}")
    return replace(
        design,
        percent="percent" in words,
        baselines=[ALL] * ("baselines" in words),
        over_users="users" in words,
        shared="shared" in words,
    )


class PaperPane(TablePane):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "screen.copy", "Copy the table as LaTeX", "LaTeX"),
        key("r", "ask('rows')", "The factors of the rows", "rows"),
        key("a", "ask('across')", "The factors across", "across"),
        key("m", "ask('metrics')", "The metrics", "metrics"),
        key("v", "ask('against')", "Differences from a factor's value", "versus"),
        key("o", "ask('options')", "Percent, digits, baselines and what is averaged", "options"),
        key("f", "ask('factors')", "Name the parts of the runs' paths", "factors"),
    ]

    def __init__(self, workspace: Workspace, sources: Sequence[Source], where: str) -> None:
        super().__init__("Table")
        self._workspace, self._where = workspace, where
        self._sources = [source for source in sources if not source.baseline] or sources
        self._choices = dict.fromkeys(_HINTS, "") | {"factors": workspace.options.factors or ""}
        self._factors: list[str] = []

    def on_mount(self) -> None:
        self._start()

    def _start(self) -> None:
        self.clear("Scoring…")
        self._is_stale = True
        self._job.start(partial(self._build, dict(self._choices)), self._apply, self._refuse)

    def _refuse(self, error: LlmmobError) -> None:
        self.clear(f"No table: {error}.")

    def _build(self, choices: dict[str, str]) -> Iterator[Update]:
        workspace, pattern = self._workspace, choices["factors"] or None
        board = scored(workspace, self._sources)
        board.standings[:] = [
            replace(item, path_factors=path_factors(item.source, pattern))
            for item in board.standings
        ]
        yield partial(setattr, self, "_factors", names_in(s.factors for s in board.standings))
        design = design_of(
            workspace,
            rows=choices["rows"],
            across=choices["across"],
            metrics=choices["metrics"],
            against=choices["against"],
        )
        table = paper(
            workspace, board, _with_options(design, choices["options"]), self._where
        ).table
        yield partial(self._table.show, self._table.prepare(table))

    def action_ask(self, choice: str) -> None:
        def accept(text: str) -> None:
            if choice == "factors" and text.strip() != self._choices[choice]:
                self._choices |= dict.fromkeys(("rows", "across", "against"), "")
            self._choices[choice] = text.strip()
            self._start()

        def complete(text: str) -> str | None:
            names = _SWITCHES if choice == "options" else self._factors
            return completed(text, re.split("[, ]", text)[-1], names)

        hint = _HINTS[choice].format(factors=listed(self._factors), example=self._sources[0].name)
        question = Question(
            choice.capitalize(), accept, self._choices[choice], hint, True, complete
        )
        self.screen.query_one(PromptBar).ask(question)

    def on_row_table_moved(self) -> None:
        self.refresh_bindings()

    def copyable(self) -> str | None:
        return "".join(render(self._table.table, "latex")) if self._table.table else None
