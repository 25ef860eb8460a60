"""Data to standard output; problems and progress to standard error."""

import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from llmmob_tui.model.problems import Problem
from llmmob_tui.output.safe import safe_line, safe_text
from llmmob_tui.support.wording import counted

if TYPE_CHECKING:
    from rich.progress import Progress

_MOST_PROBLEMS = 50
_PROGRESS_AFTER_SECONDS = 0.5


def say(message: str) -> None:
    print(f"llmmob: {safe_line(message)}", file=sys.stderr)


def say_problems(problems: Sequence[Problem], failures: Sequence[str]) -> None:
    for failure in failures:
        say(f"not scored: {failure}")
    for problem in sorted(problems, key=lambda problem: not problem.left_out)[:_MOST_PROBLEMS]:
        say(f"{'left out' if problem.left_out else 'note'}: {problem}")
    if len(problems) > _MOST_PROBLEMS:
        more = counted(len(problems) - _MOST_PROBLEMS, "more problem")
        say(f"and {more}; `llmmob check` lists them")


class ProgressLine:
    """Appears only on a terminal, and only once the work has lasted a moment."""

    def __init__(self) -> None:
        self._due: float | None = (
            time.monotonic() + _PROGRESS_AFTER_SECONDS if sys.stderr.isatty() else None
        )
        self._bar: Progress | None = None

    def __call__(self, activity: str, share_done: float) -> None:
        if self._due is None or time.monotonic() < self._due:
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task(activity, total=1)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=activity, completed=share_done)

    def close(self) -> None:
        self._due = None
        if self._bar:
            self._bar.stop()
            self._bar = None


def write(chunks: Iterable[str], *, is_csv: bool = False) -> None:
    # CSV keeps control characters, which must not reach a terminal.
    shield = is_csv and sys.stdout.isatty()
    for chunk in chunks:
        sys.stdout.write(safe_text(chunk) if shield else chunk)
    sys.stdout.flush()
