"""Splits a filter into terms. A sample has to match them all."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from llmmob_tui.model.problems import LlmmobError

_START = re.compile(r"(?P<negated>[-!](?=[^\s\d])|!|NOT\s+)?(?:(?P<field>[^\W\d][\w.-]*):)?")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"|\'((?:[^\'\\]|\\.)*)\'(?![^\s,])')
_REGEX = re.compile(r"/((?:[^/\\]|\\.)+)/")


class FilterError(LlmmobError):
    def __init__(self, cause: str, start: int, end: int) -> None:
        super().__init__(cause)
        self.start, self.end = start, end


class Value(NamedTuple):
    text: str
    form: Literal["word", "quoted", "regex"]


@dataclass(frozen=True)
class Term:
    field: str | None
    values: tuple[Value, ...]
    """Any one of them will do."""
    negated: bool
    start: int
    end: int


def _read_value(text: str, at: int, in_field: bool) -> tuple[Value, int]:
    if quoted := _QUOTED.match(text, at):
        return Value(
            re.sub(r"\\([\\\"'])", r"\1", quoted[1] or quoted[2] or ""), "quoted"
        ), quoted.end()
    if regex := _REGEX.match(text, at):
        return Value(regex[1], "regex"), regex.end()
    if text.startswith(('"', "/"), at):
        raise FilterError(f"the {text[at]} is never closed", at, len(text))
    word = re.compile(r"[^\s,]+" if in_field else r"\S+").match(text, at)
    if word is None:
        raise FilterError("a value is missing here", max(at - 1, 0), at)
    return Value(word[0], "word"), word.end()


def parse(text: str) -> list[Term]:
    terms, at = [], 0
    while (at := len(text) - len(text[at:].lstrip())) < len(text):
        start, opening = at, _START.match(text, at)
        assert opening is not None
        field, at, values = opening["field"], opening.end(), []
        while True:
            value, at = _read_value(text, at, field is not None)
            values.append(value)
            if field is None or not text.startswith(",", at):
                break
            at += 1
        if text[at : at + 1].strip():
            raise FilterError("a space is missing here", at, at + 1)
        if field is None and value == Value("OR", "word") and not opening["negated"]:
            raise FilterError("there is no OR; write user:1,2 or /this|that/", start, at)
        if field or value != Value("AND", "word"):
            terms.append(Term(field, tuple(values), bool(opening["negated"]), start, at))
    return terms
