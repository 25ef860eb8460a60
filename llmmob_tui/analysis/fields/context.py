"""Fields that come from what the model was shown."""

from functools import partial

import numpy as np

from llmmob_tui.analysis.context import Context
from llmmob_tui.analysis.fields.field import DETAILS, Field, Need
from llmmob_tui.analysis.kinds import KINDS, KINDS_FROM_PROMPTS, kinds
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.values import Choice, Flags, Numbers
from llmmob_tui.model.vocabulary import NOTHING, recode
from llmmob_tui.support.wording import WEEKDAYS, counted

STAYS = Need(lambda study: study.lacking("stays"))
TIMES = Need(lambda study: study.lacking("times"))
_ACTIVITY = ("low", "medium", "high")


def _context(study: Study) -> Context:
    assert study.context is not None
    return study.context


def _caveat(study: Study) -> str:
    count = int((~study.context.known).sum()) if study.context else 0
    return f"is unknown for {counted(count, 'sample')} without a prompt" * bool(count)


def _kind(study: Study) -> Choice:
    lacking = STAYS.lacking(study)
    refused = dict.fromkeys(KINDS_FROM_PROMPTS, f"needs {lacking}") if lacking else {}
    return Choice.of(KINDS, kinds(study), refused=refused, caveat=_caveat(study))


def _hour(study: Study) -> Numbers:
    minute = _context(study).minute
    return Numbers(minute // 60, minute >= 0, caveat=_caveat(study))


def _weekday(study: Study) -> Choice:
    return Choice.of(WEEKDAYS, _context(study).weekday, caveat=_caveat(study))


def _history_length(study: Study) -> Numbers:
    context = _context(study)
    return Numbers(context.per_row(context.prompts.lengths), context.known, caveat=_caveat(study))


def _visit(study: Study) -> Choice:
    context = _context(study)
    codes = np.where(context.known, ~context.truth_seen_before, NOTHING)
    return Choice.of(("return", "new"), codes, caveat=_caveat(study))


def _stays_by_user(study: Study) -> Ints:
    """In the dataset, or else the user's samples and the stays of their longest prompt."""
    run, context = study.run, study.context
    if context and context.origin == "dataset":
        data = context.prompts.dataset
        return recode(data.users.translate(run.users), np.bincount(data.user))
    longest = np.zeros(len(run.users), np.int32)
    if context:
        np.maximum.at(longest, run.user, context.per_row(context.prompts.lengths))
    return longest + np.bincount(run.user)


def _activity(study: Study) -> Choice:
    """Users with equally many stays share a level, which their middle rank decides."""
    stays = _stays_by_user(study)
    ordered = np.sort(stays[stays >= 0])
    share = (ordered.searchsorted(stays) + ordered.searchsorted(stays, "right")) / len(ordered) / 2
    level = np.where(stays >= 0, np.digitize(share, [0.3, 0.7]), NOTHING)
    return Choice.of(_ACTIVITY, level.astype(np.int32)[study.run.user])


def _claim(study: Study) -> Flags:
    from llmmob_tui.analysis.claim_search import find_claims
    from llmmob_tui.analysis.claims import CLAIMS

    def find(kind: str) -> Mask:
        return study.cached(find_claims, lambda: find_claims(_context(study)))[kind]

    return Flags({kind: partial(find, kind) for kind in CLAIMS}, caveat=_caveat(study))


_USERS = Need(lambda study: None if study.run.has_users else "users: --columns user=NAME")
FIELDS = (
    Field("kind", Choice, ", ".join(KINDS), _kind, (DETAILS,), "kind"),
    Field(
        "hour", Numbers, "of the target: hour:8 or hour:6..9", _hour, (TIMES,), is_circumstance=True
    ),
    Field(
        "weekday",
        Choice,
        "of the target: weekday:sat,sun",
        _weekday,
        (TIMES,),
        is_circumstance=True,
    ),
    Field("visit", Choice, "the truth is a return or new to the user", _visit, (STAYS,)),
    Field(
        "history_length",
        Numbers,
        "stays in the prompt",
        _history_length,
        (STAYS,),
        is_circumstance=True,
    ),
    Field(
        "user_activity",
        Choice,
        "the user's stays: low, medium, high",
        _activity,
        (_USERS,),
        is_circumstance=True,
    ),
    Field("claim", Flags, "unsupported: recent, frequent, cited, any", _claim, (STAYS,)),
)
