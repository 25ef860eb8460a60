"""Shortens a name so that it keeps the words in which it differs from its neighbours."""

import re
from collections.abc import Collection

from rich.cells import cell_len, set_cell_size

_WORD = re.compile(r"[^/_\-\s]+[/_\-\s]*|[/_\-\s]+")


def _words(name: str) -> list[str]:
    return _WORD.findall(name)


def _key(word: str) -> str:
    return word.rstrip("/_- ")


def _holds(words: list[str], wanted: list[str]) -> bool:
    """Whether `wanted` is a subsequence of `words`."""
    rest = iter(words)
    return all(word in rest for word in wanted)


def shortened(name: str, neighbours: Collection[str], width: int) -> str:
    """Leaves out the most common words first, and none that alone tells it from a neighbour."""
    if cell_len(name) <= width:
        return name
    words = _words(name[:400])
    keys = list(map(_key, words))
    others = [list(map(_key, _words(other[:400]))) for other in neighbours if other != name]
    others = [other for other in others if not _holds(other, keys)]
    kept = list(range(len(words)))

    def text() -> str:
        shown = "".join(word if index in kept else "\0" for index, word in enumerate(words))
        return re.sub(r"[/_\- ]*\0+", "…", shown)

    for index in sorted(kept, key=lambda i: -sum(keys[i] in other for other in others)):
        without = [keys[i] for i in kept if i != index]
        if without and not any(_holds(other, without) for other in others):
            kept.remove(index)
        if cell_len(text()) <= width:
            return text()
    # Words that differ mostly do so at their start or their end.
    head, tail = (width - 1) // 2, width // 2
    return set_cell_size(text(), head) + "…" + set_cell_size(text()[::-1], tail)[::-1]
