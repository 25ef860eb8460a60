"""Opens review mode on the run in view."""

from pathlib import Path

from llmmob_tui.tui.background import tell
from llmmob_tui.tui.review.screen import ReviewScreen
from llmmob_tui.tui.stage import Stage
from llmmob_tui.workspace.review_draw import Scope


async def open_review(stage: Stage, run_paths: set[Path]) -> None:
    if not await stage.pane.is_up_to_date() or (selection := stage.selection) is None:
        return tell(stage, "Open a run first.")

    def catch_up(_: None) -> None:
        # A run that grew meanwhile was read again, with the notes of that moment.
        if stage.study and stage.study is not selection.study:
            stage.study.review.reload()
        stage.selection = None
        stage.refilter()

    scope = Scope(selection.where, stage.wrong_at)
    await stage.app.push_screen(ReviewScreen(selection, scope, run_paths), catch_up)
    return None
