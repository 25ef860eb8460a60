"""The runs that paths stand for, and their names."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from llmmob_tui.model.baselines import BASELINES, baselines_of
from llmmob_tui.model.ids import natural_key
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.discovery import Listing, Scan, is_run, list_dataset, list_run, walk
from llmmob_tui.reading.folder import Folder
from llmmob_tui.support.paths import absolute, absolute_text

WHAT_IS_A_RUN = (
    "a run is a folder of CSV, TSV, JSON, JSON Lines or Parquet files "
    "with ground_truth and prediction columns"
)
NO_SUCH_PATH = "no such file or folder"
_FEWEST_USERS_APART, _FOLDERS_TRIED = 3, 24
Expand = Callable[[list[Source], Scan], list[Source | Problem]]
SchemaAt = Callable[[Path], Schema]


def name_under(root: Path, path: Path) -> str:
    relative = os.path.relpath(absolute_text(path), absolute_text(root))
    return absolute(path).name if relative == "." else Path(relative).as_posix()


def _may_hold_runs(path: Path, schema_at: SchemaAt) -> bool:
    return path.is_file() or is_run(path, schema_at(path))


def parts_of(source: Source, names: Sequence[str]) -> list[Source]:
    return [Source(source.path / name, f"{source.name}/{name}") for name in names]


def sources_under(
    root: Path, schema_at: SchemaAt, *, baselines: bool, scan: Scan = Folder
) -> Iterator[Source | Problem]:
    """Everything that can be scored at or below a path, as it is found."""
    if not os.path.exists(root):
        is_baseline = root.name in BASELINES
        if (is_baseline and list_dataset(root.parent)) or _may_hold_runs(root.parent, schema_at):
            yield Source(root, root.name, root.name if is_baseline else None)
        else:
            yield Problem(str(root), None, NO_SUCH_PATH)
    elif not root.is_dir():
        yield Source(root, root.name)
    else:
        for found in walk(root, schema_at(root), scan):
            if isinstance(found, Problem):
                yield found
            elif found.kind == "run":
                yield Source(found.path, name_under(root, found.path))
            elif baselines:
                yield from baselines_of(found.path, name_under(root, found.path) + "/")


def _explain_nothing(path: Path, schema_at: SchemaAt) -> Source | Problem:
    if list_dataset(path):
        return Problem(str(path), None, "is a dataset, not a run; try `llmmob baselines`")
    # Reading the files gives the best account of what is wrong with them.
    if any(file.has_extension for file in list_run(path, schema_at(path)).files):
        return Source(path, path.name)
    return Problem(str(path), None, f"no runs here; {WHAT_IS_A_RUN}")


def users_apart(runs: Sequence[tuple[Listing, Summary]], schema_at: SchemaAt) -> Iterator[Problem]:
    """Folders of one user each may be a sweep, or one run whose total nothing would show."""
    folders = [own for own, summary in runs if summary.users <= 1 and os.path.isdir(own.path)]
    if len(folders) < _FEWEST_USERS_APART:
        return
    from llmmob_tui.reading.user_folders import id_in, starts_of

    users: list[str] = []
    for path, files, *_ in folders[:: len(folders) // _FOLDERS_TRIED + 1]:
        starts, name = starts_of(files, schema_at(Path(path))), os.path.basename(path)
        user = min(starts[0].users) if starts else "" if name.isdecimal() else id_in(name)
        users += [user] * bool(user)
    if len(set(users)) >= _FEWEST_USERS_APART:
        cause = (
            f"{len(folders):,} runs have one user each; for a total, "
            "put the files of one run into one folder, named as in user_7.csv"
        )
        above = os.path.commonpath([own.path for own in folders]) or "."
        yield Problem(above, None, cause, left_out=False)


def in_order(sources: Sequence[Source]) -> list[Source]:
    def key(source: Source) -> tuple[list[list[str]], int]:
        path = source.path.parent if source.baseline else source.path
        rank = list(BASELINES).index(source.baseline) if source.baseline else -1
        return [natural_key(part) for part in path.parts], rank

    return sorted(sources, key=key)


def named_apart(sources: Sequence[Source], roots: Sequence[Path]) -> list[Source]:
    """Names relative to what the roots share, so that runs of one folder name stay apart."""
    shared = Path(os.path.commonpath([absolute(root) for root in set(roots)]))
    return [Source(s.path, name_under(shared, s.path), s.baseline) for s in sources]


def find_sources(
    paths: Sequence[Path], schema_at: SchemaAt, expand: Expand, *, baselines: bool = False
) -> tuple[list[Source], list[Problem]]:
    sources: dict[str, Source] = {}
    problems, roots = [], []
    for path in paths:
        scan = cache(Folder)
        found = list(sources_under(path, schema_at, baselines=baselines, scan=scan))
        if all(isinstance(item, Problem) and not item.left_out for item in found):
            nothing = _explain_nothing(path, schema_at)
            # A folder that is read after all has its remarks in its listing.
            found = [nothing] if isinstance(nothing, Source) else [*found, nothing]
        problems += [item for item in found if isinstance(item, Problem)]
        found = expand([item for item in found if isinstance(item, Source)], scan)
        problems += [item for item in found if isinstance(item, Problem)]
        for source in in_order([item for item in found if isinstance(item, Source)]):
            sources.setdefault(os.path.realpath(source.path), source)
            roots.append(path)
    if not sources:
        raise LlmmobError(str(problems[0]))
    return named_apart(list(sources.values()), roots), problems
