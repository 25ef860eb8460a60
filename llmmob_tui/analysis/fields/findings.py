"""The field that selects a finding's samples."""

from functools import partial

from llmmob_tui.analysis.fields.field import DETAILS, Field
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Mask
from llmmob_tui.model.values import Flags


def _findings(study: Study) -> Flags:
    # Imported here because one finding searches the fields.
    from llmmob_tui.analysis.findings.registry import FINDINGS, finding_of

    def samples(name: str) -> Mask:
        found = finding_of(study, name)
        return found.samples if found else study.mask(())

    return Flags({name: partial(samples, name) for name in FINDINGS})


FIELDS = (Field("finding", Flags, "its samples: finding:habit", _findings, (DETAILS,)),)
