"""What one prediction or truth cell means. `column` does whole columns, and defers to this."""

import re
from typing import NamedTuple

from llmmob_tui.model.ids import clean_place, unwrap
from llmmob_tui.reading.answers.cell import (
    NO_ANSWER,
    Form,
    Prediction,
    is_bracketed,
    is_failure,
    of_places,
    parse_prediction,
    without_call,
)
from llmmob_tui.reading.answers.listed import names_on_a_line
from llmmob_tui.reading.answers.reply import extract, is_prose
from llmmob_tui.reading.answers.spelling import Spelling, may_be_joined

_is_one_word = re.compile(r"[\w.+-]*").fullmatch
_OF_A_BEAM = re.compile(r"will visit|</s>|<\||<answer>|\n")
# A list may hold a reply, which may hold a list as text.
_MOST_LAYERS = 3


class AnswerReader(NamedTuple):
    spelling: Spelling = Spelling()
    pattern: re.Pattern[str] | None = None

    def guesses(self, cell: str, *, cut: bool = False) -> Prediction:
        """`cut` says that the model was stopped before it had finished."""
        found, form = self._one_layer(cell, cut), Form.PLAIN
        for _ in range(_MOST_LAYERS):
            only = found.places[0] if len(found.places) == 1 else ""
            if _is_one_word(only) or only == cell or only.startswith("("):
                break
            inner = self._one_layer(cell := only, cut=False)
            # What is too long for one name may be several.
            is_long = not inner.places and is_prose(only) and may_be_joined(only)
            if inner.places != found.places and not (is_long and re.search("[|;,>\n]", only)):
                found, form = inner, max(form, found.form, Form.REPAIRED)
        if found.places[1:] and (places := tuple(map(self._in_item, found.places))) != found.places:
            found = of_places(places, Form.EXTRACTED)
        return found._replace(form=max(form, found.form)) if found.places else found

    def may_hold_place(self, item: str) -> bool:
        """Whether a list's item may be a reply of its own, as each beam of a search is."""
        return not item.isdecimal() if self.pattern else _OF_A_BEAM.search(item) is not None

    def _in_item(self, item: str) -> str:
        taken = extract(item, self.pattern) if self.may_hold_place(item) else None
        return next(iter(taken.places), "") if taken else item

    def _one_layer(self, cell: str, cut: bool) -> Prediction:
        text = self.spelling.of_guess(cell) if self.spelling.changes_guesses else cell.strip()
        if (inner := without_call(text)) != text:
            listed = self._one_layer(inner, cut)
            return listed._replace(form=max(listed.form, Form(bool(listed.places))))
        if text.startswith("{") and (taken := extract(text, self.pattern, cut)):
            return of_places(taken.places, Form.EXTRACTED)
        direct = parse_prediction(text)
        is_list = is_bracketed(unwrap(text))
        if direct.form > Form.EXTRACTED or (is_list and direct.places) or is_failure(text):
            return direct
        if not cut and (direct.places[1:] or text.isdecimal()):
            return direct
        if not self.pattern and self.spelling.has_a_place_a_line(text):
            # `Spelling.as_list` reads them.
            return NO_ANSWER
        reply = text if self.pattern else self.spelling.enclosed(text)
        if (cut or self.pattern or not _is_one_word(text)) and (
            taken := extract(reply, self.pattern, cut)
        ):
            is_itself = list(taken.places) == [text]
            return direct if is_itself else of_places(taken.places, Form.EXTRACTED)
        return NO_ANSWER if is_prose(text) else direct

    def guesses_in_reply(self, reply: str, *, cut: bool = False) -> Prediction:
        """Where a script found no answer, words alone are not taken for the name of a place."""
        found = self.guesses(reply, cut=cut)
        is_words = found.form == Form.PLAIN and not re.match(r"\s*(\S*\d\S*\s*$|\[)", reply)
        is_marked = is_words and re.match(r"\s*[-*•1]", reply)
        listed = is_marked and names_on_a_line(self.spelling.enclosed(reply.strip()))
        return of_places(listed or (() if is_words else found.places), Form.EXTRACTED)

    def truth(self, cell: str) -> str:
        """The one place that a truth cell names, or nothing. A label may be worded as a reply."""
        text = self.spelling.of_truth(cell)
        bare = without_call(unwrap(text))
        if (bare.startswith(("[", "{")) or bare.endswith(",)")) and is_bracketed(bare):
            places = AnswerReader(pattern=self.pattern).guesses(bare).places
            if not places and bare.startswith("{"):
                places = parse_prediction(f"[{bare}]").places
            return places[0] if len(places) == 1 else ""
        taken = extract(bare, self.pattern) if self.pattern or not _is_one_word(bare) else None
        return taken.places[0] if taken and len(taken.places) == 1 else clean_place(text)
