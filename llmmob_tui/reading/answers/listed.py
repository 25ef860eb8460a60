"""Numbered and bulleted lists, and Markdown tables, in a reply."""

import re
from collections.abc import Set
from typing import NamedTuple

from llmmob_tui.model.ids import clean_place
from llmmob_tui.reading.limits import MAX_CANDIDATES
from llmmob_tui.support.patterns import lazy_pattern

ID = r"(?=[\w-]{0,64}?\d)\w[\w-]{0,127}+"
HEX_ID = r"(?<![\w-])[0-9a-fA-F]{24}(?![\w-])"
NOUN = r"(?:place|poi|location|loc|venue)"
_LINE = lazy_pattern(
    r"^([ \t]*+)(?:#++ *+)?\**+"
    r"(?:(?:(?:rank|top|prediction|choice)[ -]?)?#?(\d{1,3})"
    r"(?:[.):]\**+[ \t]|[、．])|[-•+][ \t]|(?<=\*)[ \t])"
    r"[ \t]*+(\S[^\n]*+)",
    re.MULTILINE | re.IGNORECASE,
)
_LEADING_ID = lazy_pattern(
    rf"(?i:(?:{NOUN}[ _]?id\b|{NOUN}[ :]|id\b)[ :#=]*+)?[<\['\"]?({ID})(?:\.0)?[>\]'\"]?"
    r"(?:[.,;]?$|[.,;:] | ?[(–—：，（]| - | [a-z]| ?//| #)"
)
_LABELLED_ID = lazy_pattern(rf"\((?:{NOUN}[ _]?)?id\b[ :#=]*+({ID})|({HEX_ID})", re.IGNORECASE)
_NAME_END = lazy_pattern(r": | [-–—] |：| \((?=[a-z\d])")
_ON_ONE_LINE = lazy_pattern(
    rf"(?<!\S)1[.)] {ID}(?:,? \d{{1,2}}[.)] {ID})++|(?<=:)(?<!ID:) (?=1[.)] )"
)
_ORDINAL_NAME = lazy_pattern(r"\d{1,3}\. [^\W\da-z]")
_LONE_ITEM = lazy_pattern(rf"\[([^\[\]\n]++)\]|\(([^()\n]++)\)|({ID})\.")
_MARKER = lazy_pattern(r"(?:(?<!\S)\**+\d{1,3}[.)]\**+|^ *+[-*•]) ++\**+", re.MULTILINE)
_ITEM_END = lazy_pattern(r"$|[*\r：]|[,;:.](?!\S)| [-–—(]| \d++[.)] ")
_OPEN, _CLOSE = "⟦⟧"
_LONGEST_NAME_IN_WORDS = 8
_HEADING_OF_EVIDENCE = lazy_pattern(
    r"\W*+(?:\w++ ){0,2}(?:reason|explanation|rationale|justification|analysis|note|evidence)"
    r"[a-z]*+\W*+",
    re.IGNORECASE,
)
_TABLE = lazy_pattern(r"^(\|.*+)\n\|[-:| ]++\r?\n((?:\|.*+\n?)++)", re.MULTILINE)
_PLACE_HEADING = lazy_pattern(rf"(?:(?:predicted |next )*+{NOUN}[ _]?)?(id)?|prediction", re.I)


class _Item(NamedTuple):
    place: str
    is_id: bool
    has_remark: bool
    start: int
    end: int


def is_ordinal_name(text: str) -> bool:
    """`7. Avenue` is not place 7, but `7. It is near.` is."""
    is_short = len(text.split()) <= _LONGEST_NAME_IN_WORDS or not re.search(" [a-z]{4}", text)
    return bool(_ORDINAL_NAME.match(text)) and is_short and not re.search(r" [a-z]+\.$", text)


def enclosing(names: Set[str], text: str) -> str:
    """The text with those items enclosed that are case-folded `names`, so that they stay whole."""
    for marker in list(_MARKER.finditer(text))[::-1] if names else ():
        start = marker.end()
        line = text[start : start + 200].partition("\n")[0]
        ends = (end.start() for end in _ITEM_END.finditer(line))
        if size := max((end for end in ends if line[:end].casefold() in names), default=0):
            text = f"{text[:start]}{_OPEN}{line[:size]}{_CLOSE}{text[start + size :]}"
    return text


def _item(line: re.Match[str]) -> _Item:
    text = re.sub(r"[*`]", "", line[3]).strip()
    if text.startswith(_OPEN):
        name, _, remark = text[1:].partition(_CLOSE)
        return _Item(clean_place(name), False, bool(remark), *line.span(3))
    name = _NAME_END.split(text, 1)[0].rstrip(",;:")
    is_name = len(name.split()) <= _LONGEST_NAME_IN_WORDS and not re.search(r" [a-z]+\.$", name)
    leading = None if is_ordinal_name(name) else _LEADING_ID.match(text)
    if found := leading or _LABELLED_ID.search(text):
        place = found[1] or found[2]
        return _Item(place, True, len(text) > found.end(), *line.span(3))
    return _Item(clean_place(name) * is_name, False, name != text, *line.span(3))


def names_on_a_line(text: str) -> list[str]:
    """The names in `1. Arena 2. Zoo`, `- Arena` or `[Arena]`, which may also be one name."""
    if lone := _LONE_ITEM.fullmatch(text):
        return [clean_place(lone[1] or lone[2] or lone[3])]
    names = list[str]()
    line = _LINE.fullmatch(text)
    while line and line[2] in (None, str(len(names) + 1)):
        gap = re.search(rf"[,;]? (?={len(names) + 2}[.)] )", line[3]) if line[2] else None
        end = line.start(3) + gap.start() if gap else len(text)
        names.append(_item(_LINE.match(text[:end]) or line).place)
        text = line[3][gap.end() :] if gap and len(names) < MAX_CANDIDATES else ""
        line = _LINE.fullmatch(text)
    return names if any(names) else []


def _lists(text: str) -> list[list[_Item]]:
    """Lines that are indented below an item, and bullets below a number, only describe it."""
    lists: list[list[_Item]] = []
    last: re.Match[str] | None = None
    end = 0
    for line in _LINE.finditer(text):
        gap, end = text[end : line.start()].strip(), line.end()
        continues = False
        if last:
            is_below = len(line[1]) > len(last[1]) + bool(line[2]) or (last[2] and not line[2])
            if is_below and not gap.rstrip("*").endswith(":"):
                continue
            if line[2] and last[2]:
                continues = int(line[2]) == int(last[2]) + 1 or (not gap and line[2] == last[2])
            else:
                continues = not (gap or line[2] or last[2] or is_below)
        if not continues:
            lists.append([])
        lists[-1].append(_item(line))
        last = line
    return lists


def _may_be_cut(items: list[_Item], text: str) -> bool:
    """Whether the last item ends the reply, and lacks something that all the others have."""
    *others, last = items
    if last.end < len(text) or last.has_remark or not others:
        return False
    widths = {len(item.place) for item in others}
    is_narrow = last.is_id and len(widths) == 1 and len(last.place) < widths.pop() >= 8
    return is_narrow or (len(others) > 1 and all(item.has_remark for item in others))


def _is_evidence(items: list[_Item], text: str) -> bool:
    """Whether a list stands under a heading such as "Reasoning:"."""
    above = text[: items[0].start].rpartition("\n")[0].rstrip().rpartition("\n")[2]
    return _HEADING_OF_EVIDENCE.fullmatch(above) is not None


def listed_places(text: str, *, names: bool) -> tuple[list[str], int, int] | None:
    """The last list of ids, or of names, and where it starts and ends."""
    text = _ON_ONE_LINE.sub(lambda run: re.sub(r" (?=\d+[.)] |$)", "\n", run[0]), text)
    for items in reversed(_lists(text)[-MAX_CANDIDATES:]):
        if _is_evidence(items, text):
            continue
        if _may_be_cut(items, text):
            items = items[:-1]
        if names:
            fits = "\n" in text and all(item.place for item in items)
            places = [item.place for item in items]
        else:
            fits = 2 * sum(item.is_id for item in items) > len(items)
            fits &= _OPEN not in text[items[0].start : items[-1].end]
            places = [item.place * item.is_id for item in items]
        if fits:
            return places, items[0].start, items[-1].end
    return None


def _cells(line: str) -> list[str]:
    """Those that are closed: the last may be cut."""
    return [cell.strip(" *`") for cell in line.split("|")[1:-1]]


def tabled_places(text: str) -> tuple[list[str], int, int] | None:
    """The column of places in the last table that ranks its rows."""
    for table in list(_TABLE.finditer(text))[::-1]:
        headings = _cells(table[1])
        named = [(_PLACE_HEADING.fullmatch(own), n) for n, own in enumerate(headings) if own]
        columns = sorted((not found[1], n) for found, n in named if found)
        if columns and re.search("rank|predict|probab|likel|confid|#", table[1], re.IGNORECASE):
            at, rows = columns[0][1], map(_cells, table[2].splitlines())
            return [clean_place(row[at]) for row in rows if row[at:]], *table.span(2)
    return None
