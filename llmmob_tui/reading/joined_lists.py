"""Judges which answers without brackets are lists, by whether that yields the run's places."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from functools import cached_property
from zlib import crc32

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.column_listing import UnknownColumnsError
from llmmob_tui.model.ids import clean_place
from llmmob_tui.model.vocabulary import fold_case
from llmmob_tui.reading.answers.evidence import (
    Evidence,
)
from llmmob_tui.reading.answers.listed import names_on_a_line
from llmmob_tui.reading.answers.spelling import CONJUNCTIONS, Spelling, may_be_joined, split
from llmmob_tui.reading.parts import Part
from llmmob_tui.support.patterns import lazy_pattern
from llmmob_tui.support.wording import excerpt

_SELDOM_IN_NAMES = ("|", ";", "\t", "\n", "->", " > ", "→", "、", "；")
_OFTEN_IN_NAMES = ("，", ",", *CONJUNCTIONS, " ")
_EXAMPLES, _FEWEST_LISTS, _FEWEST_TO_REFUSE = 400, 3, 5
# Of the samples: those that are little else than true places, and those with other words too.
_SHARE_OF_PLAIN_LISTS, _SHARE = 0.01, 0.1
_MOST_MARKS, _FEWEST_LABELS = 8, 10
_WORD = lazy_pattern(r"\w+")
# `17.5`, `10:30`, `3-4` and `1'610` are no lists.
_OTHER_MARK = lazy_pattern(r" (?:[-–—]+|then) | ?[^\w\s.,:'’\"(){}\[\]<*-]{1,3} ?")


class _Truths:
    def __init__(self, names: Set[str]) -> None:
        self.names = names

    @cached_property
    def _lengths(self) -> dict[str, set[int]]:
        """Of the names that start with each word."""
        lengths: dict[str, set[int]] = {}
        for name in self.names:
            if word := _WORD.match(name):
                lengths.setdefault(word[0], set()).add(len(name))
        return lengths

    def within(self, text: str) -> list[str]:
        """The true places that a case-folded text holds as whole words, the longest it can."""
        found, end = [], 0
        for word in _WORD.finditer(text):
            start = word.start()
            stops = (start + size for size in self._lengths.get(word[0], ()) if start >= end)
            whole = (text[start:stop] for stop in stops if not text[stop : stop + 1].isalnum())
            if place := max(self.names & set(whole), key=len, default=""):
                found.append(place)
                end = start + len(place)
        return found

    def holding(self, mark: str) -> set[str]:
        return {name for name in self.names if mark in name}

    def are_known(self, pieces: list[str]) -> list[bool]:
        return [clean_place(piece).casefold() in self.names for piece in pieces]


def _other_marks(texts: Iterable[str]) -> list[str]:
    """Such as ` / ` and ` then `, the most frequent first."""
    counts = Counter(mark for text in texts for mark in set(_OTHER_MARK.findall(text)))
    return sorted(counts, key=lambda mark: (-counts[mark], mark))[:_MOST_MARKS]


def _is_list(pieces: list[str], known: list[bool], mark: str, is_in_names: bool) -> bool:
    """One true place in a text may be a part of another's name: `Arena, Verona`, `Old Bridge`."""
    if mark == " ":
        has_digit = (any(map(str.isdigit, piece)) for piece in pieces)
        ids = sum(map(max, known, has_digit))
        return (len(pieces) > 1 and ids > 0.75 * len(pieces)) or 2 * sum(known) > len(pieces) > 1
    if mark in _SELDOM_IN_NAMES and not is_in_names:
        return True
    is_odd = len(pieces) > 2 or (mark in ",，" and not is_in_names)
    return sum(known) > 1 or (any(known[1:]) and is_odd)


def _separates(mark: str, answers: Mapping[str, float], truths: _Truths) -> bool:
    """Whether splitting turns the answers that hold `mark`, however few, into true places."""
    if not (texts := [text for text in answers if mark in text]):
        return False
    whole = truths.holding(mark)
    # A guess that is no truth would be cut in pieces, and push the later ones down.
    if 2 * len(whole) > len(truths.names) or (whole and mark == " "):
        return False
    is_plain = mark in _SELDOM_IN_NAMES and not whole
    is_usual = sum(answers[text] for text in texts) > 0.5
    splits = [split(text, mark, whole) for text in texts]
    telling = [(own, known) for own in splits if any(known := truths.are_known(own))]
    if not telling:
        return is_usual and is_plain
    # `poi|17` is one place behind a label.
    if len(telling) >= _FEWEST_LABELS and not any(known[0] for _, known in telling):
        return False
    lists = [known for own, known in telling if _is_list(own, known, mark, bool(whole))]
    # A name seldom holds twice what no true place holds once.
    is_clear = not whole and any((sum if mark == " " else len)(known) > 2 for known in lists)
    # If `Café, Bar` is a true place beside both its parts, some guesses will be such names too.
    alike = sum(sum(truths.are_known(name.split(mark))) > 1 for name in whole) if lists else 0
    is_enough = len(lists) >= _FEWEST_LISTS * (1 + alike) or is_usual or is_plain or is_clear
    return is_enough and 3 * len(lists) >= len(telling)


def _refuse_unread_lists(answers: Mapping[str, float], truths: _Truths, path: str) -> None:
    """Answers that hold several true places would all be scored as misses."""
    usual = sum(map(len, truths.names)) / len(truths.names)
    if sum(len(text) > 2 * usual for text in answers) < _FEWEST_LISTS:
        return
    lists, telling, weight = [], 0, 0.0
    for text, share in answers.items():
        folded = text.casefold()
        places = [] if folded in truths.names else truths.within(folded)
        telling += bool(places)
        # Two words may be one name: `Hotel Bar`.
        if len(set(places)) > 1 and len(_WORD.findall(folded)) > 2:
            own, every = (sum(map(str.isalpha, part)) for part in ("".join(places), folded))
            if 4 * own >= 3 * every or may_be_joined(text):
                lists.append(text)
                weight += share / (_SHARE_OF_PLAIN_LISTS if 4 * own >= 3 * every else _SHARE)
    if len(lists) >= _FEWEST_TO_REFUSE and weight >= 1 and 4 * len(lists) >= telling:
        raise UnknownColumnsError(
            f"{path}: no score, since answers such as {excerpt(lists[0], 80)} hold several true "
            "places, and it is not clear where each guess ends. Write them as lists, such as "
            '["A", "B"], or give the pattern of a guess with --extract'
        )


def _judged_lists(
    spelling: Spelling, answers: Mapping[str, float], names: Set[str], path: str
) -> Spelling:
    """`answers` are none of the case-folded true `names`. Each has its share of the samples."""
    # Choosing by hash gives the same examples in whatever order and groups they come.
    chosen = heapq.nsmallest(_EXAMPLES, answers, key=lambda text: (crc32(text.encode()), text))
    scale = sum(answers.values()) / sum(answers[text] for text in chosen)
    rest = {text.strip(): answers[text] * scale for text in chosen}
    rest = {text: own for text, own in rest.items() if clean_place(text).casefold() not in names}
    truths, marks, whole = _Truths(names), list[str](), set[str]()
    if marked_lines := any(any(truths.are_known(names_on_a_line(text))) for text in rest):
        rest = {text: share for text, share in rest.items() if not names_on_a_line(text)}
    joined = {text: share for text, share in rest.items() if may_be_joined(text)}
    for mark in (*_SELDOM_IN_NAMES, *_other_marks(joined), *_OFTEN_IN_NAMES):
        if _separates(mark, joined, truths):
            marks.append(mark)
            whole |= truths.holding(mark)
            for text in [text for text in joined if mark in text]:
                del joined[text]
                pieces = split(text, mark, whole)
                # Whatever lists these still hold were not read.
                rest |= dict.fromkeys(pieces, rest.pop(text) / max(len(pieces), 1))
    _refuse_unread_lists(rest, truths, path)
    whole |= {name for name in names if marks and name.endswith(".")}
    whole |= {name for name in names if marked_lines and names_on_a_line(name)}
    return replace(
        spelling, separators=tuple(marks), marked_lines=marked_lines, whole_names=frozenset(whole)
    )


def with_lists(spelling: Spelling, evidence: Evidence, paths: Mapping[Part, str]) -> Spelling:
    """Answers that are true places as they stand need no second look."""
    own = [
        columnar.take(part.places, np.flatnonzero(np.bincount(part.numbers["truth"])))
        for part in paths
    ]
    truths = columnar.distinct(fold_case(columnar.concat(own)))[0]
    in_parts, rows = zip(*evidence.loose, strict=True)
    texts, index = columnar.distinct(columnar.concat(in_parts))
    codes = columnar.distinct(columnar.concat([truths, fold_case(texts)]))[1][len(truths) :]
    if not (len(truths) and len(unknown := np.flatnonzero(codes >= len(truths)))):
        return spelling
    samples = sum(len(part.numbers["truth"]) for part in paths)
    shares = np.bincount(index, np.concatenate(rows))[unknown] / samples
    answers = dict(zip(columnar.take(texts, unknown).to_pylist(), shares.tolist(), strict=True))
    path = min(path for part, path in paths.items() if part.evidence.loose)
    return _judged_lists(spelling, answers, set(truths.to_pylist()), path)
