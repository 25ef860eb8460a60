"""`c`: the user picks the truth and the prediction from a file's columns, and may save that."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import OptionList, Static

from llmmob_tui.model.column_listing import ColumnListing
from llmmob_tui.output.formats import write_file
from llmmob_tui.output.safe import safe_line
from llmmob_tui.settings.project_file import with_entries
from llmmob_tui.support.paths import absolute
from llmmob_tui.tui.background import Job, tell
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.widgets.footer import Footer
from llmmob_tui.workspace.column_choice import columns_at, project_file_for
from llmmob_tui.workspace.core import Workspace

_QUESTIONS = {
    "truth": "Which column holds the true place?",
    "prediction": "Which column holds the prediction, or the model's reply?",
}
_WIDEST_NAME = 32
_Choice = tuple[dict[str, str], bool]
"""The column of each role, and whether to save that."""


class ColumnPicker(ModalScreen[_Choice]):
    DEFAULT_CSS = """
    ColumnPicker {
        background: $background;
        & > Static { padding: 0 1 1 1; }
        & > OptionList, & > OptionList:focus {
            height: 1fr; max-height: 100%; border: none; padding: 0; background: $background;
            text-wrap: nowrap; text-overflow: ellipsis;
        }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "choose", "Choose", "choose"),
        key("down,j", "move(1)", "Next row"),
        key("up,k", "move(-1)", "Previous row"),
        key("escape", "back", "Go back one step", "back"),
        key("q", "dismiss", "Close", "close"),
    ]

    def __init__(self, listing: ColumnListing, project: Path) -> None:
        super().__init__()
        self._listing, self._project = listing, project
        self._chosen: dict[str, str] = {}
        self._question, self._options = Static(), OptionList()
        self._lines: list[str] = []

    def compose(self) -> ComposeResult:
        yield self._question
        yield self._options
        yield Footer()

    def on_mount(self) -> None:
        self._ask()

    @property
    def _role(self) -> str | None:
        return next((role for role in _QUESTIONS if role not in self._chosen), None)

    @property
    def _names(self) -> list[str]:
        return [name for name in self._listing.examples if name not in self._chosen.values()]

    def _ask(self) -> None:
        names, cursor = self._names, 0
        so_far = "".join(f" · {role} = {name}" for role, name in self._chosen.items())
        if role := self._role:
            question, width = _QUESTIONS[role], min(max(map(len, names), default=0), _WIDEST_NAME)
            self._lines = [
                f"{name:{width}}  {self._listing.examples[name][:300]}" for name in names
            ]
            likeliest = self._listing.likeliest.get(role)
            cursor = names.index(likeliest) if likeliest in names else 0
        else:
            question = (
                f"Save this in {self._project}? "
                "Every run in and below that folder must then have these columns."
            )
            self._lines = ["Use it until llmmob closes", "Save it"]
        about = safe_line(os.path.basename(self._listing.path) + so_far)
        self._question.update(Text.assemble(about, "\n", (safe_line(question), "bold")))
        self._options.clear_options().add_options(
            self._line(n, cursor) for n in range(len(self._lines))
        )
        self._options.highlighted = cursor

    def _line(self, index: int, cursor: int | None) -> Text:
        return Text(f"{'▸' if index == cursor else ' '} {safe_line(self._lines[index])}")

    def on_option_list_option_highlighted(self) -> None:
        for index in range(len(self._lines)):
            self._options.replace_option_prompt_at_index(
                index, self._line(index, self._options.highlighted)
            )

    def on_option_list_option_selected(self) -> None:
        self.action_choose()

    def action_move(self, step: int) -> None:
        (self._options.action_cursor_down if step > 0 else self._options.action_cursor_up)()

    def action_choose(self) -> None:
        if (cursor := self._options.highlighted) is None or self.app.screen is not self:
            return
        if role := self._role:
            self._chosen[role] = self._names[cursor]
            self._ask()
        else:
            self.dismiss((self._chosen, cursor == 1))

    def action_back(self) -> None:
        if self._chosen:
            self._chosen.popitem()
            self._ask()
        elif self.app.screen is self:
            self.dismiss()


def pick_columns(
    owner: Widget, workspace: Workspace, path: Path, then: Callable[[], object]
) -> None:
    """Asks about the run or the folder at `path`. `then` follows once the choice holds."""
    project = absolute(project_file_for(path))

    def apply(choice: _Choice | None) -> None:
        if not choice:
            return
        columns, is_saved = choice

        def save() -> list[str]:
            write_file(project, [with_entries(project, "columns", columns)])
            return [f"Saved the columns in {project}"]

        workspace.choose_columns(path, columns)
        then()
        if is_saved:
            Job(owner).start(save, lambda message: tell(owner, message))

    Job(owner).start(
        lambda: [columns_at(workspace, path)],
        lambda listing: owner.app.push_screen(ColumnPicker(listing, project), apply),
    )
