"""Makes data harmless on a screen. Every reason, id and file name that is shown passes here."""

import re

from llmmob_tui.support.patterns import lazy_pattern

_INVISIBLE = "\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff"
_UNSAFE = lazy_pattern(f"[\x00-\x09\x0b-\x1f{_INVISIBLE}]")
_CONTROL_PICTURES = 0x2400


def _stand_in(found: re.Match[str]) -> str:
    if found[0] in "\t\r":
        return " "
    return chr(_CONTROL_PICTURES + ord(found[0])) if found[0] < " " else "\ufffd"


def safe_text(text: str) -> str:
    """Control characters become visible ones, one for one, so positions in the text still hold."""
    return _UNSAFE.sub(_stand_in, text)


def safe_line(text: str) -> str:
    return safe_text(text).replace("\n", " ")
