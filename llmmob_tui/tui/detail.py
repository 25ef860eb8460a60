"""The text of the detail pane: an answer with its reason, and the prompt behind it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from rich.text import Text

from llmmob_tui.analysis.claims import CLAIMS, unsupported_claims
from llmmob_tui.analysis.context import Prompt, Stay
from llmmob_tui.analysis.extraction import marked_reply
from llmmob_tui.analysis.mentions import find_mentions
from llmmob_tui.analysis.place_names import named, named_list, spelt_as
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.dataset import UNKNOWN
from llmmob_tui.output.safe import safe_line, safe_text
from llmmob_tui.output.table import Row
from llmmob_tui.support.wording import WEEKDAYS, clock, counted, listed
from llmmob_tui.tables.checks import short_location
from llmmob_tui.tables.samples import ranked_list, review_text, sample_rows
from llmmob_tui.tui.widgets.canvas import styled
from llmmob_tui.tui.widgets.reader import Hanging

# Marking places takes time, and the cursor must not wait for a reason of a megabyte.
_MARKED_CHARACTERS = 20_000
_MARKED_SLOTS = 100


def _when(stay: Stay, letters: int | None = 3) -> str:
    day = [WEEKDAYS[stay.weekday][:letters]] * (stay.weekday != UNKNOWN)
    return " ".join(day + [clock(stay.minute)] * (stay.minute != UNKNOWN))


def _lead(stay: Stay) -> str:
    lasting = f"{stay.duration:>3}m" * (stay.duration != UNKNOWN)
    return " ".join(filter(None, (_when(stay), lasting))) + (" " if lasting else "  ")


def _with_marks(text: Text, spans: list[tuple[int, int]], shift: int = 0) -> Text:
    """`«17»` is a place that was taken from a reply."""
    pieces = text.divide([shift + edge for span in spans for edge in span])
    marked = (Text.assemble("«", own, "»") if n % 2 else own for n, own in enumerate(pieces))
    return Text().join(marked)


class Detail:
    def __init__(self, study: Study, row: int) -> None:
        self.row: Row = sample_rows(study, np.array([row]))[0]
        self._study, self._prompt = study, study.prompt(row)
        self._aliases = spelt_as(study, row)
        stays = [*self._prompt.history, *self._prompt.context] if self._prompt else []
        self._shown = {stay.place.casefold() for stay in stays}
        self._origin = study.context.origin if study.context else None
        self._own = {role: column[row] for role, column in study.run.details.texts.items()}
        self._reply = marked_reply(study, row)
        if self._reply:
            self._own[self._reply.role] = ""
        self._truth = self.row["truth"].casefold()
        slots = list(enumerate(self.row["prediction"][:_MARKED_SLOTS], 1))
        self._slots = {place.casefold(): slot for slot, place in reversed(slots) if place}

    def _role(self, place: str) -> str:
        place = place.casefold()
        return (
            "truth" if place == self._truth else "guess" if self._slots.get(place) == 1 else "place"
        )

    def _reason(self) -> Iterator[Text]:
        """The reason and the reply that the answer was taken from. In prose, they are one text."""
        reason, reply = self.row["reason"], self._reply
        if reason.strip():
            text, *notes = self._checked(reason)
            if reply and reason.endswith(reply.text):
                text, reply = _with_marks(text, reply.spans, len(reason) - len(reply.text)), None
            yield from (text, *notes)
        else:
            yield styled("No reason was given.", "muted")
        if reply:
            yield Text()
            yield styled("Reply ", "heading") + _with_marks(
                Text(safe_text(reply.text)), reply.spans
            )

    def _checked(self, reason: str) -> Iterator[Text]:
        prompt = self._prompt
        text, start = Text(safe_text(reason)), reason[:_MARKED_CHARACTERS]
        for mention in find_mentions(start, {self._truth, *self._slots, *self._shown}):
            text.stylize(self._role(mention.place), mention.start, mention.end)
        claims = unsupported_claims(start, prompt) if prompt else []
        for claim in claims:
            text.stylize("claim", claim.start, claim.end)
        yield text
        for kind, meaning in CLAIMS.items():
            if places := dict.fromkeys(claim.place for claim in claims if claim.kind == kind):
                named = safe_line(listed(places, 20))
                yield Text.assemble(("Unsupported", "claim"), f" {named}: {meaning}")

    def answer(self, title: str = "") -> list[Text]:
        row = self.row
        guesses = ranked_list(
            named_list(self._study, row["prediction"], _MARKED_SLOTS), row["rank"]
        )
        answer = Text(safe_line(guesses.text))
        if guesses.emphasis:
            answer.stylize("truth", *guesses.emphasis)
        verdict = f"rank {row['rank']}" if row["rank"] else row["kind"]
        lines = [
            Text.assemble(
                (safe_line(title), "heading"),
                ("Truth ", "heading"),
                (safe_line(named(self._study, row["truth"])), "truth"),
                f", {verdict}",
                (f" · {safe_line(short_location(row['file'], row['line']))}", "muted"),
            ),
            styled("Guesses ", "heading") + answer,
        ]
        if written := self._own["written"].strip():
            lines.append(styled("Written as ", "muted") + Text(safe_text(written)))
        if aliases := "; ".join(f"{spelling} → {place}" for spelling, place in self._aliases):
            lines.append(styled("Aliases ", "muted") + Text(safe_line(aliases)))
        if review := review_text(row):
            lines.append(styled("Review ", "heading") + Text(safe_text(review)))
        return [*lines, Text(), *self._reason()]

    def _listed(self, lead: str, place: str) -> Text:
        slot = self._slots.get(place.casefold())
        is_truth = place.casefold() == self._truth
        marks = ["truth"] * is_truth + [f"#{slot}" if is_truth else f"guess {slot}"] * bool(slot)
        role = self._role(place)
        text = safe_line(named(self._study, place)).ljust(4) + (
            f" ← {', '.join(marks)}" if marks else ""
        )
        return Hanging.of(Text(lead), Text(text) if role == "place" else styled(text, role))

    def _rebuilt(self, prompt: Prompt) -> Iterator[Text]:
        target = _when(prompt.target, None)
        yield styled("Target ", "heading") + (
            Text(target) if target else styled("no time", "muted")
        )
        recent, title = prompt.context[-_MARKED_SLOTS:], "Context" if prompt.history else "Earlier"
        yield styled(f"{title}, last {counted(len(recent), 'stay')}", "heading")
        yield from (self._listed(_lead(stay), stay.place) for stay in recent)
        if prompt.history:
            yield styled(f"History, {counted(len(prompt.history), 'stay')}", "heading")
        visits = Counter(stay.place for stay in prompt.history).most_common()
        rest = []
        for place, count in visits:
            if count > 1 or place.casefold() in (self._truth, *self._slots):
                yield self._listed(f"{count:>7} ×  ", place)
            else:
                rest.append(safe_line(named(self._study, place)))
        if rest:
            yield Hanging.of(Text("      1 ×  "), Text(listed(rest, 100)))
        indent = " " * (11 if prompt.history else 2)
        places = dict.fromkeys(
            filter(None, [self.row["truth"], *self.row["prediction"][:_MARKED_SLOTS]])
        )
        offered = {place.casefold() for place in prompt.offered}
        if offered:
            yield styled(f"Candidates, {counted(len(offered), 'place')}", "heading")
            yield from (self._listed(indent, p) for p in places if p.casefold() in offered)
        if absent := [place for place in places if place.casefold() not in self._shown | offered]:
            yield styled("Not in the prompt", "heading")
            yield from (self._listed(indent, place) for place in absent)

    def evidence(self) -> list[Text]:
        """The prompt, rebuilt or as the file holds it, and the file's other columns."""
        lines = list(self._rebuilt(self._prompt)) if self._prompt else []
        if self._origin and not self._prompt:
            cause = (
                "the dataset has no such sample with this truth"
                if self._origin == "dataset"
                else f"no list of stays could be read from this sample's {self._origin}"
            )
            lines.append(styled(f"No prompt: {cause}.", "muted"))
        fields = {"Sample": self.row.get("sample", ""), **self.row.get("extra", {})}
        fields |= {"Prompt": self._own.get("prompt", ""), "Raw reply": self._own.get("reply", "")}
        for name, value in fields.items():
            if value.strip():
                text = Text(safe_text(value))
                for mention in find_mentions(
                    value[:_MARKED_CHARACTERS], {self._truth, *self._slots}
                ):
                    if self._role(mention.place) != "place":
                        text.stylize(self._role(mention.place), mention.start, mention.end)
                lines.append(styled(f"{safe_line(name)} ", "heading") + text)
        return lines

    def plain(self) -> str:
        heading = f"User {safe_line(self.row['user'])}, position {self.row['position']}"
        return "\n".join([heading, *(line.plain for line in self.answer())])
