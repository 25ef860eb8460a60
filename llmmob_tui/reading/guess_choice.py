"""Which column ranks the rows of a table with a row for each guess, or what to ask."""

import shlex
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Floats, TextColumn, occurrence
from llmmob_tui.model.keys import codes_of
from llmmob_tui.reading import guess_order
from llmmob_tui.reading.guess_order import Guesses, Ordering
from llmmob_tui.reading.names import PLAIN_RANK_NAME, simplify

MOST_DOUBTFUL = 0.1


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
        return _option(role or self.role, self.name)

    @property
    def if_reversed(self) -> str:
        end, role = ("high", "score") if self.role == "rank" else ("low", "distance")
        return f"If {end} values are best, give {self.option(role)}, and if not, {self.option()}"


class Choice(NamedTuple):
    column: OrderColumn
    ordering: Ordering
    question: str = ""
    """Why there is no score, and what would settle it."""
    row: int = 0


def _option(role: str, name: str) -> str:
    return "--columns " + shlex.quote(f"{role}={name}")


def _fitting(rows: Guesses, columns: list[OrderColumn]) -> Iterator[Choice]:
    """Those by which most rows are in lists. Ordinary runs have ranks and scores too."""
    ranked = rows
    for column in sorted(columns, key=lambda own: own.role != "rank"):
        if column.role == "rank":
            ordering = guess_order.by_rank(rows, column.values, column.is_named)
        else:
            scores = column.values if column.role == "score" else -column.values
            ordering = guess_order.by_score(ranked, scores, column.is_named)
        sizes = np.bincount(ordering.sample)
        if column.is_named or 2 * sizes[(sizes > 1) & ~ordering.is_no_list].sum() >= sizes.sum():
            # Ranks tell the samples apart where no id does.
            ranked = rows._replace(key=ordering.sample) if ranked is rows else ranked
            yield Choice(column, ordering)


def _if_runs(ordering: Ordering, extras: Mapping[str, TextColumn]) -> str:
    """Offers a column whose few values each occur once in a sample, as the names of runs do."""
    most = np.bincount(ordering.sample).max()
    for name, column in extras.items():
        values, index = column.distinct()
        if len(values) <= most and occurrence(codes_of(ordering.sample, index)).mean() < 0.01:
            return f". If {name} tells runs apart, give {_option('run', name)}"
    return ""


def _checked(
    rows: Guesses, choice: Choice, rivals: list[Choice], extras: Mapping[str, TextColumn]
) -> Choice:
    column, ordering = choice.column, choice.ordering
    name, is_doubtful, row = column.name, ordering.is_doubtful, 0
    if not column.is_named and guess_order.starts_with_repeats(rows, ordering):
        question = (
            f"the first two guesses by {name} are often the same{_if_runs(ordering, extras)}. "
            f"If {name} ranks a sample's guesses, give {column.option()}"
        )
    elif is_doubtful.mean() > MOST_DOUBTFUL:
        row, why = next(ordering.causes())
        question = (
            f"going by {name}, this sample has {why}, and {is_doubtful.sum():,} of "
            f"{len(is_doubtful):,} are in doubt. "
        )
        if ordering.doubts.get(guess_order.RISING, is_doubtful[:0]).any():
            question += column.if_reversed
        else:
            question += (
                "To read guesses, name the sample's id with --columns sample=NAME, or add a column "
                "rank that counts them from 1, with a sample's rows together"
            )
    elif others := [own for own in rivals if guess_order.disagree(rows, ordering, own.ordering)]:
        other = others[0].column
        question = (
            f"{name} and {other.name} put them in different orders. Choose with "
            f"{column.option()} or {other.option()}"
        ) + f" ({other.option('distance')} if low values are best)" * (other.role == "score")
    elif not column.is_named and guess_order.seems_reversed(rows, ordering):
        question = f"by {name}, the true places gather among the worst. {column.if_reversed}"
    elif (
        column.role == "rank"
        and not column.is_plain
        and guess_order.starts_with_truths(rows, ordering)
    ):
        question = (
            f"by {name}, no true place is ever second or later. If that is the model's ranking, "
            f"give {column.option()}, and if not, name it with --columns rank=NAME or score=NAME"
        )
    else:
        question = ""
    return choice._replace(question=question, row=row)


def choose(
    rows: Guesses, columns: list[OrderColumn], extras: Mapping[str, TextColumn]
) -> Choice | None:
    """None unless the rows are guesses. A plain rank wins; other columns have to agree."""
    fitting = list(_fitting(rows, [own for own in columns if own.is_plain]))
    fitting = fitting or list(_fitting(rows, [own for own in columns if not own.is_plain]))
    best = min(
        fitting, key=lambda own: own.ordering.is_doubtful.mean() > MOST_DOUBTFUL, default=None
    )
    return best and _checked(rows, best, [own for own in fitting if own is not best], extras)
