"""Ways to put samples into groups: by user, hour, kind, an extra column and so on."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import basename

import numpy as np

from llmmob_tui.analysis.study import KINDS, Study
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.ids import clean_id
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, cleaned
from llmmob_tui.reading.columns import simplify
from llmmob_tui.support.wording import WEEKDAYS, listed

_TIMES = ("hour", "weekday")


@dataclass(frozen=True)
class Facet:
    values: Vocabulary
    codes: Ints
    """For each sample; NOTHING where it has no value."""
    ordered: bool = False
    """The values are already in their natural order."""

    @property
    def sort_rank(self) -> Ints:
        return np.arange(len(self.values)) if self.ordered else self.values.sort_rank


def _of_labels(labels: Sequence[str], codes: Ints) -> Facet:
    return Facet(Vocabulary(columnar.strings(labels)), codes, ordered=True)


def extra_column(study: Study, name: str) -> str | None:
    """`extra_note` reaches a file's own column where `note` is one of our fields."""
    columns = {simplify(key): key for key in study.run.details.extras}
    return columns.get(simplify(name)) or columns.get(simplify(name).removeprefix("extra"))


def facet_names(study: Study) -> list[str]:
    times = _TIMES if study.attachment else ()
    return list(
        dict.fromkeys(["user", "truth", "guess", "kind", "file", *times, *study.run.details.extras])
    )


def facet(study: Study, name: str) -> Facet:
    run, attached = study.run, study.attachment
    match name.lower():
        case "user":
            return Facet(run.users, run.user)
        case "truth":
            return Facet(run.places, run.truth)
        case "guess":
            return Facet(run.places, run.first)
        case "kind":
            return _of_labels(KINDS, study.kind)
        case "file":
            codes = np.repeat(np.arange(len(run.files)), np.diff(run.file_offsets))
            return _of_labels([basename(path) for path in run.files], codes)
    from_dataset = attached is not None and name.lower() in _TIMES
    if not from_dataset and (column := extra_column(study, name)):
        cells, index = run.details.extras[column].distinct()
        labels, spelling = cleaned(cells, clean_id)
        values, (codes,) = Vocabulary.merge([labels])
        return Facet(values, codes[spelling][index])
    if name.lower() not in _TIMES:
        raise LlmmobError(f"no field {name!r}; this run has {listed(facet_names(study), 20)}")
    attached = study.require_dataset(name)
    stays, target = attached.prompts.dataset, attached.prompts.target
    if name.lower() == "weekday":
        return _of_labels(WEEKDAYS, attached.per_row(stays.weekday[target]))
    return _of_labels(
        [str(hour) for hour in range(24)], attached.per_row(stays.minute[target] // 60)
    )


def with_blank_group(found: Facet) -> tuple[Ints, Ints]:
    """Codes in which samples without a value form the last group, and each group's order."""
    blank = len(found.values)
    return np.where(found.codes == NOTHING, blank, found.codes), np.append(found.sort_rank, blank)
