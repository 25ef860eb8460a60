"""Takes the ranked places and the reason from a model's reply. Nothing here sees the truth."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from llmmob_tui.model.ids import clean_place
from llmmob_tui.reading.answers import keyed
from llmmob_tui.reading.answers.cell import parse_prediction
from llmmob_tui.reading.answers.listed import (
    HEX_ID,
    ID,
    NOUN,
    is_ordinal_name,
    listed_places,
    tabled_places,
)
from llmmob_tui.reading.answers.plain_names import is_plain_name
from llmmob_tui.reading.answers.transcript import transcript
from llmmob_tui.reading.limits import MAX_CANDIDATES, MAX_REPLY
from llmmob_tui.support.patterns import lazy_pattern

# A letter that no id has. It is put where a reply was cut, so that a shortened id includes it.
_CUT = "ǂ"
_TAGGED = lazy_pattern(r"<([A-Za-z]\w{2,40}+)>(?! ?[:=])|\\boxed\{(?:\\\w++\{)?")
_LABEL = lazy_pattern(
    r"(?:^|(?<=[.{,] )|(?<=[{<]))[#* ]*+"
    r"([A-Za-z][\w -]{2,40}+)(?:> )?[*>]*+[:=][*\s]*+",
    re.M,
)
_NOUN = lazy_pattern(rf"(?i:{NOUN}s?(?:[ _]ids?)?|ids?)[ :#]++")
_REMARK = r" \([^()\n]{1,80}+\)"
_FURTHER_ID = rf"(?:{_NOUN.pattern})?{ID}"
_IDS = lazy_pattern(
    rf"{ID}(?:(?:{_REMARK})?(?:(?:, and |,? *+[,;|>] *+| and ){_FURTHER_ID})| ++{ID})*+"
    r"(?![:/%]\d|%|\.[1-9])"
)
_IDS_IN_A_SENTENCE = lazy_pattern(
    rf"{ID}(?![:/]\d|%|\.\d| ?(?:[AP]M|km|meters|minutes|hours|times)\b)"
    rf"(?:\**+(?:{_REMARK})?(?:,? (?:or|and)|,) \**+{_FURTHER_ID}"
    rf"(?=[.,*]| (?:or|and) |{_REMARK}|\s*+$))*+",
    re.MULTILINE,
)
_FIRST_ITEM = lazy_pattern(
    r"[*>:=]++(?:[ \r]*+\n\s*+(?:[-•*] |\**+1[.):])| ++(?:[-•] |1[.)] \S*\d))"
)
# Capitalised words, with short ones such as "of" between them, up to the end of the line.
_WORD = r"[^\W_a-z](?:[^\s,:;*.]|\.(?=[ \w]))*+"
_NAME = lazy_pattern(rf"((?!\d){_WORD}(?: (?:[a-z]{{1,5}} )?{_WORD}){{0,5}})[*.\r ]*+$", re.M)
_NAMED = rf"(?:{NOUN}s?(?:[ _]ids?)?|ids?)"
_SENTENCE = lazy_pattern(
    rf"(?:(?:will (?:most likely |likely |next )?|likely to )(?:visit|go to) (?:the )?\**+{_NAMED}"
    rf"|(?:(?:next|predicted|likely|recommended) {_NAMED}(?: \w++){{0,5}}?|answer|predictions?)"
    rf" (?:is|are|will be)(?: most likely| likely)?(?: to be)?(?::? \**+{_NAMED})?"
    rf"|(?:most likely to visit|I predict)(?: \**+{_NAMED})?"
    rf"|\A\s*+{NOUN} id(?=\W*+\w++\W*+\Z))"
    r"[ :#*]++",
    re.IGNORECASE,
)
_SEMANTIC_ID = lazy_pattern(rf"<a_\d++>(?: ?<[b-z]_\d++>)++(<\w*+\Z|{_CUT})?")
_LINE_OF_NUMBERS = lazy_pattern(r"^[ *`#]*+(\d++(?:, *+\d++)*+)[ *`\r]*+$", re.MULTILINE)
_CUE = lazy_pattern(r"predict|answer|recommend|likely|next|top\b|rank", re.IGNORECASE)
_LIST_START = lazy_pattern(r"""\[\s*+[\d'"{(<\[]|\A\s*+\[(?=[^\[\]]*,)""")


class Taken(NamedTuple):
    places: Sequence[str]
    start: int
    end: int
    """The stretch of the reply that the places come from."""


def _ids_at(text: str, start: int, ids: re.Pattern[str] = _IDS) -> Taken | None:
    """A list in brackets, or ids one after the other."""
    if text[start : start + 1] in ("[", "(", '"', "'"):
        places, end, _ = keyed.list_at(text, start)
        return Taken(places, start, end) if places else None
    found = ids.match(text, start)
    return found and Taken(re.findall(ID, re.sub(_REMARK, "", found[0])), *found.span())


def _under_a_key(text: str) -> Taken | None:
    """The last whole answer. One that is cut counts only where there is no other."""
    if not (keys := keyed.answer_keys(text)[-MAX_CANDIDATES:]):
        return None
    # The key may be that of each object in a list.
    in_list = re.search(r"\[\s*+\{[^{}\[\]]*+\Z", text[: keys[0].start()][-300:])
    starts = [keys[0].start() - len(in_list[0])] if in_list and keys[1:] else []
    whole, cut, end = list[Taken](), list[Taken](), 0
    for start in (*starts, *(key.end() for key in keys)):
        if start >= end:
            places, own_end, is_cut = keyed.list_at(text, start)
            if places:
                (cut if is_cut else whole).append(Taken(places, start, end := own_end))
    if whole[1:] and len({key[1] for key in keys if key[1][-1].isdigit()}) > 1:
        # `top_1` and `top_5` are one list at two lengths, and `top1` and `top2` are its slots.
        longest = max(whole, key=lambda own: len(own.places))
        slots = Taken([own.places[0] for own in whole], whole[0].start, whole[-1].end)
        return longest if longest.places[1:] else slots
    # An answer that is empty is not made up from the ids in its reason.
    return (whole or cut or [Taken((), 0, 0)])[-1]


def _in_tags(text: str) -> Taken | None:
    # A tag that is never closed may be the prompt's placeholder, such as <next_place_id>.
    tags = [
        tag
        for tag in islice(_TAGGED.finditer(text), 50 * MAX_CANDIDATES)
        if not tag[1]
        or tag[1].lower() in ("answer", "prediction")
        or (keyed.is_answer_key(tag[1]) and f"</{tag[1]}>" in text)
    ]
    if not tags:
        return None
    start = tags[-1].end()
    end = text.find(f"</{tags[-1][1]}>" if tags[-1][1] else "}", start)
    inner = text[start:end] if end >= 0 else text[start:] + _CUT
    found = _first_of(_UNTAGGED_RULES, inner)
    if not (found or is_ordinal_name(inner.strip())):
        found = _ids_at(inner.lstrip(), 0)
    places = found.places if found else parse_prediction(inner).places
    return Taken(places, start, start + len(inner))


def _after_a_label(text: str) -> Taken | None:
    """`Prediction: 17, 10`, or a name that takes up the rest of the line."""
    labels = [label for label in _LABEL.finditer(text) if keyed.is_answer_key(label[1])]
    if sum(label[1][-1].isdigit() for label in labels) > 1 and listed_places(text, names=False):
        return None
    for label in labels[::-1][:MAX_CANDIDATES]:
        if _FIRST_ITEM.match(text, label.end(1)):
            continue
        noun = _NOUN.match(text, label.end())
        found = _ids_at(text, (noun or label).end())
        if found and not re.match(r" \w", text[found.end : found.end + 2]):
            return found
        if name := _NAME.match(text, label.end()):
            return Taken([clean_place(name[1])], *name.span(1))
        # With one comma, it may be a single name.
        line = text[label.end() :].partition("\n")[0]
        names = [_NAME.fullmatch(own) for own in re.split("; " if "; " in line else ", ", line)]
        if all(names) and len(names) > 1 + ("; " not in line):
            places = [clean_place(own[1]) for own in names if own]
            return Taken(places, label.end(), label.end() + len(line))
    return None


def _in_a_sentence(text: str) -> Taken | None:
    """The first, since a tuned model may run on into questions of its own making."""
    cues = islice(_SENTENCE.finditer(text), MAX_CANDIDATES)
    return next(filter(None, (_ids_at(text, cue.end(), _IDS_IN_A_SENTENCE) for cue in cues)), None)


def _on_a_line_of_their_own(text: str) -> Taken | None:
    lines = list(islice(_LINE_OF_NUMBERS.finditer(text), 2)) if "\n" in text else []
    return _ids_at(text, lines[0].start(1)) if len(lines) == 1 else None


def _semantic_ids(text: str) -> Taken | None:
    if not (found := list(_SEMANTIC_ID.finditer(text))):
        return None
    places = [own[0].replace(" ", "") for own in found if not own[1]]
    levels = [place.count("<") for place in places]
    if places[1:] and found[-1].end() == len(text) and levels[-1] < min(levels[:-1]):
        places.pop()
    return Taken(places, found[0].start(), found[-1].end())


def _in_brackets(text: str) -> Taken | None:
    """The last list that stands alone, or follows a word such as "predict" in its sentence."""
    best, end = None, 0
    for opening in islice(_LIST_START.finditer(text), 50 * MAX_CANDIDATES):
        start = text.index("[", opening.start())
        if start < end:
            continue
        places, end, _ = keyed.list_at(text, start)
        before = re.split(r"\n|[.?!] ", text[max(0, start - 200) : start])[-1]
        after = text[end : end + 200].partition("\n")[0]
        is_alone = not before.strip("`json ") and not re.match(r" *+\[", after)
        if places and not keyed.has_keys(before) and (is_alone or _CUE.search(before)):
            best = Taken(places, start, end)
    return best


def _listed(*, names: bool) -> Callable[[str], Taken | None]:
    return lambda text: Taken(*found) if (found := listed_places(text, names=names)) else None


def _in_a_table(text: str) -> Taken | None:
    return Taken(*found) if (found := tabled_places(text)) else None


def _hex_ids(text: str) -> Taken | None:
    found = list(re.finditer(HEX_ID, text))
    places = list(dict.fromkeys(own[0] for own in found))
    return Taken(places, found[0].start(), found[-1].end()) if found else None


_Rule = Callable[[str], Taken | None]
_UNTAGGED_RULES: tuple[_Rule, ...] = (
    _after_a_label,
    _semantic_ids,
    _in_brackets,
    _in_a_table,
    _listed(names=False),
    _in_a_sentence,
    _on_a_line_of_their_own,
    _hex_ids,
    _listed(names=True),
)
_RULES = (_under_a_key, _in_tags, *_UNTAGGED_RULES)


def _first_of(rules: Sequence[_Rule], text: str) -> Taken | None:
    return next(filter(None, (rule(text) for rule in rules)), None)


def _by_pattern(text: str, pattern: re.Pattern[str], *, is_cut: bool) -> Taken | None:
    """Each match is a place or a list of them: its first group that took part, or all of it."""
    places, spans = list[str](), []
    for found in pattern.finditer(text):
        group = next((n for n in range(1, pattern.groups + 1) if found[n] is not None), 0)
        own = parse_prediction(found[group]).places
        places += own[:-1] if is_cut and found.end(group) == len(text) else own
        spans.append(found.span(group))
    return Taken(places, spans[0][0], spans[-1][1]) if places else None


def extract(reply: str, pattern: re.Pattern[str] | None = None, cut: bool = False) -> Taken | None:
    """None where the text shows no sign of being a reply. `cut` says that its end is missing."""
    if not (pattern or cut) and is_plain_name(reply):
        return None
    leading = None if pattern else re.match(keyed.LEADING_ANSWER, reply)
    if leading:
        return Taken(keyed.list_at(reply, leading.start(1))[0], *leading.span(1))
    _, start, end, found = transcript(reply)
    text = reply[start : min(end, start + MAX_REPLY)]
    cut = (cut and not found) or end - start > MAX_REPLY
    taken = _by_pattern(text, pattern, is_cut=cut) if pattern else None
    if not taken:
        cut = cut or text.count("```") % 2 == 1
        taken = _first_of(_RULES, text + _CUT * cut)
    if not taken and (start or found or cut or "```" in text):
        # What is left beside the thinking, the fence or the end token may be a plain answer.
        plain = re.sub(r"```\w*", "", text).strip() + _CUT * cut
        ids = _IDS.fullmatch(plain)
        places = re.findall(ID, plain) if ids else parse_prediction(plain).places
        taken = Taken(() if is_prose(plain) and not ids else places, 0, len(text))
    if not taken:
        return None
    places = [place for place in taken.places if _CUT not in place]
    return Taken(places if any(places) else (), start + taken.start, start + taken.end)


def is_prose(text: str) -> bool:
    """Whether a text is too long to be the name of a place."""
    return "\n" in text or text.count(" ") >= 16


def reason_in(reply: str) -> str:
    """The thinking, and then the reason under its key or, in a reply of prose, all of it."""
    thinking, start, end, _ = transcript(reply)
    text = reply[start : min(end, start + MAX_REPLY)].strip()
    if keyed.has_keys(text):
        text = keyed.stated_reason(text)
    elif not re.search(r"[^\W\d]{2} [^\W\d]{2}|[^\x00-\x7f]{8}", text):
        text = ""
    return "\n\n".join(filter(None, (thinking, text)))
