"""Accepts a spelling into `[aliases]` of the project file, and takes that back."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual.widget import Widget

from llmmob_tui.analysis.spellings import closest_places, places_called
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.problems import LlmmobError, describe
from llmmob_tui.output.formats import write_file
from llmmob_tui.settings.project_file import NAME, nearest, with_entries
from llmmob_tui.support.paths import absolute
from llmmob_tui.support.wording import excerpt, listed
from llmmob_tui.tui.background import tell, warn
from llmmob_tui.tui.messages import SettingsChanged
from llmmob_tui.tui.widgets.prompt_bar import PromptBar, Question

_CLOSEST_SHOWN = 4


class _Edit(NamedTuple):
    guess: str
    path: Path
    before: bytes | None
    """None if there was no file."""
    after: bytes | None


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _new_project_file(run: Path, root: Path) -> Path:
    """In the folder that the app was opened on, so that it serves all the runs there."""
    run, root = absolute(run), absolute(root)
    top = root if run.is_relative_to(root) else run
    return (top if top.is_dir() else top.parent) / NAME


class Accepting:
    def __init__(self, owner: Widget) -> None:
        self._owner, self._edits = owner, list[_Edit]()

    @property
    def can_undo(self) -> bool:
        return bool(self._edits)

    @property
    def _prompt(self) -> PromptBar:
        return self._owner.screen.query_one(PromptBar)

    def _ask(self, question: Question) -> None:
        # The last notification would cover the hint.
        self._owner.app.clear_notifications()
        self._prompt.ask(question)

    def accept(self, study: Study, root: Path, guess: str, place: str) -> None:
        if project := nearest(study.source.path):
            return self._write(project, guess, place)
        path = _new_project_file(study.source.path, root)

        def confirm(answer: str) -> None:
            if answer.strip().lower() in ("y", "yes"):
                self._write(path, guess, place)
            else:
                tell(self._owner, "Nothing was written.")

        hint = f"Aliases are kept in {min(str(path), os.path.relpath(path), key=len)}"
        return self._ask(Question(f"Create {NAME}? (y/n)", confirm, hint=hint))

    def choose(self, study: Study, root: Path, guess: str, typed: str = "") -> None:
        """Asks for the place. Any part of a name will do, if only one place has it."""

        def chosen(text: str) -> None:
            if not text.strip():
                return
            if len(found := places_called(study, text)) == 1:
                self.accept(study, root, guess, found[0])
                return
            self.choose(study, root, guess, text)
            cause = f"Which one? {listed(found)}" if found else "No true place is called that."
            self._prompt.show_error(LlmmobError(cause))

        hint = f"Closest: {'; '.join(closest_places(study, guess, _CLOSEST_SHOWN))}"
        complete = partial(self._complete, study)
        self._ask(Question(f"{excerpt(guess)} is", chosen, typed, hint, complete=complete))

    @staticmethod
    def _complete(study: Study, text: str) -> str | None:
        starting = (p for p in places_called(study, text) if p.lower().startswith(text.lower()))
        return next(starting, None)

    def _write(self, path: Path, guess: str, place: str) -> None:
        try:
            before = _content(path)
            write_file(path, [with_entries(path, "aliases", {guess: place})])
            edit = _Edit(guess, path, before, _content(path))
        except OSError as error:
            return warn(self._owner, f"{path}: {describe(error)}")
        except LlmmobError as error:
            return warn(self._owner, str(error))
        self._edits += [edit] * (edit.before != edit.after)
        return self._changed(f"{excerpt(guess)} now counts as {excerpt(place)}.")

    def undo(self) -> None:
        guess, path, before, after = self._edits.pop()
        try:
            if _content(path) != after:
                self._edits.clear()
                raise LlmmobError(f"{path} was edited since; remove the alias there")
            if before is None:
                path.unlink()
            else:
                write_file(path, [before.decode()])
        except OSError as error:
            return warn(self._owner, f"{path}: {describe(error)}")
        except LlmmobError as error:
            return warn(self._owner, str(error))
        return self._changed(f"{excerpt(guess)} is no alias any more.")

    def _changed(self, message: str) -> None:
        self._owner.app.clear_notifications()
        tell(self._owner, message)
        self._owner.post_message(SettingsChanged())
        self._owner.refresh_bindings()
