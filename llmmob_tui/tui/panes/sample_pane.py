"""A table of samples above a detail that follows its cursor, and the keys of a review."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from llmmob_tui.analysis.study import Study
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.review.marks import tags_in
from llmmob_tui.review.review import Review
from llmmob_tui.tui.background import Delay, tell, warn
from llmmob_tui.tui.detail import Detail
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.messages import ReviewChanged
from llmmob_tui.tui.panes.pane import Pane
from llmmob_tui.tui.timeline import open_timeline
from llmmob_tui.tui.widgets.canvas import Lines
from llmmob_tui.tui.widgets.prompt_bar import PromptBar, Question, completing_words
from llmmob_tui.tui.widgets.reader import Reader
from llmmob_tui.tui.widgets.row_table import RowTable

_SETTLE_SECONDS = 0.07


class SamplePane(Pane):
    DEFAULT_CSS = """
    SamplePane {
        #detail { height: 3fr; }
        &.-zoomed #above { display: none; }
        #above { height: 2fr; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        key("a", "tag", "Tag the sample"),
        key("n", "note", "Write a note on the sample"),
        key("u", "unreviewed", "Go to the next miss without a tag or note"),
        key("d", "days", "Show the user's days"),
        key("J,shift+down", "scroll_detail(2)", "Scroll the detail down"),
        key("K,shift+up", "scroll_detail(-2)", "Scroll the detail up"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._samples, self._left, self._right = RowTable(), Reader(id="left"), Reader(id="right")
        self._status = Lines()
        self._study: Study | None = None
        """The run of the rows in the table, which lags behind `selection` while a worker runs."""
        self._last_tags = ""
        self._settling = Delay(self, _SETTLE_SECONDS)

    def compose(self) -> ComposeResult:
        yield Vertical(self._samples, id="above")
        yield self._status
        yield Horizontal(self._left, self._right, id="detail")

    def show_detail(self, study: Study, row: int) -> None:
        raise NotImplementedError

    def show_status(self) -> None:
        raise NotImplementedError

    def clear(self, placeholder: str = "") -> None:
        self._study = None
        super().clear(placeholder)
        self._follow_cursor()

    def offered_keys(self) -> dict[str, str]:
        if self._current() is None:
            return super().offered_keys()
        is_reading = self._left.has_focus or self._right.has_focus
        return ({"escape": "back"} if is_reading else {"enter": "read"}) | {"a": "tag", "d": "days"}

    def _current(self) -> tuple[Study, int] | None:
        row = self._samples.current_id
        return None if self._study is None or row is None else (self._study, row)

    def _follow_cursor(self) -> None:
        self.show_status()
        if current := self._current():
            self.show_detail(*current)
        else:
            self._left.show([])
            self._right.show([])

    def on_row_table_moved(self) -> None:
        self._settling.pace(self._follow_cursor)

    def on_resize(self) -> None:
        self._follow_cursor()

    def on_row_table_chosen(self, event: RowTable.Chosen) -> None:
        if event.table is self._samples:
            self.add_class("-zoomed")
            self.screen.set_focus(self._left)

    def step_back(self) -> bool:
        if not (self.has_class("-zoomed") or self._left.has_focus or self._right.has_focus):
            return False
        self.remove_class("-zoomed")
        self.screen.set_focus(self._samples)
        return True

    def action_scroll_detail(self, lines: int) -> None:
        self._left.action_move(lines)
        self._right.action_move(lines)

    def _save(self, review: Review, row: int, question: Question, **change: str) -> None:
        try:
            tags = tags_in(change["tags"]) if "tags" in change else None
            review.change(row, tags=tags, note=change.get("note"))
        except LlmmobError as error:
            # The prompt opens again, so that what was typed is not lost.
            warn(self, str(error))
            self.screen.query_one(PromptBar).ask(replace(question, value="".join(change.values())))
            return
        if review.store.warning:
            warn(self, review.store.warning)
        self._last_tags = change.get("tags") or self._last_tags
        if self._study and self._study.review is not review:
            self._study.review.reload()
        self._samples.reload_rows()
        self.post_message(ReviewChanged())

    async def _to_review(self) -> tuple[Study, int] | None:
        if await self.is_up_to_date():
            return self._current()
        tell(self, "These rows are about to be replaced. Try again in a moment.")
        return None

    def _sample_name(self) -> str:
        row = self._samples.current
        return f"user {row['user'][:20]} #{row['position']}" if row else ""

    async def action_tag(self) -> None:
        if not (current := await self._to_review()):
            return
        review, row = current[0].review, current[1]
        own = " ".join(review.marks[row].tags) if row in review.marks else ""
        known = [tag for tag, _ in review.tag_counts().most_common()]
        question: Question = Question(
            f"Tags for {self._sample_name()}",
            lambda text: self._save(review, row, question, tags=text),
            f"{own} " if own else self._last_tags,
            "Words with spaces between them; empty removes them. "
            + " ".join(f"#{t}" for t in known),
            selected=not own,
            complete=completing_words(known),
        )
        self.screen.query_one(PromptBar).ask(question)

    async def action_note(self) -> None:
        if not (current := await self._to_review()):
            return
        review, row = current[0].review, current[1]
        question: Question = Question(
            f"Note on {self._sample_name()}",
            lambda text: self._save(review, row, question, note=text),
            review.marks[row].note if row in review.marks else "",
            "Saved at once; empty removes it.",
        )
        self.screen.query_one(PromptBar).ask(question)

    def action_unreviewed(self) -> None:
        table = self._samples.table
        if self._study is None or table is None:
            return
        is_miss = self._study.run.rank[table.ids] != 1
        open_rows = np.flatnonzero(is_miss & ~self._study.mask(self._study.review.marks)[table.ids])
        if len(open_rows):
            after = open_rows.searchsorted(self._samples.cursor, "right")
            self._samples.move_to(int(open_rows[after % len(open_rows)]))
        else:
            tell(self, "Every miss here is reviewed.")

    async def action_days(self) -> None:
        if await self.is_up_to_date() and (current := self._current()):
            open_timeline(self, *current)

    def copyable(self) -> str | None:
        current = self._current()
        return Detail(*current).plain() if current else None
