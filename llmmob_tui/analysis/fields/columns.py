"""A field for each further column of the run's files."""

import re
from functools import partial

import numpy as np
import pyarrow as pa

from llmmob_tui.analysis.fields.field import DETAILS, Field
from llmmob_tui.analysis.study import Study
from llmmob_tui.model import columnar
from llmmob_tui.model.ids import clean_id
from llmmob_tui.model.values import LabelLists, Labels, Numbers, Values
from llmmob_tui.model.vocabulary import Vocabulary, cleaned

# As a number, 007 or an id of 16 digits would change.
_QUANTITY = r"^\s*[-+]?((0|[1-9][0-9]{0,14})(\.[0-9]*)?|\.[0-9]+)(e[-+][0-9]{1,3})?\s*$"
_NO_QUANTITY = r"^\s*(nan|none|null|n/a|<na>)?\s*$"
_NAME_OF_IDS = re.compile(r"(?i:(?:^|[\W_])(?:id|poi|place|location|venue|cluster))$|[a-z]I[dD]$")


def numbers_in(study: Study, name: str) -> Numbers | None:
    """The column as numbers, if every filled cell is one."""
    column = study.run.details.extras[name]
    if not columnar.matches(column.chunks[0][:100], f"{_QUANTITY}|{_NO_QUANTITY}").all():
        return None
    cells, index = column.distinct()
    known = columnar.matches(cells, _QUANTITY)
    if not known.any() or not (known | columnar.matches(cells, _NO_QUANTITY)).all():
        return None
    filled = columnar.call("utf8_trim_whitespace", columnar.take(cells, np.flatnonzero(known)))
    numbers = np.zeros(len(cells))
    numbers[known] = columnar.to_numpy(columnar.cast(filled, pa.float64()))
    is_whole = (numbers == np.floor(numbers)).all() and abs(numbers).max() < 2**53
    exact = numbers.astype(np.int64) if is_whole else numbers
    return Numbers(exact[index], None if known.all() else known[index])


def lists_in(study: Study) -> dict[str, LabelLists]:
    from llmmob_tui.reading.shown.columns import place_lists

    return place_lists(study.run, study.options.columns)


def labels_in(study: Study, name: str) -> Labels:
    cells, index = study.run.details.extras[name].distinct()
    labels, spelling = cleaned(cells, clean_id)
    names, (codes,) = Vocabulary.merge([labels])
    return Labels(names, codes[spelling][index])


def _values(name: str, study: Study) -> Values:
    numbers = None if _NAME_OF_IDS.search(name) else numbers_in(study, name)
    return numbers or labels_in(study, name)


def column_fields(study: Study) -> list[Field]:
    return [
        Field(
            re.sub(r"\W+", "_", name),
            Values,
            "a column of the files",
            partial(_values, name),
            (DETAILS,),
            name,
            is_circumstance=True,
        )
        for name in study.run.details.extras
    ]
