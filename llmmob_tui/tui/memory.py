"""The app lives long, so the arrays that its workers have freed must go back to the system."""

import ctypes
import sys

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


def give_back() -> None:
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)
