"""Judges which answers without brackets are lists, by whether that yields the run's places."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from functools import cache
from zlib import crc32

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.column_listing import UnknownColumnsError
from llmmob_tui.model.columnar import Strings
from llmmob_tui.model.ids import clean_place
from llmmob_tui.model.vocabulary import fold_case
from llmmob_tui.reading.answers.evidence import (
    Evidence,
)
from llmmob_tui.reading.answers.listed import enclosing, names_on_a_line
from llmmob_tui.reading.answers.spelling import CONJUNCTIONS, SCORE, Spelling, may_be_joined, split
from llmmob_tui.reading.parts import Part
from llmmob_tui.support.cached import cached_property
from llmmob_tui.support.patterns import lazy_pattern
from llmmob_tui.support.wording import excerpt

_SELDOM_IN_NAMES = ("|", ";", "\t", "\n", "->", " > ", "→", "、", "；")
_OFTEN_IN_NAMES = ("，", ",", *CONJUNCTIONS, " ")
_EXAMPLES, _FEWEST_LISTS, _FEWEST_TO_REFUSE = 400, 3, 5
# Of the samples: those that are little else than true places, and those with other words too.
_SHARE_OF_PLAIN_LISTS, _SHARE = 0.01, 0.1
_MOST_MARKS, _FEWEST_LABELS = 8, 10
_WORD = lazy_pattern(r"\w+")
_ID = lazy_pattern(r"-?(?<![^\W_])[^\W\d_]*+\d[^\W_]*+")
# `17.5`, `10:30`, `3-4` and `1'610` are no lists.
_OTHER_MARK = lazy_pattern(r" (?:[-–—]+|then) | ?[^\w\s.,:'’\"(){}\[\]<>*-]{1,3} ?|>(?=\w)")


class _Truths:
    def __init__(self, names: Set[str], guesses: Callable[[], Set[str]]) -> None:
        self.names, self._guesses = names, cache(guesses)

    @cached_property
    def _shapes(self) -> set[str]:
        return {_ID.sub("0", name) for name in self.names}

    @cached_property
    def are_ids(self) -> bool:
        return self._shapes == {"0"}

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

    def are_places(self, pieces: list[str]) -> list[bool]:
        """A first guess somewhere is a place too, and so is `POI_17` where `POI_3` is true."""
        folded = (clean_place(piece).casefold() for piece in pieces)
        return [_ID.sub("0", own) in self._shapes or own in self._guesses() for own in folded]


def _other_marks(texts: Iterable[str]) -> list[str]:
    """Such as ` / ` and ` then `, the most frequent first."""
    counts = Counter(mark for text in texts for mark in set(_OTHER_MARK.findall(text)))
    return sorted(counts, key=lambda mark: (-counts[mark], mark))[:_MOST_MARKS]


def _is_list(known: list[bool], places: list[bool], mark: str, is_in_names: bool) -> bool:
    """One true place in a text may be a part of another's name: `Arena, Verona`, `Old Bridge`."""
    if mark == " ":
        return 2 * sum(places) > len(places) > 1
    is_odd = len(known) > 2 or (mark in ",，" and not is_in_names)
    is_plain = mark in _SELDOM_IN_NAMES and not is_in_names
    return is_plain or sum(places) > 1 or (any(known[1:]) and is_odd)


def _separates(mark: str, answers: Mapping[str, float], truths: _Truths) -> bool:
    """Whether splitting turns the answers that hold `mark`, however few, into places."""
    if not (texts := [text for text in answers if mark in text]):
        return False
    whole = truths.holding(mark)
    # A guess that is no truth would be cut in pieces, and push the later ones down.
    if 2 * len(whole) > len(truths.names) or (whole and mark == " "):
        return False
    is_plain = mark in _SELDOM_IN_NAMES and not whole
    is_usual = sum(answers[text] for text in texts) > 0.5
    splits = [split(text, mark, whole) for text in texts]
    judged = [(truths.are_known(own), truths.are_places(own)) for own in splits]
    if not (telling := [own for own in judged if any(own[0]) or (own[1][1:] and all(own[1]))]):
        return is_usual and is_plain
    # `poi|17` is one place behind a label.
    if len(telling) >= _FEWEST_LABELS and not any(places[0] for _, places in telling):
        return False
    lists = [own[1] for own in telling if _is_list(*own, mark, bool(whole))]
    # If `Café, Bar` is a true place beside both its parts, some guesses will be such names too.
    alike = sum(sum(truths.are_known(name.split(mark))) > 1 for name in whole) if lists else 0
    # A name is seldom made of places, and seldom holds twice what no true place holds once.
    is_clear = any((all(own) and not alike) or (own[2:] and not whole) for own in lists)
    is_enough = len(lists) >= _FEWEST_LISTS * (1 + alike) or is_usual or is_plain or is_clear
    return is_enough and 3 * len(lists) >= len(telling)


def _is_a_place_a_line(text: str, truths: _Truths) -> bool:
    """Of an answer that was read as a reply, as `Sure` above `17` is."""
    lines = text.strip().splitlines()
    has_name = any(truths.are_known(lines)) and not truths.are_ids
    return has_name or 2 * sum(truths.are_places(lines)) > len(lines)


def _refuse_unread_lists(answers: Mapping[str, float], truths: _Truths, path: str) -> None:
    """Answers that hold several true places would all be scored as misses."""
    usual = sum(map(len, truths.names)) / len(truths.names)
    if not any(len(text) > 2 * usual for text in answers):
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
    is_enough = len(lists) >= _FEWEST_TO_REFUSE or sum(map(answers.__getitem__, lists)) > 0.5
    if is_enough and weight >= 1 and 4 * len(lists) >= telling:
        raise UnknownColumnsError(
            f"{path}: no score, since answers such as {excerpt(lists[0], 80)} hold several true "
            "places, and it is not clear where each guess ends. Write them as lists, such as "
            '["A", "B"], or give the pattern of a guess with --extract'
        )


def _examples(texts: Iterable[str]) -> list[str]:
    """Choosing by hash gives the same examples in whatever order and groups they come."""
    return heapq.nsmallest(_EXAMPLES, set(texts), key=lambda text: (crc32(text.encode()), text))


def _judged_lists(
    spelling: Spelling,
    answers: Mapping[str, float],
    lined: list[Strings],
    truths: _Truths,
    path: str,
) -> Spelling:
    """`answers` are no true places. Each has its share of the samples."""
    chosen = _examples(answers)
    scale = sum(answers.values()) / (sum(answers[text] for text in chosen) or 1)
    rest = {text.strip(): answers[text] * scale for text in chosen}
    rest = {text: own for text, own in rest.items() if truths.are_known([text]) == [False]}
    scored = (own.strip(" ,;|") for text in rest for own in SCORE.split(text)[:-1])
    has_scores = any(truths.are_known(list(scored))) and not any(map(SCORE.search, truths.names))
    rest = {SCORE.sub("", text): own for text, own in rest.items()} if has_scores else rest
    items = {text: names_on_a_line(enclosing(truths.names, text)) for text in rest}
    if marked_lines := has_scores or any(any(truths.are_known(own)) for own in items.values()):
        rest = {text: share for text, share in rest.items() if not items[text]}
    lines = _examples(text for texts in lined for text in texts.to_pylist())
    marks, whole = ["\n"] * any(_is_a_place_a_line(text, truths) for text in lines), set[str]()
    joined = {text: share for text, share in rest.items() if may_be_joined(text)}
    for mark in dict.fromkeys((*marks, *_SELDOM_IN_NAMES, *_other_marks(joined), *_OFTEN_IN_NAMES)):
        if mark in marks or _separates(mark, joined, truths):
            marks += [mark] * (mark not in marks)
            whole |= truths.holding(mark)
            for text in [text for text in joined if mark in text]:
                del joined[text]
                pieces = split(text, mark, whole)
                # Whatever lists these still hold were not read.
                rest |= dict.fromkeys(pieces, rest.pop(text) / max(len(pieces), 1))
    _refuse_unread_lists(rest, truths, path)
    whole |= {name for name in truths.names if marks and name.endswith(".")}
    if lined or marked_lines or "\n" in marks:
        names = (name for name in truths.names if not name.isalnum())
        fragile = {n for n in names if names_on_a_line(f"- {n}") != [n] or names_on_a_line(n)}
        whole, marked_lines = whole | fragile, marked_lines or bool(lined and fragile)
    return replace(
        spelling,
        separators=tuple(marks),
        marked_lines=marked_lines,
        whole_names=frozenset(whole),
    )


def _places(parts: Iterable[Part], role: str) -> Strings:
    """The distinct true places or first guesses, case-folded."""
    own = [
        columnar.take(part.places, np.flatnonzero(np.bincount(part.numbers[role] + 1)[1:]))
        for part in parts
    ]
    return columnar.distinct(fold_case(columnar.concat(own)))[0]


def with_lists(spelling: Spelling, evidence: Evidence, paths: Mapping[Part, str]) -> Spelling:
    """Answers that are true places as they stand need no second look."""
    names = _places(paths, "truth")
    in_parts, rows = zip((columnar.blanks(0), np.zeros(0)), *evidence.loose, strict=True)
    texts, index = columnar.distinct(columnar.concat(in_parts))
    codes = columnar.distinct(columnar.concat([names, fold_case(texts)]))[1][len(names) :]
    unknown = np.flatnonzero(codes >= len(names))
    if not (len(names) and (len(unknown) or evidence.lined)):
        return spelling
    samples = sum(len(part.numbers["truth"]) for part in paths)
    shares = np.bincount(index, np.concatenate(rows))[unknown] / samples
    answers = dict(zip(columnar.take(texts, unknown).to_pylist(), shares.tolist(), strict=True))
    truths = _Truths(set(names.to_pylist()), lambda: set(_places(paths, "first").to_pylist()))
    path = min((path for part, path in paths.items() if part.evidence.loose), default="")
    return _judged_lists(spelling, answers, evidence.lined, truths, path)
