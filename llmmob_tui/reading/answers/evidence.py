"""Counts of how truths and guesses are written. They add up, however the rows were divided."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Strings
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.cell import Form
from llmmob_tui.reading.answers.column import ParsedColumn
from llmmob_tui.reading.answers.ranking import Loose
from llmmob_tui.reading.answers.spelling import PROSE, SHAPES, coordinates_pattern, grouped_pattern

THOUSANDS_MARKS = (",", ".", " ", "\u00a0", "\u202f", "'")
COORDINATE_COUNTS = (2, 3)
_AS_NUMBERS_START = r"^(?:[^a-z]|tensor|np\.)"
_NUMPY = r"(?:np\.\w+\()?"

Counts = Counter[str | tuple[str, str | int]]
"""Rows for each form, such as `("grouped", ",")`."""
Tally = tuple[Strings, Ints]
"""Distinct texts, and the rows of each."""


class Evidence:
    def __init__(self) -> None:
        self.truths: dict[str, Counts] = {}
        """For each column that could be the truth. The only one has no name."""
        self.tallies: list[tuple[str, Tally, Tally]] = []
        """Where there are several: a column's name, its places, and the first guesses beside."""
        self.guesses: Counts = Counter()
        """Of those that are neither a list in brackets nor a reply."""
        self.rankings: dict[str, Counts] = {}
        """For each column beside the prediction that may hold it in full."""
        self.loose: list[Tally] = []
        """The distinct answers that may be lists though not read as such, and their rows."""
        self.lined: list[Strings] = []
        """For each part with replies in prose, those that may be one place a line instead."""
        self.foreign = 0
        """The shapes of the guesses that were taken for no places."""

    def add(self, other: "Evidence") -> None:
        for name, counts in other.truths.items():
            self.truths.setdefault(name, Counter()).update(counts)
        for name, counts in other.rankings.items():
            self.rankings.setdefault(name, Counter()).update(counts)
        self.guesses.update(other.guesses)
        self.tallies += other.tallies
        self.loose += other.loose
        self.lined += other.lined
        self.foreign |= other.foreign


def _count(
    texts: Strings, rows: Ints, patterns: Mapping[tuple[str, str | int], str], screen: str = ""
) -> Counts:
    """`rows` says how often each of the distinct `texts` occurs. `screen` rules most texts out."""
    is_number, lengths = columnar.is_decimal(texts), kernels.lengths(texts)
    counts: Counts = Counter()
    counts["rows"] = int(rows @ (lengths > 0))
    counts["numbers"] = int(rows @ is_number)
    counts["long numbers"] = int(rows @ (is_number & (lengths > 3)))
    others = np.flatnonzero(~is_number & (lengths > 0))
    if len(others) and screen:
        others = others[columnar.matches(columnar.take(texts, others), screen)]
    if not len(others):
        return counts
    texts, rows = columnar.take(texts, others), rows[others]
    # Compiling a pattern costs more than looking for its mark.
    written = columnar.buffers_of(texts)[1].tobytes()
    for (form, mark), pattern in patterns.items():
        if written and (isinstance(mark, int) or mark.encode() in written):
            counts[form, mark] = int(rows[columnar.matches(texts, pattern)].sum())
    return counts


_NUMBER_FORMS: dict[tuple[str, str | int], str] = {
    **{
        ("digits with", mark): rf"^[0-9]+(?:[{mark}] ?[0-9]+)+(?:\.00?)?$"
        for mark in THOUSANDS_MARKS
    },
    **{("grouped", mark): f"^{grouped_pattern(mark)}$" for mark in THOUSANDS_MARKS},
    ("zeros after", "."): r"^[0-9]+\.0+$",
}
UNDECODED = ("starts with", "\ufffd")
_TRUTH_FORMS = (
    _NUMBER_FORMS
    | {UNDECODED: r"^[^a-z0-9]*\x{FFFD}"}
    | {
        ("coordinates", count): r"^\s*(?:tensor\()?[(\[]? *"
        + coordinates_pattern(count).replace("-?[0-9]+(?:\\.[0-9]+)?", rf"{_NUMPY}-?[0-9.]+\)?")
        + r" *[)\]]*\s*$"
        for count in COORDINATE_COUNTS
    }
)


def _distinct(cells: Strings) -> Tally:
    texts, index = columnar.distinct(cells)
    return texts, np.bincount(index, minlength=len(texts))


def shapes_of(truths: Strings) -> int:
    if columnar.is_decimal(truths).all():
        return 0
    from llmmob_tui.reading.answers.shapes import shapes_beside

    return shapes_beside(truths)


def of_truths(spellings: Strings, index: Ints, shapes: int) -> Counts:
    """Of a column, given as its distinct cells and each row's index among them."""
    rows = np.bincount(index, minlength=len(spellings))
    counts = _count(spellings, rows, _TRUTH_FORMS, _AS_NUMBERS_START)
    counts.update(("shape", shape) for shape in SHAPES if shapes & shape)
    return counts


def of_guesses(cells: Strings, answers: ParsedColumn, loose: Loose) -> Evidence:
    found, is_reply = Evidence(), answers.form == Form.EXTRACTED
    if is_reply.any() and (is_reply := is_reply & (kernels.initials(cells) != ord("{"))).any():
        texts = kernels.subset(cells, np.flatnonzero(is_reply))
        may_be_lines = kernels.matches(texts, r"\n") & ~kernels.matches(texts, PROSE)
        found.lined = [columnar.on_disk(columnar.take(texts, np.flatnonzero(may_be_lines)))]
    is_plain_list = (answers.form == Form.PLAIN) & (answers.lists.lengths > 1)
    is_plain_list &= kernels.initials(cells) == ord("[")
    if len(loose.rows):
        found.loose = [(columnar.on_disk(loose.texts), np.bincount(loose.which))]
    if not len(others := np.flatnonzero(~is_plain_list & (answers.form != Form.EXTRACTED))):
        return found
    cells = kernels.subset(cells, others)
    is_list = kernels.initials(cells) == ord("[")
    bare = columnar.take(cells, np.flatnonzero(~is_list))
    second = kernels.initials(cells, 1)
    quoted = np.flatnonzero(is_list & ((second == ord("'")) | (second == ord('"'))))
    if len(quoted):
        alone = quoted[kernels.matches(kernels.subset(cells, quoted), r"""^\[.[^'"]*['"]\]$""")]
        edges, data = columnar.buffers_of(cells)
        bare = columnar.concat(
            [bare, columnar.slices(data, edges[alone] + 2, edges[alone + 1] - 2)]
        )
    if len(bare):
        found.guesses = _count(*_distinct(bare), _NUMBER_FORMS, "^[0-9]")
    return found
