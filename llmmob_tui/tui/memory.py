"""The app lives long, so the arrays that its workers have freed must go back to the system."""

import ctypes
import sys

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Otherwise glibc gives each thread its own, and what one worker freed no other can use."""
    if set_option := getattr(_LIBC, "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


def give_back() -> None:
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)
