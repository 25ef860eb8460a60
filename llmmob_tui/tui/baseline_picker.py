"""Asks which of the open run's baselines to compare it with."""

from collections.abc import Callable

from textual.widget import Widget

from llmmob_tui.analysis.study import Study
from llmmob_tui.model.source import Source
from llmmob_tui.tui.background import Job, warn
from llmmob_tui.tui.widgets.prompt_bar import PromptBar, Question


def pick_baseline(
    owner: Widget, prompt: PromptBar, study: Study, chosen: Callable[[Source], object]
) -> None:
    def rank() -> list[list[str]]:
        """Best first, and the slow ones last, which are not fitted just to be listed."""
        quick = sorted(study.baseline_studies(), key=lambda own: -(own.run.rank == 1).mean())
        sources = [*(own.source for own in quick), *study.baselines()]
        return [list(dict.fromkeys(s.name for s in sources if s.baseline != study.source.baseline))]

    def ask(names: list[str]) -> None:
        def complete(text: str) -> str | None:
            return next((name for name in names if name.startswith(text.strip().lower())), None)

        def accept(text: str) -> None:
            Job(owner).start(lambda: [study.baseline_source(complete(text) or text)], chosen)

        if not names:
            return warn(owner, f"A baseline needs {study.lacking('users', 'stays')}.")
        hint = ", ".join(names)
        return prompt.ask(Question("Baseline", accept, names[0], hint, True, complete))

    Job(owner).start(rank, ask)
