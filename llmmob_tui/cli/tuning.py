"""Settings of the whole process. The command makes them; the API must leave its host alone."""

import gc
import os
import sys

_M_ARENA_MAX = -8


def tune_for_start_up() -> None:
    # Starting OpenBLAS's threads, and collecting garbage during imports, take a tenth of a call.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator holds on to more memory, and is no faster here.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.set_threshold(200_000)
    # glibc returns each freed block to the system, at a page fault per 4 KiB to get it back,
    # until it has seen a larger one freed. These pages are never touched.
    bytes(30 << 20)
    if sys.platform == "linux":
        import ctypes

        # With one heap for all threads, what the readers have freed serves the scoring.
        if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
            set_option(_M_ARENA_MAX, 1)


def tune_for_the_app() -> None:
    """Call this before Textual is imported."""
    # Workers that run Python would otherwise hold up each step of a frame for 5 ms.
    sys.setswitchinterval(0.0005)
    # A key's second part, such as the detail, waits for the next frame.
    os.environ.setdefault("TEXTUAL_FPS", "120")
