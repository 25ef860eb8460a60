"""Work off the event loop, whose results are dropped once newer work has replaced it."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from textual.message import Message
from textual.timer import Timer
from textual.widget import Widget
from textual.worker import Worker, get_current_worker

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.safe import safe_line
from llmmob_tui.support import progress
from llmmob_tui.tui import memory

Result = TypeVar("Result")
_REPORT_SECONDS = 0.25
_LONG_SECONDS = 0.04


@dataclass
class Busy(Message):
    """Progress of a job; an empty text says that it ended."""

    job: object
    text: str


class Job:
    """One slot of background work. Starting it again cancels what it was doing."""

    def __init__(self, owner: Widget, *, quiet: bool = False) -> None:
        self._owner, self._quiet = owner, quiet
        self._worker: Worker[None] | None = None
        self._has_reported = False

    @property
    def is_running(self) -> bool:
        return self._worker is not None

    def cancel(self) -> None:
        if self._worker:
            self._worker.cancel()
            self._end()

    def _end(self) -> None:
        self._worker = None
        # Any message to a covered screen has Textual redraw the one above it, so polls send none.
        if self._has_reported:
            self._report("")

    def _report(self, text: str) -> None:
        self._has_reported = bool(text)
        self._owner.post_message(Busy(self, text))

    def start(
        self,
        work: Callable[[], Iterable[Result]],
        deliver: Callable[[Result], object],
        fail: Callable[[LlmmobError], object] | None = None,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Each result of `work` goes to `deliver` on the event loop, and `then` follows them."""
        owner = self._owner
        failed = fail or (lambda error: warn(owner, str(error)))

        def finish() -> None:
            self._end()
            then()

        def run() -> None:
            worker, due = get_current_worker(), time.monotonic() + _REPORT_SECONDS

            tidied = time.monotonic()

            def on_loop(action: Callable[[], object]) -> None:
                def if_current() -> None:
                    if self._worker is worker:
                        action()

                owner.call_later(if_current)

            def watch(activity: str, share: float) -> None:
                nonlocal due
                if worker.is_cancelled:
                    raise progress.CancelledError
                if not self._quiet and time.monotonic() > due:
                    due = time.monotonic() + _REPORT_SECONDS
                    on_loop(partial(self._report, f"{activity} {share:.0%}"))

            def tidy() -> None:
                """Only long work leaves much behind, and giving it back takes milliseconds."""
                nonlocal tidied
                if time.monotonic() - tidied > _LONG_SECONDS:
                    memory.give_back()
                    tidied = time.monotonic()

            try:
                with progress.watching(watch):
                    for result in work():
                        on_loop(partial(deliver, result))
                        if worker.is_cancelled:
                            return
                        tidy()
            except progress.CancelledError:
                return
            except LlmmobError as error:
                on_loop(partial(failed, error))
            finally:
                tidy()
            on_loop(finish)

        self.cancel()
        self._worker = owner.run_worker(run, thread=True, description="job")


class Delay:
    """Calls the latest action once no newer one has come for a while."""

    def __init__(self, owner: Widget, seconds: float) -> None:
        self._owner, self._seconds = owner, seconds
        self._timer: Timer | None = None
        self._last_paced = 0.0

    def cancel(self) -> None:
        if self._timer:
            self._timer.stop()

    def start(self, action: Callable[[], object]) -> None:
        self.cancel()
        self._timer = self._owner.set_timer(self._seconds, action)

    def pace(self, action: Callable[[], object]) -> None:
        """At once, unless a key is held: a slow link would then fall behind by seconds."""
        if time.monotonic() - self._last_paced < self._seconds:
            self.start(action)
        else:
            self.cancel()
            action()
        self._last_paced = time.monotonic()


def tell(widget: Widget, message: str) -> None:
    widget.notify(safe_line(message), markup=False, timeout=3)


def warn(widget: Widget, message: str) -> None:
    widget.notify(safe_line(message), markup=False, severity="error", timeout=10)
