"""Makes runs of the rows that were read from one folder or file."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.problems import LlmmobError, Problem, SeveralRunsError
from llmmob_tui.model.run import Run
from llmmob_tui.reading.assembly import assemble, numbers_of, run_labels, shared_metadata
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.names import simplify
from llmmob_tui.reading.parts import Piece
from llmmob_tui.reading.rows_a_sample import may_be_scattered, refuse_several_rows_a_sample
from llmmob_tui.reading.samples.by_labels import Label, label_of, may_hold_runs
from llmmob_tui.reading.samples.repeats import find_repeats
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.share import Share, partition_values
from llmmob_tui.reading.samples.splitting import shares_of
from llmmob_tui.support.cached import cached_property
from llmmob_tui.support.wording import counted, listed

if TYPE_CHECKING:
    from llmmob_tui.reading.samples.run_columns import Finding

_FEWEST_ROWS_A_USER = 5
"""Users with fewer rows fall into one partition each by chance."""


def _is_refused(run: Run) -> bool:
    try:
        refuse_several_rows_a_sample(run, may_be_scattered(run), are_repeats=False)
    except LlmmobError:
        return True
    return False


class Contents:
    """The rows of all files, and the one or more runs that they make up."""

    def __init__(
        self, path: str, pieces: Sequence[Piece], problems: Sequence[Problem], schema: Schema
    ) -> None:
        self._path, self._pieces, self._schema = path, pieces, schema
        self._all = assemble(pieces, problems)
        self._rows, self._labels = Rows.of(self._all), self._read_labels()
        self._shares, self._original = shares_of(
            self._rows, self._labels, self._all.files, self._are_equal, schema.options.alike_files
        )
        self._originals: dict[int, Ints | None] = {}
        self.questions: dict[int, str] = {}
        """By a run's first row."""

    @property
    def is_several(self) -> bool:
        return len(self._shares) > 1

    def _read_labels(self) -> list[Label]:
        named = dict(self._schema.mapped).get("run", "")
        chosen = {simplify(name) for name in (named, *self._schema.run_columns) if name}
        return [
            label_of(name, column)._replace(
                is_chosen=simplify(name) in {*chosen, "dataset"},
                may_be_blank=simplify(name) in chosen,
            )
            for name, column in run_labels(self._pieces).items()
        ]

    def _repeats(self, share: Share) -> tuple[Rows, Ints | None]:
        if not self.is_several:
            return self._rows, self._original
        rows = self._rows.take(share.rows)
        if (first := int(share.rows[0])) not in self._originals:
            self._originals[first] = find_repeats(rows, self._are_equal)
        return rows, self._originals[first]

    def suspects(self) -> Iterator[tuple[Share, bool]]:
        """The runs that may each be several, and whether their rows plainly repeat samples."""
        for share in self._shares:
            rows, original = self._repeats(share)
            if original is not None:
                rows = rows.with_answers_of(original)
                if (rows.answered & (rows.answer != rows.answer[original])).any():
                    yield share, True
                    continue
                rows = rows.take(np.flatnonzero(original == np.arange(len(rows))))
            if "sample" not in dict(self._schema.mapped) and may_hold_runs(rows):
                if rows.name is not None and len(distinct_of(rows.name)) == len(rows):
                    continue
                yield share, _is_refused(self._all.take(share.rows))

    def findings(self, is_flagged: bool | None) -> Iterator[tuple[int, "Finding"]]:
        """What the further columns say of each suspect, by its first row. It needs the details.

        Rows of guesses show no symptoms of their own, so for them `is_flagged` is given.
        """
        from llmmob_tui.reading.samples.run_columns import run_columns

        schema = self._schema if is_flagged is None else self._schema.for_guesses
        suspects = (
            self.suspects() if is_flagged is None else ((s, is_flagged) for s in self._shares)
        )
        for share, flag in suspects:
            yield int(share.rows[0]), run_columns(self._all, self._rows, share.rows, schema, flag)

    def question(self, part: str) -> str:
        """What to ask about a column that may tell runs apart within this one."""
        share = self._by_name[part] if part else self._shares[0]
        return self.questions.get(int(share.rows[0]), "")

    def _are_equal(self, a: int, b: int) -> bool:
        import filecmp

        try:
            return filecmp.cmp(self._all.files[a], self._all.files[b], shallow=False)
        except OSError:
            return False

    def _files_of(self, share: Share) -> list[str]:
        return [self._all.files[file] for file in distinct_of(self._rows.file[share.rows]).tolist()]

    @cached_property
    def _by_name(self) -> dict[str, Share]:
        """A run that is just one file has its name. No other may have that of something real."""
        named: dict[str, Share] = {}
        sizes = dict(zip(self._all.files, np.diff(self._all.file_offsets), strict=True))
        for share in self._shares:
            file, *others = self._files_of(share)
            name = os.path.relpath(file, self._path)
            if others or share.strays or sizes[file] != len(share.rows) or os.sep in name:
                name = "_".join(own or "unnamed" for own in share.names).replace("/", "-")
                name = "".join(letter if letter.isprintable() else " " for letter in name)[:200]
                while name in named or os.path.lexists(os.path.join(self._path, name)):
                    name += "+"
                name += "+" * (not name.strip("."))
            named[name] = share
        return named

    def run(self, part: str = "") -> Run:
        """`part` is one of the names that SeveralRunsError gives."""
        if part and not (self.is_several and part in self._by_name):
            runs = f"; {self._path} holds {listed(self._by_name)}" * self.is_several
            raise LlmmobError(f"{os.path.join(self._path, part)}: no such file or folder{runs}")
        if part:
            return self._run_of(self._by_name[part])
        if self.is_several:
            unread = [own for own in self._all.problems if own.file not in self._all.files]
            raise SeveralRunsError(self._path, list(self._by_name), unread)
        return self._finished(self._all, self._shares[0], self._rows, self._original)

    def _run_of(self, share: Share) -> Run:
        run = self._all.take(share.rows)
        files = set(run.files)
        run = replace(
            run,
            problems=tuple(problem for problem in run.problems if problem.file in files),
            metadata=shared_metadata([piece for piece in self._pieces if piece.path in files]),
        )
        return self._finished(run, share, *self._repeats(share))

    def _finished(self, run: Run, share: Share, rows: Rows, original: Ints | None) -> Run:
        run = self._with_labels(run, share)
        if self._schema.options.truth:
            run, rows, original = self._with_unanswered(run, share, rows, original)
        if original is None:
            return run
        from llmmob_tui.reading.samples.counting import counted_once

        return counted_once(run, rows, original)

    def _pooled_partitions(self, run: Run) -> dict[str, list[str]]:
        """The partition columns whose values have different users. Days and folds share theirs."""
        found, users = dict[str, list[str]](), len(run.users)
        if not run.files[0].endswith(".parquet") or len(run) < _FEWEST_ROWS_A_USER * users:
            return found
        for name, of_file in partition_values(run.files).items():
            if len(values := list(dict.fromkeys(of_file))) < users:
                owner, sizes = np.empty(users, np.int32), np.diff(run.file_offsets)
                codes = np.unique(of_file, return_inverse=True)[1].astype(np.int32).repeat(sizes)
                owner[run.user] = codes
                if (owner[run.user] == codes).all():
                    found[name] = values
        return found

    def _with_labels(self, run: Run, share: Share) -> Run:
        metadata, pooled, remarks = dict(run.metadata), self._pooled_partitions(run), []
        for label in self._labels:
            used = np.flatnonzero(np.bincount(label.codes[share.rows]))
            values = [label.values[code] for code in used.tolist() if code]
            if len(values) == 1:
                metadata[label.name] = values[0]
            elif values and 2 * len(values) < len(run):
                pooled[label.name] = values
        for name, values in pooled.items():
            cause = (
                f"{name} is {listed(values, 3)} for different samples, which are scored "
                f"as one run; --columns run={name} scores them apart"
            )
            remarks.append(Problem(self._path, None, cause, left_out=False))
        for doubt, rows in share.strays.items():
            cause = f"{counted(len(rows), 'row')} {doubt}"
            remarks.append(Problem(*self._all.location(int(rows[0])), cause))
        if share.alike:
            cause = (
                f"{listed(share.alike, 3)} are scored as one run, but may be runs of their own: "
                f"{share.why}. To say which, write "
                'alike_files = "runs" or alike_files = "parts" in llmmob.toml'
            )
            remarks.append(Problem(self._path, None, cause))
        return replace(run, metadata=metadata, problems=(*run.problems, *remarks))

    def _with_unanswered(
        self, run: Run, share: Share, rows: Rows, original: Ints | None
    ) -> tuple[Run, Rows, Ints | None]:
        from llmmob_tui.reading.truths import unanswered_truths

        asked = numbers_of(self._pieces, "truth_row", -1)[share.rows]
        found = unanswered_truths(asked, self._schema, run.loaded_details is not None)
        if not found:
            return run, rows, original
        pieces = [item for item in found if isinstance(item, Piece) and item.stop > item.start]
        problems = [*run.problems, *(item for item in found if isinstance(item, Problem))]
        longer = assemble([*self._pieces, *pieces], [])
        longer = longer.take(np.r_[share.rows, len(self._all) : len(longer)])
        longer = replace(longer, problems=tuple(problems), metadata=run.metadata)
        added = np.arange(len(run), len(longer))
        return longer, Rows.of(longer), None if original is None else np.r_[original, added]
