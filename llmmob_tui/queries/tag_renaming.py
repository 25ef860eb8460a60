"""Renames or merges a tag, in the stored notes and in the codebook."""

from collections.abc import MutableMapping
from pathlib import Path

import tomlkit

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.formats import write_file
from llmmob_tui.review.marks import refuse_reserved, tag_name
from llmmob_tui.review.renaming import one_tag, replace_tag
from llmmob_tui.review.store import Store
from llmmob_tui.support.wording import counted, suggestion


def _rename_key(codebook: MutableMapping[str, str], old: str, new: str) -> None:
    """The order gives tags their keys, so the entries after the old one are written again."""
    entries = list(codebook.items())
    for tag, meaning in entries[list(codebook).index(old) :]:
        del codebook[tag]
        codebook[new if tag == old else tag] = meaning


def rename_tag(store: Store, project: Path | None, old: str, new: str) -> str:
    """Returns what was done, in words."""
    old, new = one_tag(old), one_tag(new)
    refuse_reserved([new])
    document = tomlkit.parse(project.read_bytes().decode("utf-8-sig") if project else "")
    codebook = document.get("codebook", {})
    spelling = {tag_name(tag): tag for tag in codebook}
    known = {*spelling, *(tag for mark in store.read().marks.values() for tag in mark.tags)}
    if old not in known:
        hint = suggestion(old, sorted(known)) if known else "no sample has one"
        raise LlmmobError(f"no tag {old!r}; {hint}")
    if old == new:
        raise LlmmobError(f"{old} has that name already")
    done = f"merged {old} into {new}" if new in known else f"renamed {old} to {new}"
    done += f" in {counted(replace_tag(store, old, new), 'review')}"
    if project is None or old not in spelling:
        return done
    if new in spelling:
        del codebook[spelling[old]]
    else:
        _rename_key(codebook, spelling[old], new)
    try:
        write_file(project, [tomlkit.dumps(document)])
    except LlmmobError as error:
        raise LlmmobError(f"{done}, but {error}") from error
    return f"{done}, and in {project}"
