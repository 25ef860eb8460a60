"""The app lives long, so the arrays that its workers have freed must go back to the system."""

import ctypes
import gc
import sys

from llmmob_tui.support import spill

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


def give_back() -> None:
    spill.release()
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)


def collect() -> None:
    """A dropped study is in cycles with its caches, and Python counts objects, not their bytes.

    This holds up the screen for a moment, so it is only worth it beside a large run.
    """
    gc.collect()
    give_back()
