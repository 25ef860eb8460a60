"""Makes runs of the rows that were read from one folder or file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.ids import clean_id
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.problems import LlmmobError, Problem, SeveralRunsError
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import Vocabulary, cleaned
from llmmob_tui.reading.assembly import assemble, numbers_of, run_labels, shared_metadata
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.names import simplify
from llmmob_tui.reading.parts import Piece
from llmmob_tui.reading.samples.by_labels import Label
from llmmob_tui.reading.samples.repeats import find_repeats
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.share import Share, partition_values
from llmmob_tui.reading.samples.splitting import shares_of
from llmmob_tui.support.wording import counted, listed

_FEWEST_ROWS_A_USER = 5
"""Users with fewer rows fall into one partition each by chance."""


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

    @property
    def is_several(self) -> bool:
        return len(self._shares) > 1

    def _read_labels(self) -> list[Label]:
        labels, chosen = [], {"dataset", simplify(dict(self._schema.mapped).get("run", "dataset"))}
        for name, column in run_labels(self._pieces).items():
            spellings, index = column.distinct()
            texts, of_spelling = cleaned(spellings, clean_id)
            values, (codes,) = Vocabulary.merge([texts])
            own = (codes + 1)[of_spelling][index]
            labels.append(
                Label(name, ["", *values.array.to_pylist()], own, simplify(name) in chosen)
            )
        return labels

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
        run, rows = self._all.take(share.rows), self._rows.take(share.rows)
        files = set(run.files)
        run = replace(
            run,
            problems=tuple(problem for problem in run.problems if problem.file in files),
            metadata=shared_metadata([piece for piece in self._pieces if piece.path in files]),
        )
        return self._finished(run, share, rows, find_repeats(rows, self._are_equal))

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
