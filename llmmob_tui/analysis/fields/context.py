"""Fields that come from what the model was shown."""

from functools import partial

import numpy as np

from llmmob_tui.analysis.fields.field import DETAILS, Field, Need
from llmmob_tui.analysis.kinds import KINDS, KINDS_FROM_PROMPTS, kinds
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.values import Choice, Flags, Numbers
from llmmob_tui.support import progress
from llmmob_tui.support.wording import WEEKDAYS, counted


def _without_dataset(study: Study) -> str | None:
    if study.attachment:
        return None
    return "the dataset" + (f": {e}" if (e := study.dataset_error) else "; name it with --data")


DATASET = Need(_without_dataset)


def _caveat(study: Study) -> str:
    count = int((~study.attachment.agrees).sum()) if study.attachment else 0
    return f"is unknown for {counted(count, 'sample')} without a prompt" * bool(count)


def _kind(study: Study) -> Choice:
    lacking = _without_dataset(study)
    refused = dict.fromkeys(KINDS_FROM_PROMPTS, f"needs {lacking}") if lacking else {}
    return Choice.of(KINDS, kinds(study), refused=refused, caveat=_caveat(study))


def _of_target(study: Study, column: str) -> Ints:
    values: Ints = getattr(study.context, column)
    return values


def _hour(study: Study) -> Numbers:
    minute = _of_target(study, "minute")
    return Numbers(minute // 60, minute >= 0, caveat=_caveat(study))


def _find_claims(study: Study) -> dict[str, Mask]:
    from llmmob_tui.analysis.claims import CLAIMS, unsupported_claims

    found = {kind: study.mask(()) for kind in CLAIMS}
    reasons = study.run.details.texts["reason"]
    for row in np.flatnonzero(reasons.lengths()).tolist():
        progress.report("Checking claims", row / len(study.run))
        if prompt := study.prompt(row):
            for claim in unsupported_claims(reasons[row], prompt):
                found[claim.kind][row] = True
    return found


def _claim(study: Study) -> Flags:
    from llmmob_tui.analysis.claims import CLAIMS

    def find(kind: str) -> Mask:
        return study.cached(_find_claims, lambda: _find_claims(study))[kind]

    return Flags({kind: partial(find, kind) for kind in CLAIMS}, caveat=_caveat(study))


FIELDS = (
    Field("kind", Choice, ", ".join(KINDS), _kind, (DETAILS,), "kind"),
    Field("hour", Numbers, "of the target: hour:8 or hour:6..9", _hour, (DATASET,)),
    Field(
        "weekday",
        Choice,
        "of the target: weekday:sat,sun",
        lambda s: Choice.of(WEEKDAYS, _of_target(s, "weekday"), caveat=_caveat(s)),
        (DATASET,),
    ),
    Field("claim", Flags, "unsupported: recent, frequent, cited, any", _claim, (DATASET,)),
)
