"""Which column ranks the rows of a table with a row for each guess, or what to ask."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Floats, occurrence
from llmmob_tui.model.keys import codes_of
from llmmob_tui.reading import guess_order
from llmmob_tui.reading.guess_order import MOST_DOUBTFUL, RISING, SHUFFLED, Guesses, Ordering
from llmmob_tui.reading.names import PLAIN_RANK_NAME, simplify

_TO_GROUP = (
    "To read guesses, name the sample's id with --columns sample=NAME, or add a column rank that "
    "counts them from 1, with a sample's rows together"
)


class OrderColumn(NamedTuple):
    name: str
    role: str
    """`rank`, `score` or `distance`."""
    values: Floats
    is_named: bool = False
    """The user gave it this role."""

    @property
    def is_plain(self) -> bool:
        return self.is_named or bool(PLAIN_RANK_NAME.fullmatch(simplify(self.name)))

    def option(self, role: str = "") -> str:
        return "--columns " + shlex.quote(f"{role or self.role}={self.name}")

    @property
    def if_reversed(self) -> str:
        end, role = ("high", "score") if self.role == "rank" else ("low", "distance")
        return f"If {end} values are best, give {self.option(role)}, and if not, {self.option()}"


Choice = tuple[OrderColumn, Ordering]


def _open_with_repeats(rows: Guesses, ordering: Ordering) -> bool:
    """Runs often agree, but hardly any list has its first guess second too."""
    seconds = np.flatnonzero(ordering.slot[ordering.order] == 1)
    place = rows.place[ordering.order]
    return bool(np.count_nonzero(place[seconds] == place[seconds - 1]) > 1 + 0.03 * len(seconds))


def _fitting(rows: Guesses, columns: list[OrderColumn]) -> Iterator[Choice]:
    ranked = rows
    for column in sorted(columns, key=lambda own: own.role != "rank"):
        if column.role == "rank":
            ordering = guess_order.by_rank(rows, column.values, column.is_named)
        else:
            scores = column.values if column.role == "score" else -column.values
            ordering = guess_order.by_score(ranked, scores, column.is_named)
        # If guesses repeat, files are runs, and ranks with stray rows are GPUs: no need to ask.
        is_stray = (np.bincount(ordering.sample) == 1) & ordering.is_doubtful
        spans_files = codes_of(ordering.sample, rows.file).max() > ordering.sample.max()
        is_other = (spans_files or is_stray.mean() > 0.05) and _open_with_repeats(rows, ordering)
        is_sure = column.is_named or (column.is_plain and SHUFFLED in ordering.no_order)
        if is_sure or (ordering.has_lists and not is_other):
            if ranked is rows:
                # Ranks tell the samples apart where no id does.
                ranked = rows._replace(key=ordering.sample, file=np.zeros_like(rows.file))
            yield column, ordering


def choices(rows: Guesses, columns: list[OrderColumn]) -> list[Choice]:
    """The columns that make lists of the rows, the best first. A plain rank has no rivals."""
    fitting = list(_fitting(rows, [own for own in columns if own.is_plain]))
    fitting = fitting or list(_fitting(rows, [own for own in columns if not own.is_plain]))
    return sorted(fitting, key=lambda own: own[1].is_doubtful.mean() > MOST_DOUBTFUL)


def _if_runs(rows: Guesses, ordering: Ordering) -> str:
    """Offers a column whose few values each occur once in a sample, as the names of runs do."""
    most = np.bincount(ordering.sample).max()
    for name, column in rows.extras.items():
        values, index = column.distinct()
        if len(values) <= most and occurrence(codes_of(ordering.sample, index)).mean() < 0.01:
            return f". If {name} tells runs apart, give --columns {shlex.quote(f'run={name}')}"
    return ""


def question(rows: Guesses, best: Choice, *rivals: Choice) -> tuple[int, str] | None:
    """A row, why there is no score, and what would settle it."""
    column, ordering = best
    name, is_doubtful, slot = column.name, ordering.is_doubtful, ordering.slot
    is_settled = column.is_named or SHUFFLED in ordering.no_order
    if not is_settled and _open_with_repeats(rows, ordering):
        return 0, (
            f"the first two guesses by {name} are often the same{_if_runs(rows, ordering)}. "
            f"If {name} ranks a sample's guesses, give {column.option()}"
        )
    if is_doubtful.mean() > MOST_DOUBTFUL:
        row, why = next(ordering.causes())
        count = f"{is_doubtful.sum():,} of {len(is_doubtful):,} are in doubt"
        advice = column.if_reversed if np.any(ordering.no_order.get(RISING, 0)) else _TO_GROUP
        return row, f"going by {name}, this sample has {why}, and {count}. {advice}"
    for other, own in rivals:
        is_sure = ~is_doubtful[ordering.sample] & ~own.is_doubtful[own.sample]
        if (slot != own.slot)[rows.is_true & is_sure].any():
            return 0, (
                f"{name} and {other.name} put them in different orders. Choose with "
                f"{column.option()} or {other.option()}"
            ) + f" ({other.option('distance')} if low values are best)" * (other.role == "score")
    hits = ordering.order[rows.is_true[ordering.order]]
    hits = hits[np.diff(ordering.sample[hits], prepend=-1) != 0]
    at, sizes = slot[hits], np.bincount(ordering.sample)[ordering.sample[hits]]
    # Nearer the end than chance allows, by three standard errors.
    if (at - (sizes - 1) / 2).sum() > 3 * ((sizes**2 - 1).sum() / 12) ** 0.5 and not is_settled:
        return 0, f"by {name}, the true places gather among the worst. {column.if_reversed}"
    # Candidates that were drawn up around the true place start with it.
    if column.role == "rank" and not (column.is_plain or at.any() or (sizes > 1).sum() < 20):
        return 0, (
            f"by {name}, no true place is ever second or later. If that is the model's ranking, "
            f"give {column.option()}, and if not, name it with --columns rank=NAME or score=NAME"
        )
    return None
