"""Names and ids that are surely just that. Python and Arrow both read these patterns."""

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Mask, Strings
from llmmob_tui.reading.answers import kernels
from llmmob_tui.support.patterns import lazy_pattern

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
_ONE_NAME, _ONE_DOUBT = lazy_pattern(_NAME), lazy_pattern(_DOUBT)


def is_plain_name(text: str) -> bool:
    return len(text) <= _LONGEST and bool(_ONE_NAME.fullmatch(text)) and not _ONE_DOUBT.search(text)


def are_plain_names(texts: Strings) -> Mask:
    found = np.zeros(len(texts), np.bool_)
    rows = np.flatnonzero((kernels.lengths(texts) <= _LONGEST) & ~columnar.is_decimal(texts))
    own = kernels.subset(texts, rows)
    # Compiling the patterns costs more than looking for a letter.
    if columnar.buffers_of(own)[1].max(initial=0) >= ord("A"):
        found[rows] = kernels.matches(own, _NAME) & ~kernels.matches(own, _DOUBT)
    return found
