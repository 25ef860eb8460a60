"""`R`: one miss fills the screen, and one key tags it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.screen import Screen

from llmmob_tui.analysis.findings.registry import findings_of
from llmmob_tui.filters.draws import Draw, split_draw
from llmmob_tui.filters.matching import complete
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.queries.tag_renaming import rename_tag
from llmmob_tui.review.marks import tag_name, tags_in
from llmmob_tui.settings.project_file import options_at
from llmmob_tui.tui.background import Job, tell, warn
from llmmob_tui.tui.detail import Detail
from llmmob_tui.tui.help import keys_of
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.pane_screen import PaneScreen
from llmmob_tui.tui.panes.pane import Pane
from llmmob_tui.tui.review import page
from llmmob_tui.tui.review.results import DisagreementsPane, SummaryPane
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.text_screen import TextScreen
from llmmob_tui.tui.widgets.canvas import Lines, rule
from llmmob_tui.tui.widgets.footer import Footer
from llmmob_tui.tui.widgets.prompt_bar import PromptBar, Question, completing_words
from llmmob_tui.tui.widgets.reader import Reader
from llmmob_tui.workspace.review_draw import Scope, recorded_scopes
from llmmob_tui.workspace.review_round import Round

_USUAL_DRAW = Draw(100)
_DRAW_HINT = "A number to draw at random, or a filter: user:3 sample:50,seed=2,by=kind"
_ON_A_SAMPLE = ("give", "none_fits", "several", "type_tags", "note")
_ON_A_ROUND = ("move", "next", "undo", "rename", "summary", "disagreements")


class ReviewScreen(Screen[None]):
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    ReviewScreen {
        overflow: hidden;
        #title { background: $surface; }
        #sample { height: 1fr; }
        #left { width: 1fr; }
        #right { width: 36%; min-width: 35; max-width: 60; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        key("question_mark", "help", "This help", "help"),
        key("1", "give(0)", "Give that tag, and go on", display="1…9"),
        *(key(own, f"give({n})", "") for n, own in enumerate(page.TAG_KEYS) if n),
        key(page.NONE_KEY, "none_fits", "Say that no tag fits, and go on"),
        key("space", "several", "Give several tags: their keys, then Space or Enter", "several"),
        key("a", "type_tags", "Type tags, also new ones, and go on", "type"),
        key("n", "note", "Write a note on the sample", "note"),
        key("left,h", "move(-1)", "Previous sample", "back"),
        key("right,l", "move(1)", "Next sample"),
        key("enter", "next", "Next sample without a tag"),
        key("u", "undo", "Undo the last tag or note", "undo"),
        key("down,j", "scroll(2)", "Scroll down"),
        key("up,k", "scroll(-2)", "Scroll up"),
        key("s", "summary", "The share of each tag", "summary"),
        key("D", "disagreements", "The samples on which you and other reviewers disagree"),
        key("r", "rename", "Rename or merge a tag everywhere"),
        key("slash", "choose", "Review other samples, or more"),
        key("escape", "leave", "Leave review mode; everything is saved", "leave"),
        key("q", "app.quit", "Quit", "quit"),
    ]

    def __init__(self, selection: Selection, wrong_at: int, run_paths: set[Path]) -> None:
        super().__init__()
        self._selection, self._study = selection, selection.study
        self._scope, self._run_paths = Scope(selection.where, wrong_at), run_paths
        self._round: Round | None = None
        self._is_choosing_several = self._has_findings = False
        self._title, self._codebook, self._prompt = Lines(id="title"), Lines(), PromptBar()
        self._left, self._right = Reader(id="left"), Reader(id="right")
        self._left.can_focus = self._right.can_focus = False
        self._drawing, self._finding = Job(self, quiet=True), Job(self, quiet=True)

    def compose(self) -> ComposeResult:
        yield self._title
        yield Horizontal(self._left, self._right, id="sample")
        yield self._codebook
        yield self._prompt
        yield Footer()

    def on_mount(self) -> None:
        """A draw in the filter starts at once, as does the last one where there is no filter."""
        review, (rest, draw) = self._study.review, split_draw(self._scope.where)
        own = recorded_scopes(review.marks)
        theirs = [scope for marks in review.others.values() for scope in recorded_scopes(marks)]
        if draw or (own and not rest):
            self._start(self._scope if draw else own[0])
        else:
            usual = self._scope._replace(where=f"{rest} {_USUAL_DRAW}".strip())
            self._scope = theirs[0] if theirs and not rest else usual
            self.action_choose()
        self._finding.start(lambda: [findings_of(self._study)], self._show_findings)

    def _show_findings(self, _: object) -> None:
        self._has_findings = True
        self._show()

    def action_choose(self) -> None:
        def accept(text: str) -> None:
            where = f"sample:{text.strip()}" if text.strip().isdecimal() else text.strip()
            self._start(self._scope._replace(where=where))

        where = self._scope.where
        self._prompt.ask(
            Question(
                f"Review which {self._scope.noun}?",
                accept,
                where,
                _DRAW_HINT,
                selected=" " not in where,
                complete=partial(complete, self._study),
                cancel=self._show if self._round else self.action_leave,
            )
        )
        self._show()

    def _start(self, scope: Scope) -> None:
        def work() -> Iterator[Round]:
            round_ = Round(self._study, self._selection.reference, scope)
            # The first detail reads the dataset.
            Detail(self._study, int(round_.rows[0]))
            yield round_

        def begin(round_: Round) -> None:
            self._round = round_
            self._show()

        def refuse(error: LlmmobError) -> None:
            self.action_choose()
            self._prompt.show_error(error)

        self._scope, self._round, self._is_choosing_several = scope, None, False
        self._drawing.start(work, begin, refuse, self._show)
        self._show()

    def _show(self) -> None:
        round_, (width, height) = self._round, self.size
        if round_ is None:
            left = [Text("Drawing…")] if self._drawing.is_running else page.opening(self._study)
            right: list[Text] = []
            self._title.show(page.heading(self._study, "review mode"))
            self._codebook.show()
        else:
            self._title.show(page.title(round_))
            left, right = page.sample(round_, self._has_findings)
            label = "Several tags: Space ends" if self._is_choosing_several else "Tags"
            line = rule(label, f" {round_.judged:,} done ")
            self._codebook.show(line, *page.codebook(round_, width, max(height // 4, 5)))
        beside = bool(right) and width >= Pane.WIDE
        self._right.display = beside
        self._left.show(left if beside else [*left, Text(), *right])
        self._right.show(right if beside else [])
        self.refresh_bindings()

    def on_resize(self) -> None:
        self._show()

    def on_screen_resume(self) -> None:
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._prompt.question:
            return False
        if self._round is None:
            return action not in (*_ON_A_SAMPLE, *_ON_A_ROUND)
        return self._round.row is not None or action not in _ON_A_SAMPLE

    def _do(self, step: Callable[[Round], object], *, advance: bool = False) -> bool:
        """Whether it worked. A sample stays on the screen until its change is saved."""
        assert self._round is not None
        store, index = self._study.review.store, self._round.index
        known = store.warning
        try:
            step(self._round)
        except LlmmobError as error:
            warn(self, str(error))
            return False
        if store.warning and not known:
            warn(self, store.warning)
        if advance:
            self._round.advance()
        self._is_choosing_several &= not advance and self._round.index == index
        self._show()
        return True

    def action_give(self, number: int) -> None:
        round_, several = self._round, self._is_choosing_several
        if round_ and (tags := set(list(round_.tags)[number : number + 1])):
            tags ^= set(round_.mark.tags if several and round_.mark else ())
            self._do(lambda own: own.judge(tags), advance=not several)
        else:
            tell(self, "That key has no tag yet; a types one.")

    def action_none_fits(self) -> None:
        self._do(lambda own: own.judge((), none_fits=True), advance=True)

    def action_several(self) -> None:
        mark = self._round.mark if self._round else None
        self._is_choosing_several = not self._is_choosing_several
        self._do(
            lambda _: None, advance=not self._is_choosing_several and bool(mark and mark.is_judged)
        )

    def action_next(self) -> None:
        self._do(lambda _: None, advance=True)

    def action_move(self, step: int) -> None:
        self._do(lambda own: own.move(step))

    def action_undo(self) -> None:
        self._do(Round.undo)

    def action_scroll(self, lines: int) -> None:
        self._left.action_move(lines)
        self._right.action_move(lines)

    def _ask(
        self,
        label: str,
        value: str,
        hint: str,
        save: Callable[[str], bool],
        *,
        of_tags: bool = True,
    ) -> None:
        """After a failure the prompt opens again, so that what was typed is not lost."""

        def accept(text: str) -> None:
            if not save(text):
                self._ask(label, text, hint, save, of_tags=of_tags)

        tags = list(self._round.tags) if self._round and of_tags else []
        completer = completing_words(tags) if tags else None
        self._prompt.ask(Question(label, accept, value, hint, complete=completer))

    def action_type_tags(self) -> None:
        def save(text: str) -> bool:
            return self._do(lambda own: own.judge(tags_in(text)), advance=bool(tags_in(text)))

        mark = self._round.mark if self._round else None
        own = "".join(f"{tag} " for tag in (mark.tags if mark else ()))
        self._ask("Tags", own, "Words with spaces between them; empty removes them.", save)

    def action_note(self) -> None:
        def save(text: str) -> bool:
            return self._do(lambda own: own.write_note(text))

        mark = self._round.mark if self._round else None
        hint = "Saved at once; empty removes it."
        self._ask("Note", mark.note if mark else "", hint, save, of_tags=False)

    def action_rename(self) -> None:
        def rename(words: list[str], round_: Round) -> None:
            if len(words) != 2:
                raise LlmmobError("Type the old tag and the new one.")
            study, project = self._study, self._study.options.project
            tell(self, rename_tag(study.review.store, project, *words))
            study.options = study.options._replace(codebook=options_at(project, {}).codebook)
            round_.renamed(*map(tag_name, words))

        def save(text: str) -> bool:
            return self._do(partial(rename, text.replace(",", " ").split()))

        hint = "OLD NEW, in every run, for every reviewer. If NEW exists, the two are merged."
        self._ask("Rename", "", hint, save)

    async def _open(self, title: str, pane: Pane) -> None:
        heading = f"{title} {self._study.name}"
        await self.app.push_screen(PaneScreen(heading, pane, self._run_paths, self.action_help))
        pane.show(self._selection)

    async def action_summary(self) -> None:
        await self._open("Review of", SummaryPane("Tags"))

    async def action_disagreements(self) -> None:
        await self._open("Disagreements on", DisagreementsPane())

    def action_help(self) -> None:
        self.app.push_screen(
            TextScreen(page.help_page(keys_of(self.app, self.BINDINGS), self._round))
        )

    def action_leave(self) -> None:
        if self._is_choosing_several:
            self._is_choosing_several = False
            self._show()
        elif self.app.screen is self:
            self.dismiss()
