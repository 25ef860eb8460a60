"""A run that scores as chance would may have its truth or its guesses in another column."""

import re
from collections.abc import Container

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.column_listing import UnknownColumnsError
from llmmob_tui.model.columnar import Ints, Strings
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, recode
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.cell import Form
from llmmob_tui.reading.answers.column import parse_column
from llmmob_tui.reading.field_listing import option_for
from llmmob_tui.reading.judging import FEWEST_SAMPLES_TO_REFUSE, agreement
from llmmob_tui.reading.names import RANKING_NAME, SLOT_NAME, names_of, simplify
from llmmob_tui.support.wording import counted

_ROWS_TRIED, _LONGEST_CELL = 2000, 300
_LEAD = 4
_SHARE_OF_A_COPY = 0.9
_EARLIER_PLACE = re.compile("cur|last|prev")


def _leaf(name: str) -> str:
    return simplify(name.rpartition(".")[2])


def _role_for(name: str) -> str:
    """The user's last place often is the truth, so only its name makes a column a prediction."""
    leaf = _leaf(name)
    is_guess = RANKING_NAME.fullmatch(leaf) or SLOT_NAME.fullmatch(leaf)
    return "prediction" if is_guess or leaf in names_of("prediction") else "truth"


def _first_places(cells: Strings, role: str, run: Run) -> Ints:
    cells = columnar.only(cells, np.flatnonzero(kernels.lengths(cells) < _LONGEST_CELL))
    parsed = parse_column(cells, AnswerReader())
    first = recode(parsed.lists.first(), run.places.translate(Vocabulary(parsed.labels)))
    is_one_place = (parsed.lists.lengths == 1) & (parsed.form < Form.EXTRACTED)
    return np.where(is_one_place | (role == "prediction"), first, NOTHING)


def _has_fitting_lists(run: Run, rows: Ints) -> bool:
    """Whether the lists hold their truths far more often than they hold other samples'."""
    items = run.details.lists.take(rows).items
    by_chance = np.bincount(run.truth, minlength=len(run.places))[items[items != NOTHING]].sum()
    hits = np.count_nonzero(run.rank[rows])
    return bool(hits >= max(_LEAD * by_chance / len(run), FEWEST_SAMPLES_TO_REFUSE))


def _is_earlier_place(name: str, own: Ints, run: Run, rows: Ints) -> bool:
    """Models often repeat where the user is, which mostly is the truth of the row before."""
    follows = 2 * np.count_nonzero(own == run.truth[rows - 1]) > len(rows)
    return bool(follows or _EARLIER_PLACE.match(_leaf(name)))


def refuse_other_columns(run: Run, named: Container[str]) -> None:
    """Asks, if some column that was not read agrees with the other side far beyond chance."""
    rows = np.arange(0, len(run), -(-len(run) // _ROWS_TRIED))
    if _has_fitting_lists(run, rows):
        return
    now, found = int(np.count_nonzero(run.rank[rows] == 1)), []
    for name, column in run.details.extras.items():
        if (role := _role_for(name)) in named:
            continue
        own = _first_places(columnar.concat(column.take(rows).chunks), role, run)
        if role == "truth" and _is_earlier_place(name, own, run, rows):
            continue
        other = (run.first if role == "truth" else run.truth)[rows]
        hits, by_chance = agreement(own, other)
        # Such as the last place beside a baseline that repeats it, or the truth once more.
        is_copy = hits > _SHARE_OF_A_COPY * np.count_nonzero((own != NOTHING) & (other != NOTHING))
        if not is_copy and hits >= max(_LEAD * max(now, by_chance), FEWEST_SAMPLES_TO_REFUSE):
            found.append((hits, role, name))
    if found:
        hits, role, name = max(found)
        raise UnknownColumnsError(
            f"{run.files[0]}: no score, since the {role} may be in another column. Of "
            f"{counted(len(rows), 'sample')}, the first guess is right in {now:,}, and with "
            f"{option_for({role: name})} in {hits:,}. Give that option, or name the present "
            "column in it"
        )
