"""Names and ids that are surely just that. Python and Arrow both read these patterns."""

import re

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Mask, Strings
from llmmob_tui.reading.answers import kernels

# Unicode normalisation changes none of these.
_LETTER = "A-Za-zÀ-ɏЁА-яёぁ-ゖァ-ヺー一-鿿가-힣"
_WORD = rf"[(\[]?[{_LETTER}0-9&'’/.,_+@!-]+[)\]]?,?"
_NAME = rf"^(?:[{_LETTER}][{_LETTER}0-9&'’/.,_+@!-]*(?: {_WORD})*|[0-9]+[A-Za-z][0-9A-Za-z_-]*)$"
_LONGEST, _MOST_SPACES = 80, 15
# What may be a missing place, a failure, or a reply.
_DOUBT = (
    r"(?i)^(?:none|null|nan|n/a|inf|infinity|true|false|model)(?:$|[ ,])|error"
    r"|visit|predict|answer|likely|recommend|next|rank|top(?:$|[^a-z])|go to|assistant"
    r"|(?:^|[^a-z])id(?:$|[^a-z])|think\]|inst\]|(?:^| )1[.)] |^[a-z ]*\[.*,"
    r"|[0-9a-f]{24}[^0-9a-z]|[^0-9a-z][0-9a-f]{24}"
    rf"|^[^ ]*(?: [^ ]*){{{_MOST_SPACES}}}"
)
_is_name, _is_doubtful = re.compile(_NAME).fullmatch, re.compile(_DOUBT).search


def is_plain_name(text: str) -> bool:
    return len(text) <= _LONGEST and bool(_is_name(text)) and not _is_doubtful(text)


def are_plain_names(texts: Strings) -> Mask:
    found = np.zeros(len(texts), np.bool_)
    rows = np.flatnonzero((kernels.lengths(texts) <= _LONGEST) & ~columnar.is_decimal(texts))
    if len(rows):
        own = kernels.subset(texts, rows)
        found[rows] = kernels.matches(own, _NAME) & ~kernels.matches(own, _DOUBT)
    return found
