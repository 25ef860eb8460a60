"""Regular expressions that are compiled on first use."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Most runs need few of the patterns for replies, and compiling all takes a tenth of a call.

    Call its methods: the functions of `re` do not accept it.
    """
    return cast("re.Pattern[str]", _Lazy(pattern, flags))
