"""Writes a field of many samples at once. Each distinct value goes through Python only once."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.values import LabelLists, Values
from llmmob_tui.output.data import PageColumn, Syntax


def _written(array: pa.Array, write: Callable[[Any], str]) -> list[str]:
    if pa.types.is_integer(array.type):
        digits = columnar.cast(array, pa.string()).to_pylist()
        null = write(None)
        return [text or null for text in digits]
    encoded = columnar.call("dictionary_encode", array)
    texts = np.array([*map(write, encoded.dictionary.to_pylist()), write(None)], object)
    last = columnar.to_arrow(np.full(len(array), -1, np.int32))
    return list(texts[columnar.to_numpy(columnar.call("coalesce", encoded.indices, last))].tolist())


def _written_lists(values: LabelLists, rows: Ints, syntax: Syntax) -> list[str]:
    lists = values.lists.take(rows)
    used, index = columnar.distinct(columnar.to_arrow(lists.items))
    names = values.names.labels(columnar.to_numpy(used))
    items = columnar.take(columnar.strings(list(map(syntax.item, names))), index)
    nested = pa.LargeListArray.from_arrays(columnar.to_arrow(lists.offsets), items)
    joined = columnar.call("binary_join", nested, columnar.strings([", "])[0])
    return [syntax.around_list(f"[{text}]") for text in joined.to_pylist()]


@dataclass(frozen=True)
class FieldCells(PageColumn):
    values: Values
    rows: Ints

    def written(self, syntax: Syntax) -> list[str]:
        if isinstance(self.values, LabelLists):
            return _written_lists(self.values, self.rows, syntax)
        array = self.values.export(self.rows)
        chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
        return list(chain.from_iterable(_written(chunk, syntax.value) for chunk in chunks))
