"""The types that a field's values can have. Each holds one value for each sample of a run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import pairwise
from typing import Any, ClassVar, Literal

import numpy as np
import pyarrow as pa

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask, TextColumn
from llmmob_tui.model.run import Lists
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, recode

NUMBER = r"-?(?:[0-9]*\.)?[0-9]+(?:[eE][-+]?[0-9]{1,3})?"


@dataclass(frozen=True, eq=False)
class Values:
    TYPE: ClassVar[str]
    _: KW_ONLY
    caveat: str = ""
    """Said wherever the field filters or groups, such as that some samples have no prompt."""

    def export(self, rows: Ints) -> pa.Array | pa.ChunkedArray | list[Any]:
        raise NotImplementedError

    def choices(self) -> Sequence[str]:
        """What completion offers."""
        return ()


@dataclass(frozen=True, eq=False)
class Labels(Values):
    """An id, or NOTHING."""

    TYPE = "id"
    names: Vocabulary
    codes: Ints
    order: Literal["natural", "frequency", "given"] = "natural"

    @property
    def name_order(self) -> Ints:
        return np.arange(len(self.names)) if self.order == "given" else self.names.sort_rank

    def sort_key(self) -> Ints:
        return recode(self.codes, self.name_order)

    def export(self, rows: Ints) -> pa.Array:
        codes = self.codes[rows]
        indices = columnar.with_nulls(columnar.to_arrow(codes), codes != NOTHING)
        return columnar.call("array_take", self.names.array, indices)


@dataclass(frozen=True, eq=False)
class Choice(Labels):
    """One of a few fixed words, so that a filter may abbreviate it and cannot misspell it."""

    TYPE = "choice"
    refused: Mapping[str, str] = field(default_factory=dict)
    """Words that this run cannot tell, each with the reason."""

    @classmethod
    def of(cls, words: Sequence[str], codes: Ints, **more: Any) -> "Choice":
        return cls(Vocabulary(columnar.strings(words)), codes, "given", **more)

    def choices(self) -> Sequence[str]:
        return list(self.names.array.to_pylist())


@dataclass(frozen=True, eq=False)
class Numbers(Values):
    TYPE = "number"
    numbers: Ints | Floats
    known: Mask | None = None
    """None if every sample has a number."""
    unknown_is_highest: bool = False

    def sort_key(self) -> Ints | Floats:
        unknown = np.inf if self.unknown_is_highest else np.nan
        return self.numbers if self.known is None else np.where(self.known, self.numbers, unknown)

    def export(self, rows: Ints) -> pa.Array:
        wide = np.int64 if self.numbers.dtype.kind == "i" else np.float64
        array = columnar.to_arrow(self.numbers[rows].astype(wide))
        return array if self.known is None else columnar.with_nulls(array, self.known[rows])


@dataclass(frozen=True, eq=False)
class Texts(Values):
    TYPE = "text"
    column: TextColumn
    is_optional: bool = False
    """Whether `any` and `none` ask if there is a text, and are no words to search for."""

    def export(self, rows: Ints) -> pa.ChunkedArray:
        return self.column.arrow(rows)


@dataclass(frozen=True, eq=False)
class LabelLists(Values):
    TYPE = "list"
    names: Vocabulary
    lists: Lists
    completes: bool = False

    def export(self, rows: Ints) -> list[list[str | None]]:
        lists = self.lists.take(rows)
        # Each name becomes one Python string, however many lists hold it.
        labels = np.empty(len(self.names) + 1, object)
        used = np.zeros(len(labels), np.bool_)
        used[lists.items] = True
        labels[:-1][used[:-1]] = self.names.labels(np.flatnonzero(used[:-1]))
        items = labels[lists.items].tolist()
        return [items[start:end] for start, end in pairwise(lists.offsets.tolist())]

    def choices(self) -> Sequence[str]:
        return list(self.names.array.to_pylist()) if self.completes else ()


@dataclass(frozen=True, eq=False)
class Flags(Values):
    """Named properties, any number of which a sample has. Each is computed only when asked for."""

    TYPE = "flags"
    find: Mapping[str, Callable[[], Mask]]

    def choices(self) -> Sequence[str]:
        return list(self.find)
