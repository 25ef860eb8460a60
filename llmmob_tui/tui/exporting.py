"""`e` and `y`: the table in view goes to a file, or to the clipboard."""

import os
import re
from functools import partial
from pathlib import Path

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.formats import FORMAT_OF_SUFFIX, render, write_file
from llmmob_tui.output.table import Table
from llmmob_tui.support.wording import counted
from llmmob_tui.tui.background import Job, tell, warn
from llmmob_tui.tui.panes.pane import Pane
from llmmob_tui.tui.widgets.prompt_bar import PromptBar, Question

_HINT = f"The suffix picks the format: {' '.join(FORMAT_OF_SUFFIX)}"


def copy(pane: Pane) -> None:
    if text := pane.copyable():
        pane.app.copy_to_clipboard(text)
        tell(pane, "Sent to the terminal's clipboard. If nothing arrives, e writes a file.")


async def table_to_export(pane: Pane) -> Table | None:
    table = pane.exportable() if await pane.is_up_to_date() else None
    if table is None:
        tell(pane, "There is nothing to export here yet.")
    return table


def _suggested_path(table: Table, run_folders: set[Path]) -> str:
    name = re.sub(r"[^\w@]+", "-", table.title.lower()).strip("-")[:80] + ".csv"
    # Pressing Enter must not be enough to write among result files.
    folders = {path if path.is_dir() else path.parent for path in run_folders}
    is_among = any(os.path.samefile(folder, ".") for folder in folders if folder.is_dir())
    return f"~/{name}" if is_among else name


def export(prompt: PromptBar, table: Table, run_folders: set[Path]) -> None:
    def write(path: Path) -> None:
        def work() -> list[str]:
            write_file(path, render(table, FORMAT_OF_SUFFIX[path.suffix.lower()]))
            return [f"Wrote {counted(len(table), 'row')} to {os.path.abspath(path)}"]

        def refuse(error: LlmmobError) -> None:
            if prompt.question:
                warn(prompt, str(error))
            else:
                ask(str(path))
                prompt.show_error(error)

        Job(prompt).start(work, partial(tell, prompt), refuse)

    def confirm(path: Path, answer: str) -> None:
        if answer.strip().lower() in ("y", "yes"):
            write(path)
        else:
            ask(str(path))

    def choose(typed: str) -> None:
        path = Path(os.path.expanduser(typed.strip()))
        if path.suffix.lower() not in FORMAT_OF_SUFFIX:
            ask(typed)
            prompt.show_error(LlmmobError(_HINT))
        elif os.path.lexists(path):
            hint = f"{path} exists. Type y and Enter to overwrite it."
            prompt.ask(Question("Overwrite? (y/n)", partial(confirm, path), hint=hint))
        else:
            write(path)

    def ask(value: str) -> None:
        prompt.ask(Question("Export to", choose, value, _HINT, selected=True))

    ask(_suggested_path(table, run_folders))
