"""A baseline's ranking as an ordinary run."""

from dataclasses import replace

import numpy as np

from llmmob_tui.analysis.baselines import gathered
from llmmob_tui.analysis.context import Context
from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model import columnar
from llmmob_tui.model.baselines import BASELINES
from llmmob_tui.model.columnar import Ints, TextColumn
from llmmob_tui.model.run import Details, Lists, Run
from llmmob_tui.model.source import Source
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.reading.names import simplify

_ROWS_A_CHUNK = 10_000


def _answered(run: Run, lists: Lists, source: Source) -> Run:
    """`run` with a baseline's lists in place of its answers."""
    assert source.baseline is not None
    count, reason = (
        len(run.truth),
        f"The {source.baseline} baseline {BASELINES[source.baseline].rule}.",
    )
    reasons = columnar.take(
        columnar.strings([reason]), np.zeros(min(count, _ROWS_A_CHUNK), np.int32)
    )
    chunks = [reasons[: count - start] for start in range(0, count, _ROWS_A_CHUNK)]
    texts = {"reason": TextColumn(chunks)}
    texts["written"] = TextColumn([columnar.blanks(count)])
    unmarked = np.zeros(count, np.bool_)
    return replace(
        run,
        first=lists.first(),
        rank=lists.rank_of(run.truth),
        length=lists.lengths.astype(np.int32),
        loaded_details=Details(lists.on_disk(), unmarked, texts, {}, unmarked),
    )


def _questions(users: Vocabulary, user: Ints, prompts: Prompts, truth: Ints, path: str) -> Run:
    asked, user = np.unique(user, return_inverse=True)
    nothing = np.zeros(len(truth), np.int32)
    return Run(
        users=Vocabulary(columnar.take(users.array, asked)),
        places=prompts.dataset.places,
        user=user.astype(np.int32),
        truth=truth,
        first=nothing,
        rank=nothing,
        length=nothing,
        line=np.arange(1, len(truth) + 1, dtype=np.int32),
        files=(path,),
        file_offsets=np.array([0, len(truth)]),
    )


def on_dataset(prompts: Prompts, ranked: Lists, source: Source) -> Run:
    """A baseline's answers to every sample of a dataset."""
    data = prompts.dataset
    run = _questions(
        data.users, data.user[prompts.target], prompts, prompts.truth, str(source.path)
    )
    return _answered(run, ranked, source)


def on_run(context: Context, ranked: Lists, source: Source) -> Run:
    """A baseline's answers to those rows of a run that have a prompt, under the same keys."""
    own, rows = context.run, np.flatnonzero(context.known)
    run = _questions(own.users, own.user[rows], context.prompts, own.truth[rows], str(source.path))
    run = _answered(run, gathered(ranked, context.sample[rows]), source)

    def kept(column: TextColumn) -> TextColumn:
        return column if len(rows) == len(own) else column.take(rows)

    details = run.details
    if given := own.loaded_details:
        prompt = {role: kept(column) for role, column in given.texts.items() if role == "prompt"}
        extras = {name: kept(c) for name, c in given.extras.items() if simplify(name) != "hit"}
        details = details._replace(texts={**details.texts, **prompt}, extras=extras)
    return replace(
        run,
        names=own.names and kept(own.names),
        given_position=own.position[rows],
        loaded_details=details,
        has_users=own.has_users,
        # Its truths are the run's, so its scores rest on the same aliases.
        problems=tuple(problem for problem in own.problems if problem.is_aliasing),
    )
