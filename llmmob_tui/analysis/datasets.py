"""Finds the dataset behind a run, and makes runs of its baselines."""

import io
import os
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from llmmob_tui.analysis.attachment import Attachment
from llmmob_tui.analysis.baseline_runs import on_dataset
from llmmob_tui.analysis.baselines import Lengths, rank_places
from llmmob_tui.analysis.prompts import Prompts, prompts_of
from llmmob_tui.analysis.surplus import surplus
from llmmob_tui.model.baselines import baseline_depth, is_slow
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.run import Lists, Run
from llmmob_tui.model.source import Source
from llmmob_tui.reading import cache
from llmmob_tui.reading.csv.stays import read_dataset
from llmmob_tui.reading.datasets import NOT_A_DATASET, may_differ, named_in, require_datasets
from llmmob_tui.reading.discovery import datasets_beside, list_dataset
from llmmob_tui.reading.files import File
from llmmob_tui.settings.options import Options

_fitting = Lock()


@lru_cache(maxsize=4)
def _prompts(files: tuple[File, ...], history: int, context: int) -> Prompts:
    prompts = prompts_of(read_dataset(files), history, context)
    if not len(prompts):
        raise LlmmobError(f"{files[-1].path}: no user has the week of stays that a sample needs")
    return prompts


@lru_cache(maxsize=16)
def _ranking(name: str, files: tuple[File, ...], lengths: Lengths, keep: bool) -> Lists:
    prompts = _prompts(files, lengths.history, lengths.context)
    if not keep:
        return rank_places(name, prompts, *lengths)
    from importlib.metadata import version

    entry = cache.Entry(
        ascii((name, os.path.abspath(files[0].path), lengths, version("scikit-learn"))), files
    )
    if stored := entry.get():
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            return Lists(arrays["items"], arrays["offsets"])
    ranked, packed = rank_places(name, prompts, *lengths), io.BytesIO()
    np.savez(packed, items=ranked.items, offsets=ranked.offsets)
    entry.put(packed.getvalue())
    return ranked


def _files(folder: Path) -> tuple[File, ...]:
    if files := list_dataset(folder):
        return files
    raise LlmmobError(f"{folder}: {NOT_A_DATASET}")


class Datasets:
    def __init__(self, options: Options) -> None:
        self._options = options

    def prompts(self, folder: Path) -> Prompts:
        return _prompts(_files(folder), self._options.history, self._options.context)

    def _folders(self, source: Source) -> list[Path]:
        named = self._options.data
        return require_datasets(named) if named else datasets_beside(source.path)

    def may_differ(self, source: Source, run: Run) -> bool:
        are_given = self._options.data is not None
        return may_differ(source.path, len(run), self._folders(source), are_given=are_given)

    def _candidates(self, source: Source) -> Iterator[Prompts]:
        """Those that the run's path names come first. Only they, or `data`, have to be readable."""
        folders = self._folders(source)
        expected = named_in(source.path, folders)
        for folder in sorted(folders, key=lambda folder: folder not in expected):
            try:
                yield self.prompts(folder)
            except LlmmobError:
                if self._options.data or folder in expected:
                    raise

    def attach(self, source: Source, run: Run) -> Attachment | None:
        """The dataset that the run agrees with. Ids alone coincide too often to go by a few."""
        if source.baseline:
            folder = source.path.parent
            return Attachment.of(run, self.prompts(folder)) if list_dataset(folder) else None
        for prompts in self._candidates(source):
            if not (attached := Attachment.of(run, prompts)).matching.is_chance:
                return attached
        if named := self._options.data:
            raise LlmmobError(
                f"{named}: most true places of {source.name} differ from this dataset's"
            )
        return None

    def surplus(self, source: Source, run: Run, attached: Attachment | None) -> Problem | None:
        if attached:
            return surplus(run, attached.prompts, attached)
        with suppress(LlmmobError):
            for prompts in () if source.baseline else self._candidates(source):
                if found := surplus(run, prompts, None):
                    return found
        return None

    def baseline(self, source: Source) -> Run:
        assert source.baseline is not None
        options, slow = self._options, is_slow(source)
        lengths = Lengths(options.history, options.context, baseline_depth(options.k))
        files = _files(source.path.parent)
        # The tree and the open run may both want it; the second then finds it made.
        with _fitting if slow else nullcontext():
            ranked = _ranking(source.baseline, files, lengths, slow and options.cache)
        return on_dataset(self.prompts(source.path.parent), ranked, source)
