"""Where a reason names places, as opposed to times, durations, counts and list numbers."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

_NUMBER = re.compile(r"(?<![\w:./-])(\d+)(?:\.0+)?(?![\w%/°]|[:.-]\d|-[a-z])", re.IGNORECASE)
HEX_ID = r"\b[0-9a-f]{24}\b"
_LOOKBACK = 30
_LABEL = r"(?:place|location|venue|poi|id|place_id|location_id)s?\W{0,3}"
NUMBERED_PLACE = rf"{_LABEL}\d"
_PLACE_WORD = re.compile(rf"\b{_LABEL}$", re.IGNORECASE)
_HEX_ID = re.compile(HEX_ID)
_is_word = re.compile(r"\w").match
_QUANTITY_BEFORE = re.compile(
    r"\b(?:top|rank|ranked|first|last|past|next|these|those|all|only|about|around|between|"
    r"approximately|over|under|than|least|lasting|until|since|open|step|duration of|"
    r"january|february|march|april|may|june|july|august|september|october|november|december)\s+$",
    re.IGNORECASE,
)
_UNIT = r"(?:[ap]\.?m\b|o'clock|min(?:ute)?s?\b|h(?:ou)?rs?\b|sec(?:ond)?s?\b|times\b|km\b)"
_UNIT_AFTER = re.compile(rf"(?:\s*(?:to|and|or|-|–)\s*\d[\d:.]*)?\s*{_UNIT}", re.IGNORECASE)
_NOUN_AFTER = re.compile(
    r"\s+(?:(?:most|more|other|different|distinct|unique|likely|possible|probable|predicted|"
    r"recent|historical|consecutive|next)\s+){0,3}"
    r"(?:(?:place|location|stay|visit|prediction|option|day|week|month|occasion|id)s?\b"
    r"|(?:out )?of \d)",
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"(?:^|\n|:\s)[ \t]*(?=\d{1,2}[.)]\s+\S)")
_JOINER = re.compile(
    r"(?:[\s,/&]|\b(?:and|or|places?|locations?|with|ids?|place_ids?)\b)+", re.IGNORECASE
)


class Mention(NamedTuple):
    start: int
    end: int
    place: str
    labelled: bool
    """The text calls it a place, or lists it with one that is so called."""
    joined: bool
    """It continues a list of places, as 10 and 18 do in "places 17, 10 and 18"."""


def _numbered_places(reason: str, known: Collection[str]) -> list[Mention]:
    list_numbers = {found.end() for found in _LIST_NUMBER.finditer(reason)}
    mentions: list[Mention] = []
    for number in _NUMBER.finditer(reason):
        start, end = number.span()
        listed = bool(mentions) and reason[mentions[-1].end : start] == ", "
        if listed and reason.startswith(",", end):
            mentions.append(Mention(start, end, number[1], mentions[-1].labelled, joined=True))
            continue
        before = reason[max(start - _LOOKBACK, 0) : start]
        if _UNIT_AFTER.match(reason, end) or (start in list_numbers and _is_numbering(reason, end)):
            continue
        called_place = _PLACE_WORD.search(before) is not None
        if not called_place and (_QUANTITY_BEFORE.search(before) or _NOUN_AFTER.match(reason, end)):
            continue
        joined = bool(mentions and _JOINER.fullmatch(reason, mentions[-1].end, start))
        labelled = called_place or (joined and mentions[-1].labelled)
        if labelled or joined or number[1] in known:
            mentions.append(Mention(start, end, number[1], labelled, joined))
    return mentions


def _is_numbering(reason: str, end: int) -> bool:
    """Tells "as follows: 1. Place 17" from "the place is: 17. It was"."""
    line_start = reason.rfind("\n", 0, end) + 1
    return reason[line_start:end].strip().isdecimal() or reason[end - 2 : end] == " 1"


def _occurrences(text: str, name: str) -> Iterator[tuple[int, int]]:
    start = text.find(name)
    while start >= 0:
        end = start + len(name)
        if not (_is_word(text, end) or (start and _is_word(text, start - 1))):
            yield start, end
        start = text.find(name, start + 1)


def _named_places(reason: str, names: Collection[str]) -> list[Mention]:
    """Of names that overlap, the first wins, and then the longest."""
    if len(folded := reason.casefold()) != len(reason):
        folded = "".join(own if len(own := letter.casefold()) == 1 else letter for letter in reason)
    spans = [span for name in names if name in folded for span in _occurrences(folded, name)]
    spans += [found.span() for found in _HEX_ID.finditer(folded)]
    mentions: list[Mention] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not mentions or start >= mentions[-1].end:
            joined = bool(mentions and _JOINER.fullmatch(reason, mentions[-1].end, start))
            mentions.append(Mention(start, end, folded[start:end], True, joined))
    return mentions


def find_mentions(reason: str, known: Collection[str]) -> list[Mention]:
    """The places named in a reason, in order. `known` holds the case-folded ids of the sample."""
    if not (names := [name for name in known if name and not name.isdecimal()]):
        return _numbered_places(reason, known) if known else []
    named = _named_places(reason, names)
    if len(names) == len(known):
        return named
    covered = {index for name in named for index in range(name.start, name.end)}
    numbered = [item for item in _numbered_places(reason, known) if item.start not in covered]
    return sorted([*named, *numbered])
