"""The scores that a document states beside its table."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from llmmob_tui.reading.names import simplify

Family = Literal["acc", "ndcg", "mrr", "f1"]
_FAMILIES: dict[Family, str] = {
    "acc": r"(?:acc|accuracy)(?:at|top)?(\d*)|(?:hits?|hitrate|hr|recall)(?:at)?(\d+)"
    r"|top(\d+)(?:acc|accuracy|hitrate)?",
    "ndcg": r"ndcg(?:at)?(\d*)",
    "mrr": r"(?:mrr|map)(?:at)?(\d*)",
    "f1": r"(?:weighted)?f1(?:score|weighted)?",
}
# Under any other key, a score is that of a part of the run, such as its inactive users.
_WHOLE_RUN = r"(?:metrics?|results?|scores?|summary|overall|total|final|eval|evaluation|test)*"


class StoredScore(NamedTuple):
    name: str
    written: str
    family: Family
    k: int | None


def stored_scores(metadata: Mapping[str, str]) -> list[StoredScore]:
    scores = []
    for name, written in metadata.items():
        if not re.fullmatch(r"\d{1,3}(\.\d+)?(e-\d+)? ?%?", written):
            continue
        for family, pattern in _FAMILIES.items():
            if found := re.fullmatch(f"{_WHOLE_RUN}(?:{pattern})", simplify(name)):
                k = next((int(digits) for digits in found.groups() if digits), None)
                scores.append(StoredScore(name, written, family, k or None))
    return scores
