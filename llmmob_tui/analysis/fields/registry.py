"""Every field. Filters, groups, sorting, completion, help, exports and DataFrames read this."""

from dataclasses import replace
from functools import partial

from llmmob_tui.analysis.fields import answer, comparison, context, findings, places, review
from llmmob_tui.analysis.fields.columns import column_fields
from llmmob_tui.analysis.fields.field import DETAILS, Field
from llmmob_tui.analysis.flags import FLAGS, flagged
from llmmob_tui.analysis.study import Study, per_study
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.values import Flags, Values
from llmmob_tui.reading.names import simplify
from llmmob_tui.support.wording import suggestion


def _properties(study: Study) -> Flags:
    checked = {name: partial(flagged, study, name) for name in FLAGS}
    return Flags(checked | review.properties(study))


_IS = Field(
    "is",
    Flags,
    "reviewed, none-fits, disputed, or a check",
    _properties,
    (DETAILS,),
)
FIELDS = {
    field.name: field
    for field in (
        *answer.FIELDS,
        *context.FIELDS,
        *answer.FILE_FIELDS,
        *places.FIELDS,
        *review.FIELDS,
        *comparison.FIELDS,
        *findings.FIELDS,
        _IS,
    )
}


@per_study
def fields_of(study: Study) -> dict[str, Field]:
    """Ours and the files' own, by simplified name.

    A column that is named like one of ours stands in for it where ours cannot be computed, and is
    `extra_NAME` otherwise.
    """
    fields = {simplify(name): field for name, field in FIELDS.items()}
    for own in column_fields(study) if study.run.loaded_details else ():
        ours = fields.get(key := simplify(own.name))
        if ours is None or (ours.name in FIELDS and not ours.column and ours.lacking(study)):
            fields[key] = own
        else:
            fields[f"extra{key}"] = replace(own, name=f"extra_{own.name}")
    return fields


def find_field(study: Study, name: str, hint: str = "") -> Field:
    fields, key = fields_of(study), simplify(name)
    field = fields.get(key) or fields.get(key.removeprefix("extra"))
    if field is None:
        names = [field.name for field in fields.values()]
        raise LlmmobError(f"no field {name!r}; {suggestion(name, names)}{hint}")
    if lacking := field.lacking(study):
        raise LlmmobError(f"{field.name} needs {lacking}")
    return field


def values_of(study: Study, name: str) -> Values:
    return find_field(study, name).of(study)
