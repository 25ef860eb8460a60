"""The tagged lists in a stored prompt: LLM-Mob's, AgentMove's, LLM-zero-shot-NL's and LLMMove's."""

import re
from dataclasses import replace

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.dataset import UNKNOWN
from llmmob_tui.model.run import Run
from llmmob_tui.reading.shown.stays import STAY, STAYS, Shown, fields_of, read_stays, time_of
from llmmob_tui.support import progress

_TAGS = {
    "history": "historical_stays|historical|history|long-term check-ins",
    "context": "context_stays|context|recent check-ins",
    "offered": "candidate set",
    "target": "target_stay|target",
}
_ANY_STAYS = f"<(?:{_TAGS['history']}|{_TAGS['context']})>"
# The instructions use the same tags, but no list follows them there.
_TAGGED = re.compile(
    "<(?:{})>".format("|".join(f"(?P<{part}>{tags})" for part, tags in _TAGS.items()))
    + rf"\s*+(?:\[Format:[^\]]*+\])?\s*+:?\s*+(?=({STAYS})|({STAY}))",
    re.IGNORECASE,
)
_IN_JSON = re.compile(r'\\(["\\n])')


def _parts(prompt: str) -> dict[str, str]:
    """The last list under each tag, since worked examples come before the question."""
    if prompt.startswith(('[{"', '{"')):
        prompt = _IN_JSON.sub(lambda escape: escape[1].replace("n", "\n"), prompt)
    parts = {}
    for found in _TAGGED.finditer(prompt):
        *tags, stays, stay = found.groups()
        part = next(part for part, tag in zip(_TAGS, tags, strict=True) if tag)
        if part == "target":
            parts[part] = stay or stays[1:-1].strip()
        elif stays:
            parts[part] = stays
    return parts


def read_tagged(run: Run) -> Shown | None:
    column = run.details.texts.get("prompt")
    if column is None or not any(columnar.matches(c, _ANY_STAYS).any() for c in column.passing()):
        return None
    prompts: list[dict[str, str]] = []
    for chunk in column.passing():
        progress.report("Reading the stored prompts", len(prompts) / len(run))
        prompts += map(_parts, chunk.to_pylist())
    texts = {part: [prompt.get(part, "") for prompt in prompts] for part in _TAGS}
    has = {part: np.array(list(map(bool, own))) for part, own in texts.items()}
    known = has["history"] | has["context"]
    # A prompt that was cut short would give a wrong last place.
    usual = [p for p in ("history", "context", "offered") if has[p].sum() * 2 > known.sum()]
    if not (known := np.all([known, *(has[part] for part in usual)], axis=0)).any():
        return None
    stays, rows = read_stays([*texts["history"], *texts["context"]], run), np.arange(len(run))
    history, context = (replace(stays, lists=stays.lists.take(r)) for r in (rows, rows + len(run)))
    times = [time_of(fields_of(text)) if text else (UNKNOWN,) * 2 for text in texts["target"]]
    weekday, minute = np.array(times, np.int32).T
    offered = read_stays(texts["offered"], run) if has["offered"].any() else None
    if "context" not in usual:
        return Shown(known, [], [history, context], weekday, minute, offered)
    return Shown(known, [history], [context], weekday, minute, offered)
