"""Ids as small integers, so that everything after reading is array arithmetic."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Strings
from llmmob_tui.model.ids import clean_id, natural_key
from llmmob_tui.model.keys import firsts_of
from llmmob_tui.support.cached import cached_property

NOTHING = -1
"""The code of a slot that holds no place."""
# In ASCII alone: a letter range that ignores case also takes in the Kelvin sign.
_PLAIN_ID = r"(?-i)^[\w:/-]*[0-9][\w:/-]*$"
_FEW = 20
_JUST_NOTHING = np.array([NOTHING], np.int32)
# For all other characters, Arrow's lower case is Python's folded one. For ß it is not.
_FOLDS_OTHERWISE = "(?-i)[^ -~À-Þà-ÿЁА-яёぁ-ヿ一-鿿가-힣]"


def fold_case(labels: Strings) -> Strings:
    if columnar.buffers_of(labels)[1].max(initial=0) < ord("A"):
        return labels
    foreign = np.flatnonzero(~columnar.to_numpy(columnar.call("string_is_ascii", labels)))
    if len(foreign):
        foreign = foreign[columnar.matches(columnar.take(labels, foreign), _FOLDS_OTHERWISE)]
    folded = [label.casefold() for label in columnar.take(labels, foreign).to_pylist()]
    return columnar.patched(columnar.call("utf8_lower", labels), foreign, folded)


def cleaned(cells: Strings, clean: Callable[[str], str]) -> tuple[Strings, Ints]:
    """`clean` of each distinct cell, and each cell's index. Plain ids need no cleaning."""
    spellings, index = columnar.distinct(cells)
    if not len(others := np.flatnonzero(~columnar.is_decimal(spellings))):
        return spellings, index
    if len(others) > _FEW:
        others = others[~columnar.matches(columnar.take(spellings, others), _PLAIN_ID)]
    labels = [clean(text) for text in columnar.take(spellings, others).to_pylist()]
    return columnar.patched(spellings, others, labels), index


def recode(codes: Ints, new_codes: Ints) -> Ints:
    """`new_codes[codes]`, with NOTHING left as it is."""
    return np.concatenate([new_codes, _JUST_NOTHING]).take(codes)


class Vocabulary:
    """Distinct ids. Letter case does not tell two apart, and the first spelling is kept."""

    def __init__(self, labels: Strings) -> None:
        self.array = labels

    @classmethod
    def merge(cls, groups: Sequence[Strings]) -> tuple["Vocabulary", list[Ints]]:
        """One vocabulary for several arrays of cleaned ids, and the codes of each array."""
        labels = columnar.concat(groups)
        folded = fold_case(labels)
        keys, codes = columnar.distinct(folded)
        spellings = keys
        if folded is not labels:
            spellings = columnar.take(labels, firsts_of(codes))
        named = columnar.lengths_of(columnar.buffers_of(keys)[0]) > 0
        if not named.all():
            codes = np.where(named, np.cumsum(named) - 1, NOTHING).astype(np.int32)[codes]
            spellings = columnar.take(spellings, np.flatnonzero(named))
        edges = accumulate(map(len, groups), initial=0)
        return cls(spellings), [codes[start:stop] for start, stop in pairwise(edges)]

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, code: int | np.integer[Any]) -> str:
        label: str = self.array[int(code)].as_py()
        return label

    def labels(self, codes: Ints) -> list[str | None]:
        found = columnar.take(self.array, np.maximum(codes, 0)).to_pylist()
        for index in np.flatnonzero(codes == NOTHING).tolist():
            found[index] = None
        return list(found)

    def translate(self, other: "Vocabulary") -> Ints:
        """Our code for each id of `other`, or NOTHING."""
        _, (_, codes) = Vocabulary.merge([self.array, other.array])
        return np.where(codes < len(self), codes, NOTHING).astype(np.int32)

    def find(self, typed: Sequence[str]) -> Ints:
        """The codes of those typed ids that exist."""
        spellings = [spelling for text in typed for spelling in (text, clean_id(text))]
        codes = self.translate(Vocabulary(columnar.strings(spellings)))
        return np.array(list(dict.fromkeys(codes[codes != NOTHING].tolist())), np.int32)

    def code(self, typed: str) -> int | None:
        return next(map(int, self.find([typed])), None)

    @cached_property
    def sort_rank(self) -> Ints:
        """Each code's position in natural order."""
        if columnar.is_decimal(self.array).all():
            by_text = columnar.to_numpy(columnar.call("array_sort_indices", self.array))
            lengths = np.diff(columnar.buffers_of(self.array)[0])
            order = by_text[np.argsort(lengths[by_text], kind="stable")]
        else:
            keys = [natural_key(label) for label in self.array.to_pylist()]
            order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
        return np.argsort(order).astype(np.int32)
