"""The term `sample:N`: a random draw that depends only on what the samples hold, and on a seed."""

import re
from dataclasses import dataclass

import numpy as np

from llmmob_tui.analysis.fields.registry import values_of
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.syntax import FilterError, Term, parse
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.values import Labels, Numbers
from llmmob_tui.review import hashing
from llmmob_tui.review.hashing import Hashes

TERM = "sample"
_PART = re.compile(r"(?P<size>[0-9]{1,9})|seed=(?P<seed>[0-9]{1,18})|by=(?P<by>\S+)", re.IGNORECASE)
_USAGE = "a draw is written sample:100, sample:100,seed=2 or sample:100,by=kind"


@dataclass(frozen=True)
class Draw:
    size: int
    seed: int = 0
    by: str = ""
    """A field whose values take turns."""

    def __str__(self) -> str:
        seed, by = f",seed={self.seed}" * bool(self.seed), f",by={self.by}" * bool(self.by)
        return f"{TERM}:{self.size}{seed}{by}"


def _read(term: Term) -> Draw:
    parts = [_PART.fullmatch(value.text) for value in term.values]
    given = {str(part.lastgroup): part[0].rpartition("=")[2] for part in parts if part}
    if term.negated:
        raise FilterError("a draw cannot be negated", term.start, term.end)
    if len(given) < len(parts) or not int(given.get("size", 0)):
        raise FilterError(f"{_USAGE}; sample_name: finds a name", term.start, term.end)
    return Draw(int(given["size"]), int(given.get("seed", 0)), given.get("by", ""))


def split_draw(where: str) -> tuple[str, Draw | None]:
    """A filter's other terms, each where it stood, and its draw."""
    terms = [term for term in parse(where) if (term.field or "").lower() == TERM]
    if not terms:
        return where, None
    term = terms[-1]
    if len(terms) > 1:
        raise FilterError("a filter can hold only one draw", term.start, term.end)
    return where[: term.start].ljust(term.end) + where[term.end :], _read(term)


def _strata(study: Study, rows: Ints, by: str) -> Hashes:
    if not by:
        return np.zeros(len(rows), np.uint64)
    values = values_of(study, by)
    if isinstance(values, Labels):
        return hashing.of_vocabulary(values.names)[values.codes[rows]]
    if isinstance(values, Numbers):
        numbers = np.nan_to_num(values.sort_key()[rows].astype(np.float64), nan=np.inf)
        return numbers.view(np.uint64)
    raise LlmmobError(f"a draw cannot be balanced over {by}: name an id, a choice or a number")


def _turns(groups: Hashes) -> Ints:
    """For each item, how many of its group come before it."""
    return columnar.occurrence(np.unique(groups, return_inverse=True)[1])


def drawn(study: Study, rows: Ints, draw: Draw) -> Ints:
    """The drawn ones of `rows`, in the order of the draw. A smaller draw is the start of it."""
    run, strata = study.run, _strata(study, rows, draw.by)
    answers = hashing.of_guesses(run, rows, hashing.of_vocabulary(run.places))
    group = hashing.mixed(hashing.of_vocabulary(run.users)[run.user[rows]], answers, strata)
    # Samples with one user, truth and list get a ticket each: the group's first, second and so on.
    number = _turns(group)
    ticket = hashing.mixed(group, number, np.full(len(rows), draw.seed))
    order = np.argsort(ticket)
    if draw.by:
        order = order[np.argsort(_turns(strata[order]), kind="stable")]
    order = order[: draw.size]
    # Who holds which follows from the reasons, so that the order of rows and files takes no part.
    members = np.flatnonzero(np.isin(group, group[order]))
    names = run.names.texts(rows[members]) if run.names else [""] * len(members)
    reasons = np.array(hashing.of_reasons(run, rows[members]), "S16")
    members = members[np.lexsort((hashing.of_labels(names), reasons, group[members]))]
    chosen: Ints = rows[members[group[members].searchsorted(group[order]) + number[order]]]
    return chosen
