"""Reads a dataset's train, valid and test files. The pickles beside them are never loaded."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa

from llmmob_tui.model import columnar
from llmmob_tui.model.asking import asked_stays
from llmmob_tui.model.columnar import Ints, Strings
from llmmob_tui.model.dataset import TEST, UNKNOWN, Dataset
from llmmob_tui.model.ids import clean_place
from llmmob_tui.model.keys import sample_keys
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.vocabulary import Vocabulary, cleaned
from llmmob_tui.reading.answers.kernels import lengths
from llmmob_tui.reading.cells import Cells, Request
from llmmob_tui.reading.columns import STAY_SCHEMA, Schema
from llmmob_tui.reading.csv.delimited import read_delimited
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import UnreadableError
from llmmob_tui.reading.names import STAY_NAMES
from llmmob_tui.support.wording import excerpt

_NUMBER_LIMITS = {"day": 999_999, "minute": 24 * 60 - 1, "weekday": 6}


def _read_cells(file: File, request: Request) -> list[Cells]:
    blocks = []
    try:
        for read in read_delimited(file, request, siblings=tuple):
            if isinstance(read, Cells):
                blocks.append(read)
            elif read.left_out:
                raise LlmmobError(str(read))
    except UnreadableError as error:
        raise LlmmobError(str(Problem(file.path, error.line, str(error)))) from None
    return blocks


def _require(sound: columnar.Mask, cells: Cells, role: str, wanted: str) -> None:
    """One stay more or less would shift every later prompt, so a bad one refuses the dataset."""
    if not sound.all():
        row = int(sound.argmin())
        name, text = dict(STAY_SCHEMA.names)[role][0], excerpt(cells.roles[role][row].as_py())
        raise LlmmobError(f"{cells.paths[0]}:{cells.line[row]}: {name} {text} is not {wanted}")


def _ids(cells: Cells, role: str) -> Strings:
    labels = columnar.take(*cleaned(cells.roles[role], clean_place))
    _require(lengths(labels) > 0, cells, role, "an id")
    return labels


def _numbers(cells: Cells, role: str) -> Ints:
    wanted = f"a whole number from 0 to {_NUMBER_LIMITS[role]}"
    labels, index = cleaned(cells.roles[role], clean_place)
    _require((columnar.is_decimal(labels) & (lengths(labels) <= 9))[index], cells, role, wanted)
    numbers: Ints = columnar.to_numpy(columnar.cast(labels, pa.int32()))[index]
    _require(numbers <= _NUMBER_LIMITS[role], cells, role, wanted)
    return numbers


def _durations(cells: Cells) -> Ints:
    """Only geolife has them. They are shown and never scored, so a bad one is merely unknown."""
    labels, index = columnar.distinct(
        cells.extras.get("duration", columnar.blanks(len(cells.line)))
    )
    sound = np.flatnonzero(columnar.matches(labels, r"^[0-9]{1,7}(\.[0-9]*)?$"))
    minutes = np.full(len(labels), UNKNOWN, np.int32)
    minutes[sound] = columnar.to_numpy(columnar.cast(columnar.take(labels, sound), pa.float64()))
    return minutes[index]


def count_test_samples(files: tuple[File, ...]) -> int:
    """Users and days tell it, in a fraction of the time that the whole dataset takes."""
    names = {role: STAY_NAMES[role] for role in ("user", "day")}
    if not (blocks := _read_cells(files[TEST], Request(Schema.of(names, [*names], {}), False))):
        return 0
    user = np.concatenate(Vocabulary.merge([_ids(cells, "user") for cells in blocks])[1])
    day = np.concatenate([_numbers(cells, "day") for cells in blocks])
    keys = np.sort(sample_keys(user, day))
    return int(asked_stays(keys >> 32, keys.astype(np.int32))[0].sum())


def read_dataset(files: tuple[File, ...]) -> Dataset:
    """`files` are the train, valid and test files."""
    by_split = [_read_cells(file, Request(STAY_SCHEMA, details=True)) for file in files]
    if not by_split[TEST]:
        raise LlmmobError(f"{files[TEST].path}: has no rows")
    blocks = [cells for split in by_split for cells in split]
    split = np.repeat(np.arange(3), [sum(len(cells.line) for cells in s) for s in by_split])
    users, user = Vocabulary.merge([_ids(cells, "user") for cells in blocks])
    places, place = Vocabulary.merge([_ids(cells, "place") for cells in blocks])
    columns = {"user": np.concatenate(user), "place": np.concatenate(place), "split": split}
    for role in _NUMBER_LIMITS:
        columns[role] = np.concatenate([_numbers(cells, role) for cells in blocks])
    columns["duration"] = np.concatenate([_durations(cells) for cells in blocks])
    time = columns["day"].astype(np.int64) * 24 * 60 + columns["minute"]
    order = np.lexsort((time, split == TEST, columns["user"]))
    folder = Path(os.path.dirname(files[TEST].path))
    return Dataset(folder, users, places, **{name: v[order] for name, v in columns.items()})
