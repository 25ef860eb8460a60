"""What tells the runs of an experiment apart: parts of their paths, and what their files state."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from llmmob_tui.model.ids import natural_key
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.source import Source
from llmmob_tui.support.paths import absolute
from llmmob_tui.support.wording import suggestion

Factors = Mapping[str, str]

_NAMED_GROUP = re.compile(r"\(\?P?<(?=\w)")
_PLACEHOLDER = re.compile(r"\{(\w+)\}|(\*)|(.)", re.DOTALL)
_SUFFIXES = r"(?:\.(?:[ct]sv|json|jsonl|ndjson|parquet|txt|gz))*"


def _expression_of(template: str) -> str:
    """A template matches the end of a path, from the start of a folder's or a file's name."""
    seen: set[str] = set()

    def translate(token: re.Match[str]) -> str:
        name = token[1]
        if not name:
            return "[^/]*?" if token[2] else re.escape(token[3])
        is_new = name not in seen
        seen.add(name)
        return f"(?P<{name}>[^/]+?)" if is_new else f"(?P={name})"

    path = template.replace("\\", "/").removeprefix("./").strip("/")
    return f"(?:^|/){_PLACEHOLDER.sub(translate, path)}(?i:{_SUFFIXES})$"


@lru_cache(maxsize=8)
def _compiled(pattern: str) -> re.Pattern[str]:
    is_expression = _NAMED_GROUP.search(pattern)
    try:
        compiled = re.compile(
            _NAMED_GROUP.sub("(?P<", pattern) if is_expression else _expression_of(pattern)
        )
    except re.error as error:
        raise LlmmobError(f"factors: {pattern!r} is not a valid pattern: {error.msg}") from None
    if not compiled.groupindex:
        raise LlmmobError(
            f"factors: {pattern!r} names no factor; write '{{dataset}}/{{model}}' or (?P<model>...)"
        )
    return compiled


def _longer_names(source: Source) -> Iterable[str]:
    """The run's name, then with each folder above it, so that a pattern fits from any PATH."""
    parts, own = absolute(source.path).parts[1:], source.name.split("/")
    last_shared = (n for n in range(len(own), 0, -1) if list(parts[-n:]) == own[:n])
    above = parts[: len(parts) - next(last_shared, 0)]
    return ("/".join([*above[start:], *own]) for start in range(len(above), -1, -1))


def path_factors(source: Source, pattern: str | None) -> dict[str, str]:
    """Without a pattern, the folder levels. Empty for a baseline, or if it does not fit."""
    if source.baseline:
        return {}
    if pattern is None:
        return {f"level{n}": part for n, part in enumerate(source.name.split("/"), 1)}
    found = next(filter(None, map(_compiled(pattern).search, _longer_names(source))), None)
    return {name: text for name, text in found.groupdict().items() if text} if found else {}


def names_in(runs: Iterable[Factors]) -> list[str]:
    return list(dict.fromkeys(name for factors in runs for name in factors))


def varying(runs: Sequence[Factors]) -> list[str]:
    return [name for name in names_in(runs) if len({factors.get(name) for factors in runs}) > 1]


def find_factor(typed: str, names: Sequence[str]) -> str:
    for name in sorted(names, key=lambda name: name != typed):
        if name.lower() == typed.strip().lower():
            return name
    advice = "--factors '{dataset}/{model}' names the parts of a run's path"
    raise LlmmobError(f"no factor {typed!r}; {suggestion(typed, names)} ({advice})")


class DisplayNames:
    """The `[labels]` of the project file: names for factors and their values, and their order."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        self._labels = labels
        self._positions = {value: position for position, value in enumerate(labels)}

    def of_value(self, value: str) -> str:
        return self._labels.get(value, value)

    def of_factor(self, name: str) -> str:
        words = re.sub(r"_|(?<=^level)(?=\d)", " ", name)
        return self._labels.get(name) or words[:1].upper() + words[1:]

    def order(self, value: str) -> tuple[int, list[str]]:
        return self._positions.get(value, len(self._positions)), natural_key(value)
