"""Which known place a name is another spelling of, going by the names alone.

A wrong suggestion would raise a score falsely, so a name that is merely similar gets none:
"Piazza Duomo" is not the "Duomo", nor "Santa Marta" "Santa Maria".
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

Words = tuple[str, ...]

_OF = "of di de del della dell dello dei degli delle du des do da dos das von van zu in at"
_ARTICLES = "the il lo la le les el los las der die d l and e et y und"
_LINKS = frozenset(_OF.split())
_FILLERS = _LINKS | frozenset(_ARTICLES.split())
_SAINT = "st"
_SAINTS = frozenset({"saint", "sainte", "sankt", "san", "sant", "santa", "santo", "sao", "st", "s"})
_CHURCHES = frozenset({"basilica", "basilique", "chiesa", "church", "eglise", "iglesia", "igreja"})
_BREAK = ","
_LONGEST_NAME = 200
_DOUBLED = re.compile(r"(?![ixc])([a-z])\1+|(?<=[aeiou])(c)c")
_SHORTEST_WITH_SWAP, _SHORTEST_WITH_TYPO = 5, 8


def _tokens(name: str) -> Words:
    """In lower case and without accents. A comma stands for what sets a last part apart."""
    text = unicodedata.normalize("NFKD", name[:_LONGEST_NAME].casefold())
    text = re.sub(r"[\u0300-\u036f]|['’]s\b", "", text)
    text = re.sub(r"[,(]|\s[-–—]\s", f" {_BREAK} ", text)
    kept = (c if c == _BREAK or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return tuple("".join(kept).split())


def _words(tokens: Words) -> Words:
    """The words that tell places apart. A last word always does, as in "Terminal E"."""
    tokens = tuple(token for token in tokens if token != _BREAK)
    words = [_SAINT if t in _SAINTS else t for t in tokens[:-1] if t not in _FILLERS]
    # A church is commonly called by its saint alone.
    if words[1:2] == [_SAINT] and words[0] in _CHURCHES:
        del words[0]
    if words[:1] == [_SAINT] and len(words) > 1 and tokens[-1] in _CHURCHES:
        return tuple(words)
    return (*words, *tokens[-1:])


def _key(words: Words) -> str:
    """The same however the words are spaced, and whether or not a letter is doubled."""
    squeezed = (
        _DOUBLED.sub(r"\1\2", word) if word.isalpha() and len(word) > 3 else word for word in words
    )
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(squeezed))


def _is_typo(a: str, b: str) -> bool:
    """One letter makes another name of a short word, or at either end: Maria, Marta; Francesca."""
    if not ((a + b).isascii() and (a + b).isalpha()) or a[0] != b[0] or OSA.distance(a, b) > 1:
        return False
    if sorted(a) == sorted(b):
        return len(a) >= _SHORTEST_WITH_SWAP
    return max(len(a), len(b)) >= _SHORTEST_WITH_TYPO and a[-1] == b[-1]


class NameMatcher:
    def __init__(self, places: Iterable[tuple[str, str]], guesses: Mapping[str, int]) -> None:
        """`places` pairs names with the place that each stands for.

        `guesses` counts the commonest unknown names, which show what the region is called.
        """
        self._places: dict[str, dict[str, Words]] = {}
        for name, place in places:
            if words := _words(_tokens(name)):
                self._places.setdefault(_key(words), {})[place] = words
        self._keys = list(self._places)
        self._regions = self._regions_in(guesses)

    def _spelt_alike(self, words: Words) -> set[str]:
        if same := self._places.get(key := _key(words)):
            return set(same)
        near = process.extract(key, self._keys, scorer=OSA.distance, score_cutoff=2, limit=20)
        return {
            place
            for other, _, _ in near
            for place, own in self._places[other].items()
            if len(own) == len(words)
            and all(a == b or _is_typo(a, b) for a, b in zip(own, words, strict=True))
        }

    def _regions_in(self, guesses: Mapping[str, int]) -> list[Words]:
        """What follows most places, as in "Arena di Verona" and "Duomo, Verona"."""
        places: dict[Words, set[str]] = {}
        uses: Counter[Words] = Counter()
        for guess, count in guesses.items():
            tokens = _tokens(guess)
            if _key(_words(tokens)) in self._places:
                continue
            for at in (i for i, token in enumerate(tokens) if token in _LINKS or token == _BREAK):
                head, tail = self._places.get(_key(_words(tokens[:at]))), _words(tokens[at + 1 :])
                if head and tail and _key(tail) not in self._places and _key(tail).isalpha():
                    places.setdefault(tail, set()).update(head)
                    uses[tail] += count
        ranked = sorted(places, key=lambda tail: (-len(places[tail]), -uses[tail]))
        if not ranked:
            return []
        most = len(places[ranked[0]])
        if most == 1:
            # With one place each, a second ending may be the name of another such place.
            rivals = [tail for tail in ranked[1:] if places[tail] == places[ranked[0]]]
            return ranked[:1] if all(uses[tail] < uses[ranked[0]] for tail in rivals) else []
        return [tail for tail in ranked if len(places[tail]) >= max(most / 2, 2)]

    def suggest(self, guess: str) -> str | None:
        """The place, if exactly one fits."""
        if not any(map(str.isalpha, guess)):
            return None
        words = _words(_tokens(guess))
        readings = [words]
        readings += [words[: -len(own)] for own in self._regions if words[-len(own) :] == own]
        readings += [words[len(own) :] for own in self._regions if words[: len(own)] == own]
        found = next(filter(None, map(self._spelt_alike, filter(None, readings))), set())
        return found.pop() if len(found) == 1 else None


def closest_first(text: str, names: list[str], most: int) -> list[int]:
    """The indexes of the names that are most like a text, for a person to choose from."""
    scorer, fold = fuzz.WRatio, lambda name: " ".join(_tokens(name))
    return [
        i for _, _, i in process.extract(text, names, scorer=scorer, processor=fold, limit=most)
    ]
